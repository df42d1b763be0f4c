//! Links that sign a browser in, once.

use std::sync::Arc;

use jiff::Timestamp;
use opsgate_domain::{
    access::{INVITATION_LIFETIME, Identity, RandomSecret},
    clock::Clock,
    digest::Digest,
    store::{ExpiringStore, RecordKind, StoreError},
};
use serde::{Deserialize, Serialize};

use super::SignIns;
use crate::expiring::Expiring;

#[derive(Clone)]
pub struct Invitations {
    records: Arc<Expiring<Invitation>>,
    sign_ins: SignIns,
    clock: Arc<dyn Clock>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Invitation {
    pub identity: Identity,
    pub expires_at: Timestamp,
}

#[derive(Debug, PartialEq, Eq)]
pub enum InviteError {
    UnusableSubject,
    UnknownRole(String),
    /// Only the command line gives it.
    PrivilegedRole(String),
    /// The settings cannot be read now, so nobody knows what the roles grant.
    StaleRoles,
    Store(StoreError),
}

impl Invitations {
    pub fn new(store: &Arc<dyn ExpiringStore>, sign_ins: SignIns, clock: Arc<dyn Clock>) -> Self {
        let records = Arc::new(Expiring::new(store, RecordKind::Invitation));
        Self {
            records,
            sign_ins,
            clock,
        }
    }

    /// The roles that an operator may give on the admin page.
    pub fn ordinary_roles(&self) -> Vec<String> {
        let roles = self.sign_ins.roles.roles();
        let ordinary = roles.by_name.iter().filter(|(_, role)| !role.is_privileged());
        ordinary.map(|(name, _)| name.clone()).collect()
    }

    /// Gives the link's secret.
    pub async fn invite(&self, identity: Identity) -> Result<RandomSecret, InviteError> {
        let roles = self.sign_ins.roles.roles();
        if roles.are_stale {
            return Err(InviteError::StaleRoles);
        }
        if !identity.has_a_usable_subject() {
            return Err(InviteError::UnusableSubject);
        }
        for name in &identity.roles {
            let role = roles
                .by_name
                .get(name)
                .ok_or_else(|| InviteError::UnknownRole(name.clone()))?;
            if identity.invited_by.is_some() && role.is_privileged() {
                return Err(InviteError::PrivilegedRole(name.clone()));
            }
        }
        let (secret, expires_at) = (RandomSecret::generate(), self.clock.now() + INVITATION_LIFETIME);
        let identity = Identity {
            gateway: self.sign_ins.gateway.clone(),
            ..identity
        };
        let invitation = Invitation { identity, expires_at };
        self.records
            .insert(&secret.digest(), &invitation, INVITATION_LIFETIME)
            .await
            .map_err(InviteError::Store)?;
        Ok(secret)
    }

    /// It uses nothing up, because chat programs open links.
    pub async fn look_at(&self, secret: &RandomSecret) -> Result<Option<Invitation>, StoreError> {
        let invitation = self.records.get(&secret.digest()).await?.map(|found| found.value);
        Ok(invitation.filter(|invitation| invitation.identity.gateway == self.sign_ins.gateway))
    }

    /// Uses the invitation up, and gives the cookie's value.
    pub async fn accept(&self, secret: &RandomSecret) -> Result<Option<RandomSecret>, StoreError> {
        let Some(invitation) = self.look_at(secret).await? else {
            return Ok(None);
        };
        // In this order, a revocation at any moment finds the invitation or the sign-in.
        let cookie = self.sign_ins.begin(&invitation.identity).await?;
        if self.records.take(&secret.digest()).await?.is_none() {
            self.sign_ins.end(&cookie.digest()).await?;
            return Ok(None);
        }
        Ok(Some(cookie))
    }

    /// The newest first, each with its key.
    pub async fn list(&self) -> Result<Vec<(Digest, Invitation)>, StoreError> {
        let mut open = self.records.list().await?;
        open.sort_by_key(|found| std::cmp::Reverse(found.value.expires_at));
        Ok(open.into_iter().map(|found| (found.key, found.value)).collect())
    }

    pub async fn withdraw(&self, key: &Digest) -> Result<(), StoreError> {
        self.records.take(key).await.map(drop)
    }

    /// With those that they made for others, whose links they may have kept.
    pub(super) async fn withdraw_all_of(&self, subject: &str) -> Result<usize, StoreError> {
        self.records
            .remove_all(|Invitation { identity, .. }| {
                identity.subject == subject || identity.invited_by.as_deref() == Some(subject)
            })
            .await
    }
}
