//! One tool's settings. They are parted into what agents notice, and what goes over the wire.

mod argument;
mod column;

use std::{collections::BTreeMap, str::FromStr};

use argument::{ArgumentSection, Entry};
use column::ColumnSection;
use jiff::tz::TimeZone;
use opsgate_adapters::rest::{BodyFormat, EndpointSettings, FileKeys, Layout, Method, OptionKeys, Route, one_of};
use opsgate_application::{
    declared::{Declaration, ViewName},
    tool_settings::ToolSettings,
};
use opsgate_domain::{
    backend::BaseUrl,
    code::ErrorCode,
    setting::SettingError,
    tool::{Argument, Field},
};
use serde::Deserialize;
use serde_json::Value;
use serde_with::DeserializeFromStr;

use super::values::{List, Period, Zone};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ToolSection {
    permission: Option<String>,
    timeout: Option<Period>,
    method: Method,
    path: Option<Route>,
    base_path: Option<String>,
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

    // These declare a tool.
    description: Option<String>,
    title: Option<String>,
    read_only: Option<bool>,
    paged: Option<bool>,
    view: Option<View>,
    fields: Option<List<String>>,
}

#[derive(Clone, Copy, DeserializeFromStr)]
struct View(ViewName);

/// The back end's own codes, and what each means.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Codes(BTreeMap<String, Meaning>);

#[derive(DeserializeFromStr)]
struct Meaning(ErrorCode);

impl ToolSection {
    fn settings(&self, zone: Option<&TimeZone>) -> Result<ToolSettings, SettingError> {
        let permission = self.permission.as_deref().map(str::trim);
        if permission == Some("") {
            return Err(SettingError::new("permission", "must be a name from the enabled list"));
        }
        let (mut declared, mut arguments) = (Vec::new(), BTreeMap::new());
        for (name, argument) in &self.arguments {
            match argument.entry(name) {
                Ok(Entry::Declares(argument)) => declared.push(argument),
                Ok(Entry::Fits(settings)) => drop(arguments.insert(name.clone(), settings)),
                Err(problem) => return Err(SettingError::new(format!("arguments.{name}"), problem)),
            }
        }
        Ok(ToolSettings {
            declaration: self.declaration(declared)?,
            permission: permission.map(str::to_owned),
            timeout: self.timeout.map(|timeout| timeout.0),
            arguments,
            columns: fields("columns", self.columns.as_deref(), zone)?,
            summary: fields("summary", self.summary.as_deref(), zone)?,
            groups: self.groups.as_ref().map(|groups| groups.keys().cloned().collect()),
            ignored_fields: self.ignored_fields.0.clone(),
        })
    }

    fn declaration(&self, arguments: Vec<Argument>) -> Result<Option<Declaration>, SettingError> {
        let Some(description) = self.description.clone() else {
            let is_partly_declared = self.title.is_some()
                || self.read_only.is_some()
                || self.paged.is_some()
                || self.view.is_some()
                || self.fields.is_some()
                || !arguments.is_empty();
            if is_partly_declared {
                let problem = "is missing, but title, read_only, paged, view, fields and an argument's type are only for \
                               a tool that has one";
                return Err(SettingError::new("description", problem));
            }
            return Ok(None);
        };
        if !self.read_only.unwrap_or(self.method == Method::Get) {
            let problem = "must be true, because a declared tool only reads. If the route changes nothing, vouch for that \
                           with read_only = true; a tool with method = \"GET\" can leave it out";
            return Err(SettingError::new("read_only", problem));
        }
        let usual_view = if self.fields.is_some() {
            ViewName::Json
        } else if self.summary.is_some() {
            ViewName::Detail
        } else {
            ViewName::Table
        };
        Ok(Some(Declaration {
            title: self.title.clone(),
            description,
            arguments,
            is_paged: self.paged == Some(true),
            view: self.view.map_or(usual_view, |view| view.0),
            fields: self.fields.clone().map(|fields| fields.0),
        }))
    }

    pub(super) fn path(&self) -> Option<Route> {
        self.path.clone()
    }

    pub(super) fn endpoint(&self, path: Route, base_url: Option<&BaseUrl>) -> EndpointSettings {
        EndpointSettings {
            is_declared: self.is_declared(),
            method: self.method,
            path: path.below(self.base_path.as_deref().unwrap_or_default(), base_url),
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

    pub(super) fn is_declared(&self) -> bool {
        self.description.is_some()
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

/// The settings of each tool of a back end.
pub(super) fn settings_of_each(
    tools: &BTreeMap<String, ToolSection>,
    zone: Option<&Zone>,
) -> Result<BTreeMap<String, ToolSettings>, SettingError> {
    let mut all = BTreeMap::new();
    for (name, tool) in tools {
        let settings = tool.settings(zone.map(|zone| &zone.0));
        all.insert(
            name.clone(),
            settings.map_err(|error| error.inside(&format!("tools.{name}")))?,
        );
    }
    Ok(all)
}

impl FromStr for View {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = [
            ("table", ViewName::Table),
            ("detail", ViewName::Detail),
            ("files", ViewName::Files),
            ("json", ViewName::Json),
        ];
        one_of(text, &names).map(Self)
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
