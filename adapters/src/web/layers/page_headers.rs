//! What keeps a page from being framed, cached or made to run anything.

use axum::{
    http::{HeaderValue, header::*},
    response::Response,
};

const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Marks a page whose form is answered with a redirect to a client. Chrome holds that redirect to `form-action`, and
/// every further one that the client makes, so such a page cannot have the rule.
#[derive(Clone)]
pub(in crate::web) struct FormLeavesTheSite;

pub(in crate::web) async fn add(mut response: Response) -> Response {
    let policy = match response.extensions().get::<FormLeavesTheSite>() {
        Some(_) => POLICY.to_owned(),
        None => format!("{POLICY}; form-action 'self'"),
    };
    let headers = response.headers_mut();
    headers.extend(HeaderValue::try_from(policy).map(|policy| (CONTENT_SECURITY_POLICY, policy)));
    headers
        .entry(CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-store"));
    headers.insert(X_FRAME_OPTIONS, HeaderValue::from_static("DENY"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // With `no-referrer`, forms would send `Origin: null`.
    headers.insert(REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    response
}
