//! The two cookies: the sign-in, and what a browser keeps while it is at a provider.

use axum::http::HeaderMap;
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use jiff::Timestamp;
use opsgate_application::access::Started;
use opsgate_domain::access::{RandomSecret, Way};
use time::Duration;

const SIGN_IN: &str = "opsgate";
const ATTEMPT: &str = "opsgate-attempt";
/// The most that browsers allow. The store decides when an invitation's sign-in ends.
const LONGEST: Duration = Duration::days(400);

#[derive(Clone, Copy)]
pub struct Cookies {
    /// Whether the gateway has an https address.
    pub are_secure: bool,
}

impl Cookies {
    pub(in crate::web) fn sign_in(self, headers: &HeaderMap) -> Option<RandomSecret> {
        RandomSecret::parse(&self.value(headers, SIGN_IN)?)
    }

    /// With the page that the person wanted.
    pub(super) fn attempt(self, headers: &HeaderMap) -> Option<(Started, String)> {
        let (secret, second, next): (String, i64, String) =
            serde_json::from_slice(&BASE64.decode(self.value(headers, ATTEMPT)?).ok()?).ok()?;
        let started = Started {
            secret: RandomSecret::parse(&secret)?,
            at: Timestamp::from_second(second).ok()?,
        };
        Some((started, next))
    }

    pub(super) fn starting(self, started: &Started, next: &str) -> CookieJar {
        let value =
            BASE64.encode(serde_json::json!([started.secret.expose(), started.at.as_second(), next]).to_string());
        CookieJar::new().add(self.cookie(
            ATTEMPT,
            value,
            Duration::try_from(Started::LIFETIME).unwrap_or_default(),
        ))
    }

    pub(super) fn signing_in(self, secret: &RandomSecret, way: Way) -> CookieJar {
        let signed_in = |lifetime| CookieJar::new().add(self.cookie(SIGN_IN, secret.expose().to_owned(), lifetime));
        match way {
            Way::Invitation => signed_in(LONGEST),
            Way::Oidc | Way::Freight => {
                signed_in(Duration::try_from(way.lifetime()).unwrap_or_default()).add(self.gone(ATTEMPT))
            }
        }
    }

    pub(super) fn signing_out(self) -> CookieJar {
        CookieJar::new().add(self.gone(SIGN_IN))
    }

    fn gone(self, name: &str) -> Cookie<'static> {
        self.cookie(name, String::new(), Duration::ZERO)
    }

    fn cookie(self, name: &str, value: String, lifetime: Duration) -> Cookie<'static> {
        Cookie::build((self.full_name(name), value))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.are_secure)
            .max_age(lifetime)
            .build()
    }

    /// Not through the jar, which decodes names: a sibling host could then pass `%5F_Host-…` off as ours.
    fn value(self, headers: &HeaderMap, name: &str) -> Option<String> {
        let lines = headers
            .get_all("cookie")
            .into_iter()
            .filter_map(|line| line.to_str().ok());
        let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
        cookies
            .find(|cookie| cookie.name() == self.full_name(name))
            .map(|cookie| cookie.value().to_owned())
    }

    /// With this prefix, a browser lets no other host set the cookie.
    fn full_name(self, name: &str) -> String {
        [if self.are_secure { "__Host-" } else { "" }, name].concat()
    }
}
