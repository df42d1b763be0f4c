use std::sync::Arc;

use async_trait::async_trait;
use opsgate_domain::{
    JsonObject,
    backend::{BaseUrl, CallContext},
    freight::{FreightApi, FreightError, FreightErrorKind, FreightReply, FreightRequest},
    secret::{Token, redact},
};
use reqwest::header::{AUTHORIZATION, HeaderValue};
use serde_json::{Value, json};

use super::{ToolWire, Wire, reply};
use crate::upstream::{HttpReply, Upstream, json_request, secret_header};

pub struct FreightClient {
    pub upstream: Arc<Upstream>,
    pub base_url: BaseUrl,
    pub wire: Wire,
}

#[async_trait]
impl FreightApi for FreightClient {
    async fn enabled_tools(&self, context: &CallContext, token: &Token) -> Result<Vec<String>, FreightError> {
        let route = &self.wire.enabled_tools_path.0;
        let HttpReply { status, text, .. } = self.post(context, token, route, &JsonObject::new()).await?;
        Ok(reply::read_enabled_tools(&self.wire, status, &text)?)
    }

    async fn query(
        &self,
        context: &CallContext,
        token: &Token,
        request: &FreightRequest,
    ) -> Result<FreightReply, FreightError> {
        let by_default = ToolWire::default();
        let tool = self.wire.tools.get(&request.tool).unwrap_or(&by_default);
        let route = match &tool.path {
            Some(route) => route.0.clone(),
            None => format!("/mcp/tools/{}", request.tool),
        };
        let HttpReply { status, text, .. } = self.post(context, token, &route, &body(request, tool)).await?;
        reply::read_reply(&self.wire, request.reply_kind, status, text)
    }
}

impl FreightClient {
    async fn post(
        &self,
        context: &CallContext,
        token: &Token,
        route: &str,
        body: &JsonObject,
    ) -> Result<HttpReply, FreightErrorKind> {
        let name = &self.wire.token_header.0;
        let scheme = if name == AUTHORIZATION { "Bearer " } else { "" };
        let mut headers = secret_header(name.clone(), &[scheme, token.expose()].concat());
        // Without it, ThinkPHP answers errors with an HTML page.
        headers.insert("x-requested-with", HeaderValue::from_static("XMLHttpRequest"));

        let request = json_request(&context.request_id, self.base_url.join(route), headers, body);
        let sent = self
            .upstream
            .send(request.map_err(FreightErrorKind::NoReply)?, context.deadline)
            .await;
        let mut reply = sent.map_err(FreightErrorKind::NoReply)?;
        // A body that is not UTF-8 is not JSON either.
        reply.text = if reply.is_utf8 {
            redact(reply.text, token.expose())
        } else {
            String::new()
        };
        Ok(reply)
    }
}

/// The query's and the paging's fields, under the back end's names, and without those that are absent.
fn body(request: &FreightRequest, tool: &ToolWire) -> JsonObject {
    let mut body = JsonObject::new();
    for part in [json!(request.query), json!(request.paging)] {
        let Value::Object(fields) = part else { continue };
        for (name, value) in fields {
            if !value.is_null() {
                body.insert(tool.arguments.get(&name).cloned().unwrap_or(name), value);
            }
        }
    }
    body
}
