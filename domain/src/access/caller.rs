use std::{borrow::Cow, sync::Arc};

use super::{Role, SessionId, SessionOrigin};
use crate::{call::Transport, digest::Digest, secret::Token};

/// The plant projects, or the services, that a caller may reach.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum KeyGrant {
    All,
    Only(Vec<String>),
}

impl Default for KeyGrant {
    fn default() -> Self {
        Self::Only(Vec::new())
    }
}

impl KeyGrant {
    /// `*` among the keys grants them all.
    pub fn from_keys(keys: Vec<String>) -> Self {
        if keys.iter().any(|key| key == "*") {
            Self::All
        } else {
            Self::Only(keys)
        }
    }

    pub fn keys(&self) -> Vec<String> {
        match self {
            Self::All => vec!["*".to_owned()],
            Self::Only(keys) => keys.clone(),
        }
    }

    pub fn covers(&self, wanted: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(keys) => keys.iter().any(|key| key == wanted),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// What either of the two covers.
    pub fn with<'a>(&'a self, other: &'a Self) -> Cow<'a, Self> {
        match (self, other) {
            (Self::All, _) => Cow::Borrowed(self),
            (_, Self::All) => Cow::Borrowed(other),
            (Self::Only(own), _) if own.is_empty() => Cow::Borrowed(other),
            (_, Self::Only(more)) if more.is_empty() => Cow::Borrowed(self),
            (Self::Only(own), Self::Only(more)) => {
                let new = more.iter().filter(|key| !own.contains(key));
                Cow::Owned(Self::Only(own.iter().chain(new).cloned().collect()))
            }
        }
    }
}

/// What a session's own record holds. The default holds nothing.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Grants {
    pub subject: Option<String>,
    pub freight_token: Option<Token>,
    pub projects: KeyGrant,
    pub services: KeyGrant,
    pub roles: Vec<String>,
    pub write: bool,
}

/// The person behind an agent.
#[derive(Debug, Clone)]
pub struct Caller {
    pub transport: Transport,
    pub grants: Grants,
    /// All its roles as one, as the settings have them now.
    pub role: Arc<Role>,
    pub origin: SessionOrigin,
    /// Present for HTTP callers. Their quota and tickets hang on it, and a write looks it up again.
    pub session: Option<SessionId>,
    /// Stands for the caller's own `X-Request-Id`.
    pub client_request: Option<Digest>,
}

impl Caller {
    /// The person at this machine, who can read its configuration and so holds all of it.
    pub fn local(transport: Transport, user: &str, freight_token: Option<Token>) -> Self {
        let subject = Some(format!("local:{user}"));
        let grants = Grants {
            subject,
            freight_token,
            projects: KeyGrant::All,
            services: KeyGrant::All,
            roles: Vec::new(),
            write: true,
        };
        Self::new(transport, grants, Arc::default())
    }

    /// As yet without a session.
    pub fn new(transport: Transport, grants: Grants, role: Arc<Role>) -> Self {
        Self {
            transport,
            grants,
            role,
            origin: SessionOrigin::default(),
            session: None,
            client_request: None,
        }
    }

    /// What the log and the audit call the session.
    pub fn session_hash(&self) -> Option<&str> {
        self.session.as_ref().map(|id| id.digest().short())
    }

    pub fn projects(&self) -> Cow<'_, KeyGrant> {
        self.grants.projects.with(&self.role.projects)
    }

    pub fn reaches_service(&self, key: &str) -> bool {
        self.grants.services.covers(key) || self.role.services.covers(key)
    }

    /// The name under which the caller may write to this project. Without a name it may not, as the audit needs one.
    pub fn writer_name(&self, project_key: &str) -> Option<&str> {
        let has_project = self.grants.projects.covers(project_key) || self.role.write.covers(project_key);
        self.grants
            .subject
            .as_deref()
            .filter(|_| self.grants.write && has_project)
    }

    pub fn may_write_to(&self, project_key: &str) -> bool {
        self.writer_name(project_key).is_some()
    }
}
