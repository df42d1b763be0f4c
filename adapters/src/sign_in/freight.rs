//! Signing in through the freight system, where the employee is logged in already.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use opsgate_domain::{
    JsonObject,
    access::{Attempt, Identity, IdentityProvider, ProviderError, UnreadableSession, Way, code_challenge_of},
    backend::BaseUrl,
    call::{RequestId, Transport},
    rest::RestErrorKind,
    secret::Token,
    setting::SettingError,
    tool::{Argument, ArgumentKind, FieldTree, View},
};
use url::Url;

use crate::{
    access::record::{optional_field, text, texts, token},
    freight::{AS_AJAX, FreightWire},
    rest::{self, Endpoint, EndpointSettings, Layout, Pointer, Route},
    upstream::{Errand, HttpReply, Trip, Upstream},
};

const FIELDS: [&str; 3] = ["code", "code_verifier", "client_secret"];

#[derive(Clone)]
pub struct FreightSignInSettings {
    pub base_url: BaseUrl,
    pub authorize_url: Url,
    pub exchange_path: Route,
    pub client_secret: Token,
    pub timeout: Duration,
}

pub struct FreightSignIn {
    settings: FreightSignInSettings,
    exchange: Endpoint,
    upstream: Arc<Upstream>,
}

impl FreightSignIn {
    pub fn new(
        settings: FreightSignInSettings,
        wire: &FreightWire,
        upstream: Arc<Upstream>,
    ) -> Result<Self, SettingError> {
        let route = EndpointSettings {
            layout: Layout {
                data: Some(Pointer::of("/data")),
                ..Layout::default()
            },
            ..EndpointSettings::at(settings.exchange_path.clone())
        };
        let arguments = FIELDS.map(|name| Argument::optional(name, "", ArgumentKind::Text));
        let exchange = Endpoint::new(&wire.habits, &route, &arguments, &View::Json(FieldTree::default()));
        Ok(Self {
            exchange: exchange.map_err(|error| SettingError::new("exchange_path", error.problem))?,
            settings,
            upstream,
        })
    }

    async fn ask(&self, attempt: &Attempt, code: &str) -> Result<String, RestErrorKind> {
        let FreightSignInSettings {
            base_url,
            client_secret,
            timeout,
            ..
        } = &self.settings;
        let values = [code, &attempt.code_verifier, client_secret.expose()];
        let body = FIELDS
            .iter()
            .zip(values)
            .map(|(name, value)| (name.to_string(), value.into()));
        let mut request = self
            .exchange
            .request(base_url, &RequestId::new(Transport::Http), &body.collect())?;
        request.headers_mut().extend([AS_AJAX]);
        let HttpReply { status, text, .. } = rest::send(
            &self.upstream,
            request,
            Trip::new(Errand::Once, Instant::now() + *timeout),
            [],
        )
        .await?;
        let reply = self
            .exchange
            .read_reply(base_url, status, text)
            .map_err(|error| error.kind)?;
        Ok(reply.data.json)
    }
}

#[async_trait]
impl IdentityProvider for FreightSignIn {
    async fn address_for(&self, attempt: &Attempt) -> Result<String, ProviderError> {
        let mut url = self.settings.authorize_url.clone();
        url.query_pairs_mut()
            .append_pair("redirect_uri", &attempt.redirect_uri)
            .append_pair("state", &attempt.state)
            .append_pair("code_challenge", &code_challenge_of(&attempt.code_verifier));
        Ok(url.into())
    }

    async fn identify(&self, attempt: &Attempt, code: &str, _: Option<String>) -> Result<Identity, ProviderError> {
        match self.ask(attempt, code).await {
            Ok(json) => identity_in(&json)
                .map_err(|UnreadableSession(field)| ProviderError::Refused(format!("{field} cannot be read"))),
            Err(error) if error.code().is_retryable() => Err(ProviderError::Unreachable(error.to_string())),
            Err(error) => Err(ProviderError::Refused(error.to_string())),
        }
    }
}

/// PHP writes it, so it is read as a session record is.
fn identity_in(json: &str) -> Result<Identity, UnreadableSession> {
    let data: JsonObject = serde_json::from_str(json).or(Err(UnreadableSession("data")))?;
    let subject = optional_field(&data, "subject", text)?.ok_or(UnreadableSession("subject"))?;
    Ok(Identity {
        name: optional_field(&data, "name", text)?,
        groups: optional_field(&data, "groups", texts)?.unwrap_or_default(),
        freight_token: optional_field(&data, "mcp_token", token)?,
        ..Identity::new(Way::Freight, subject)
    })
}
