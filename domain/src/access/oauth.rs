//! The rules by which an MCP client gets a session: where it may return to, who it says it is, and PKCE.

use std::{str::FromStr, time::Duration};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use serde_json::json;
use sha2::{Digest as _, Sha256};
use url::Url;

use crate::{
    backend::LOOPBACK_HOSTS,
    digest::Digest,
    text::{FullWidth, cleaned, first_chars},
};

pub const CODE_LIFETIME: Duration = Duration::from_secs(60);
pub const MAX_REDIRECTS: usize = 10;
const MAX_REDIRECT_BYTES: usize = 512;
const MAX_CLIENT_NAME_CHARS: usize = 60;

/// An address to which a browser may be sent with a code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redirect {
    /// As the client spelt it, since a client may compare it letter by letter.
    text: String,
    url: Url,
}

/// What redirects may start with, besides loopback.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RedirectPrefix(Redirect);

/// What a client said of itself when it registered. Its id holds all of this, so nothing is stored, and nothing is
/// vouched for: anyone may register, and each redirect is checked again when it is used.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClientClaim {
    pub name: String,
    redirects: Vec<String>,
}

impl Redirect {
    /// `None` unless it goes to loopback, or starts with one of the prefixes.
    pub fn accepted(text: &str, prefixes: &[RedirectPrefix]) -> Option<Self> {
        let redirect = Self::parse(text)?;
        let is_accepted = redirect.is_loopback() || prefixes.iter().any(|prefix| prefix.covers(&redirect));
        is_accepted.then_some(redirect)
    }

    /// It refuses whatever a browser or an application might read otherwise than we do.
    fn parse(text: &str) -> Option<Self> {
        let is_plain = text
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && !b"\\#\"<>".contains(&byte));
        let (before_query, _) = text.split_once('?').unwrap_or((text, ""));
        let (_, after_scheme) = before_query.split_once("://")?;
        let (authority, path) = after_scheme.split_once('/').unwrap_or((after_scheme, ""));
        let path = path
            .to_lowercase()
            .replace("%2e", ".")
            .replace("%2f", "/")
            .replace("%5c", "/");
        let has_dot_segment = path.split(['/', ';']).any(|segment| [".", ".."].contains(&segment));
        if !is_plain
            || text.len() > MAX_REDIRECT_BYTES
            || authority.is_empty()
            || authority.contains('@')
            || has_dot_segment
        {
            return None;
        }
        let url = Url::parse(text).ok()?;
        Some(Self {
            text: text.to_owned(),
            url,
        })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_loopback(&self) -> bool {
        let is_http = matches!(self.url.scheme(), "http" | "https");
        is_http && LOOPBACK_HOSTS.contains(&self.url.host_str().unwrap_or_default())
    }

    /// Such as `http://127.0.0.1:5000` or `cursor://anysphere.cursor-mcp`.
    pub fn place(&self) -> String {
        format!("{}://{}", self.url.scheme(), self.url.authority())
    }

    pub fn with_parameters(&self, parameters: &[(&str, &str)]) -> String {
        let query = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(parameters)
            .finish();
        let separator = if self.text.contains('?') { "&" } else { "?" };
        [&self.text, separator, &query].concat()
    }

    /// The same for two spellings of one address. All names of loopback are alike.
    pub fn identity(&self) -> String {
        format!("{} {:?}", self.registered_form(), self.url.port())
    }

    /// A program on loopback takes whichever port is free.
    fn registered_form(&self) -> String {
        let form = if self.is_loopback() {
            json!([self.url.scheme(), self.url.path(), self.url.query()])
        } else {
            json!(self.text)
        };
        Digest::of(form.to_string()).short().to_owned()
    }
}

impl RedirectPrefix {
    fn covers(&self, Redirect { url, .. }: &Redirect) -> bool {
        let own = &self.0.url;
        let is_same_place = (own.scheme(), own.host_str(), own.port()) == (url.scheme(), url.host_str(), url.port());
        let whole_segments = [own.path().trim_end_matches('/'), "/"].concat();
        is_same_place && [url.path(), "/"].concat().starts_with(&whole_segments)
    }
}

impl FromStr for RedirectPrefix {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const NOT_FOR_CODES: [&str; 6] = ["http", "javascript", "data", "file", "ftp", "ws"];
        match Redirect::parse(text.trim()) {
            Some(prefix) if !NOT_FOR_CODES.contains(&prefix.url.scheme()) && !text.contains(['?', '*']) => {
                Ok(Self(prefix))
            }
            _ => Err(
                "must be an https:// address or an application's own, without a query or wildcard, such as https://vscode.dev/redirect",
            ),
        }
    }
}

impl ClientClaim {
    pub fn new(name: &str, redirects: &[Redirect]) -> Self {
        Self {
            name: cleaned(first_chars(name, MAX_CLIENT_NAME_CHARS), FullWidth::LettersAndDigits),
            redirects: redirects.iter().map(Redirect::registered_form).collect(),
        }
    }

    pub fn id(&self) -> String {
        BASE64.encode(json!([self.name, self.redirects]).to_string())
    }

    pub fn from_id(id: &str) -> Option<Self> {
        let (name, redirects): (String, _) = serde_json::from_slice(&BASE64.decode(id).ok()?).ok()?;
        Some(Self {
            redirects,
            ..Self::new(&name, &[])
        })
    }

    pub fn has_registered(&self, redirect: &Redirect) -> bool {
        self.redirects.contains(&redirect.registered_form())
    }
}

/// PKCE's S256.
pub fn code_challenge_of(verifier: &str) -> String {
    BASE64.encode(Sha256::digest(verifier))
}

pub fn is_a_code_challenge(text: &str) -> bool {
    BASE64
        .decode(text)
        .is_ok_and(|bytes| bytes.len() == Sha256::output_size())
}

/// Whether a client's `resource` is the gateway at `address`, with or without `/mcp` or a final slash.
pub fn is_our_resource(resource: &str, address: &str) -> bool {
    let Ok(url) = Url::parse(resource) else {
        return false;
    };
    let without_slash = url.as_str().strip_suffix('/').unwrap_or(url.as_str());
    without_slash.strip_suffix("/mcp").unwrap_or(without_slash) == address
}
