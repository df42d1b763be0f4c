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

/// A reply, from which the request's token is removed already.
struct Answer<'a> {
    project: &'a Project,
    route: &'static str,
    status: u16,
    text: String,
    head: Head,
}

#[async_trait]
impl PlantAuth for PlantClient {
    async fn login(&self, context: &CallContext, project: &Project) -> Result<Token, PlantError> {
        let body = json!({"username": project.username, "password": project.password.expose_secret()});
        let answer = self.post(context, project, LOGIN, None, &body).await?;
        let token = answer.head.token.clone().and_then(|token| Token::try_from(token).ok());
        let is_json = answer.text.trim_start().starts_with(['{', '[', '"']);
        match (answer.is_2xx(), answer.head.errcode, token) {
            (true, Some(0.0), Some(token)) => Ok(token),
            // Under any status: a refusal must be known as one, or the account is soon locked.
            (_, Some(code), _) if code != 0.0 => Err(PlantError {
                envelope: None,
                ..self.errcode(answer, code)
            }),
            // These are not quoted, as they may well hold a token under another name.
            (true, ..) if is_json => Err(answer.unexpected("it lacks errcode 0 or a usable token")),
            _ if is_json && answer.text.to_lowercase().contains("token") => Err(answer.unexpected("")),
            _ => Err(answer.quoted()),
        }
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
        let answer = self.post(context, project, route, Some(token), query).await?;
        match (answer.is_2xx(), answer.head.errcode) {
            (true, Some(0.0)) => Ok(PlantReply {
                page: answer.head.page(),
                text: answer.text,
            }),
            (true, Some(code)) => Err(self.errcode(answer, code)),
            _ => Err(answer.quoted()),
        }
    }

    async fn write(
        &self,
        context: &CallContext,
        project: &Project,
        token: &Token,
        batch: &ApprovedBatch,
    ) -> Result<PlantReply, PlantError> {
        let batch: &Batch = batch;
        let answer = self.post(context, project, WRITE, Some(token), batch).await?;
        match (answer.is_2xx(), answer.head.state, answer.head.errcode) {
            (true, Some(0.0), None | Some(0.0)) => Ok(PlantReply {
                text: answer.text,
                page: None,
            }),
            (true, Some(state), _) if state != 0.0 => {
                Err(answer.code("state", state, answer.head.state_info.as_deref(), false))
            }
            (true, _, Some(code)) if code != 0.0 => Err(self.errcode(answer, code)),
            _ => Err(answer.quoted()),
        }
    }
}

impl PlantClient {
    async fn post<'a>(
        &self,
        context: &CallContext,
        project: &'a Project,
        route: &'static str,
        token: Option<&Token>,
        body: &(impl Serialize + Sync),
    ) -> Result<Answer<'a>, PlantError> {
        let headers = token.map_or_else(HeaderMap::new, |token| secret_header(AUTHORIZATION, token.expose()));
        let connection = if route == WRITE {
            Connection::Fresh
        } else {
            Connection::Pooled
        };
        let sent = self
            .upstream
            .post(context, project.base_url.join(route), headers, body, connection)
            .await;
        let HttpReply { status, text, is_utf8 } = sent.map_err(|error| PlantError {
            route,
            kind: PlantErrorKind::Transport(error),
            envelope: None,
        })?;
        let text = redact(text, token.map_or("", Token::expose));
        let head = Head::read(&text).filter(|_| is_utf8).unwrap_or_default();
        Ok(Answer {
            project,
            route,
            status,
            text,
            head,
        })
    }

    fn errcode(&self, answer: Answer<'_>, code: f64) -> PlantError {
        let token_expired = self.expired_token_codes.iter().any(|expired| *expired as f64 == code);
        answer.code("errcode", code, answer.head.msg.as_deref(), token_expired)
    }
}

impl Answer<'_> {
    fn is_2xx(&self) -> bool {
        (200..300).contains(&self.status)
    }

    fn code(&self, field: &'static str, code: f64, message: Option<&str>, token_expired: bool) -> PlantError {
        let kind = PlantErrorKind::Code {
            field,
            code,
            message: self.excerpt(message.unwrap_or_default()),
            token_expired,
        };
        PlantError {
            route: self.route,
            kind,
            envelope: Some(self.without_secrets(&self.text)),
        }
    }

    fn quoted(&self) -> PlantError {
        self.unexpected(&self.text)
    }

    fn unexpected(&self, words: &str) -> PlantError {
        let kind = PlantErrorKind::Unexpected {
            status: self.status,
            excerpt: self.excerpt(words),
        };
        PlantError {
            route: self.route,
            kind,
            envelope: None,
        }
    }

    /// Cut last, so that no half of a secret is left.
    fn excerpt(&self, text: &str) -> String {
        first_chars(&self.without_secrets(text), EXCERPT_CHARS).to_owned()
    }

    fn without_secrets(&self, text: &str) -> String {
        [
            self.project.password.expose_secret(),
            self.head.token.as_deref().unwrap_or_default(),
        ]
        .into_iter()
        .fold(text.to_owned(), redact)
    }
}
