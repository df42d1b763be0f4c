//! What all back-end ports share.

use std::{
    fmt,
    str::FromStr,
    time::{Duration, Instant},
};

use serde_with::{DeserializeFromStr, SerializeDisplay};
use url::Url;

use crate::{call::RequestId, code::ErrorCode, tool::Effect};

/// The largest reply that is read.
pub const MAX_REPLY_BYTES: usize = 16 * 1024 * 1024;
/// How many requests may wait for a platform's `max_in_flight`.
pub const MAX_WAITING: usize = 1024;

/// How URLs and `Host` headers spell this machine.
pub const LOOPBACK_HOSTS: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// Goes with every request of one call.
#[derive(Debug, Clone)]
pub struct CallContext {
    pub request_id: RequestId,
    /// Covers the wait and every request of the call.
    pub deadline: Instant,
    /// The time that the call had at its start.
    pub timeout: Duration,
    /// The tool's.
    pub effect: Effect,
}

/// No whole reply came. The text holds no URL, header or body.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum UpstreamError {
    #[error("overloaded: max_in_flight is used up and {MAX_WAITING} more requests wait")]
    Overloaded,
    #[error("timed out while waiting for one of the max_in_flight places")]
    TimedOutWaiting,
    #[error("overloaded: the reply found no room within the limit of http.memory")]
    OutOfMemory,
    #[error("could not connect: {0}")]
    NotConnected(String),
    #[error("the certificate is not trusted: {0}")]
    Untrusted(String),
    #[error("could not connect: the answer was not TLS")]
    NotTls,
    #[error("timed out before the reply was complete")]
    TimedOut,
    #[error("the connection was lost: {0}")]
    ConnectionLost(String),
    #[error("the reply is larger than the limit of 16 MiB")]
    TooLarge,
}

impl UpstreamError {
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::TimedOut | Self::TimedOutWaiting => ErrorCode::TimedOut,
            Self::TooLarge => ErrorCode::TooMuchData,
            _ => ErrorCode::Unavailable,
        }
    }
}

/// An http or https address, perhaps with a path prefix, to which routes are appended.
#[derive(Debug, Clone, PartialEq, Eq, DeserializeFromStr, SerializeDisplay)]
pub struct BaseUrl(Url);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("must be an http:// or https:// address without a password, query or fragment")]
pub struct InvalidBaseUrl;

impl FromStr for BaseUrl {
    type Err = InvalidBaseUrl;

    fn from_str(text: &str) -> Result<Self, InvalidBaseUrl> {
        let mut url = Url::parse(text.trim()).map_err(|_| InvalidBaseUrl)?;
        let path = url.path().trim_end_matches('/').to_owned();
        url.set_path(&path);
        let origin_and_path = url.origin().ascii_serialization() + url.path();
        if matches!(url.scheme(), "http" | "https") && url.as_str() == origin_and_path {
            Ok(Self(url))
        } else {
            Err(InvalidBaseUrl)
        }
    }
}

impl BaseUrl {
    pub fn url(&self) -> &Url {
        &self.0
    }

    /// The address of a route that starts with `/`.
    pub fn join(&self, route: &str) -> Url {
        let (path, query) = match route.split_once('?') {
            Some((path, query)) => (path, Some(query)),
            None => (route, None),
        };
        let mut url = self.0.clone();
        url.set_path(&[self.0.path().trim_end_matches('/'), path].concat());
        url.set_query(query);
        url
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.as_str().trim_end_matches('/'))
    }
}
