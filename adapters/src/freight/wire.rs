//! The settings that fit the gateway to a back end, with our default contract as their defaults.

use std::{collections::HashMap, str::FromStr};

use opsgate_domain::code::ErrorCode;
use reqwest::header::{AUTHORIZATION, HeaderName};
use serde::Deserialize;
use serde_with::DeserializeFromStr;

#[derive(Clone)]
pub struct Wire {
    pub token_header: TokenHeader,
    pub success_code: String,
    pub enabled_tools_path: Route,
    /// The back end's own codes.
    pub codes: HashMap<String, ErrorCode>,
    pub layout: Layout,
    pub tools: HashMap<String, ToolWire>,
}

#[derive(Clone, Default)]
pub struct ToolWire {
    pub path: Option<Route>,
    /// Our name → the back end's.
    pub arguments: HashMap<String, String>,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layout {
    pub code: Pointer,
    pub msg: Pointer,
    pub tools: Pointer,
    pub records: Pointer,
    pub columns: Pointer,
    pub summary: Pointer,
    pub groups: Pointer,
    pub files: Pointer,
    pub page: Pointer,
    pub limit: Pointer,
    pub total: Pointer,
}

/// A JSON pointer into the envelope, as its steps.
#[derive(Clone, DeserializeFromStr)]
pub struct Pointer(Vec<String>);

#[derive(Clone, DeserializeFromStr)]
pub struct Route(pub(super) String);

#[derive(Clone, DeserializeFromStr)]
pub struct TokenHeader(pub(super) HeaderName);

impl Wire {
    /// What a failure's code means, if the settings or our own table say.
    pub(super) fn meaning_of(&self, code: &str) -> Option<ErrorCode> {
        self.codes.get(code).copied().or_else(|| ErrorCode::from_backend(code))
    }
}

impl Default for Wire {
    fn default() -> Self {
        Self {
            token_header: TokenHeader(AUTHORIZATION),
            success_code: "MCP_0000".to_owned(),
            enabled_tools_path: Route("/mcp/tools/enabled".to_owned()),
            codes: HashMap::new(),
            layout: Layout::default(),
            tools: HashMap::new(),
        }
    }
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            code: Pointer::of("code"),
            msg: Pointer::of("msg"),
            tools: Pointer::of("data/tools"),
            records: Pointer::of("data/records"),
            columns: Pointer::of("data/columns"),
            summary: Pointer::of("data/summary"),
            groups: Pointer::of("data/groups"),
            files: Pointer::of("data/files"),
            page: Pointer::of("meta/page"),
            limit: Pointer::of("meta/limit"),
            total: Pointer::of("meta/total"),
        }
    }
}

impl Pointer {
    pub(super) fn steps(&self) -> &[String] {
        &self.0
    }

    fn of(steps: &str) -> Self {
        Self(
            steps
                .split('/')
                .map(|step| step.replace("~1", "/").replace("~0", "~"))
                .collect(),
        )
    }
}

impl FromStr for Pointer {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim()
            .strip_prefix('/')
            .map(Self::of)
            .ok_or("must be a JSON pointer, such as /data/records")
    }
}

impl FromStr for Route {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let route = text.trim();
        if !route.starts_with('/') {
            return Err("must be a path that starts with /");
        }
        Ok(Self(route.to_owned()))
    }
}

impl FromStr for TokenHeader {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim()
            .parse()
            .map(Self)
            .or(Err("must be the name of an HTTP header"))
    }
}
