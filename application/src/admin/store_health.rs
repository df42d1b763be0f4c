use std::{num::NonZeroU32, sync::Arc, time::Duration};

use opsgate_domain::{
    access::{Durability, Quota, RateLimiter, SessionStore},
    call::{RequestId, Transport},
    store::StoreError,
};

/// Checks the stores that HTTP callers depend on.
#[derive(Clone)]
pub struct StoreHealth {
    pub sessions: Arc<dyn SessionStore>,
    pub limiter: Arc<dyn RateLimiter>,
}

pub struct StoreFindings {
    /// Whether a call can be counted.
    pub quota: Result<(), StoreError>,
    pub durability: Result<Durability, StoreError>,
}

impl StoreHealth {
    /// Quick enough for a load balancer to ask all the time.
    pub async fn check_ready(&self) -> Result<(), StoreError> {
        self.sessions.ping().await
    }

    /// It fails if the session store cannot be reached at all.
    pub async fn check(&self) -> Result<StoreFindings, StoreError> {
        self.check_ready().await?;
        let unlimited = Quota {
            calls: NonZeroU32::MAX,
            window: Duration::from_secs(1),
        };
        let admitted = self
            .limiter
            .admit("doctor", unlimited, &RequestId::new(Transport::Cli))
            .await;
        Ok(StoreFindings {
            quota: admitted.map(drop),
            durability: self.sessions.durability().await,
        })
    }
}
