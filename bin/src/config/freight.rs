//! `[freight]`: what the presenter needs, and what the wire needs.

use std::{
    collections::{HashMap, HashSet},
    num::NonZeroU16,
    str::FromStr,
};

use opsgate_adapters::{
    freight::{Layout, Route, TokenHeader, ToolWire, Wire},
    upstream::DEFAULT_MAX_IN_FLIGHT,
};
use opsgate_application::{
    Catalogue,
    freight::{FreightSettings, FreightTool, Label, ToolSettings},
};
use opsgate_domain::{backend::BaseUrl, code::ErrorCode, freight::Shape, secret::Token};
use serde::Deserialize;
use serde_with::{DeserializeFromStr, DisplayFromStr, serde_as};

use super::{
    invalid,
    values::{List, Period},
};
use crate::error::Error;

#[serde_as]
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Freight {
    pub base_url: Option<BaseUrl>,
    pub token: Option<Token>,
    token_header: TokenHeader,
    pub timeout: Period,
    #[serde_as(as = "DisplayFromStr")]
    pub max_in_flight: NonZeroU16,
    success_code: String,
    enabled_tools_path: Route,
    port_file_types: List<String>,
    codes: HashMap<String, Meaning>,
    ignored_fields: List<String>,
    layout: Layout,
    tools: HashMap<String, Tool>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Tool {
    path: Option<Route>,
    timeout: Option<Period>,
    arguments: HashMap<String, String>,
    columns: Option<Vec<Label>>,
    summary: Option<Vec<Label>>,
}

#[derive(DeserializeFromStr)]
struct Meaning(ErrorCode);

impl Freight {
    pub(crate) fn settings(&self) -> FreightSettings {
        let own = |tool: &Tool| ToolSettings {
            timeout: tool.timeout.map(|timeout| timeout.0),
            columns: tool.columns.clone(),
            summary: tool.summary.clone(),
        };
        FreightSettings {
            port_file_types: self.port_file_types.0.clone(),
            ignored_fields: self.ignored_fields.0.clone(),
            tools: self
                .tools
                .iter()
                .map(|(name, tool)| (name.clone(), own(tool)))
                .collect(),
        }
    }

    pub(crate) fn wire(&self) -> Wire {
        let own = |tool: &Tool| ToolWire {
            path: tool.path.clone(),
            arguments: tool.arguments.clone(),
        };
        Wire {
            token_header: self.token_header.clone(),
            success_code: self.success_code.trim().to_owned(),
            enabled_tools_path: self.enabled_tools_path.clone(),
            codes: self
                .codes
                .iter()
                .map(|(code, meaning)| (code.clone(), meaning.0))
                .collect(),
            layout: self.layout.clone(),
            tools: self
                .tools
                .iter()
                .map(|(name, tool)| (name.clone(), own(tool)))
                .collect(),
        }
    }

    pub(super) fn check_tools(&self, catalogue: &Catalogue) -> Result<(), Error> {
        if self.port_file_types.0.is_empty() {
            return Err(invalid("freight.port_file_types", "must not be empty"));
        }
        if self.success_code.trim().is_empty() || self.codes.contains_key(self.success_code.trim()) {
            return Err(invalid(
                "freight.success_code",
                "must not be empty, or also a failure in freight.codes",
            ));
        }
        self.tools.iter().try_for_each(|(name, settings)| {
            let tool = catalogue
                .freight_tools()
                .iter()
                .find(|tool| tool.definition().name == name);
            let checked = tool
                .ok_or("names no freight tool".to_owned())
                .and_then(|tool| settings.check(tool));
            checked.map_err(|problem| invalid(&format!("freight.tools.{name}"), &problem))
        })
    }
}

impl Tool {
    fn check(&self, tool: &FreightTool) -> Result<(), String> {
        let ours: Vec<_> = tool.definition().argument_names().collect();
        if let Some(unknown) = self.arguments.keys().find(|name| !ours.contains(&name.as_str())) {
            return Err(format!(
                "arguments names {unknown}, but the tool takes [{}]",
                ours.join(", ")
            ));
        }
        if !are_distinct(
            ours.iter()
                .map(|name| self.arguments.get(*name).map_or(*name, String::as_str)),
        ) {
            return Err("arguments gives two arguments the same name, or one an empty name".to_owned());
        }
        let lists = [
            (
                "columns",
                &self.columns,
                matches!(tool.shape(), Shape::Table | Shape::Detail),
            ),
            ("summary", &self.summary, tool.shape() == Shape::Detail),
        ];
        for (setting, labels, applies) in lists {
            match labels {
                Some(_) if !applies => return Err(format!("this tool takes no {setting}")),
                Some(labels) if labels.is_empty() || !are_distinct(labels.iter().map(|label| label.key.as_str())) => {
                    return Err(format!("{setting} must list at least one key, and each key once"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn are_distinct<'a>(mut names: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    names.all(|name| !name.is_empty() && seen.insert(name))
}

impl Default for Freight {
    fn default() -> Self {
        let Wire {
            token_header,
            success_code,
            enabled_tools_path,
            layout,
            ..
        } = Wire::default();
        Self {
            base_url: None,
            token: None,
            token_header,
            timeout: Period::seconds(25),
            max_in_flight: DEFAULT_MAX_IN_FLIGHT,
            success_code,
            enabled_tools_path,
            port_file_types: List(FreightSettings::default().port_file_types),
            codes: HashMap::new(),
            ignored_fields: List::default(),
            layout,
            tools: HashMap::new(),
        }
    }
}

impl FromStr for Meaning {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        ErrorCode::from_backend(&text.trim().to_uppercase())
            .map(Self)
            .ok_or("must be one of our failure codes, such as MCP_1001")
    }
}
