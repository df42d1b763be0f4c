//! `[sign_in]` and `[roles]`.

use std::{collections::BTreeMap, str::FromStr, sync::Arc};

use opsgate_adapters::{
    rest::{Route, one_of},
    sign_in::OidcSettings,
};
use opsgate_domain::{
    access::{KeyGrant, RedirectPrefix, Role, Roles, Way},
    backend::LOOPBACK_HOSTS,
    secret::Token,
};
use serde::Deserialize;
use serde_with::DeserializeFromStr;
use url::Url;

use super::values::{List, Period};

const USUAL_PREFIXES: [&str; 3] = [
    "workbuddy://workbuddy/mcp/",
    "workbuddy-ai://workbuddy/mcp/",
    "cursor://anysphere.cursor-mcp/",
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SignInSection {
    pub enabled: bool,
    pub session_ttl: Option<Period>,
    redirect_prefixes: Option<List<RedirectPrefix>>,
    pub contact: Option<String>,
    approvers_from: Option<WayName>,
    oidc: Option<OidcSection>,
    pub freight: Option<FreightSignInSection>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OidcSection {
    issuer: SafeAddress,
    client_id: String,
    client_secret: Token,
    subject_claim: Option<String>,
    groups_claim: Option<String>,
    scopes: Option<List<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FreightSignInSection {
    pub authorize_url: SafeAddress,
    pub client_secret: Token,
    exchange_path: Option<Route>,
}

#[derive(Clone, Copy, DeserializeFromStr)]
struct WayName(Way);

/// One to which people may be sent to type a password.
#[derive(DeserializeFromStr)]
pub(crate) struct SafeAddress {
    /// An issuer is compared letter by letter, and parsing would add a slash.
    text: String,
    pub url: Url,
}

#[derive(Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct RolesSection(BTreeMap<String, RoleSection>);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RoleSection {
    projects: List<String>,
    write: List<String>,
    services: List<String>,
    approve: List<String>,
    groups: List<String>,
    operator: bool,
}

impl SignInSection {
    pub(super) fn approvers_from(&self) -> Option<Way> {
        self.approvers_from.map(|name| name.0)
    }
    pub(crate) fn redirect_prefixes(&self) -> Vec<RedirectPrefix> {
        let usual = || USUAL_PREFIXES.iter().filter_map(|prefix| prefix.parse().ok()).collect();
        self.redirect_prefixes.clone().map_or_else(usual, |stated| stated.0)
    }

    pub(crate) fn oidc(&self) -> Option<OidcSettings> {
        let oidc = self.oidc.as_ref()?;
        let scopes = oidc
            .scopes
            .as_ref()
            .map_or("profile email".to_owned(), |scopes| scopes.0.join(" "));
        Some(OidcSettings {
            issuer: oidc.issuer.text.clone(),
            client_id: oidc.client_id.trim().to_owned(),
            client_secret: oidc.client_secret.clone(),
            subject_claim: oidc.subject_claim.as_deref().unwrap_or("sub").trim().to_owned(),
            groups_claim: oidc.groups_claim.as_deref().unwrap_or("groups").trim().to_owned(),
            scopes: scopes
                .split_whitespace()
                .filter(|scope| *scope != "openid")
                .map(str::to_owned)
                .collect(),
        })
    }
}

impl FreightSignInSection {
    pub(crate) fn exchange_path(&self) -> Route {
        self.exchange_path
            .clone()
            .unwrap_or_else(|| Route::fixed("/mcp/auth/exchange".to_owned()))
    }
}

impl RolesSection {
    pub(crate) fn to_roles(&self) -> Roles {
        let roles = self
            .0
            .iter()
            .map(|(name, role)| (name.clone(), Arc::new(role.to_role())));
        Roles {
            by_name: Arc::new(roles.collect()),
            are_stale: false,
        }
    }
}

impl RoleSection {
    fn to_role(&self) -> Role {
        let grant = |keys: &List<String>| KeyGrant::from_keys(keys.0.clone());
        Role {
            projects: grant(&self.projects).with(&grant(&self.write)).into_owned(),
            write: grant(&self.write),
            services: grant(&self.services),
            approve: grant(&self.approve),
            is_operator: self.operator,
            groups: self.groups.0.clone(),
        }
    }
}

impl FromStr for WayName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        one_of(text, &Way::ALL.map(|way| (way.as_str(), way))).map(Self)
    }
}

impl FromStr for SafeAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_safe = |url: &Url| match url.scheme() {
            "https" => true,
            "http" => LOOPBACK_HOSTS.contains(&url.host_str().unwrap_or_default()),
            _ => false,
        };
        let url = Url::parse(text.trim())
            .ok()
            .filter(is_safe)
            .ok_or("must be an https:// address")?;
        Ok(Self {
            text: text.trim().to_owned(),
            url,
        })
    }
}
