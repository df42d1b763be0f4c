//! The browsers that are signed in.

use std::{sync::Arc, time::Duration};

use moka::future::Cache;
use opsgate_domain::{
    access::{Caller, Identity, Person, RandomSecret, RoleSource, Way},
    backend::BaseUrl,
    digest::Digest,
    store::{ExpiringStore, RecordKind, StoreError},
};

use crate::expiring::Expiring;

const RENEWED_AT_MOST_EVERY: Duration = Duration::from_hours(1);

/// A clone shares the store.
#[derive(Clone)]
pub struct SignIns {
    records: Arc<Expiring<Identity>>,
    pub(super) roles: Arc<dyn RoleSource>,
    /// This gateway's `public_url`. Another that shares the store has its own people.
    pub(super) gateway: Option<BaseUrl>,
    renewed_by_agents: Cache<Digest, ()>,
}

impl SignIns {
    pub fn new(store: &Arc<dyn ExpiringStore>, roles: Arc<dyn RoleSource>, gateway: Option<BaseUrl>) -> Self {
        Self {
            records: Arc::new(Expiring::new(store, RecordKind::SignIn)),
            roles,
            gateway,
            renewed_by_agents: Cache::builder().time_to_live(RENEWED_AT_MOST_EVERY).build(),
        }
    }

    /// Gives the cookie's value.
    pub(super) async fn begin(&self, identity: &Identity) -> Result<RandomSecret, StoreError> {
        let cookie = RandomSecret::generate();
        let here = Identity {
            gateway: self.gateway.clone(),
            ..identity.clone()
        };
        self.records
            .insert(&cookie.digest(), &here, identity.way.lifetime())
            .await?;
        tracing::info!(subject = identity.subject, way = identity.way.as_str(), "signed in");
        Ok(cookie)
    }

    /// Asks the store every time, so that a revocation holds at once.
    pub async fn person(&self, browser: &Digest) -> Result<Option<Person>, StoreError> {
        let found = self.records.get(browser).await?;
        let Some(found) = found.filter(|found| found.value.gateway == self.gateway) else {
            return Ok(None);
        };
        if found.value.way == Way::Invitation {
            // If the store only reads now, the sign-in still counts, and the next use renews it.
            self.records
                .replace(&found, found.value.clone(), Way::Invitation.lifetime())
                .await
                .ok();
        }
        Ok(Some(Person::new(found.value, found.key, &self.roles.roles())))
    }

    /// An agent's calls count as use too. Otherwise the sign-in would end just when the session does, and the person
    /// would need a new invitation to connect again.
    pub async fn note_use_by(&self, caller: &Caller) {
        if let (Some(Way::Invitation), Some(browser)) = (caller.origin.way, &caller.origin.browser) {
            let renew = async { drop(self.person(browser).await) };
            self.renewed_by_agents.get_with_by_ref(browser, Box::pin(renew)).await;
        }
    }

    pub async fn end(&self, browser: &Digest) -> Result<(), StoreError> {
        self.records.take(browser).await.map(drop)
    }

    /// One per browser.
    pub async fn list(&self) -> Result<Vec<Identity>, StoreError> {
        Ok(self
            .records
            .list()
            .await?
            .into_iter()
            .map(|found| found.value)
            .collect())
    }

    pub(super) async fn end_all_of(&self, subject: &str) -> Result<usize, StoreError> {
        self.records.remove_all(|identity| identity.subject == subject).await
    }
}
