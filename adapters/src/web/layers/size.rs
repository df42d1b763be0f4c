//! Reads the whole body within the limits on size and time, so that no handler waits for a client.

use axum::{body::Body, extract::Request, middleware::Next, response::Response};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Body as _;

use crate::web::{listener::CLIENT_TIMEOUT, refusal::Refusal};

/// For a page's form and for OAuth, whose senders need not be signed in.
pub(in crate::web) const MAX_FORM_BYTES: usize = 32 * 1024;

pub(in crate::web) async fn read_body<const MAX_BYTES: usize>(
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let (parts, body) = request.into_parts();
    if body.size_hint().lower() > MAX_BYTES as u64 {
        return Err(Refusal::TooLarge);
    }
    let reading = Limited::new(body, MAX_BYTES).collect();
    let bytes = match tokio::time::timeout(CLIENT_TIMEOUT, reading).await {
        Ok(Ok(collected)) => collected.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => return Err(Refusal::TooLarge),
        _ => return Err(Refusal::IncompleteBody),
    };
    Ok(next.run(Request::from_parts(parts, Body::from(bytes))).await)
}
