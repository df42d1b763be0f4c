//! What SQLite and MySQL share: the time limit, and errors that quote no value.

use opsgate_domain::store::{STORE_TIMEOUT, StoreError, StoreErrorKind};
use sqlx::{error::DatabaseError, mysql::MySqlDatabaseError};

pub(crate) async fn in_time<T>(query: impl Future<Output = sqlx::Result<T>>) -> Result<T, StoreError> {
    match tokio::time::timeout(STORE_TIMEOUT, query).await {
        Ok(result) => result.map_err(store_error),
        Err(_) => Err(StoreError::new(
            "the database cannot be reached, or did not answer within 2 s",
        )),
    }
}

fn store_error(error: sqlx::Error) -> StoreError {
    let (kind, explanation) = match error.as_database_error() {
        Some(answer) => explain(answer),
        None => (StoreErrorKind::Other, error.to_string()),
    };
    StoreError {
        kind,
        message: format!("database error: {explanation}"),
    }
}

fn explain(answer: &dyn DatabaseError) -> (StoreErrorKind, String) {
    let message = answer.message();
    let mysql_number = answer
        .try_downcast_ref::<MySqlDatabaseError>()
        .map(MySqlDatabaseError::number);
    let (kind, explanation) = match mysql_number {
        Some(1146) => (StoreErrorKind::NoSuchTable, message),
        Some(1054) => (StoreErrorKind::NoSuchColumn, message),
        // MySQL's own text for most of these quotes the value.
        Some(1292 | 1366 | 3140 | 3988) => (
            StoreErrorKind::Other,
            "the column's type or character set cannot hold the value",
        ),
        Some(1406) => (
            StoreErrorKind::Other,
            "the value is too long for its column, and is not stored; widen the column, for instance to TEXT",
        ),
        // SQLite has one code for every mistake in a statement, so only its words tell these two apart.
        None if message.starts_with("no such table") => (StoreErrorKind::NoSuchTable, message),
        None if message.starts_with("no such column") => (StoreErrorKind::NoSuchColumn, message),
        _ => (StoreErrorKind::Other, message),
    };
    (kind, explanation.to_owned())
}
