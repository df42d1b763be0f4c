//! Puts `structuredContent` into a reply as the JSON text that it already is.
//!
//! rmcp takes it only as a `serde_json::Value`, and building and printing that tree would be
//! most of the cost of a large call. So the handler hands rmcp `{}`, which is replaced here.

use std::convert::Infallible;

use axum::{
    body::{Body, Bytes},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use http_body_util::{BodyExt, combinators::BoxBody};

/// Its quotes are unescaped, so it cannot occur inside a JSON string.
const PLACEHOLDER: &[u8] = br#""structuredContent":{}"#;

pub(super) async fn with_structured_content(response: Response<BoxBody<Bytes, Infallible>>, json: &str) -> Response {
    let (parts, body) = response.into_parts();
    let Ok(body) = body.collect().await.map(|collected| collected.to_bytes());
    let Some(start) = memchr::memmem::rfind(&body, PLACEHOLDER) else {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    };
    let end = start + PLACEHOLDER.len();
    let spliced = [&body.slice(..end - "{}".len()), json.as_bytes(), &body.slice(end..)].concat();
    Response::from_parts(parts, Body::from(spliced))
}
