//! A code becomes an ordinary session, and a session can be given up.

use std::sync::Arc;

use axum::{
    Form, Json,
    extract::{State, rejection::FormRejection},
    http::HeaderMap,
};
use opsgate_application::access::{ConnectError, Exchange};
use opsgate_domain::access::{RandomSecret, Redirect, SessionId, is_our_resource};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{OAuthError, Site, address_of};

/// As PKCE demands. A shorter one could be guessed from its challenge.
const MIN_VERIFIER_CHARS: usize = 43;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TokenForm {
    grant_type: String,
    code: String,
    client_id: String,
    redirect_uri: String,
    code_verifier: String,
    resource: String,
}

#[derive(Deserialize)]
pub(super) struct RevokeForm {
    token: String,
}

pub(super) async fn exchange(
    State(site): State<Arc<Site>>,
    headers: HeaderMap,
    form: Result<Form<TokenForm>, FormRejection>,
) -> Result<Json<Value>, OAuthError> {
    let Form(form) = form.or(Err(not_a_form()))?;
    let exchange = form.into_exchange(&site, &address_of(&site, &headers)?)?;
    match site.connections.exchange(&exchange).await {
        Ok(session) => Ok(Json(json!({
            "access_token": session.id.expose(),
            "token_type": "Bearer",
            "expires_in": session.lifetime.as_secs(),
        }))),
        Err(ConnectError::Store(error)) => Err(OAuthError::unavailable(error)),
        Err(error) => Err(invalid_grant(error)),
    }
}

/// It answers alike whether or not there was such a session.
pub(super) async fn revoke(
    State(site): State<Arc<Site>>,
    form: Result<Form<RevokeForm>, FormRejection>,
) -> Result<Json<Value>, OAuthError> {
    let Form(form) = form.or(Err(not_a_form()))?;
    if let Some(id) = SessionId::parse(&form.token) {
        site.connections.give_up(&id).await.map_err(OAuthError::unavailable)?;
    }
    Ok(Json(json!({})))
}

impl TokenForm {
    fn into_exchange(self, site: &Site, address: &str) -> Result<Exchange, OAuthError> {
        if !["authorization_code", ""].contains(&self.grant_type.as_str()) {
            return Err(OAuthError::new(
                "unsupported_grant_type",
                "Only authorization_code is supported. Sign in again.",
            ));
        }
        if !self.resource.is_empty() && !is_our_resource(&self.resource, address) {
            return Err(OAuthError::new(
                "invalid_target",
                format!("The resource must be {address}/mcp."),
            ));
        }
        if [&self.grant_type, &self.code, &self.client_id, &self.code_verifier]
            .iter()
            .any(|field| field.is_empty())
        {
            return Err(OAuthError::new(
                "invalid_request",
                "grant_type, code, client_id and code_verifier are required.",
            ));
        }
        let redirect = Redirect::accepted(&self.redirect_uri, &site.redirect_prefixes);
        if self.code_verifier.len() < MIN_VERIFIER_CHARS || (redirect.is_none() && !self.redirect_uri.is_empty()) {
            return Err(invalid_grant(ConnectError::WrongCode));
        }
        Ok(Exchange {
            code: RandomSecret::parse(&self.code).ok_or_else(|| invalid_grant(ConnectError::UnknownCode))?,
            client_id: self.client_id,
            redirect,
            code_verifier: self.code_verifier,
        })
    }
}

fn invalid_grant(error: ConnectError) -> OAuthError {
    OAuthError::new("invalid_grant", format!("Sign in again: {error}."))
}

fn not_a_form() -> OAuthError {
    OAuthError::new(
        "invalid_request",
        "The body must be a form, with each required field once.",
    )
}
