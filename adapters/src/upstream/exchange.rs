//! One request, and errors that hold no URL, header or body.

use std::{error::Error, io};

use opsgate_domain::{backend::UpstreamError, call::RequestId};
use reqwest::{
    Method, Request,
    header::{ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, USER_AGENT},
};
use serde::Serialize;
use url::Url;

pub(crate) const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

pub(crate) enum RequestBody {
    Json(String),
    Form(String),
}

/// A header that holds a token, which is always printable ASCII.
pub(crate) fn secret_header(name: HeaderName, value: &str) -> HeaderMap {
    let mut headers = HeaderMap::with_capacity(8);
    if let Ok(mut value) = HeaderValue::from_str(value) {
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    headers
}

pub(crate) fn json_request(
    request_id: &RequestId,
    url: Url,
    headers: HeaderMap,
    body: &impl Serialize,
) -> Result<Request, UpstreamError> {
    let json = serde_json::to_string(body).or(Err(UpstreamError::NotConnected(
        "the request cannot be built".to_owned(),
    )))?;
    Ok(request(request_id, url, headers, Some(RequestBody::Json(json))))
}

/// A POST of the body, or without one a GET.
pub(crate) fn request(request_id: &RequestId, url: Url, mut headers: HeaderMap, body: Option<RequestBody>) -> Request {
    const JSON: HeaderValue = HeaderValue::from_static("application/json");
    const FORM: HeaderValue = HeaderValue::from_static("application/x-www-form-urlencoded");
    const OPSGATE: HeaderValue = HeaderValue::from_static(concat!("opsgate/", env!("CARGO_PKG_VERSION")));

    headers.insert(ACCEPT, JSON);
    headers.insert(USER_AGENT, OPSGATE);
    // A reply that is gzipped anyway is unpacked. Asking for that would only cost time, and hide its length.
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    headers.extend(HeaderValue::from_str(request_id.as_str()).map(|id| (REQUEST_ID, id)));
    let mut request = Request::new(Method::GET, url);
    if let Some(body) = body {
        let (content_type, text) = match body {
            RequestBody::Json(text) => (JSON, text),
            RequestBody::Form(text) => (FORM, text),
        };
        headers.insert(CONTENT_TYPE, content_type);
        *request.method_mut() = Method::POST;
        *request.body_mut() = Some(text.into());
    }
    *request.headers_mut() = headers;
    request
}

/// Keeps only the innermost cause: reqwest's own text holds the URL.
pub(super) fn upstream_error(error: reqwest::Error) -> UpstreamError {
    let never_left = error.is_connect() || error.is_builder();
    let error = error.without_url();
    let cause = innermost_cause(&error);
    if !never_left {
        return UpstreamError::ConnectionLost(cause.to_string());
    }
    match cause.downcast_ref() {
        Some(rustls::Error::InvalidCertificate(_)) => UpstreamError::Untrusted(cause.to_string()),
        Some(rustls::Error::InvalidMessage(_)) => UpstreamError::NotTls,
        _ => UpstreamError::NotConnected(cause.to_string()),
    }
}

fn innermost_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    // The `source` of an I/O error skips the error that it wraps.
    if let Some(wrapped) = error.downcast_ref().and_then(io::Error::get_ref) {
        return innermost_cause(wrapped);
    }
    error.source().map_or(error, innermost_cause)
}
