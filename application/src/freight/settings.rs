//! What fits the tools to one back end, as far as agents and staff notice it. The wire is the REST adapter's matter.

use std::{collections::BTreeMap, time::Duration};

use crate::tool_settings::ToolSettings;

#[derive(Debug, Clone)]
pub struct FreightSettings {
    pub timeout: Duration,
    pub port_file_types: Vec<String>,
    /// Keys that the back end sends and we drop; `*` stands for every unlisted one.
    pub ignored_fields: Vec<String>,
    pub tools: BTreeMap<String, ToolSettings>,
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
