//! What the pages and OAuth work with.

use std::sync::Arc;

use async_trait::async_trait;
use axum::http::HeaderValue;
use jiff::tz::TimeZone;
use opsgate_application::{
    access::{Connections, Invitations, ProviderSignIn, Revocation, Sessions, SignIns},
    admin::{BackEnds, LiveHealth},
    plant::Approvals,
};
use opsgate_domain::{
    access::{RandomSecret, RedirectPrefix, Way},
    plant::{ApprovalId, ApprovalPages, Shown},
};

pub use super::pages::Cookies;
use super::{AcceptedHosts, layers::host::is_loopback};

pub(super) const INVITATION_PATH: &str = "/sign-in/invitation";

pub struct Site {
    pub hosts: AcceptedHosts,
    pub cookies: Cookies,
    pub redirect_prefixes: Vec<RedirectPrefix>,
    /// Whom a person without a grant should ask.
    pub contact: Option<String>,
    pub time_zone: TimeZone,

    pub sessions: Sessions,
    pub sign_ins: SignIns,
    pub invitations: Invitations,
    pub providers: Vec<ProviderSignIn>,
    pub connections: Connections,
    pub revocation: Revocation,
    pub back_ends: BackEnds,
    pub health: LiveHealth,
    pub approvals: Arc<Approvals>,
}

/// The approval pages of a server at this address.
pub struct SignedInPages(pub String);

#[async_trait]
impl ApprovalPages for SignedInPages {
    async fn show(&self, id: &ApprovalId) -> Result<Shown, String> {
        Ok(Shown::At(format!("{}/approvals/{id}", self.0)))
    }

    async fn time_is_up(&self) {}
}

impl Site {
    /// Where people and clients find us, without a final slash. It never comes from a header that a stranger could choose.
    pub(super) fn address(&self, host: Option<&HeaderValue>) -> Option<String> {
        match (&self.hosts.public_url, host) {
            (Some(public), _) => Some(public.to_string()),
            (None, Some(host)) if is_loopback(host) => Some(format!("http://{}", host.to_str().ok()?.to_lowercase())),
            (None, _) => None,
        }
    }

    /// With a public address, a sign-in is good on that host only.
    pub(super) fn serves_pages_to(&self, host: &HeaderValue) -> bool {
        self.hosts.public_url.is_none() || self.hosts.is_public(host)
    }

    pub(super) fn provider(&self, way: Way) -> Option<&ProviderSignIn> {
        self.providers.iter().find(|provider| provider.way == way)
    }
}

/// The secret is in the query, which fewer logs keep than the path.
pub fn invitation_link(address: &str, secret: &RandomSecret) -> String {
    format!("{address}{INVITATION_PATH}?key={}", secret.expose())
}
