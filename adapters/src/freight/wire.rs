//! The settings that fit the gateway to a back end's wire, with our default contract as their defaults.

use std::collections::{BTreeMap, HashMap};

use jiff::tz::TimeZone;
use opsgate_application::freight::FreightTools;
use opsgate_domain::{code::ErrorCode, setting::SettingError};

use super::enabled_list::EnabledList;
use crate::rest::{Convention, CredentialHeader, Endpoint, EndpointSettings, Habits, Layout, Method, Route};

#[derive(Clone)]
pub struct WireSettings {
    pub token_header: CredentialHeader,
    pub success_code: String,
    pub codes: BTreeMap<String, ErrorCode>,
    pub layout: Layout,
    pub time_zone: Option<TimeZone>,
    pub enabled_tools_path: Route,
    pub enabled_tools_method: Method,
    /// Those that differ from the default contract.
    pub tools: BTreeMap<String, EndpointSettings>,
}

/// The settings, checked against the tools.
pub struct FreightWire {
    pub(super) token_header: CredentialHeader,
    pub(crate) habits: Habits,
    pub(super) enabled_list: EnabledList,
    endpoints: HashMap<String, Endpoint>,
}

impl FreightWire {
    pub fn new(settings: &WireSettings, tools: &FreightTools) -> Result<Self, SettingError> {
        let token_header = settings.token_header.clone();
        let habits = Habits {
            convention: Convention::ThinkPhp,
            success_code: Some(settings.success_code.trim().to_owned()),
            codes: settings.codes.clone(),
            layout: settings.layout.clone(),
            time_zone: settings.time_zone.clone(),
            credential_name: token_header.0.to_string(),
        };
        habits.check()?;

        let mut endpoints = HashMap::new();
        for tool in tools.iter() {
            let definition = tool.definition();
            let name = &definition.name;
            let by_default = EndpointSettings::at(WireSettings::default_path(name));
            let own = settings.tools.get(name).unwrap_or(&by_default);
            let endpoint = Endpoint::new(&habits, own, definition.arguments(), &tool.view);
            endpoints.insert(
                name.clone(),
                endpoint.map_err(|error| error.inside(&format!("tools.{name}")))?,
            );
        }
        Ok(Self {
            token_header,
            enabled_list: EnabledList::new(&habits, settings)?,
            habits,
            endpoints,
        })
    }

    pub fn endpoint(&self, tool: &str) -> Option<&Endpoint> {
        self.endpoints.get(tool)
    }
}

impl WireSettings {
    pub fn default_path(tool: &str) -> Route {
        Route::fixed(format!("/mcp/tools/{tool}"))
    }
}

impl Default for WireSettings {
    fn default() -> Self {
        Self {
            token_header: CredentialHeader::default(),
            success_code: "MCP_0000".to_owned(),
            codes: BTreeMap::new(),
            layout: Layout::default(),
            time_zone: None,
            enabled_tools_path: Self::default_path("enabled"),
            enabled_tools_method: Method::Post,
            tools: BTreeMap::new(),
        }
    }
}
