use async_trait::async_trait;

use crate::store::StoreError;

/// Says which projects an operator has stopped all writes to. A pause lasts until it is ended.
///
/// An adapter caches nothing, so that a pause holds at once in every process that shares the store.
#[async_trait]
pub trait WritePauses: Send + Sync {
    async fn is_paused(&self, project_key: &str) -> Result<bool, StoreError>;
    async fn set_paused(&self, project_key: &str, is_paused: bool) -> Result<(), StoreError>;
}
