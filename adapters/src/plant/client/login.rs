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
use crate::upstream::{Errand, Trip, json_request};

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
        let trip = Trip::new(Errand::Urgent, context.deadline).to(&project.base_url);
        let sending = async { self.upstream.send(request?, trip).await };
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
        (Code::Other(errcode), _) => {
            let error = PlantError {
                raw_reply: None,
                ..response.errcode_error(errcode, &[])
            };
            // Many servers answer a wrong password with HTTP 500 and their code, and would soon lock the account.
            Err(match response.status {
                500 => LoginError::Refused(error),
                status => LoginError::answered_with(status, error),
            })
        }
        // The body may hold the password in any spelling, or a token under another name.
        _ => Err(LoginError::answered_with(
            response.status,
            response.unexpected(response.fields.msg.as_deref().unwrap_or_default()),
        )),
    }
}
