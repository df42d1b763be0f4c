//! `[services.KEY]`: a REST system, its credential, and its declared tools.

mod auth;

use std::{collections::BTreeMap, num::NonZeroU16, str::FromStr};

use auth::AuthSection;
use opsgate_adapters::{
    rest::{Layout, one_of},
    service::{LoginRequest, ServiceWire, ServiceWireSettings},
    upstream::DEFAULT_MAX_IN_FLIGHT,
};
use opsgate_application::{
    Language,
    service::{ServiceSettings, ServiceTools},
};
use opsgate_domain::{backend::BaseUrl, setting::SettingError};
use serde::Deserialize;
use serde_with::{DeserializeFromStr, DisplayFromStr, serde_as};

use super::{
    tool::{Codes, ToolSection, settings_of_each},
    values::{Period, Zone},
};

#[serde_as]
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ServiceSection {
    base_url: Option<BaseUrl>,
    pub language: ServiceLanguage,
    auth: AuthSection,
    pub token_ttl: Period,
    pub timeout: Period,
    #[serde_as(as = "DisplayFromStr")]
    pub max_in_flight: NonZeroU16,
    timezone: Option<Zone>,
    success_code: Option<String>,
    codes: Codes,
    layout: Layout,
    tools: BTreeMap<String, ToolSection>,
}

#[derive(Clone, Copy, DeserializeFromStr)]
pub(crate) struct ServiceLanguage(pub Language);

/// A service's settings, checked.
pub(crate) struct FittedService {
    pub tools: ServiceTools,
    pub wire: ServiceWire,
    pub login: Option<LoginRequest>,
}

impl ServiceSection {
    pub(super) fn fitted(&self) -> Result<FittedService, SettingError> {
        let Some(base_url) = self.base_url.clone() else {
            let problem =
                "is missing. Set it in the main configuration file, as in base_url = \"https://api.example.com\"";
            return Err(SettingError::new("base_url", problem));
        };
        let tools = ServiceTools::new(&ServiceSettings {
            language: self.language.0,
            timeout: self.timeout.0,
            tools: settings_of_each(&self.tools, self.timezone.as_ref())?,
        })?;

        let mut endpoints = BTreeMap::new();
        for (name, tool) in &self.tools {
            let Some(path) = tool.path() else {
                let problem = "is missing. Give the route, as in path = \"/stock/{sku}\"";
                return Err(SettingError::new(format!("tools.{name}.path"), problem));
            };
            endpoints.insert(name.clone(), tool.endpoint(path, Some(&base_url)));
        }
        let (credential, login) = self.auth.credential(&base_url).map_err(|error| error.inside("auth"))?;
        let wire_settings = ServiceWireSettings {
            base_url,
            credential,
            success_code: self.success_code.clone(),
            codes: self.codes.meanings(),
            layout: self.layout.clone(),
            time_zone: self.timezone.clone().map(|zone| zone.0),
            tools: endpoints,
        };
        Ok(FittedService {
            wire: ServiceWire::new(wire_settings, &tools)?,
            tools,
            login,
        })
    }

    pub(super) fn has_tool(&self, tool: &str) -> bool {
        self.tools.contains_key(tool)
    }
}

impl Default for ServiceSection {
    fn default() -> Self {
        Self {
            base_url: None,
            language: ServiceLanguage(Language::English),
            auth: AuthSection::default(),
            token_ttl: Period::seconds(30 * 60),
            timeout: Period::seconds(15),
            max_in_flight: DEFAULT_MAX_IN_FLIGHT,
            timezone: None,
            success_code: None,
            codes: Codes::default(),
            layout: Layout::default(),
            tools: BTreeMap::new(),
        }
    }
}

impl FromStr for ServiceLanguage {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let without_region = text.split(['-', '_']).next().unwrap_or(text);
        one_of(without_region, &[("en", Language::English), ("zh", Language::Chinese)]).map(Self)
    }
}
