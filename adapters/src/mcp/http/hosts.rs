//! The Host and Origin checks, which keep web pages away from a gateway that a browser can reach.

use std::str::FromStr;

use axum::http::{
    HeaderMap, HeaderValue,
    header::{HOST, ORIGIN},
    uri::Authority,
};
use opsgate_domain::{
    backend::{BaseUrl, LOOPBACK_HOSTS},
    text::first_chars,
};
use serde_with::DeserializeFromStr;
use url::Url;

use super::refusal::Refusal;

pub struct AcceptedHosts {
    pub public_url: Option<BaseUrl>,
    pub allowed_origins: Vec<Origin>,
}

/// A scheme, a host and a port.
#[derive(Clone, PartialEq, Eq, DeserializeFromStr)]
pub struct Origin(Url);

impl AcceptedHosts {
    pub(super) fn check(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let shown = |value: &HeaderValue| first_chars(&String::from_utf8_lossy(value.as_bytes()), 100).to_owned();
        let host = headers.get(HOST);
        if !host.is_some_and(|host| self.accepts_host(host)) {
            return Err(Refusal::Host(host.map(shown).unwrap_or_default()));
        }
        let foreign = headers
            .get_all(ORIGIN)
            .iter()
            .find(|origin| !self.accepts_origin(origin));
        foreign.map_or(Ok(()), |origin| Err(Refusal::Origin(shown(origin))))
    }

    fn accepts_host(&self, header: &HeaderValue) -> bool {
        let Ok(authority) = Authority::try_from(header.as_bytes()) else {
            return false;
        };
        let public = self.public_url.as_ref().and_then(|url| url.url().host_str());
        LOOPBACK_HOSTS
            .into_iter()
            .chain(public)
            .any(|accepted| accepted.eq_ignore_ascii_case(authority.host()))
    }

    fn accepts_origin(&self, header: &HeaderValue) -> bool {
        let Some(origin) = header.to_str().ok().and_then(|text| text.parse::<Origin>().ok()) else {
            return false;
        };
        let is_own = match &self.public_url {
            Some(public) => public.url().origin() == origin.0.origin(),
            None => origin.0.host_str().is_some_and(|host| LOOPBACK_HOSTS.contains(&host)),
        };
        is_own || self.allowed_origins.contains(&origin)
    }
}

impl FromStr for Origin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = Url::parse(text.trim())
            .ok()
            .filter(|url| url.has_host() && matches!(url.path(), "" | "/") && !text.contains('*'));
        url.map(Self)
            .ok_or("must be an origin such as https://app.example.com, without a path or wildcard")
    }
}
