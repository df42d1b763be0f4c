//! The open confirmations: in Redis for several instances, else in memory.

use std::time::Duration;

use async_trait::async_trait;
use moka::future::Cache;
use opsgate_domain::{
    digest::Digest,
    plant::{TICKET_LIFETIME, TicketStore},
    store::StoreError,
};
use tokio::time::Instant;

use crate::store::{Redis, set_for};

pub struct MemoryTickets {
    expiries: Cache<Digest, Instant>,
}

impl Default for MemoryTickets {
    fn default() -> Self {
        Self {
            expiries: Cache::builder().time_to_live(TICKET_LIFETIME).build(),
        }
    }
}

#[async_trait]
impl TicketStore for MemoryTickets {
    async fn put(&self, key: &Digest, lifetime: Duration) -> Result<(), StoreError> {
        self.expiries.insert(key.clone(), Instant::now() + lifetime).await;
        Ok(())
    }

    async fn take(&self, key: &Digest) -> Result<bool, StoreError> {
        Ok(self
            .expiries
            .remove(key)
            .await
            .is_some_and(|expiry| Instant::now() < expiry))
    }
}

#[async_trait]
impl TicketStore for Redis {
    async fn put(&self, key: &Digest, lifetime: Duration) -> Result<(), StoreError> {
        self.repeatable(&set_for(&redis_key(key), "1", lifetime)).await
    }

    async fn take(&self, key: &Digest) -> Result<bool, StoreError> {
        self.once(redis::cmd("DEL").arg(redis_key(key))).await
    }
}

fn redis_key(key: &Digest) -> String {
    format!("opsgate:ticket:{}", key.as_str())
}
