//! The plant connector: results stay as the platform sent them.

mod confirmation;
mod delivery;
mod directory;
mod login_pause;
mod logins;
mod notes;
mod project_list;
mod reads;
mod state;
mod tools;
mod writes;

use std::{collections::HashMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use opsgate_domain::{
    access::Caller,
    call::RequestId,
    plant::{PlantError, Project, WritePolicy},
    tool::{Effect, ToolDefinition},
};
pub use state::{PlantPorts, PlantState};
use tools::{PlantRequest, PlantTool};
use writes::WriteCall;

use crate::{Connector, ConnectorCall, ErrorForm, Failure, Language, Progress, ToolOutput, connector::call_context};

const INSTRUCTIONS: &str = "Plant tools: call project_list for the project_key, search_ai_systems for a \
    system's code, then query by that code. Never guess a code from a name. A result with mcp_note is one page of \
    several. Before a write, check the online status and ask the user for an absolute value. Never repeat a write whose \
    outcome is unknown.";

#[derive(Clone)]
pub struct PlantSettings {
    pub timeout: Duration,
    /// By project key. Writes are off for every other project.
    pub policies: HashMap<String, WritePolicy>,
}

pub struct PlantConnector {
    settings: PlantSettings,
    state: Arc<PlantState>,
    tools: Vec<PlantTool>,
}

#[async_trait]
impl Connector for PlantConnector {
    fn tools(&self) -> Vec<Arc<ToolDefinition>> {
        self.tools.iter().map(|tool| tool.definition.clone()).collect()
    }

    fn instructions(&self) -> Option<&str> {
        Some(INSTRUCTIONS)
    }

    fn language(&self) -> Language {
        Language::English
    }

    fn bad_argument_form(&self) -> ErrorForm {
        ErrorForm::ToolResult
    }

    fn is_open_to(&self, caller: &Caller) -> bool {
        !caller.grants.projects.is_empty()
    }

    async fn list(&self, caller: &Caller, _: &RequestId) -> Result<Vec<Arc<ToolDefinition>>, Failure> {
        self.usable_tools(caller).await
    }

    async fn execute(&self, call: ConnectorCall<'_>) -> Result<Progress<ToolOutput>, Failure> {
        self.run(call).await
    }
}

impl PlantConnector {
    pub fn new(settings: PlantSettings, state: Arc<PlantState>) -> Self {
        Self {
            settings,
            state,
            tools: tools::all(),
        }
    }

    async fn usable_tools(&self, caller: &Caller) -> Result<Vec<Arc<ToolDefinition>>, Failure> {
        let projects = self.state.directory.projects().await?;
        let usable = || projects.usable(&caller.grants.projects);
        let can_read = usable().next().is_some();
        let can_write = usable().any(|project| self.write_policy(caller, project).is_ok());

        let mut tools = self.tools();
        tools.retain(|tool| {
            if tool.effect == Effect::Write {
                can_write
            } else {
                can_read
            }
        });
        Ok(tools)
    }

    async fn run(&self, call: ConnectorCall<'_>) -> Result<Progress<ToolOutput>, Failure> {
        let Some(tool) = self.tools.iter().find(|tool| tool.definition.name == call.tool.name) else {
            return Err(Failure::unknown_tool(&call.tool.name));
        };
        let request = tool.request(call.arguments).map_err(|error| error.into_failure(self))?;
        let context = call_context(call.request_id, self.settings.timeout);
        match request {
            PlantRequest::ListProjects => self.list_projects(call.caller).await.map(Progress::Done),
            PlantRequest::Read { project_key, query } => {
                let project = self.state.directory.find(&project_key, call.caller).await?;
                reads::read(&self.state, &context, &project, &query)
                    .await
                    .map(Progress::Done)
            }
            PlantRequest::Write {
                project_key,
                batch,
                dry_run,
            } => {
                let write = WriteCall {
                    connector: self,
                    ports: &self.state.ports,
                    context: &context,
                    caller: call.caller,
                    project_key: &project_key,
                    batch: &batch,
                };
                // Boxed, so that the many reads do not carry a write's large future.
                Box::pin(write.run(dry_run, call.confirmation)).await
            }
        }
    }

    async fn list_projects(&self, caller: &Caller) -> Result<ToolOutput, Failure> {
        let projects = self.state.directory.projects().await?;
        let mut entries = Vec::new();
        for project in projects.usable(&caller.grants.projects) {
            entries.push(project_list::entry(project, self.write_policy(caller, project).ok()));
        }
        Ok(ToolOutput::json(serde_json::json!({"projects": entries}).to_string()))
    }

    /// The policy under which this caller may write to this project, or what is missing.
    fn write_policy(&self, caller: &Caller, project: &Project) -> Result<&WritePolicy, &'static str> {
        let Some(policy) = self.settings.policies.get(&project.key) else {
            return Err("this project has no write policy under [plant.writes]");
        };
        if policy.base_url != project.base_url {
            return Err("the project's base_url is not the base_url that its write policy was reviewed for");
        }
        if !caller.may_write() {
            return Err("this session lacks the write grant, which takes write: true and a subject");
        }
        Ok(policy)
    }
}

/// The caller reads `preamble` and then the platform's own words. The log gets neither.
fn platform_failure(preamble: &str, error: PlantError) -> Failure {
    let reason = format!("{preamble}{}", error.with_quotation());
    let failure = Failure::english(error.code(), &reason, error.summary);
    Failure {
        raw_reply: error.raw_reply,
        ..failure
    }
}
