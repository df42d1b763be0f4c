//! Registration stores nothing, so it cannot be lost or flooded.

use std::sync::Arc;

use axum::{Json, body::Bytes, extract::State, http::StatusCode};
use jiff::Timestamp;
use opsgate_domain::access::{ClientClaim, MAX_REDIRECTS, Redirect};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{OAuthError, Site};

/// Whatever else a client asks for, it gets the one flow that there is.
#[derive(Deserialize)]
struct Registration {
    #[serde(default)]
    redirect_uris: Vec<String>,
    client_name: Option<String>,
}

pub(super) async fn register(
    State(site): State<Arc<Site>>,
    body: Bytes,
) -> Result<(StatusCode, Json<Value>), OAuthError> {
    let Ok(Registration {
        redirect_uris,
        client_name,
    }) = serde_json::from_slice(&body)
    else {
        return Err(OAuthError::new(
            "invalid_client_metadata",
            "The body must be a JSON object with a list of redirect_uris.",
        ));
    };
    let accepted = redirect_uris
        .iter()
        .filter_map(|text| Redirect::accepted(text, &site.redirect_prefixes));
    let kept: Vec<_> = accepted.take(MAX_REDIRECTS).collect();
    if kept.is_empty() {
        let description =
            "A redirect must go to loopback, or start with one of the gateway's sign_in.redirect_prefixes.";
        return Err(OAuthError::new("invalid_redirect_uri", description));
    }
    let client = ClientClaim::new(&client_name.unwrap_or_default(), &kept);
    let registered = json!({
        "client_id": client.id(),
        "client_id_issued_at": Timestamp::now().as_second(),
        "client_name": client.name,
        "redirect_uris": Vec::from_iter(kept.iter().map(Redirect::as_str)),
        "token_endpoint_auth_method": "none",
        "grant_types": ["authorization_code"],
        "response_types": ["code"],
    });
    Ok((StatusCode::CREATED, Json(registered)))
}
