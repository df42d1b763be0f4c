//! A service's tools, as its settings declare them.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use opsgate_domain::{
    setting::SettingError,
    tool::{ToolDefinition, View},
};

use crate::{
    Language,
    tool_settings::{ToolSettings, fit_view},
};

pub struct ServiceSettings {
    pub language: Language,
    pub timeout: Duration,
    pub tools: BTreeMap<String, ToolSettings>,
}

pub struct ServiceTools {
    by_name: BTreeMap<String, ServiceTool>,
    pub(super) language: Language,
    pub(super) timeout: Duration,
}

pub struct ServiceTool {
    pub definition: Arc<ToolDefinition>,
    pub view: Arc<View>,
    pub(super) timeout: Duration,
}

impl ServiceTools {
    pub fn new(settings: &ServiceSettings) -> Result<Self, SettingError> {
        let mut by_name = BTreeMap::new();
        for (name, own) in &settings.tools {
            let tool = ServiceTool::new(name, own, settings);
            by_name.insert(
                name.clone(),
                tool.map_err(|error| error.inside(&format!("tools.{name}")))?,
            );
        }
        Ok(Self {
            by_name,
            language: settings.language,
            timeout: settings.timeout,
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &ServiceTool> {
        self.by_name.values()
    }

    pub fn definitions(&self) -> Vec<Arc<ToolDefinition>> {
        self.iter().map(|tool| tool.definition.clone()).collect()
    }

    /// The name of the first tool that a check can call.
    pub(crate) fn one_without_arguments(&self) -> Option<&str> {
        let mut definitions = self.iter().map(|tool| &tool.definition);
        let found = definitions.find(|tool| tool.arguments().iter().all(|argument| !argument.required));
        found.map(|tool| tool.name.as_str())
    }

    pub fn find(&self, name: &str) -> Option<&ServiceTool> {
        self.by_name.get(name)
    }
}

impl ServiceTool {
    fn new(name: &str, own: &ToolSettings, service: &ServiceSettings) -> Result<Self, SettingError> {
        let Some(declaration) = &own.declaration else {
            return Err(SettingError::new(
                "description",
                "is missing. Tell the agent what the tool does",
            ));
        };
        if own.permission.is_some() {
            let problem = "is only for freight tools. Grant a service with `opsgate session issue --service`";
            return Err(SettingError::new("permission", problem));
        }
        let (definition, mut view) = declaration.tool(name, own, service.language)?;
        // A service was not written for us, so it may well send more than we list.
        fit_view(&mut view, own, &["*".to_owned()])?;
        Ok(Self {
            definition: Arc::new(definition),
            view: Arc::new(view),
            timeout: own.timeout.unwrap_or(service.timeout),
        })
    }
}
