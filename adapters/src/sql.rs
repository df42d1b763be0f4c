//! SQLite and MySQL behind one small interface, connected on first use.

use std::{
    path::{Path, PathBuf},
    str::FromStr,
    sync::Arc,
};

use opsgate_domain::store::{STORE_TIMEOUT, StoreError};
use sqlx::{
    AssertSqlSafe, ConnectOptions, Executor, MySqlPool, SqlitePool,
    mysql::{MySqlConnectOptions, MySqlDatabaseError, MySqlPoolOptions},
    sqlite::{SqliteConnectOptions, SqlitePoolOptions},
};
use tokio::{
    sync::OnceCell,
    time::{Instant, timeout_at},
};

use crate::private_file;

/// Where a database is. It has no `Debug`, because sqlx's options print their password.
#[derive(Clone)]
pub enum DatabaseUrl {
    /// The gateway's own `opsgate.db`: the only database in which it creates anything.
    Own(PathBuf),
    Sqlite(PathBuf),
    MySql(Box<MySqlConnectOptions>),
}

impl FromStr for DatabaseUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let url = match text.split_once(':') {
            Some(("sqlite", _)) => text
                .parse()
                .ok()
                .map(|options: SqliteConnectOptions| Self::Sqlite(options.get_filename().into())),
            // A raw `#` cuts the URL short, and part of the password would be taken for the host.
            Some(("mysql" | "mariadb", rest)) if !rest.contains('#') => {
                text.parse().ok().map(|options| Self::MySql(Box::new(options)))
            }
            _ => None,
        };
        url.ok_or(
            "must be sqlite://FILE or mysql://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded",
        )
    }
}

pub(crate) struct Database {
    url: DatabaseUrl,
    /// Run once, and only in the gateway's own database.
    create_table: String,
    pool: OnceCell<Pool>,
}

enum Pool {
    Sqlite(SqlitePool),
    MySql(MySqlPool),
}

/// Runs a query on one connection of either kind of pool, within [`STORE_TIMEOUT`].
macro_rules! run {
    ($database:expr, |$connection:ident| $query:expr) => {{
        let deadline = Instant::now() + STORE_TIMEOUT;
        match timeout_at(deadline, $database.pool()).await.map_err(|_| silent())?? {
            Pool::Sqlite(pool) => run!(pool, deadline, |$connection| $query),
            Pool::MySql(pool) => run!(pool, deadline, |$connection| $query),
        }
    }};
    ($pool:ident, $deadline:ident, |$connection:ident| $query:expr) => {{
        let mut pooled = timeout_at($deadline, $pool.acquire())
            .await
            .map_err(|_| silent())?
            .map_err(described)?;
        let $connection = &mut *pooled;
        match timeout_at($deadline, $query).await {
            Ok(result) => result.map_err(described),
            Err(_) => {
                // Back in the pool, a connection that hangs would hold its place for good.
                drop(pooled.detach());
                Err(silent())
            }
        }
    }};
}

/// `sql` must be built from literals and checked identifiers alone; every value is a parameter.
impl Database {
    pub(crate) fn new(url: DatabaseUrl, create_table: &str) -> Self {
        Self {
            url,
            create_table: create_table.to_owned(),
            pool: OnceCell::new(),
        }
    }

    /// The first column of each row.
    pub(crate) async fn texts(&self, sql: &str, parameters: &[&str]) -> Result<Vec<String>, StoreError> {
        let sql: Arc<str> = sql.into();
        run!(self, |connection| {
            let query = sqlx::query_scalar(AssertSqlSafe(sql));
            parameters
                .iter()
                .fold(query, |query, value| query.bind(*value))
                .fetch_all(connection)
        })
    }

    /// The number of rows that matched.
    pub(crate) async fn execute(&self, sql: &str, parameters: &[&str]) -> Result<u64, StoreError> {
        let sql: Arc<str> = sql.into();
        run!(self, |connection| async {
            let query = parameters
                .iter()
                .fold(sqlx::query(AssertSqlSafe(sql)), |query, value| query.bind(*value));
            query.execute(connection).await.map(|done| done.rows_affected())
        })
    }

    async fn pool(&self) -> Result<&Pool, StoreError> {
        let connect = async || match &self.url {
            DatabaseUrl::Own(path) => {
                // Closing a file drops the process's SQLite locks on it, so an existing one is left alone.
                if !path.exists() {
                    private_file::open(path)
                        .map_err(|error| StoreError(format!("cannot create {}: {error}", path.display())))?;
                }
                let pool = sqlite(path);
                pool.execute(AssertSqlSafe(self.create_table.clone()))
                    .await
                    .map_err(described)?;
                Ok(Pool::Sqlite(pool))
            }
            DatabaseUrl::Sqlite(path) => Ok(Pool::Sqlite(sqlite(path))),
            DatabaseUrl::MySql(options) => Ok(Pool::MySql(mysql(options))),
        };
        self.pool.get_or_try_init(connect).await
    }
}

fn sqlite(path: &Path) -> SqlitePool {
    let options = SqliteConnectOptions::new()
        .filename(path)
        .busy_timeout(STORE_TIMEOUT)
        .disable_statement_logging();
    SqlitePoolOptions::new()
        .max_connections(2)
        .test_before_acquire(false)
        .connect_lazy_with(options)
}

fn mysql(options: &MySqlConnectOptions) -> MySqlPool {
    // Without strict mode, MySQL cuts a value to fit its column and reports success.
    const STRICT: &str = "SET SESSION sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')";
    MySqlPoolOptions::new()
        .max_connections(4)
        .after_connect(|connection, _| Box::pin(async move { connection.execute(STRICT).await.map(drop) }))
        .connect_lazy_with(options.clone().disable_statement_logging())
}

fn silent() -> StoreError {
    StoreError("the database cannot be reached, or did not answer within 2 s".to_owned())
}

fn described(error: sqlx::Error) -> StoreError {
    let Some(error) = error.as_database_error() else {
        return StoreError(format!("database error: {error}"));
    };
    let said = match error
        .try_downcast_ref::<MySqlDatabaseError>()
        .map(MySqlDatabaseError::number)
    {
        // MySQL's own text for most of these quotes the value.
        Some(1292 | 1366 | 3140 | 3988) => "the column's type or character set cannot hold the value",
        Some(1406) => "the value is too long for its column, and is not stored; widen the column, for instance to TEXT",
        _ => error.message(),
    };
    StoreError(format!("database error: {said}"))
}
