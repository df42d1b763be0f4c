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
    Connector,
    freight::{FreightConnector, FreightSettings, ToolSettings},
};
use opsgate_domain::{
    backend::BaseUrl,
    code::ErrorCode,
    records::ReplyKind,
    secret::Token,
    tool::{Field, ToolDefinition},
};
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
pub(crate) struct FreightSection {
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
    tools: HashMap<String, ToolSection>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ToolSection {
    path: Option<Route>,
    timeout: Option<Period>,
    arguments: HashMap<String, String>,
    columns: Option<Vec<Field>>,
    summary: Option<Vec<Field>>,
}

#[derive(DeserializeFromStr)]
struct Meaning(ErrorCode);

impl FreightSection {
    pub(crate) fn settings(&self) -> FreightSettings {
        let own = |tool: &ToolSection| ToolSettings {
            timeout: tool.timeout.map(|timeout| timeout.0),
            columns: tool.columns.clone(),
            summary: tool.summary.clone(),
        };
        FreightSettings {
            timeout: self.timeout.0,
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
        let own = |tool: &ToolSection| ToolWire {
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

    pub(super) fn check_tools(&self, connector: &FreightConnector) -> Result<(), Error> {
        if self.port_file_types.0.is_empty() {
            return Err(invalid("freight.port_file_types", "must not be empty"));
        }
        if self.success_code.trim().is_empty() || self.codes.contains_key(self.success_code.trim()) {
            return Err(invalid(
                "freight.success_code",
                "must not be empty, or also a failure in freight.codes",
            ));
        }
        let tools = connector.tools();
        for (name, section) in &self.tools {
            let definition = tools.iter().find(|tool| tool.name == *name);
            let checked = match (definition, connector.reply_kind(name)) {
                (Some(definition), Some(reply_kind)) => section.check(definition, reply_kind),
                _ => Err("names no freight tool".to_owned()),
            };
            checked.map_err(|problem| invalid(&format!("freight.tools.{name}"), &problem))?;
        }
        Ok(())
    }
}

impl ToolSection {
    fn check(&self, tool: &ToolDefinition, reply_kind: ReplyKind) -> Result<(), String> {
        let ours: Vec<_> = tool.argument_names().collect();
        if let Some(unknown) = self.arguments.keys().find(|name| !ours.contains(&name.as_str())) {
            return Err(format!(
                "arguments names {unknown}, but the tool takes [{}]",
                ours.join(", ")
            ));
        }
        let theirs = ours
            .iter()
            .map(|&name| self.arguments.get(name).map_or(name, String::as_str));
        if !are_distinct(theirs) {
            return Err("arguments gives two arguments the same name, or one an empty name".to_owned());
        }
        if let Some(columns) = &self.columns {
            check_fields(
                "columns",
                columns,
                matches!(reply_kind, ReplyKind::Table | ReplyKind::Detail),
            )?;
        }
        if let Some(summary) = &self.summary {
            check_fields("summary", summary, reply_kind == ReplyKind::Detail)?;
        }
        Ok(())
    }
}

fn check_fields(setting: &str, fields: &[Field], tool_takes_it: bool) -> Result<(), String> {
    if !tool_takes_it {
        return Err(format!("this tool takes no {setting}"));
    }
    if fields.is_empty() || !are_distinct(fields.iter().map(|field| field.key.as_str())) {
        return Err(format!("{setting} must list at least one key, and each key once"));
    }
    Ok(())
}

fn are_distinct<'a>(mut names: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    names.all(|name| !name.is_empty() && seen.insert(name))
}

impl Default for FreightSection {
    fn default() -> Self {
        let Wire {
            token_header,
            success_code,
            enabled_tools_path,
            layout,
            ..
        } = Wire::default();
        let FreightSettings {
            timeout,
            port_file_types,
            ..
        } = FreightSettings::default();
        Self {
            base_url: None,
            token: None,
            token_header,
            timeout: Period(timeout),
            max_in_flight: DEFAULT_MAX_IN_FLIGHT,
            success_code,
            enabled_tools_path,
            port_file_types: List(port_file_types),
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
