//! Turns the bearer value into the `Caller` that later layers and the handler find in the request.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{HeaderValue, header::AUTHORIZATION},
    middleware::Next,
    response::Response,
};
use opsgate_application::access::Sessions;
use opsgate_domain::{access::SessionId, digest::Digest};

use crate::{
    upstream::REQUEST_ID,
    web::{Site, refusal::Refusal},
};

pub(in crate::web) async fn authenticate(
    State((sessions, site)): State<(Sessions, Option<Arc<Site>>)>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let authorization = request.headers().get(AUTHORIZATION);
    let id = authorization.and_then(bearer).ok_or(Refusal::NoSession)?;
    let mut caller = sessions.authenticate(id).await.map_err(Refusal::Session)?;
    if let Some(site) = &site {
        site.sign_ins.note_use_by(&caller).await;
    }
    // The caller's own request id is never trusted, and logged only as a hash.
    caller.client_request = request.headers().get(REQUEST_ID).map(Digest::of);
    request.extensions_mut().insert(Arc::new(caller));
    Ok(next.run(request).await)
}

pub(super) fn bearer(authorization: &HeaderValue) -> Option<SessionId> {
    let (scheme, value) = authorization.to_str().ok()?.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("bearer") {
        return None;
    }
    SessionId::parse(value.trim())
}
