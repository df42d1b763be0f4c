//! The platform's five routes, and what their replies mean.

mod reply_fields;
mod response;
mod skim;

use std::sync::Arc;

use async_trait::async_trait;
use opsgate_domain::{
    backend::{CallContext, UpstreamError},
    plant::{
        AiSystem, ApprovedBatch, Batch, Delivery, LoginError, OnlineStatus, OnlineStatusQuery, Page, PlantAccess,
        PlantApi, PlantAuth, PlantError, PlantReply, PlantResult, Project, Strategy, StrategySearch, SystemSearch,
    },
    secret::{Token, redact},
};
use reqwest::header::{AUTHORIZATION, HeaderMap};
use secrecy::ExposeSecret;
use serde::Serialize;
use serde_json::json;

use self::{
    reply_fields::{Code, ReplyFields},
    response::{PlantResponse, no_reply},
};
use crate::upstream::{Connection, HttpReply, Upstream, secret_header};

const LOGIN: &str = "/api/ai/auth/password_login";
const SYSTEMS: &str = "/api/ai/system/search";
const STRATEGIES: &str = "/api/ai/ai_rcmd_operation/search_ai_rcmd_operation";
const ONLINE_STATUS: &str = "/api/ai/ai_rcmd_operation/ai_online_v2";
const WRITE: &str = "/basedataportal/value/set_multi_values";

pub struct PlantClient {
    pub upstream: Arc<Upstream>,
    pub expired_token_codes: Vec<i64>,
}

#[async_trait]
impl PlantAuth for PlantClient {
    async fn login(&self, context: &CallContext, project: &Project) -> Result<Token, LoginError> {
        let body = json!({"username": project.username, "password": project.password.expose_secret()});
        match self.post(context, project, LOGIN, None, &body).await {
            Ok(response) => self.login_outcome(&response),
            Err(error) => Err(LoginError::Failed(no_reply(LOGIN, error))),
        }
    }
}

#[async_trait]
impl PlantApi for PlantClient {
    async fn systems(&self, access: &PlantAccess, search: &SystemSearch) -> PlantResult<Page<AiSystem>> {
        self.read(access, SYSTEMS, search, ReplyFields::into_systems).await
    }

    async fn strategies(&self, access: &PlantAccess, search: &StrategySearch) -> PlantResult<Page<Strategy>> {
        self.read(access, STRATEGIES, search, ReplyFields::into_strategies)
            .await
    }

    async fn online_status(&self, access: &PlantAccess, query: &OnlineStatusQuery) -> PlantResult<Vec<OnlineStatus>> {
        self.read(access, ONLINE_STATUS, query, ReplyFields::into_online_statuses)
            .await
    }

    async fn write(&self, access: &PlantAccess, batch: &ApprovedBatch) -> Delivery {
        let batch: &Batch = batch;
        match self
            .post(&access.context, &access.project, WRITE, Some(&access.token), batch)
            .await
        {
            Ok(response) => self.write_outcome(response),
            Err(error) if error.was_not_sent() => Delivery::NotSent(no_reply(WRITE, error)),
            Err(error) => Delivery::Unknown(no_reply(WRITE, error)),
        }
    }
}

impl PlantClient {
    async fn read<Facts>(
        &self,
        access: &PlantAccess,
        route: &'static str,
        body: &(impl Serialize + Sync),
        facts: fn(ReplyFields) -> Facts,
    ) -> PlantResult<Facts> {
        let response = self
            .post(&access.context, &access.project, route, Some(&access.token), body)
            .await;
        let response = response.map_err(|error| no_reply(route, error))?;
        match &response.fields.errcode {
            Code::Zero if response.is_2xx() => Ok(PlantReply {
                json: response.text,
                facts: facts(response.fields),
            }),
            Code::Other(errcode) if response.is_2xx() => Err(self.errcode_error(&response, errcode)),
            _ => Err(response.unexpected(&response.text)),
        }
    }

    fn login_outcome(&self, response: &PlantResponse<'_>) -> Result<Token, LoginError> {
        let token = response
            .fields
            .token
            .clone()
            .and_then(|token| Token::try_from(token).ok());
        match (&response.fields.errcode, token) {
            (Code::Zero, Some(token)) if response.is_2xx() => Ok(token),
            // Under any status: a refusal must be known as one, or the account is soon locked.
            (Code::Other(errcode), _) => {
                let error = self.errcode_error(response, errcode);
                Err(LoginError::Refused(PlantError {
                    raw_reply: None,
                    ..error
                }))
            }
            _ => {
                let error = response.unexpected(quotable_part_of_login(response));
                Err(if response.status_refuses() {
                    LoginError::Refused(error)
                } else {
                    LoginError::Failed(error)
                })
            }
        }
    }

    fn write_outcome(&self, response: PlantResponse<'_>) -> Delivery {
        if !response.is_2xx() {
            let error = response.unexpected(&response.text);
            return match response.status {
                401 => Delivery::Unauthorized(error),
                _ if response.status_refuses() => Delivery::Refused(error),
                _ => Delivery::Unknown(error),
            };
        }
        match (&response.fields.state, &response.fields.errcode) {
            (Code::Zero, Code::Zero | Code::Absent) => Delivery::Accepted(response.text),
            (Code::Other(state), _) => {
                Delivery::Refused(response.code_error("state", state, response.fields.state_info.as_deref()))
            }
            (_, Code::Other(errcode)) => match self.errcode_error(&response, errcode) {
                error if error.is_token_expired => Delivery::Refused(error),
                // Any other code than the write's own `state` may be that of a proxy that gave up waiting.
                error => Delivery::Unknown(error),
            },
            (Code::Absent, _) => Delivery::Unknown(response.unexpected(&response.text)),
        }
    }

    fn errcode_error(&self, response: &PlantResponse<'_>, errcode: &str) -> PlantError {
        PlantError {
            is_token_expired: self
                .expired_token_codes
                .iter()
                .any(|expired| expired.to_string() == errcode),
            ..response.code_error("errcode", errcode, response.fields.msg.as_deref())
        }
    }

    async fn post<'a>(
        &self,
        context: &CallContext,
        project: &'a Project,
        route: &'static str,
        token: Option<&Token>,
        body: &(impl Serialize + Sync),
    ) -> Result<PlantResponse<'a>, UpstreamError> {
        let headers = match token {
            Some(token) => secret_header(AUTHORIZATION, token.expose()),
            None => HeaderMap::new(),
        };
        let connection = if route == WRITE {
            Connection::Fresh
        } else {
            Connection::Pooled
        };
        let url = project.base_url.join(route);
        let HttpReply { status, text, is_utf8 } = self.upstream.post(context, url, headers, body, connection).await?;
        let text = redact(text, token.map_or("", Token::expose));
        let fields = if is_utf8 {
            ReplyFields::read(&text)
        } else {
            ReplyFields::default()
        };
        Ok(PlantResponse {
            project,
            route,
            status,
            text,
            fields,
        })
    }
}

/// JSON that answers a login may well hold a token under another name.
fn quotable_part_of_login<'a>(response: &'a PlantResponse<'_>) -> &'a str {
    let is_json = response.text.trim_start().starts_with(['{', '[', '"']);
    if is_json && response.is_2xx() {
        "it lacks errcode 0 or a usable token"
    } else if is_json && response.text.to_lowercase().contains("token") {
        ""
    } else {
        &response.text
    }
}
