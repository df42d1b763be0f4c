//! Lets a POST through only if one of our own pages sent it.

use std::sync::Arc;

use axum::{
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{
        HeaderMap,
        header::{HOST, ORIGIN},
    },
    middleware::Next,
    response::{IntoResponse, Response},
};
use opsgate_domain::{access::RandomSecret, digest::Digest};

use super::size::MAX_FORM_BYTES;
use crate::web::{
    Site,
    pages::{Frame, Problem},
};

/// The hidden field of every form.
pub(in crate::web) const FORM_KEY: &str = "form_key";

pub(in crate::web) fn form_key_of(cookie: &RandomSecret) -> String {
    cookie.derive(FORM_KEY)
}

pub(in crate::web) async fn check(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    if request.method().is_safe() {
        return next.run(request).await;
    }
    let (parts, body) = request.into_parts();
    let form = to_bytes(body, MAX_FORM_BYTES).await.unwrap_or_default();
    let has_its_key = || {
        let (_, key) = url::form_urlencoded::parse(&form)
            .find(|(name, _)| name == FORM_KEY)
            .unwrap_or_default();
        let cookie = site.cookies.sign_in(&parts.headers);
        cookie.is_none_or(|cookie| Digest::of(&*key) == Digest::of(form_key_of(&cookie)))
    };
    let address = site.address(parts.headers.get(HOST)).unwrap_or_default();
    if !is_from_here(&parts.headers, &address, has_its_key) {
        tracing::warn!(cause = "a POST that none of our pages sent", "refused");
        return Frame::for_a_stranger(&parts.headers)
            .problem(Problem::Forged)
            .into_response();
    }
    next.run(Request::from_parts(parts, Body::from(form))).await
}

/// Browsers say where a form is from. The key is for those that do not, or whose proxy removes that.
pub(in crate::web) fn is_from_here(headers: &HeaderMap, address: &str, has_its_key: impl FnOnce() -> bool) -> bool {
    let is_said_to_be_foreign = headers
        .get("sec-fetch-site")
        .is_some_and(|site| site != "same-origin" && site != "none");
    match headers.get(ORIGIN) {
        _ if is_said_to_be_foreign => false,
        Some(origin) => origin == address,
        None => has_its_key(),
    }
}
