//! Signing in at an OpenID provider. `openidconnect` checks the token; this file only carries its requests.

use std::{
    pin::Pin,
    sync::Arc,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use moka::future::Cache;
use openidconnect::{
    AdditionalClaims, AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, DiscoveryError,
    EmptyExtraTokenFields, EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IdTokenFields,
    IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RequestTokenError, Scope,
    StandardErrorResponse, StandardTokenResponse, TokenResponse, UserInfoClaims, core::*,
};
use opsgate_domain::{
    JsonObject,
    access::{Attempt, Identity, IdentityProvider, ProviderError, Way},
    backend::UpstreamError,
    secret::Token,
    text::loggable_name,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    access::record::{text, texts},
    upstream::{Errand, HttpReply, Trip, Upstream},
};

/// Short, so that a provider's new signing key is soon known.
const METADATA_KEPT_FOR: Duration = Duration::from_secs(30);
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct OidcSettings {
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Token,
    pub subject_claim: String,
    pub groups_claim: String,
    /// Besides `openid`.
    pub scopes: Vec<String>,
}

pub struct OidcProvider {
    settings: OidcSettings,
    http: Http,
    metadata: Cache<(), CoreProviderMetadata>,
}

/// Our own client, with its limits, proxy and trust.
struct Http(Arc<Upstream>);

/// The claims beyond the standard ones, among which are the groups.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct OtherClaims {
    #[serde(flatten)]
    all: JsonObject,
}

impl AdditionalClaims for OtherClaims {}

type Tokens = StandardTokenResponse<
    IdTokenFields<
        OtherClaims,
        EmptyExtraTokenFields,
        CoreGenderClaim,
        CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm,
    >,
    CoreTokenType,
>;

/// `CoreClient`, but with our claims.
type Client = openidconnect::Client<
    OtherClaims,
    CoreAuthDisplay,
    CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm,
    CoreJsonWebKey,
    CoreAuthPrompt,
    StandardErrorResponse<CoreErrorResponseType>,
    Tokens,
    CoreTokenIntrospectionResponse,
    CoreRevocableToken,
    CoreRevocationErrorResponse,
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

impl OidcProvider {
    pub fn new(settings: OidcSettings, upstream: Arc<Upstream>) -> Self {
        let metadata = Cache::builder().time_to_live(METADATA_KEPT_FOR).build();
        Self {
            settings,
            http: Http(upstream),
            metadata,
        }
    }

    async fn client(&self, attempt: &Attempt) -> Result<Client, ProviderError> {
        let metadata = self.metadata.try_get_with((), self.discover()).await;
        let metadata = metadata.map_err(|error| ProviderError::clone(&error))?;
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic = methods.is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));

        let id = ClientId::new(self.settings.client_id.clone());
        let secret = ClientSecret::new(self.settings.client_secret.expose().to_owned());
        let redirect = RedirectUrl::new(attempt.redirect_uri.clone()).or(Err(refused("our own address is invalid")))?;
        Ok(Client::from_provider_metadata(metadata, id, Some(secret))
            .set_auth_type(if takes_basic {
                AuthType::BasicAuth
            } else {
                AuthType::RequestBody
            })
            .set_redirect_uri(redirect))
    }

    async fn discover(&self) -> Result<CoreProviderMetadata, ProviderError> {
        let issuer = IssuerUrl::new(self.settings.issuer.clone()).or(Err(refused("the issuer is no address")))?;
        CoreProviderMetadata::discover_async(issuer, &self.http)
            .await
            .map_err(|error| {
                ProviderError::Unreachable(match error {
                    DiscoveryError::Request(error) => error.to_string(),
                    DiscoveryError::Validation(problem) => problem,
                    DiscoveryError::Response(status, ..) => {
                        format!("its discovery document or its keys answered HTTP {status}")
                    }
                    _ => "its discovery document cannot be read".to_owned(),
                })
            })
    }

    async fn tokens_for(&self, client: &Client, attempt: &Attempt, code: &str) -> Result<Tokens, ProviderError> {
        let request = client.exchange_code(AuthorizationCode::new(code.to_owned()));
        let request = request.or(Err(refused("it has no token endpoint")))?;
        let request = request.set_pkce_verifier(PkceCodeVerifier::new(attempt.code_verifier.clone()));
        request.request_async(&self.http).await.map_err(|error| match error {
            RequestTokenError::Request(error) => ProviderError::Unreachable(error.to_string()),
            RequestTokenError::ServerResponse(answer) => {
                refused(&format!("it answered {}", loggable_name(answer.error().as_ref())))
            }
            _ => refused("its token reply cannot be read"),
        })
    }

    /// The ID token's, and for those that it lacks, the user info's.
    async fn claims_of(
        &self,
        client: &Client,
        attempt: &Attempt,
        tokens: &Tokens,
    ) -> Result<Vec<Value>, ProviderError> {
        let id_token = tokens.id_token().ok_or_else(|| refused("it sent no ID token"))?;
        // HMAC would make our own secret the key, so only the provider's published keys count.
        let algorithms = [
            CoreJwsSigningAlgorithm::RsaSsaPkcs1V15Sha256,
            CoreJwsSigningAlgorithm::RsaSsaPssSha256,
            CoreJwsSigningAlgorithm::EcdsaP256Sha256,
            CoreJwsSigningAlgorithm::EcdsaP384Sha384,
            CoreJwsSigningAlgorithm::EdDsa,
        ];
        let verifier = client.id_token_verifier().set_allowed_algs(algorithms);
        let verified = id_token.claims(&verifier, &Nonce::new(attempt.nonce.clone()));
        let verified = verified.map_err(|error| refused(&format!("its ID token is not valid: {error}")))?;

        let mut claims = vec![json!(verified)];
        let wanted = [&self.settings.subject_claim, &self.settings.groups_claim];
        if wanted.iter().any(|name| claim(&claims, name).is_none())
            && let Ok(request) = client.user_info(tokens.access_token().clone(), Some(verified.subject().clone()))
        {
            let info: Result<UserInfoClaims<OtherClaims, CoreGenderClaim>, _> = request.request_async(&self.http).await;
            claims.push(json!(info.or(Err(refused("its user info cannot be had")))?));
        }
        Ok(claims)
    }
}

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = UpstreamError;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, UpstreamError>> + Send>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        let upstream = self.0.clone();
        Box::pin(async move {
            let request = request
                .try_into()
                .or(Err(UpstreamError::NotConnected("the address is invalid".to_owned())))?;
            let HttpReply { status, text, .. } = upstream
                .send(request, Trip::new(Errand::Once, Instant::now() + TIMEOUT))
                .await?;
            let mut response = HttpResponse::new(text.into_bytes());
            *response.status_mut() = status.try_into().unwrap_or_default();
            Ok(response)
        })
    }
}

#[async_trait]
impl IdentityProvider for OidcProvider {
    async fn address_for(&self, attempt: &Attempt) -> Result<String, ProviderError> {
        let (state, nonce) = (CsrfToken::new(attempt.state.clone()), Nonce::new(attempt.nonce.clone()));
        let verifier = PkceCodeVerifier::new(attempt.code_verifier.clone());
        let (url, ..) = self
            .client(attempt)
            .await?
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, || state, || nonce)
            .add_scopes(self.settings.scopes.iter().cloned().map(Scope::new))
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&verifier))
            .url();
        Ok(url.into())
    }

    async fn identify(&self, attempt: &Attempt, code: &str, issuer: Option<String>) -> Result<Identity, ProviderError> {
        if issuer.is_some_and(|issuer| issuer != self.settings.issuer) {
            return Err(refused("it comes from another issuer"));
        }
        let client = self.client(attempt).await?;
        let tokens = self.tokens_for(&client, attempt, code).await?;
        let claims = self.claims_of(&client, attempt, &tokens).await?;

        let subject_claim = &self.settings.subject_claim;
        // Some providers let anyone type any address.
        if subject_claim == "email" && claim(&claims, "email_verified") == Some(&json!(false)) {
            return Err(refused("the email address is not verified"));
        }
        let subject = claim(&claims, subject_claim).and_then(text);
        let subject = subject.ok_or_else(|| refused(&format!("it lacks the claim {subject_claim}")))?;
        Ok(Identity {
            name: ["name", "preferred_username", "email"]
                .iter()
                .find_map(|name| text(claim(&claims, name)?)),
            groups: claim(&claims, &self.settings.groups_claim)
                .and_then(texts)
                .unwrap_or_default(),
            ..Identity::new(Way::Oidc, subject)
        })
    }
}

/// By its name, or else by a dotted path such as `realm_access.roles`.
fn claim<'a>(sets: &'a [Value], name: &str) -> Option<&'a Value> {
    let by_path = |claims: &'a Value| name.split('.').try_fold(claims, |value, step| value.get(step));
    sets.iter()
        .find_map(|claims| claims.get(name).or_else(|| by_path(claims)))
}

fn refused(cause: &str) -> ProviderError {
    ProviderError::Refused(cause.to_owned())
}
