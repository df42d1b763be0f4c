use async_trait::async_trait;
use opsgate_domain::{
    backend::CallContext,
    login::LoginError,
    plant::{PlantAuth, PlantError, Project},
    secret::Token,
};
use reqwest::header::HeaderMap;
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::json;

use super::{Code, LOGIN, PlantClient, PlantResponse, no_reply};
use crate::upstream::json_request;

/// The keys of the login's body. The platform's owner has not stated them.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LoginFields {
    pub username: String,
    pub password: String,
}

impl Default for LoginFields {
    fn default() -> Self {
        Self {
            username: "username".to_owned(),
            password: "password".to_owned(),
        }
    }
}

#[async_trait]
impl PlantAuth for PlantClient {
    async fn login(&self, context: &CallContext, project: &Project) -> Result<Token, LoginError<PlantError>> {
        let keys = &self.login_fields;
        let body = json!({&keys.username: project.username, &keys.password: project.password.expose_secret()});
        let request = json_request(
            &context.request_id,
            project.base_url.join(LOGIN),
            HeaderMap::new(),
            &body,
        );
        let sending = async { self.upstream.send(request?, context.deadline).await };
        match sending.await {
            Ok(reply) => outcome(&PlantResponse::read(reply, LOGIN, project, None)),
            Err(error) => Err(LoginError::Failed(no_reply(LOGIN, error))),
        }
    }
}

fn outcome(response: &PlantResponse<'_>) -> Result<Token, LoginError<PlantError>> {
    let token = response
        .fields
        .token
        .clone()
        .and_then(|token| Token::try_from(token).ok());
    match (&response.fields.errcode, token) {
        (Code::Zero, Some(token)) if response.is_2xx() => Ok(token),
        // Under any status: a refusal must be known as one, or the account is soon locked.
        (Code::Other(errcode), _) => Err(LoginError::Refused(PlantError {
            raw_reply: None,
            ..response.errcode_error(errcode, &[])
        })),
        _ => {
            let error = response.unexpected(quotable_part(response));
            Err(if response.status_refuses() {
                LoginError::Refused(error)
            } else {
                LoginError::Failed(error)
            })
        }
    }
}

/// JSON that answers a login may well hold a token under another name.
fn quotable_part<'a>(response: &'a PlantResponse<'_>) -> &'a str {
    let is_json = response.text.trim_start().starts_with(['{', '[', '"']);
    if is_json && response.is_2xx() {
        "it lacks errcode 0 or a usable token"
    } else if is_json && response.text.to_lowercase().contains("token") {
        ""
    } else {
        &response.text
    }
}
