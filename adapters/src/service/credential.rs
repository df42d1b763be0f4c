//! How a service's requests show who is asking.

use base64::{Engine, prelude::BASE64_STANDARD};
use opsgate_domain::secret::Token;
use reqwest::header::HeaderMap;
use secrecy::{ExposeSecret, SecretString};

use crate::{rest::CredentialHeader, upstream::secret_header};

/// The default sends none.
#[derive(Clone, Default)]
pub struct Credential {
    header: CredentialHeader,
    /// What stands in front of the secret, or of the login's token.
    prefix: String,
    secret: Option<SecretString>,
    /// What a reply must not show either, such as the password behind the secret.
    other_secrets: Vec<SecretString>,
}

impl Credential {
    pub fn bearer(token: &Token) -> Self {
        // People paste the whole value of the header.
        let token = token.expose().strip_prefix("Bearer ").unwrap_or(token.expose());
        Self {
            prefix: "Bearer ".to_owned(),
            secret: Some(token.trim().into()),
            ..Self::default()
        }
    }

    pub fn in_header(header: CredentialHeader, secret: &Token) -> Self {
        Self {
            header,
            prefix: String::new(),
            secret: Some(secret.expose().into()),
            other_secrets: Vec::new(),
        }
    }

    pub fn basic(username: &str, password: &str) -> Self {
        // Many APIs take their key as the user's name, with no password or with `x`.
        let plain_secret = if password.len() > 1 { password } else { username };
        Self {
            header: CredentialHeader::default(),
            prefix: "Basic ".to_owned(),
            secret: Some(BASE64_STANDARD.encode(format!("{username}:{password}")).into()),
            other_secrets: vec![plain_secret.into()],
        }
    }

    /// For the token that a login gets.
    pub fn from_login(header: CredentialHeader, scheme: Option<&Token>, login: &super::LoginRequest) -> Self {
        Self {
            prefix: scheme.map_or(header.usual_prefix().to_owned(), |scheme| {
                format!("{} ", scheme.expose())
            }),
            header,
            secret: None,
            other_secrets: login.secrets(),
        }
    }

    pub(super) fn header_name(&self) -> &str {
        self.header.0.as_str()
    }

    pub(super) fn header(&self, token: Option<&Token>) -> HeaderMap {
        match self.sent(token) {
            Some(secret) => secret_header(self.header.0.clone(), &[&self.prefix, secret].concat()),
            None => HeaderMap::new(),
        }
    }

    pub(super) fn secrets<'a>(&'a self, token: Option<&'a Token>) -> Vec<&'a str> {
        let others = self.other_secrets.iter().map(ExposeSecret::expose_secret);
        // A reply may show `abc` alone of `Token abc`.
        let without_scheme = self
            .sent(token)
            .and_then(|sent| sent.split_once(' '))
            .map(|(_, rest)| rest.trim());
        self.sent(token)
            .into_iter()
            .chain(without_scheme)
            .chain(others)
            .collect()
    }

    fn sent<'a>(&'a self, token: Option<&'a Token>) -> Option<&'a str> {
        // Some logins answer with the whole value of the header.
        token
            .map(|token| token.expose().strip_prefix(&self.prefix).unwrap_or(token.expose()))
            .or(self.secret.as_ref().map(ExposeSecret::expose_secret))
    }
}
