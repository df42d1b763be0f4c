//! The audit in a MySQL table of the gateway's own, so that several machines have one history.

use async_trait::async_trait;
use opsgate_domain::{
    plant::{AuditEntry, AuditLog, History, HistoryQuery, HistorySearch},
    store::{StoreError, StoreErrorKind},
    text::first_chars,
};
use sqlx::{QueryBuilder, query};

use crate::store::{MySqlDatabase, MySqlUrl};

const CREATE_TABLE: &str = include_str!("../../migrations/mysql_audit.sql");
/// The width of the `project` column, which only narrows a search. The line itself has the whole key.
const PROJECT_CHARS: usize = 191;
const LINES_PER_QUERY: usize = 200;

pub struct AuditTable(MySqlDatabase);

impl AuditTable {
    pub fn new(url: MySqlUrl) -> Self {
        Self(MySqlDatabase::new(*url.0))
    }

    /// The table is created only once it is found missing, so an account needs no right to create it otherwise.
    async fn with_table<F>(&self, statement: impl Fn() -> F) -> Result<(), StoreError>
    where
        F: Future<Output = Result<u64, StoreError>>,
    {
        match statement().await {
            Err(error) if error.kind == StoreErrorKind::NoSuchTable => {
                self.0.execute(query(CREATE_TABLE)).await?;
                statement().await.map(drop)
            }
            result => result.map(drop),
        }
    }

    /// The newest lines before the id `below`, with their ids.
    async fn lines(&self, wanted: &HistoryQuery, below: i64) -> Result<Vec<(i64, Vec<u8>)>, StoreError> {
        let mut select = QueryBuilder::new("SELECT id, line FROM opsgate_audit WHERE id < ");
        select.push_bind(below);
        if let Some([project]) = wanted.projects.as_deref() {
            select
                .push(" AND project = ")
                .push_bind(first_chars(project, PROJECT_CHARS));
        }
        if let Some(request_id) = &wanted.request_id {
            select.push(" AND request_id = ").push_bind(request_id);
        }
        select.push(" ORDER BY id DESC LIMIT ").push(LINES_PER_QUERY);
        match self.0.fetch(select.build_query_as()).await {
            // Nothing has been written yet.
            Err(error) if error.kind == StoreErrorKind::NoSuchTable => Ok(Vec::new()),
            lines => lines,
        }
    }
}

#[async_trait]
impl AuditLog for AuditTable {
    async fn append(&self, entry: &AuditEntry) -> Result<(), StoreError> {
        let line = serde_json::to_string(entry).map_err(|error| StoreError::new(error.to_string()))?;
        self.with_table(|| {
            let insert = query("INSERT INTO opsgate_audit (request_id, project, line) VALUES (?, ?, ?)")
                .bind(&entry.request_id)
                .bind(first_chars(&entry.project, PROJECT_CHARS))
                .bind(&line);
            self.0.execute(insert)
        })
        .await
    }

    async fn check(&self) -> Result<(), StoreError> {
        // It inserts no row, but needs the rights to insert and to select.
        const INSERT_NOTHING: &str = "INSERT INTO opsgate_audit (request_id, project, line)
                                      SELECT request_id, project, line FROM opsgate_audit WHERE FALSE";
        self.with_table(|| self.0.execute(query(INSERT_NOTHING))).await
    }

    async fn search(&self, wanted: HistoryQuery) -> Result<History, StoreError> {
        let mut search = HistorySearch::new(wanted.clone());
        let mut below = i64::MAX;
        loop {
            let lines = self.lines(&wanted, below).await?;
            let is_last = lines.len() < LINES_PER_QUERY;
            for (id, line) in lines {
                search.take_line("opsgate_audit", &line);
                below = id;
            }
            if is_last || search.is_done() {
                return Ok(search.finish());
            }
        }
    }
}
