//! Every tool, each with its connector.

use std::{iter, sync::Arc};

use foldhash::{HashMap, HashSet};
use opsgate_domain::{access::Caller, tool::ToolDefinition};

use crate::Connector;

pub struct Catalogue {
    /// In the order in which clients see their tools.
    connectors: Vec<Arc<dyn Connector>>,
    /// By name and by alias.
    entries: HashMap<String, Entry>,
}

pub(crate) struct Entry {
    pub tool: Arc<ToolDefinition>,
    pub connector: Arc<dyn Connector>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("two tools are named {0}")]
pub struct RepeatedToolName(pub String);

impl Catalogue {
    pub fn new(connectors: Vec<Arc<dyn Connector>>) -> Result<Self, RepeatedToolName> {
        let mut entries = HashMap::default();
        for connector in &connectors {
            for tool in connector.tools() {
                for name in names_of(&tool) {
                    let entry = Entry {
                        tool: tool.clone(),
                        connector: connector.clone(),
                    };
                    entries.insert(name.clone(), entry);
                }
            }
        }
        let catalogue = Self { connectors, entries };
        Self::check_names(&catalogue.tools())?;
        Ok(catalogue)
    }

    pub fn check_names(tools: &[Arc<ToolDefinition>]) -> Result<(), RepeatedToolName> {
        let mut seen = HashSet::default();
        match tools
            .iter()
            .flat_map(|tool| names_of(tool))
            .find(|name| !seen.insert(*name))
        {
            Some(repeated) => Err(RepeatedToolName(repeated.clone())),
            None => Ok(()),
        }
    }

    pub fn tools(&self) -> Vec<Arc<ToolDefinition>> {
        self.connectors.iter().flat_map(|connector| connector.tools()).collect()
    }

    pub(crate) fn open_to(&self, caller: &Caller) -> impl Iterator<Item = &Arc<dyn Connector>> {
        self.connectors.iter().filter(|connector| connector.is_open_to(caller))
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Entry> {
        self.entries.get(name)
    }
}

fn names_of(tool: &ToolDefinition) -> impl Iterator<Item = &String> {
    iter::once(&tool.name).chain(&tool.alias)
}
