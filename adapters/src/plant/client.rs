use async_trait::async_trait;
use opsgate_domain::{
    backend::CallContext,
    plant::{ApprovedBatch, Batch, PlantApi, PlantAuth, PlantError, PlantErrorKind, PlantQuery, PlantReply, Project},
    secret::{Token, redact},
    text::first_chars,
};
use reqwest::header::{AUTHORIZATION, HeaderMap};
use secrecy::ExposeSecret;
use serde::Serialize;
use serde_json::json;

use super::reply::Head;
use crate::upstream::{Connection, HttpReply, Upstream, secret_header};

const LOGIN: &str = "/api/ai/auth/password_login";
const SYSTEMS: &str = "/api/ai/system/search";
const STRATEGIES: &str = "/api/ai/ai_rcmd_operation/search_ai_rcmd_operation";
const ONLINE_STATUS: &str = "/api/ai/ai_rcmd_operation/ai_online_v2";
const WRITE: &str = "/basedataportal/value/set_multi_values";

const EXCERPT_CHARS: usize = 300;

pub struct PlantClient {
    pub upstream: Upstream,
    pub expired_token_codes: Vec<i64>,
}

/// One request, and the secrets that its reply must not give away.
struct Exchange<'a> {
    client: &'a PlantClient,
    project: &'a Project,
    route: &'static str,
    token: Option<&'a Token>,
}

#[async_trait]
impl PlantAuth for PlantClient {
    async fn login(&self, context: &CallContext, project: &Project) -> Result<Token, PlantError> {
        let exchange = Exchange { client: self, project, route: LOGIN, token: None };
        let body = json!({"username": project.username, "password": project.password.expose_secret()});
        let (_, head) = exchange.send(context, &body).await.map_err(|error| PlantError { envelope: None, ..error })?;
        // Not quoted: the token may well be there under another name.
        let excerpt = "errcode is 0, but there is no usable token".to_owned();
        head.token
            .and_then(|token| token.try_into().ok())
            .ok_or_else(|| exchange.error(PlantErrorKind::Unexpected { status: 200, excerpt }))
    }
}

#[async_trait]
impl PlantApi for PlantClient {
    async fn read(
        &self,
        context: &CallContext,
        project: &Project,
        token: &Token,
        query: &PlantQuery,
    ) -> Result<PlantReply, PlantError> {
        let route = match query {
            PlantQuery::Systems { .. } => SYSTEMS,
            PlantQuery::Strategies { .. } => STRATEGIES,
            PlantQuery::OnlineStatus { .. } => ONLINE_STATUS,
        };
        let (text, head) = Exchange { client: self, project, route, token: Some(token) }.send(context, query).await?;
        Ok(PlantReply { text, page: head.page() })
    }

    async fn write(
        &self,
        context: &CallContext,
        project: &Project,
        token: &Token,
        batch: &ApprovedBatch,
    ) -> Result<PlantReply, PlantError> {
        let batch: &Batch = batch;
        let (text, _) =
            Exchange { client: self, project, route: WRITE, token: Some(token) }.send(context, batch).await?;
        Ok(PlantReply { text, page: None })
    }
}

impl Exchange<'_> {
    async fn send(&self, context: &CallContext, body: &(impl Serialize + Sync)) -> Result<(String, Head), PlantError> {
        let headers = self.token.map_or_else(HeaderMap::new, |token| secret_header(AUTHORIZATION, token.expose()));
        let connection = if self.route == WRITE { Connection::Fresh } else { Connection::Pooled };
        let sent =
            self.client.upstream.post(context, self.project.base_url.join(self.route), headers, body, connection).await;
        self.judge(sent.map_err(|error| self.error(PlantErrorKind::Transport(error)))?)
    }

    fn judge(&self, HttpReply { status, body }: HttpReply) -> Result<(String, Head), PlantError> {
        let is_text = body.is_ok();
        let (Ok(text) | Err(text)) = body;
        let text = redact(text, self.token.map_or("", Token::expose));
        let head = Head::read(&text).unwrap_or_default();
        let clean = |text: String| {
            redact(redact(text, self.project.password.expose_secret()), head.token.as_deref().unwrap_or(""))
        };
        let code = |field, code: Option<f64>, message: &Option<String>| {
            code.filter(|code| *code != 0.0).map(|code| (field, code, message.clone()))
        };
        let (own_code, refusal) = if self.route == WRITE {
            (
                head.state,
                code("state", head.state, &head.state_info).or_else(|| code("errcode", head.errcode, &head.msg)),
            )
        } else {
            (head.errcode, code("errcode", head.errcode, &head.msg))
        };
        match (is_text && (200..300).contains(&status), refusal, own_code) {
            (true, None, Some(_)) => Ok((text, head)),
            (true, Some((field, code, message)), _) => {
                let message = first_chars(&clean(message.unwrap_or_default()), EXCERPT_CHARS).to_owned();
                let token_expired =
                    field == "errcode" && self.client.expired_token_codes.iter().any(|expired| *expired as f64 == code);
                Err(PlantError {
                    envelope: Some(clean(text)),
                    ..self.error(PlantErrorKind::Code { field, code, message, token_expired })
                })
            }
            _ => {
                // A login's 2xx reply may hold a token under any name.
                let is_quotable =
                    self.route != LOGIN || status >= 300 || !text.trim_start().starts_with(['{', '[', '"']);
                let excerpt = if is_quotable {
                    first_chars(&clean(text), EXCERPT_CHARS).to_owned()
                } else {
                    "it has no errcode".to_owned()
                };
                Err(self.error(PlantErrorKind::Unexpected { status, excerpt }))
            }
        }
    }

    fn error(&self, kind: PlantErrorKind) -> PlantError {
        PlantError { route: self.route, kind, envelope: None }
    }
}
