//! A service over HTTP: the REST mapping, with the gateway's own credential.

mod credential;
mod login;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use async_trait::async_trait;
pub use credential::Credential;
use jiff::tz::TimeZone;
pub use login::{LoginAddress, LoginClient, LoginRequest};
use opsgate_application::service::ServiceTools;
use opsgate_domain::{
    backend::{BaseUrl, CallContext},
    code::ErrorCode,
    rest::{RestError, RestErrorKind, RestReply, RestRequest},
    secret::Token,
    service::ServiceApi,
    setting::SettingError,
};

use crate::{
    rest::{self, Convention, Endpoint, EndpointSettings, Habits, Layout},
    upstream::{HttpReply, Trip, Upstream},
};

pub struct ServiceWireSettings {
    pub base_url: BaseUrl,
    pub credential: Credential,
    pub success_code: Option<String>,
    pub codes: BTreeMap<String, ErrorCode>,
    pub layout: Layout,
    pub time_zone: Option<TimeZone>,
    pub tools: BTreeMap<String, EndpointSettings>,
}

/// The settings, checked against the tools.
pub struct ServiceWire {
    base_url: BaseUrl,
    credential: Credential,
    endpoints: HashMap<String, Endpoint>,
}

pub struct ServiceClient {
    pub upstream: Arc<Upstream>,
    pub wire: ServiceWire,
}

impl ServiceWire {
    pub fn new(settings: ServiceWireSettings, tools: &ServiceTools) -> Result<Self, SettingError> {
        if settings.layout.is_about_the_enabled_list() {
            return Err(SettingError::new(
                "layout",
                "has a pointer into an enabled list, which only freight has",
            ));
        }
        let habits = Habits {
            convention: Convention::Rest,
            success_code: settings.success_code.map(|code| code.trim().to_owned()),
            codes: settings.codes,
            layout: settings.layout,
            time_zone: settings.time_zone,
            credential_name: settings.credential.header_name().to_owned(),
        };
        habits.check()?;

        let mut endpoints = HashMap::new();
        for (name, own) in settings.tools {
            let Some(tool) = tools.find(&name) else { continue };
            let endpoint = Endpoint::new(&habits, &own, tool.definition.arguments(), &tool.view);
            let endpoint = endpoint.map_err(|error| error.inside(&format!("tools.{name}")))?;
            endpoints.insert(name, endpoint);
        }
        Ok(Self {
            base_url: settings.base_url,
            credential: settings.credential,
            endpoints,
        })
    }
}

#[async_trait]
impl ServiceApi for ServiceClient {
    async fn query(
        &self,
        context: &CallContext,
        token: Option<Token>,
        query: &RestRequest,
    ) -> Result<RestReply, RestError> {
        let ServiceWire {
            base_url,
            credential,
            endpoints,
        } = &self.wire;
        let endpoint = endpoints.get(&query.tool).ok_or(RestErrorKind::NotEnabled)?;
        let mut request = endpoint.request(base_url, &context.request_id, &query.arguments)?;
        request.headers_mut().extend(credential.header(token.as_ref()));

        let secrets = credential.secrets(token.as_ref());
        let HttpReply { status, text, .. } = rest::send(&self.upstream, request, Trip::of(context), secrets).await?;
        endpoint.read_reply(base_url, status, text)
    }
}
