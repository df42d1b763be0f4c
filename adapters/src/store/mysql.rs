use opsgate_domain::store::StoreError;
use sqlx::{
    ConnectOptions, Executor, FromRow, MySql, MySqlPool,
    mysql::{MySqlArguments, MySqlConnectOptions, MySqlPoolOptions, MySqlRow},
    pool::PoolConnection,
    query::{Query, QueryAs},
};
use tokio::sync::OnceCell;

use super::sql::{change_in_time, in_time};

/// Without strict mode, MySQL cuts a value to fit its column and reports success. Without autocommit, it reports
/// success for a row that it later rolls back.
const SAFE_SESSION: &str =
    "SET SESSION autocommit = 1, sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')";

pub(crate) struct MySqlDatabase {
    options: MySqlConnectOptions,
    pool: OnceCell<MySqlPool>,
}

/// A connection that goes back to the pool only once the server has answered on it. One that hangs would
/// otherwise hold its place for good.
struct Borrowed {
    connection: Option<PoolConnection<MySql>>,
}

impl MySqlDatabase {
    pub(crate) fn new(options: MySqlConnectOptions) -> Self {
        Self {
            options: options.disable_statement_logging(),
            pool: OnceCell::new(),
        }
    }

    pub(crate) async fn fetch<Row>(
        &self,
        query: QueryAs<'_, MySql, Row, MySqlArguments>,
    ) -> Result<Vec<Row>, StoreError>
    where
        Row: for<'r> FromRow<'r, MySqlRow> + Send + Unpin,
    {
        in_time(async {
            let mut borrowed = Borrowed { connection: None };
            let rows = query.fetch_all(borrowed.take_from(self.pool().await).await?).await;
            borrowed.give_back();
            rows
        })
        .await
    }

    /// Says how many rows matched.
    pub(crate) async fn execute(&self, query: Query<'_, MySql, MySqlArguments>) -> Result<u64, StoreError> {
        change_in_time(async {
            let mut borrowed = Borrowed { connection: None };
            let done = query.execute(borrowed.take_from(self.pool().await).await?).await;
            borrowed.give_back();
            Ok(done?.rows_affected())
        })
        .await
    }

    async fn pool(&self) -> &MySqlPool {
        let open = async || {
            MySqlPoolOptions::new()
                .max_connections(4)
                .after_connect(|connection, _| {
                    Box::pin(async move { connection.execute(SAFE_SESSION).await.map(drop) })
                })
                .connect_lazy_with(self.options.clone())
        };
        self.pool.get_or_init(open).await
    }
}

impl Borrowed {
    async fn take_from(&mut self, pool: &MySqlPool) -> sqlx::Result<&mut sqlx::MySqlConnection> {
        Ok(self.connection.insert(pool.acquire().await?))
    }

    fn give_back(&mut self) {
        self.connection = None;
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        if let Some(unanswered) = self.connection.take() {
            drop(unanswered.detach());
        }
    }
}
