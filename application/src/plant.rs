//! The plant connector: results stay as the platform sent them.

mod approvals;
mod directory;
mod history;

mod logins;
mod notes;
mod project_list;
mod reads;
mod state;
mod tools;
mod write;

use std::{sync::Arc, time::Duration};

pub use approvals::{ApprovalView, Approvals, Choice, Decider, LastSent, NotDone, PointView};
use async_trait::async_trait;
use jiff::tz::TimeZone;
use opsgate_domain::{
    access::Caller,
    call::RequestId,
    plant::{PlantError, Policies},
    tool::ToolDefinition,
};
pub use state::{PlantPorts, PlantState};
use tools::{PlantRequest, PlantTool};
use write::WriteCall;

use crate::{Connector, ConnectorCall, ErrorForm, Failure, Language, Progress, ToolOutput, connector::call_context};

const INSTRUCTIONS: &str = "Plant tools: call project_list for the project_key, search_ai_systems for a \
    system's code, then query by that code. Never guess a code from a name. Read a result's mcp_note, which says when \
    it is not the whole answer. Before a write, check the online status and ask the user for an absolute value. Never \
    repeat a write whose outcome is unknown.";

#[derive(Clone)]
pub struct PlantSettings {
    pub timeout: Duration,
    /// For the projects that state none. `None` stands for this machine's.
    pub time_zone: Option<TimeZone>,
}

pub struct PlantConnector {
    settings: PlantSettings,
    state: Arc<PlantState>,
    reader_tools: Vec<PlantTool>,
    /// Listed only to callers who may write.
    writer_tools: Vec<PlantTool>,
}

#[async_trait]
impl Connector for PlantConnector {
    fn tools(&self) -> Vec<Arc<ToolDefinition>> {
        [definitions(&self.reader_tools), definitions(&self.writer_tools)].concat()
    }

    async fn instructions(&self, caller: &Caller) -> Option<&str> {
        self.instructions_for(caller).await
    }

    fn language(&self) -> Language {
        Language::English
    }

    fn bad_argument_form(&self) -> ErrorForm {
        ErrorForm::ToolResult
    }

    fn is_open_to(&self, caller: &Caller) -> bool {
        !caller.projects().is_empty()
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
            reader_tools: tools::for_readers(),
            writer_tools: tools::for_writers(),
        }
    }

    /// A database that is down now may be back before the agent's first call.
    async fn instructions_for(&self, caller: &Caller) -> Option<&str> {
        let has_no_tools = self.usable_tools(caller).await.is_ok_and(|tools| tools.is_empty());
        (!has_no_tools).then_some(INSTRUCTIONS)
    }

    async fn usable_tools(&self, caller: &Caller) -> Result<Vec<Arc<ToolDefinition>>, Failure> {
        let projects = self.state.directory.projects().await?;
        let grant = caller.projects();
        let usable = || projects.usable(&grant);
        let policies = self.policies_for(caller);
        if usable().any(|project| caller.may_write_to(&project.key) && policies.of(project).is_ok()) {
            Ok(self.tools())
        } else if usable().next().is_some() {
            Ok(definitions(&self.reader_tools))
        } else {
            Ok(Vec::new())
        }
    }

    async fn run(&self, call: ConnectorCall<'_>) -> Result<Progress<ToolOutput>, Failure> {
        let mut tools = self.reader_tools.iter().chain(&self.writer_tools);
        let Some(tool) = tools.find(|tool| tool.definition.name == call.tool.name) else {
            return Err(Failure::unknown_tool(&call.tool.name));
        };
        let request = tool
            .request(call.arguments)
            .map_err(|error| error.into_failure(self.language(), self.bad_argument_form()))?;
        let mut context = call_context(call.request_id, self.settings.timeout);
        context.effect = call.tool.effect;
        let (state, caller) = (&*self.state, call.caller);
        let output = match request {
            PlantRequest::ListProjects => self.list_projects(caller).await?,
            PlantRequest::Read { project_key, query } => {
                let project = state.directory.find(&project_key, caller).await?;
                reads::read(state, &context, &project, &query).await?
            }
            PlantRequest::History { project_key, query } => {
                let project = state.directory.find(&project_key, caller).await?;
                history::read(state, caller, &project, query).await?
            }
            PlantRequest::Write {
                project_key,
                batch,
                dry_run,
            } => {
                let write = WriteCall {
                    state,
                    context: &context,
                    caller,
                    client: call.client,
                    project_key: &project_key,
                    batch: &batch,
                    approved: None,
                };
                // Boxed, so that the many reads do not carry a write's large future.
                return Box::pin(write.run(dry_run, call.confirmation)).await;
            }
        };
        Ok(Progress::Done(output))
    }

    /// The policies that a caller is shown: none, unless it may write.
    fn policies_for(&self, caller: &Caller) -> Policies {
        if caller.grants.write {
            self.state.ports.policies.current()
        } else {
            Policies::default()
        }
    }
}

/// Every plant tool, whatever the settings.
pub fn plant_tools() -> Vec<Arc<ToolDefinition>> {
    [definitions(&tools::for_readers()), definitions(&tools::for_writers())].concat()
}

fn definitions(tools: &[PlantTool]) -> Vec<Arc<ToolDefinition>> {
    tools.iter().map(|tool| tool.definition.clone()).collect()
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
