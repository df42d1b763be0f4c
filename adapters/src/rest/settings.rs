//! The mapping as the settings state it. An [`Endpoint`](super::Endpoint) is made from these, and checks them.

use std::{collections::BTreeMap, str::FromStr};

use jiff::tz::TimeZone;
use opsgate_domain::{backend::BaseUrl, code::ErrorCode, setting::SettingError};
use reqwest::header::{AUTHORIZATION, HeaderName};
use serde::Deserialize;
use serde_json::Value;
use serde_with::DeserializeFromStr;

use super::{Layout, Route};

/// What all the routes of one back end have in common.
#[derive(Clone)]
pub struct Habits {
    pub convention: Convention,
    /// Without one, a 2xx status is success.
    pub success_code: Option<String>,
    /// What the back end's own codes mean.
    pub codes: BTreeMap<String, ErrorCode>,
    pub layout: Layout,
    pub time_zone: Option<TimeZone>,

    /// No argument may have this name.
    pub credential_name: String,
}

/// What a back end's framework does, unless the settings say otherwise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Convention {
    /// Lists have brackets, the parameter `s` chooses the route, and a 404 is a crash.
    ThinkPhp,
    /// Lists are repeated, and a 400, 404 or 422 is an answer to the query.
    Rest,
}

impl Habits {
    pub(crate) fn check(&self) -> Result<(), SettingError> {
        match &self.success_code {
            Some(code) if code.is_empty() || self.codes.contains_key(code) => Err(SettingError::new(
                "success_code",
                "must not be empty, or also a failure in codes",
            )),
            _ => Ok(()),
        }
    }

    /// For a list in a query or a form.
    pub(super) fn list_style(&self) -> ListStyle {
        match self.convention {
            Convention::ThinkPhp => ListStyle::Brackets,
            Convention::Rest => ListStyle::Repeat,
        }
    }
}

#[derive(Clone)]
pub struct EndpointSettings {
    /// Whether the operator has vouched only for a read, so that nothing may change the method.
    pub is_declared: bool,
    pub method: Method,
    pub path: Route,
    pub body: Option<BodyFormat>,
    /// Always sent.
    pub fixed: BTreeMap<String, Value>,
    pub arguments: BTreeMap<String, ArgumentWire>,
    /// Over the back end's.
    pub layout: Layout,
    pub codes: BTreeMap<String, ErrorCode>,
    pub option: Option<OptionKeys>,
    /// From our name to the back end's.
    pub groups: Option<BTreeMap<String, String>>,
    pub file: Option<FileKeys>,
}

/// How one argument is sent. The default is under its own name, as it is.
#[derive(Clone, Default)]
pub struct ArgumentWire {
    pub name: Option<String>,
    pub place: Option<Place>,
    pub list: Option<ListStyle>,
    /// From our text to the back end's value.
    pub values: BTreeMap<String, Value>,
    /// `unix`, `unix_ms` or a strftime pattern.
    pub date_format: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OptionKeys {
    pub value: String,
    pub label: String,
    pub code: String,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FileKeys {
    pub url: String,
    pub label: String,
    /// What a relative URL is relative to, if not the back end.
    pub base_url: Option<BaseUrl>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, DeserializeFromStr)]
pub enum Method {
    Get,
    #[default]
    Post,
}

#[derive(Clone, Copy, PartialEq, Eq, DeserializeFromStr)]
pub enum BodyFormat {
    Json,
    Form,
}

#[derive(Clone, Copy, PartialEq, Eq, DeserializeFromStr)]
pub enum Place {
    Query,
    Body,
    Header,
}

#[derive(Clone, Copy, PartialEq, Eq, DeserializeFromStr)]
pub enum ListStyle {
    /// `a=1,2`
    Comma,
    /// `a=1&a=2`
    Repeat,
    /// `a[]=1&a[]=2`
    Brackets,
}

impl EndpointSettings {
    /// A route that follows the default contract.
    pub fn at(path: Route) -> Self {
        Self {
            is_declared: false,
            method: Method::Post,
            path,
            body: None,
            fixed: BTreeMap::new(),
            arguments: BTreeMap::new(),
            layout: Layout::default(),
            codes: BTreeMap::new(),
            option: None,
            groups: None,
            file: None,
        }
    }
}

impl Default for OptionKeys {
    fn default() -> Self {
        Self {
            value: "value".to_owned(),
            label: "label".to_owned(),
            code: "code".to_owned(),
        }
    }
}

impl Default for FileKeys {
    fn default() -> Self {
        Self {
            url: "url".to_owned(),
            label: "label".to_owned(),
            base_url: None,
        }
    }
}

impl FromStr for Method {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        one_of(text, &[("GET", Self::Get), ("POST", Self::Post)])
    }
}

impl FromStr for BodyFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        one_of(text, &[("json", Self::Json), ("form", Self::Form)])
    }
}

impl FromStr for Place {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        one_of(
            text,
            &[("query", Self::Query), ("body", Self::Body), ("header", Self::Header)],
        )
    }
}

impl FromStr for ListStyle {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        one_of(
            text,
            &[
                ("comma", Self::Comma),
                ("repeat", Self::Repeat),
                ("brackets", Self::Brackets),
            ],
        )
    }
}

/// Reads a setting's word in any letter case.
pub fn one_of<T: Copy>(text: &str, words: &[(&str, T)]) -> Result<T, String> {
    match words.iter().find(|(word, _)| word.eq_ignore_ascii_case(text.trim())) {
        Some((_, meaning)) => Ok(*meaning),
        None => Err(format!(
            "must be one of {:?}",
            Vec::from_iter(words.iter().map(|(word, _)| word))
        )),
    }
}

/// The header that carries a credential.
#[derive(Clone, DeserializeFromStr)]
pub struct CredentialHeader(pub(crate) HeaderName);

impl CredentialHeader {
    pub fn is_authorization(&self) -> bool {
        self.0 == AUTHORIZATION
    }

    /// What stands in front of a token.
    pub fn usual_prefix(&self) -> &'static str {
        if self.is_authorization() { "Bearer " } else { "" }
    }
}

impl Default for CredentialHeader {
    fn default() -> Self {
        Self(AUTHORIZATION)
    }
}

impl FromStr for CredentialHeader {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim()
            .parse()
            .map(Self)
            .or(Err("must be the name of an HTTP header"))
    }
}
