use std::collections::HashMap;

use async_trait::async_trait;
use jiff::Timestamp;
use opsgate_domain::{
    access::{
        Admission, Durability, Quota, RateLimiter, RoleSource, Roles, Session, SessionId, SessionRecord, SessionStore,
        StoredSession,
    },
    call::RequestId,
    digest::Digest,
    store::{ExpiringStore, Lasting, RecordKind, StoreError},
};
use tokio::time::Instant;

use crate::Fake;

pub type FakeSessions = Fake<HashMap<Digest, SessionRecord>>;

#[async_trait]
impl SessionStore for FakeSessions {
    async fn find(&self, id: &SessionId) -> Result<Option<SessionRecord>, StoreError> {
        Ok(self.reach()?.get(id.digest()).cloned())
    }

    async fn insert(&self, id: &SessionId, session: &Session) -> Result<(), StoreError> {
        self.reach()?.insert(id.digest().clone(), Ok(session.clone()));
        Ok(())
    }

    async fn list(&self) -> Result<Vec<StoredSession>, StoreError> {
        let mut records = self.reach()?;
        records.retain(|_, record| {
            !record
                .as_ref()
                .is_ok_and(|session| session.is_expired(Timestamp::now()))
        });
        let stored = records.iter().map(|(digest, record)| StoredSession {
            digest: digest.clone(),
            session: record.clone(),
            key: digest.as_str().into(),
        });
        Ok(stored.collect())
    }

    async fn remove(&self, stored: &StoredSession) -> Result<(), StoreError> {
        self.reach()?.remove(&stored.digest);
        Ok(())
    }

    async fn remove_by_id(&self, id: &SessionId) -> Result<(), StoreError> {
        self.reach()?.remove(id.digest());
        Ok(())
    }

    async fn ping(&self) -> Result<(), StoreError> {
        self.reach().map(drop)
    }

    async fn durability(&self) -> Result<Durability, StoreError> {
        Ok(Durability {
            is_shared: false,
            eviction: None,
            survives_restart: false,
        })
    }
}

/// When each key's admitted calls were made.
pub type FakeWindows = Fake<HashMap<String, Vec<Instant>>>;

#[async_trait]
impl RateLimiter for FakeWindows {
    async fn admit(&self, key: &str, quota: Quota, _: &RequestId) -> Result<Admission, StoreError> {
        let mut windows = self.reach()?;
        let calls = windows.entry(key.to_owned()).or_default();
        calls.retain(|made| made.elapsed() < quota.window);
        match calls.first() {
            Some(oldest) if calls.len() >= quota.calls.get() as usize => Ok(Admission::Refused {
                retry_after: quota.window.saturating_sub(oldest.elapsed()),
            }),
            _ => {
                calls.push(Instant::now());
                Ok(Admission::Admitted)
            }
        }
    }
}

pub type FakeRoles = Fake<Roles>;

impl RoleSource for FakeRoles {
    fn roles(&self) -> Roles {
        self.content().clone()
    }
}

/// Each record with its expiry.
pub type FakeExpiring = Fake<HashMap<(RecordKind, Digest), (String, Instant)>>;

#[async_trait]
impl ExpiringStore for FakeExpiring {
    async fn get(&self, kind: RecordKind, key: &Digest) -> Result<Option<String>, StoreError> {
        let found = self.list(kind).await?.into_iter().find(|(own, _)| own == key);
        Ok(found.map(|(_, text)| text))
    }

    async fn list(&self, kind: RecordKind) -> Result<Vec<(Digest, String)>, StoreError> {
        // As a real store would, it lets other calls run in between.
        tokio::task::yield_now().await;
        let records = self.reach()?;
        let live = records
            .iter()
            .filter(|((own, _), (_, expiry))| *own == kind && Instant::now() < *expiry);
        Ok(live.map(|((_, key), (text, _))| (key.clone(), text.clone())).collect())
    }

    async fn swap(
        &self,
        kind: RecordKind,
        key: &Digest,
        before: Option<&str>,
        after: Option<Lasting<'_>>,
    ) -> Result<bool, StoreError> {
        tokio::task::yield_now().await;
        let (mut records, key) = (self.reach_to_change()?, (kind, key.clone()));
        records.retain(|_, (_, expiry)| Instant::now() < *expiry);
        if records.get(&key).map(|(text, _)| text.as_str()) != before {
            return Ok(false);
        }
        match after {
            Some(Lasting { text, lifetime }) => records.insert(key, (text.to_owned(), Instant::now() + lifetime)),
            None => records.remove(&key),
        };
        Ok(true)
    }
}
