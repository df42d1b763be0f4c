use std::{num::NonZeroU32, sync::Arc, time::Duration};

use opsgate_domain::{
    access::{Durability, Quota, RateLimiter, SessionStore},
    call::{RequestId, Transport},
    plant::AuditLog,
    store::StoreError,
};

/// Checks the stores that HTTP callers depend on.
#[derive(Clone)]
pub struct StoreHealth {
    pub sessions: Arc<dyn SessionStore>,
    pub limiter: Arc<dyn RateLimiter>,
    /// `None` if no write needs it, or if all instances share it: its outage must not take their reads away.
    pub own_audit: Option<Arc<dyn AuditLog>>,
}

pub struct StoreFindings {
    /// Whether a call can be counted.
    pub quota: Result<(), StoreError>,
    pub durability: Result<Durability, StoreError>,
}

impl StoreHealth {
    /// Tries what calls need of this instance.
    pub async fn check_ready(&self) -> Result<(), StoreError> {
        self.check_sessions().await?;
        match &self.own_audit {
            Some(audit) => audit.check().await,
            None => Ok(()),
        }
    }

    pub(super) async fn check_sessions(&self) -> Result<(), StoreError> {
        self.sessions.ping().await?;
        self.count_a_call().await
    }

    /// It fails if the session store cannot be read and written.
    pub async fn check(&self) -> Result<StoreFindings, StoreError> {
        self.sessions.ping().await?;
        Ok(StoreFindings {
            quota: self.count_a_call().await,
            durability: self.sessions.durability().await,
        })
    }

    async fn count_a_call(&self) -> Result<(), StoreError> {
        let unlimited = Quota {
            calls: NonZeroU32::MAX,
            window: Duration::from_secs(1),
        };
        self.limiter
            .admit("probe", unlimited, &RequestId::new(Transport::Cli))
            .await
            .map(drop)
    }
}
