use std::{collections::HashMap, time::Duration};

use opsgate_domain::tool::Field;

/// What fits the tools to one back end.
#[derive(Debug, Clone)]
pub struct FreightSettings {
    pub timeout: Duration,
    pub port_file_types: Vec<String>,
    /// Keys that the back end sends and we drop; `*` stands for every unlisted one.
    pub ignored_fields: Vec<String>,
    pub tools: HashMap<String, ToolSettings>,
}

/// Each replaces what the tool has by default.
#[derive(Debug, Clone, Default)]
pub struct ToolSettings {
    pub timeout: Option<Duration>,
    pub columns: Option<Vec<Field>>,
    pub summary: Option<Vec<Field>>,
}

impl Default for FreightSettings {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(25),
            port_file_types: vec!["excel".to_owned(), "pdf".to_owned()],
            ignored_fields: Vec::new(),
            tools: HashMap::new(),
        }
    }
}
