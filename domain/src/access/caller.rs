use super::SessionId;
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
}

/// What a caller holds. The default holds nothing.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Grants {
    pub subject: Option<String>,
    pub freight_token: Option<Token>,
    pub projects: KeyGrant,
    pub services: KeyGrant,
    pub write: bool,
}

/// The person behind an agent.
#[derive(Debug, Clone)]
pub struct Caller {
    pub transport: Transport,
    pub grants: Grants,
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
            write: true,
        };
        Self {
            transport,
            grants,
            session: None,
            client_request: None,
        }
    }

    /// What the log and the audit call the session.
    pub fn session_hash(&self) -> Option<&str> {
        self.session.as_ref().map(|id| id.digest().short())
    }

    /// The name under which the caller may write points. Without a name it may not, as the audit needs one.
    pub fn writer_name(&self) -> Option<&str> {
        if self.grants.write {
            self.grants.subject.as_deref()
        } else {
            None
        }
    }

    pub fn may_write(&self) -> bool {
        self.writer_name().is_some()
    }
}
