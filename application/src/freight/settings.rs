//! What fits the tools to one back end, as far as agents and staff notice it. The wire is the REST adapter's matter.

use std::{collections::BTreeMap, time::Duration};

use opsgate_domain::tool::Field;

#[derive(Debug, Clone)]
pub struct FreightSettings {
    pub timeout: Duration,
    pub port_file_types: Vec<String>,
    /// Keys that the back end sends and we drop; `*` stands for every unlisted one.
    pub ignored_fields: Vec<String>,
    pub tools: BTreeMap<String, ToolSettings>,
}

/// Each replaces what the tool has by default.
#[derive(Debug, Clone, Default)]
pub struct ToolSettings {
    /// Its name in the enabled list.
    pub permission: Option<String>,
    pub timeout: Option<Duration>,
    pub arguments: BTreeMap<String, ArgumentSettings>,
    pub columns: Option<Vec<Field>>,
    pub summary: Option<Vec<Field>>,
    /// The option groups that the back end has.
    pub groups: Option<Vec<String>>,
    /// Besides those of all tools.
    pub ignored_fields: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ArgumentSettings {
    AsItIs,
    /// The route lacks it.
    Off,
    /// From a choice, or a filter's label, to the back end's value.
    Values(BTreeMap<String, String>),
    /// A filter whose text is sent as it is given.
    Unchecked,
}

impl Default for FreightSettings {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(25),
            port_file_types: vec!["excel".to_owned(), "pdf".to_owned()],
            ignored_fields: Vec::new(),
            tools: BTreeMap::new(),
        }
    }
}
