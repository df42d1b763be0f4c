//! A person in a browser. Their secrets open pages and never `/mcp`, because agents hold those that do.

use std::{borrow::Cow, sync::Arc, time::Duration};

use async_trait::async_trait;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, Serializer};

use super::{Caller, Grants, KeyGrant, Role, Roles, SessionOrigin};
use crate::{
    backend::BaseUrl,
    call::Transport,
    digest::{Digest, random_hex},
    secret::Token,
    text::{MAX_TEXT_CHARS, is_unprintable, trimmed},
};

pub const INVITATION_LIFETIME: Duration = Duration::from_hours(7 * 24);
const SECRET_DIGITS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Way {
    Invitation,
    Oidc,
    Freight,
}

/// Who has signed in, as an invitation or a provider says.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub way: Way,
    pub subject: String,
    pub name: Option<String>,
    /// An invitation's.
    pub roles: Vec<String>,
    /// A provider's.
    pub groups: Vec<String>,
    #[serde(serialize_with = "exposed")]
    pub freight_token: Option<Token>,
    /// The operator who made the invitation on the admin page.
    pub invited_by: Option<String>,
    /// The `public_url` of the gateway that knows them. It is set when they are stored.
    pub gateway: Option<BaseUrl>,
}

/// Someone who is signed in, with their roles as the settings have them now.
#[derive(Debug, Clone)]
pub struct Person {
    pub identity: Identity,
    pub role_names: Vec<String>,
    pub role: Arc<Role>,
    /// The key of this browser's sign-in.
    pub browser: Digest,
}

/// 256 random bits in a cookie, a link or a code. Only its digest is stored.
#[derive(Debug, Clone)]
pub struct RandomSecret(SecretString);

/// What binds a provider's answer to the browser that asked for it.
pub struct Attempt {
    pub redirect_uri: String,
    pub state: String,
    pub nonce: String,
    pub code_verifier: String,
}

/// Its text is for the log, and holds no code or token.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ProviderError {
    #[error("the provider cannot be reached: {0}")]
    Unreachable(String),
    #[error("the provider's answer does not sign anyone in: {0}")]
    Refused(String),
}

/// A system that knows who people are: an OpenID provider, or the freight back end.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait IdentityProvider: Send + Sync {
    /// Where the browser goes to sign in.
    async fn address_for(&self, attempt: &Attempt) -> Result<String, ProviderError>;

    /// `issuer` is the `iss` that came back with the code, if one did.
    async fn identify(&self, attempt: &Attempt, code: &str, issuer: Option<String>) -> Result<Identity, ProviderError>;
}

impl Way {
    pub const ALL: [Self; 3] = [Self::Invitation, Self::Oidc, Self::Freight];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Invitation => "invitation",
            Self::Oidc => "oidc",
            Self::Freight => "freight",
        }
    }

    /// An invitation's sign-in counts from its last use, because nothing else could renew it.
    pub fn lifetime(self) -> Duration {
        match self {
            Self::Invitation => Duration::from_hours(30 * 24),
            Self::Oidc | Self::Freight => Duration::from_hours(12),
        }
    }

    /// For a session that is made in the browser. An OpenID provider cannot be asked again whether the person has left.
    pub fn usual_session_lifetime(self) -> Duration {
        Duration::from_hours(if self == Self::Oidc { 7 * 24 } else { 30 * 24 })
    }
}

impl Identity {
    /// It grants nothing yet.
    pub fn new(way: Way, subject: String) -> Self {
        Self {
            way,
            subject,
            name: None,
            roles: Vec::new(),
            groups: Vec::new(),
            freight_token: None,
            invited_by: None,
            gateway: None,
        }
    }

    /// Whether it can stand in the log and the audit, and be typed to revoke it. `local:` names a machine's own accounts.
    pub fn has_a_usable_subject(&self) -> bool {
        let subject = self.subject.as_str();
        let is_one_line = subject == trimmed(subject) && !subject.contains(is_unprintable);
        is_one_line && (1..=MAX_TEXT_CHARS).contains(&subject.chars().count()) && !subject.starts_with("local:")
    }
}

fn exposed<S: Serializer>(token: &Option<Token>, serializer: S) -> Result<S::Ok, S::Error> {
    token.as_ref().map(Token::expose).serialize(serializer)
}

impl Person {
    pub fn new(mut identity: Identity, browser: Digest, roles: &Roles) -> Self {
        // The others may be hundreds, which no session should carry.
        identity
            .groups
            .retain(|group| roles.by_name.values().any(|role| role.groups.contains(group)));
        let role_names = [identity.roles.clone(), roles.names_for_groups(&identity.groups)].concat();
        let mut role = roles.combined(&role_names);
        // A role may have become privileged since an operator invited someone to it.
        if identity.invited_by.is_some() {
            let role = Arc::make_mut(&mut role);
            (role.is_operator, role.approve) = Default::default();
        }
        Self {
            identity,
            role_names,
            role,
            browser,
        }
    }

    pub fn subject(&self) -> &str {
        &self.identity.subject
    }

    pub fn shown_name(&self) -> &str {
        self.identity.name.as_deref().unwrap_or(self.subject())
    }

    pub fn has_a_grant(&self) -> bool {
        self.role.opens_a_tool() || self.identity.freight_token.is_some()
    }

    pub fn may_write(&self) -> bool {
        !self.role.write.is_empty()
    }

    /// Those whose history they may read.
    pub fn overseen_projects(&self) -> Cow<'_, KeyGrant> {
        self.role.write.with(&self.role.approve)
    }

    /// Two ways may use one subject for two people. A session that no browser made goes by its subject alone.
    pub fn owns(&self, grants: &Grants, origin: &SessionOrigin) -> bool {
        grants.subject.as_deref() == Some(self.subject()) && origin.way.is_none_or(|way| way == self.identity.way)
    }

    /// What their agent would be, with a session for `client`. It has no projects of its own.
    pub fn as_caller(&self, client: Option<String>, wants_to_write: bool) -> Caller {
        let grants = Grants {
            subject: Some(self.identity.subject.clone()),
            freight_token: self.identity.freight_token.clone(),
            roles: self.role_names.clone(),
            write: wants_to_write && self.may_write(),
            ..Grants::default()
        };
        let origin = SessionOrigin {
            name: self.identity.name.clone(),
            client,
            way: Some(self.identity.way),
            invited_by: self.identity.invited_by.clone(),
            browser: Some(self.browser.clone()),
            gateway: self.identity.gateway.clone(),
            groups: self.identity.groups.clone(),
        };
        Caller {
            origin,
            ..Caller::new(Transport::Http, grants, self.role.clone())
        }
    }
}

impl RandomSecret {
    pub fn generate() -> Self {
        Self(random_hex::<32>().into())
    }

    pub fn parse(text: &str) -> Option<Self> {
        let is_one = text.len() == SECRET_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_one.then(|| Self(text.into()))
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    pub fn digest(&self) -> Digest {
        Digest::of(self.expose())
    }

    /// A value that only its holder can know, and that does not give it away.
    pub fn derive(&self, purpose: &str) -> String {
        Digest::of([purpose, ":", self.expose()].concat()).as_str().to_owned()
    }
}
