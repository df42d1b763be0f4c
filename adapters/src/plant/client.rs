//! The platform's five routes, and what their replies mean.

mod login;
mod reply_fields;
mod response;
mod skim;
mod write;

use std::{sync::Arc, time::Instant};

use async_trait::async_trait;
pub use login::LoginFields;
use opsgate_domain::{
    backend::UpstreamError,
    plant::{
        AiSystem, ApprovedBatch, Batch, OnlineStatus, OnlineStatusQuery, Page, PlantAccess, PlantApi, PlantError,
        PlantReply, PlantResult, ReadyWrite, Strategy, StrategySearch, SystemSearch,
    },
};
use reply_fields::{Code, ReplyFields};
use reqwest::{Request, header::AUTHORIZATION};
use response::{PlantResponse, no_reply};
use serde::Serialize;
use write::ConnectedWrite;

use crate::upstream::{Errand, Trip, Upstream, json_request, secret_header};

const LOGIN: &str = "/api/ai/auth/password_login";
const SYSTEMS: &str = "/api/ai/system/search";
const STRATEGIES: &str = "/api/ai/ai_rcmd_operation/search_ai_rcmd_operation";
const ONLINE_STATUS: &str = "/api/ai/ai_rcmd_operation/ai_online_v2";
const WRITE: &str = "/basedataportal/value/set_multi_values";

pub struct PlantClient {
    pub upstream: Arc<Upstream>,
    pub login_fields: LoginFields,
    pub expired_token_codes: Vec<i64>,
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

    async fn prepare_write(
        &self,
        access: &PlantAccess,
        batch: &ApprovedBatch,
        ready_by: Instant,
    ) -> Result<Box<dyn ReadyWrite>, PlantError> {
        let body: &Batch = batch;
        let trip = Trip::new(Errand::Urgent, ready_by).to(&access.project.base_url);
        let connecting = async { self.upstream.connect(request(access, WRITE, body)?, trip).await };
        Ok(Box::new(ConnectedWrite {
            request: connecting.await.map_err(|error| no_reply(WRITE, error))?,
            access: access.clone(),
            expired_token_codes: self.expired_token_codes.clone(),
        }))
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
        let sending = async {
            self.upstream
                .send(
                    request(access, route, body)?,
                    Trip::of(&access.context).to(&access.project.base_url),
                )
                .await
        };
        let reply = sending.await.map_err(|error| no_reply(route, error))?;
        let response = PlantResponse::read(reply, route, &access.project, Some(&access.token));
        match &response.fields.errcode {
            Code::Zero if response.is_2xx() => Ok(PlantReply {
                json: response.text,
                facts: facts(response.fields),
            }),
            Code::Other(errcode) if response.is_2xx() => {
                Err(response.errcode_error(errcode, &self.expired_token_codes))
            }
            _ => Err(response.unexpected(&response.text)),
        }
    }
}

fn request(access: &PlantAccess, route: &str, body: &impl Serialize) -> Result<Request, UpstreamError> {
    let headers = secret_header(AUTHORIZATION, access.token.expose());
    json_request(
        &access.context.request_id,
        access.project.base_url.join(route),
        headers,
        body,
    )
}
