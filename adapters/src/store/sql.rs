//! What SQLite and MySQL share: the time limit, and errors that quote no value.

use opsgate_domain::store::{STORE_TIMEOUT, StoreError, StoreErrorKind};
use sqlx::{error::DatabaseError, mysql::MySqlDatabaseError};
use tracing::Instrument;

use crate::telemetry::request_span;

pub(crate) async fn in_time<T>(query: impl Future<Output = sqlx::Result<T>>) -> Result<T, StoreError> {
    limited(query, "").await
}

/// A server goes on with a statement that its client has given up, as when it waits for a lock.
pub(super) async fn change_in_time<T>(change: impl Future<Output = sqlx::Result<T>>) -> Result<T, StoreError> {
    limited(change, ". The change may have been applied, or may be later").await
}

async fn limited<T>(query: impl Future<Output = sqlx::Result<T>>, remark: &str) -> Result<T, StoreError> {
    match tokio::time::timeout(STORE_TIMEOUT, query)
        .instrument(request_span("sql"))
        .await
    {
        Ok(result) => result.map_err(store_error),
        Err(_) => Err(StoreError::new(format!(
            "the database cannot be reached, or did not answer within 2 s{remark}"
        ))),
    }
}

fn is_about_tls(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Io(error) => error.get_ref().is_some_and(|cause| cause.is::<rustls::Error>()),
        other => matches!(other, sqlx::Error::Tls(_)),
    }
}

fn store_error(error: sqlx::Error) -> StoreError {
    let (kind, explanation) = match error.as_database_error() {
        Some(answer) => explain(answer),
        None if is_about_tls(&error) => (StoreErrorKind::Handshake, format!("the TLS handshake failed: {error}")),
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
