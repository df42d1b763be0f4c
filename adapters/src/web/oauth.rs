//! The gateway as its own OAuth server, so that a client needs only the address. These routes are for programs; the
//! one that a person sees, `/oauth/authorize`, is among the pages. They take no cookie and no bearer value.

mod metadata;
mod register;
mod token;

use std::sync::Arc;

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode, header::HOST},
    middleware::{from_fn, map_response},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde_json::json;

use super::{
    Site,
    layers::{page_headers, size},
};

pub(super) fn routes(site: Arc<Site>) -> Router {
    Router::new()
        .route(
            "/.well-known/oauth-protected-resource",
            get(metadata::protected_resource),
        )
        .route(
            "/.well-known/oauth-protected-resource/mcp",
            get(metadata::protected_resource),
        )
        .route(
            "/.well-known/oauth-authorization-server",
            get(metadata::authorization_server),
        )
        .route("/oauth/register", post(register::register))
        .route("/oauth/token", post(token::exchange))
        .route("/oauth/revoke", post(token::revoke))
        .route_layer((map_response(page_headers::add), from_fn(size::read_form)))
        .with_state(site)
}

/// Its description is ours alone, and quotes nothing of the request.
struct OAuthError {
    status: StatusCode,
    error: &'static str,
    description: String,
}

impl OAuthError {
    fn new(error: &'static str, description: impl ToString) -> Self {
        Self {
            status: StatusCode::BAD_REQUEST,
            error,
            description: description.to_string(),
        }
    }

    fn unavailable(cause: impl ToString) -> Self {
        tracing::warn!(cause = cause.to_string(), "the session store failed");
        Self {
            status: StatusCode::SERVICE_UNAVAILABLE,
            ..Self::new(
                "temporarily_unavailable",
                "The session store cannot be reached. Try again shortly.",
            )
        }
    }
}

impl IntoResponse for OAuthError {
    fn into_response(self) -> Response {
        tracing::warn!(
            outcome = self.error,
            status = self.status.as_u16(),
            cause = self.description,
            "refused"
        );
        (
            self.status,
            Json(json!({"error": self.error, "error_description": self.description})),
        )
            .into_response()
    }
}

fn address_of(site: &Site, headers: &HeaderMap) -> Result<String, OAuthError> {
    site.address(headers.get(HOST)).ok_or_else(|| OAuthError {
        status: StatusCode::FORBIDDEN,
        ..OAuthError::new(
            "invalid_request",
            "The Host is not accepted. An operator can set http.public_url.",
        )
    })
}
