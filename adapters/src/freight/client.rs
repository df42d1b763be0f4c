use async_trait::async_trait;
use opsgate_domain::{
    backend::{BaseUrl, CallContext},
    freight::{Envelope, FreightApi, FreightError, FreightRequest},
    secret::{Token, redact},
};
use reqwest::header::{AUTHORIZATION, HeaderValue};
use serde_json::{Map, Value, json};

use super::{ToolWire, Wire, reply};
use crate::upstream::{Connection, HttpReply, Upstream, secret_header};

pub struct FreightClient {
    pub upstream: Upstream,
    pub base_url: BaseUrl,
    pub wire: Wire,
}

#[async_trait]
impl FreightApi for FreightClient {
    async fn enabled_tools(&self, context: &CallContext, token: &Token) -> Result<Vec<String>, FreightError> {
        let (status, text) = self
            .post(context, token, &self.wire.enabled_tools_path.0, &Map::new())
            .await?;
        reply::read_enabled_tools(&self.wire, status, &text)
    }

    async fn query(
        &self,
        context: &CallContext,
        token: &Token,
        request: &FreightRequest,
    ) -> Result<Envelope, FreightError> {
        let own = self.wire.tools.get(request.tool);
        let route = own
            .and_then(|own| own.path.clone())
            .map_or_else(|| format!("/mcp/tools/{}", request.tool), |route| route.0);
        let (status, text) = self.post(context, token, &route, &body(request, own)).await?;
        reply::read_envelope(&self.wire, request.shape, status, text)
    }
}

impl FreightClient {
    async fn post(
        &self,
        context: &CallContext,
        token: &Token,
        route: &str,
        body: &Map<String, Value>,
    ) -> Result<(u16, String), FreightError> {
        let name = &self.wire.token_header.0;
        let scheme = if name == AUTHORIZATION { "Bearer " } else { "" };
        let mut headers = secret_header(name.clone(), &[scheme, token.expose()].concat());
        // Without it, ThinkPHP answers errors with an HTML page.
        headers.insert("x-requested-with", HeaderValue::from_static("XMLHttpRequest"));
        let HttpReply { status, text, is_utf8 } = self
            .upstream
            .post(context, self.base_url.join(route), headers, body, Connection::Pooled)
            .await?;
        // A body that is not UTF-8 is not JSON either.
        Ok((
            status,
            if is_utf8 {
                redact(text, token.expose())
            } else {
                String::new()
            },
        ))
    }
}

fn body(request: &FreightRequest, own: Option<&ToolWire>) -> Map<String, Value> {
    let fields = [json!(request.query), json!(request.paging)]
        .into_iter()
        .flat_map(|part| match part {
            Value::Object(fields) => fields,
            _ => Map::new(),
        });
    let renamed = |name: String| own.and_then(|own| own.arguments.get(&name)).cloned().unwrap_or(name);
    fields
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (renamed(name), value))
        .collect()
}
