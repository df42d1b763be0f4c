use std::sync::Arc;

use opsgate_domain::{
    clock::Clock,
    plant::{AuditLog, History, HistoryQuery},
    store::StoreError,
};

/// Reads the audit as a list of writes and pauses.
pub struct WriteHistory {
    pub audit: Arc<dyn AuditLog>,
    pub clock: Arc<dyn Clock>,
}

impl WriteHistory {
    /// The query's limit keeps the newest. They come oldest first, as in a log.
    pub async fn search(&self, query: HistoryQuery) -> Result<History, StoreError> {
        let mut history = self.audit.search(query).await?;
        history.expire_old_questions(self.clock.now());
        history.writes.reverse();
        Ok(history)
    }
}
