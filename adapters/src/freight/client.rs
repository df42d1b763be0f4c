use std::sync::Arc;

use async_trait::async_trait;
use opsgate_domain::{
    JsonObject,
    backend::{BaseUrl, CallContext},
    freight::FreightApi,
    rest::{RestError, RestErrorKind, RestReply, RestRequest},
    secret::Token,
};
use reqwest::{
    Request,
    header::{HeaderName, HeaderValue},
};

use super::FreightWire;
use crate::{
    rest,
    upstream::{Errand, HttpReply, Trip, Upstream, secret_header},
};

/// Without it, ThinkPHP answers errors with an HTML page.
pub(crate) const AS_AJAX: (HeaderName, HeaderValue) = (
    HeaderName::from_static("x-requested-with"),
    HeaderValue::from_static("XMLHttpRequest"),
);

pub struct FreightClient {
    pub upstream: Arc<Upstream>,
    pub base_url: BaseUrl,
    pub wire: FreightWire,
}

#[async_trait]
impl FreightApi for FreightClient {
    async fn permissions(&self, context: &CallContext, token: &Token) -> Result<Vec<String>, RestError> {
        let list = &self.wire.enabled_list;
        let request = list
            .request
            .build(&self.base_url, &context.request_id, &JsonObject::new())?;
        let HttpReply { status, text, .. } = self
            .send(Trip::new(Errand::Read, context.deadline), token, request)
            .await?;
        list.read(status, &text)
    }

    async fn query(&self, context: &CallContext, token: &Token, query: &RestRequest) -> Result<RestReply, RestError> {
        let endpoint = self.wire.endpoint(&query.tool).ok_or(RestErrorKind::NotEnabled)?;
        let request = endpoint.request(&self.base_url, &context.request_id, &query.arguments)?;
        let HttpReply { status, text, .. } = self.send(Trip::of(context), token, request).await?;
        endpoint.read_reply(&self.base_url, status, text)
    }
}

impl FreightClient {
    async fn send(&self, trip: Trip<'_>, token: &Token, mut request: Request) -> Result<HttpReply, RestErrorKind> {
        let header = &self.wire.token_header;
        let headers = request.headers_mut();
        headers.extend(secret_header(
            header.0.clone(),
            &[header.usual_prefix(), token.expose()].concat(),
        ));
        headers.extend([AS_AJAX]);

        rest::send(&self.upstream, request, trip, [token.expose()]).await
    }
}
