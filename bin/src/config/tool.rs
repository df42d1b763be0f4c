//! One tool's settings. They are parted into what agents notice, and what goes over the wire.

mod argument;
mod column;

use std::{collections::BTreeMap, str::FromStr};

use argument::ArgumentSection;
use column::ColumnSection;
use jiff::tz::TimeZone;
use opsgate_adapters::rest::{BodyFormat, EndpointSettings, FileKeys, Layout, Method, OptionKeys, Route};
use opsgate_application::freight::ToolSettings;
use opsgate_domain::{code::ErrorCode, setting::SettingError, tool::Field};
use serde::Deserialize;
use serde_json::Value;
use serde_with::DeserializeFromStr;

use super::values::{List, Period};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ToolSection {
    permission: Option<String>,
    timeout: Option<Period>,
    method: Method,
    path: Option<Route>,
    body: Option<BodyFormat>,
    fixed: BTreeMap<String, Value>,
    arguments: BTreeMap<String, ArgumentSection>,
    layout: Layout,
    codes: Codes,
    ignored_fields: List<String>,
    columns: Option<Vec<ColumnSection>>,
    summary: Option<Vec<ColumnSection>>,
    option: Option<OptionKeys>,
    groups: Option<BTreeMap<String, String>>,
    file: Option<FileKeys>,
}

/// The back end's own codes, and what each means.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Codes(BTreeMap<String, Meaning>);

#[derive(DeserializeFromStr)]
struct Meaning(ErrorCode);

impl ToolSection {
    pub(super) fn settings(&self, zone: Option<&TimeZone>) -> Result<ToolSettings, SettingError> {
        let permission = self.permission.as_deref().map(str::trim);
        if permission == Some("") {
            return Err(SettingError::new("permission", "must be a name from the enabled list"));
        }
        let mut arguments = BTreeMap::new();
        for (name, argument) in &self.arguments {
            let settings = argument
                .settings()
                .map_err(|problem| SettingError::new(format!("arguments.{name}"), problem));
            arguments.insert(name.clone(), settings?);
        }
        Ok(ToolSettings {
            permission: permission.map(str::to_owned),
            timeout: self.timeout.map(|timeout| timeout.0),
            arguments,
            columns: fields("columns", self.columns.as_deref(), zone)?,
            summary: fields("summary", self.summary.as_deref(), zone)?,
            groups: self.groups.as_ref().map(|groups| groups.keys().cloned().collect()),
            ignored_fields: self.ignored_fields.0.clone(),
        })
    }

    pub(super) fn endpoint(&self, default_path: Route) -> EndpointSettings {
        EndpointSettings {
            method: self.method,
            path: self.path.clone().unwrap_or(default_path),
            body: self.body,
            fixed: self.fixed.clone(),
            arguments: self
                .arguments
                .iter()
                .map(|(name, argument)| (name.clone(), argument.wire()))
                .collect(),
            layout: self.layout.clone(),
            codes: self.codes.meanings(),
            option: self.option.clone(),
            groups: self.groups.clone(),
            file: self.file.clone(),
        }
    }

    pub(super) fn has_columns(&self) -> bool {
        self.columns.is_some() || self.summary.is_some()
    }
}

fn fields(
    setting: &str,
    columns: Option<&[ColumnSection]>,
    zone: Option<&TimeZone>,
) -> Result<Option<Vec<Field>>, SettingError> {
    let Some(columns) = columns else {
        return Ok(None);
    };
    let mut fields = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        fields.push(
            column
                .field(zone)
                .map_err(|problem| SettingError::new(format!("{setting}[{index}]"), problem))?,
        );
    }
    Ok(Some(fields))
}

impl Codes {
    pub(super) fn meanings(&self) -> BTreeMap<String, ErrorCode> {
        self.0.iter().map(|(code, meaning)| (code.clone(), meaning.0)).collect()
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
