//! Signing in at a provider. Until that has succeeded, only the browser holds anything, so strangers cannot fill the store.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use opsgate_domain::{
    access::{Attempt, IdentityProvider, ProviderError, RandomSecret, Way},
    clock::Clock,
    digest::Digest,
    store::{ExpiringStore, RecordKind, StoreError},
};

use super::SignIns;
use crate::expiring::Expiring;

pub struct ProviderSignIn {
    pub way: Way,
    provider: Arc<dyn IdentityProvider>,
    used: Expiring<()>,
    sign_ins: SignIns,
    clock: Arc<dyn Clock>,
}

/// What the browser keeps in a cookie while it is at the provider.
pub struct Started {
    pub secret: RandomSecret,
    pub at: Timestamp,
}

/// What the browser brings back.
pub struct ProviderAnswer {
    pub state: String,
    pub code: String,
    pub issuer: Option<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProviderSignInError {
    #[error("the answer is for another browser, is too old, or was used already")]
    NotThisAttempt,
    #[error(transparent)]
    Provider(#[from] ProviderError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Started {
    pub const LIFETIME: Duration = Duration::from_mins(10);
}

impl ProviderSignIn {
    pub fn new(
        way: Way,
        provider: Arc<dyn IdentityProvider>,
        store: &Arc<dyn ExpiringStore>,
        sign_ins: SignIns,
        clock: Arc<dyn Clock>,
    ) -> Self {
        let used = Expiring::new(store, RecordKind::UsedAttempt);
        Self {
            way,
            provider,
            used,
            sign_ins,
            clock,
        }
    }

    /// Gives what the browser must keep, and where it goes.
    pub async fn start(&self, redirect_uri: String) -> Result<(Started, String), ProviderError> {
        let started = Started {
            secret: RandomSecret::generate(),
            at: self.clock.now(),
        };
        let address = self.provider.address_for(&self.attempt(&started, redirect_uri)).await?;
        Ok((started, address))
    }

    /// Gives the cookie's value.
    pub async fn finish(
        &self,
        started: &Started,
        redirect_uri: String,
        answer: ProviderAnswer,
    ) -> Result<RandomSecret, ProviderSignInError> {
        let attempt = self.attempt(started, redirect_uri);
        let key = Digest::of(&attempt.state);
        let is_too_old = started.at < self.clock.now() - Started::LIFETIME;
        // By digest, so that the time of the comparison says nothing.
        if Digest::of(&answer.state) != key || is_too_old || self.used.get(&key).await?.is_some() {
            return Err(ProviderSignInError::NotThisAttempt);
        }
        let identity = self.provider.identify(&attempt, &answer.code, answer.issuer).await?;
        if !identity.has_a_usable_subject() {
            return Err(ProviderError::Refused("its subject is empty, too long, or not one line".to_owned()).into());
        }
        if !self.used.insert(&key, &(), Started::LIFETIME).await? {
            return Err(ProviderSignInError::NotThisAttempt);
        }
        Ok(self.sign_ins.begin(&identity).await?)
    }

    fn attempt(&self, started: &Started, redirect_uri: String) -> Attempt {
        // With the way, so that one provider's answer cannot be taken to the other.
        let derive = |purpose| {
            started
                .secret
                .derive(&format!("{purpose} {} {}", self.way.as_str(), started.at.as_second()))
        };
        Attempt {
            redirect_uri,
            state: derive("state"),
            nonce: derive("nonce"),
            code_verifier: derive("verifier"),
        }
    }
}
