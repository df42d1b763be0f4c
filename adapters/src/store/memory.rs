//! Expiring records that no other process may see, and that end with this one.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use async_trait::async_trait;
use opsgate_domain::{
    digest::Digest,
    store::{ExpiringStore, Lasting, RecordKind, StoreError},
};

type Records = HashMap<(RecordKind, Digest), (String, Instant)>;

#[derive(Default)]
pub struct MemoryStore(Mutex<Records>);

impl MemoryStore {
    fn live(&self) -> MutexGuard<'_, Records> {
        let mut records = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        records.retain(|_, (_, expiry)| Instant::now() < *expiry);
        records
    }
}

#[async_trait]
impl ExpiringStore for MemoryStore {
    async fn get(&self, kind: RecordKind, key: &Digest) -> Result<Option<String>, StoreError> {
        Ok(self.live().get(&(kind, key.clone())).map(|(text, _)| text.clone()))
    }

    async fn list(&self, kind: RecordKind) -> Result<Vec<(Digest, String)>, StoreError> {
        let records = self.live();
        let of_kind = records.iter().filter(|((own, _), _)| *own == kind);
        Ok(of_kind
            .map(|((_, key), (text, _))| (key.clone(), text.clone()))
            .collect())
    }

    async fn swap(
        &self,
        kind: RecordKind,
        key: &Digest,
        before: Option<&str>,
        after: Option<Lasting<'_>>,
    ) -> Result<bool, StoreError> {
        let (mut records, key) = (self.live(), (kind, key.clone()));
        let is_as_before = records.get(&key).map(|(text, _)| text.as_str()) == before;
        if is_as_before {
            records.remove(&key);
            records.extend(after.map(|after| (key, (after.text.to_owned(), Instant::now() + after.lifetime))));
        }
        Ok(is_as_before)
    }
}
