//! What a client reads after a 401, to find the way to sign in.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, Uri},
};
use serde_json::{Value, json};

use super::{OAuthError, Site, address_of};

/// A client checks that the resource is the one from which it made this path.
pub(super) async fn protected_resource(
    State(site): State<Arc<Site>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Json<Value>, OAuthError> {
    let address = address_of(&site, &headers)?;
    let path = if uri.path().ends_with("/mcp") { "/mcp" } else { "" };
    Ok(Json(json!({
        "resource": format!("{address}{path}"),
        "resource_name": "opsgate",
        "authorization_servers": [address],
        "bearer_methods_supported": ["header"],
    })))
}

pub(super) async fn authorization_server(
    State(site): State<Arc<Site>>,
    headers: HeaderMap,
) -> Result<Json<Value>, OAuthError> {
    let address = address_of(&site, &headers)?;
    Ok(Json(json!({
        "issuer": address,
        "authorization_endpoint": format!("{address}/oauth/authorize"),
        "token_endpoint": format!("{address}/oauth/token"),
        "registration_endpoint": format!("{address}/oauth/register"),
        "revocation_endpoint": format!("{address}/oauth/revoke"),
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": ["authorization_code"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "revocation_endpoint_auth_methods_supported": ["none"],
        "authorization_response_iss_parameter_supported": true,
    })))
}
