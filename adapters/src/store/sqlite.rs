use std::{path::PathBuf, sync::Arc};

use opsgate_domain::store::{STORE_TIMEOUT, StoreError};
use sqlx::{
    ConnectOptions, FromRow, Sqlite, SqlitePool,
    query::{Query, QueryAs},
    sqlite::{SqliteArguments, SqliteConnectOptions, SqlitePoolOptions, SqliteRow},
};
use tokio::sync::OnceCell;

use super::{
    migrations, private_file,
    sql::{change_in_time, in_time},
};

/// A clone shares the connections.
#[derive(Clone)]
pub struct SqliteDatabase {
    path: PathBuf,
    is_own: bool,
    pool: Arc<OnceCell<SqlitePool>>,
}

impl SqliteDatabase {
    /// The gateway's own `opsgate.db`, which is created and migrated on first use.
    pub fn own(path: PathBuf) -> Self {
        Self {
            path,
            is_own: true,
            pool: Arc::default(),
        }
    }

    /// Another application's database, which is never created or altered.
    pub(crate) fn foreign(path: PathBuf) -> Self {
        Self {
            path,
            is_own: false,
            pool: Arc::default(),
        }
    }

    pub(crate) async fn fetch<Row>(
        &self,
        query: QueryAs<'_, Sqlite, Row, SqliteArguments>,
    ) -> Result<Vec<Row>, StoreError>
    where
        Row: for<'r> FromRow<'r, SqliteRow> + Send + Unpin,
    {
        in_time(query.fetch_all(self.pool().await?)).await
    }

    /// Says how many rows matched.
    pub(crate) async fn execute(&self, query: Query<'_, Sqlite, SqliteArguments>) -> Result<u64, StoreError> {
        let pool = self.pool().await?;
        let done = change_in_time(async {
            let mut connection = pool.acquire().await?;
            // One that was opened while the file was read-only would stay so.
            query
                .execute(&mut *connection)
                .await
                .inspect_err(|_| connection.close_on_drop())
        })
        .await?;
        Ok(done.rows_affected())
    }

    pub(crate) async fn pool(&self) -> Result<&SqlitePool, StoreError> {
        self.pool.get_or_try_init(|| Box::pin(self.open())).await
    }

    async fn open(&self) -> Result<SqlitePool, StoreError> {
        let options = SqliteConnectOptions::new()
            .filename(&self.path)
            .busy_timeout(STORE_TIMEOUT)
            .disable_statement_logging();
        let pool = SqlitePoolOptions::new()
            .max_connections(2)
            .test_before_acquire(false)
            .connect_lazy_with(options);
        if self.is_own {
            self.create_file()?;
            in_time(migrations::migrate_sqlite(&pool)).await?;
        }
        Ok(pool)
    }

    fn create_file(&self) -> Result<(), StoreError> {
        // Closing a file drops the process's SQLite locks on it, so an existing one is left alone.
        if self.path.exists() {
            return Ok(());
        }
        match private_file::open(&self.path) {
            Ok(_) => Ok(()),
            Err(error) => Err(StoreError::new(format!(
                "cannot create {}: {error}",
                self.path.display()
            ))),
        }
    }
}
