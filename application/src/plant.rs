//! The plant connector: results stay as the platform sent them.

mod confirmation;
mod delivery;
mod directory;
mod login_pause;
mod logins;
mod result;
pub(crate) mod tools;
mod writes;

use std::{collections::HashMap, sync::Arc, time::Duration};

use directory::Directory;
use logins::{Logins, Renewal};
use opsgate_domain::{
    access::Caller,
    backend::CallContext,
    call::RequestId,
    clock::Clock,
    plant::{
        AuditLog, Batch, PlantApi, PlantAuth, PlantQuery, Project, ProjectConfig, RepeatGuard, TicketStore, TokenCache,
        WritePolicy,
    },
};
pub(crate) use result::Executed;
use tokio::time::Instant;
use writes::Write;

use crate::{Answer, Call, Definition, Effect, Failure, failure::Language, tool::Tool};

pub(crate) const INSTRUCTIONS: &str = "Plant tools: call project_list for the project_key, search_ai_systems for a \
    system's code, then query by that code. Never guess a code from a name. A result with mcp_note is one page of \
    several. Before a write, check the online status and ask the user for an absolute value. Never repeat a write whose \
    outcome is unknown.";

pub struct PlantSettings {
    pub timeout: Duration,
    pub token_ttl: Duration,
    /// By project key. Writes are off for every other project.
    pub policies: HashMap<String, WritePolicy>,
}

#[derive(Clone)]
pub struct PlantPorts {
    pub projects: Arc<dyn ProjectConfig>,
    pub tokens: Arc<dyn TokenCache>,
    pub auth: Arc<dyn PlantAuth>,
    pub api: Arc<dyn PlantApi>,
    pub tickets: Arc<dyn TicketStore>,
    pub repeats: Arc<dyn RepeatGuard>,
    pub audit: Arc<dyn AuditLog>,
    pub clock: Arc<dyn Clock>,
}

pub struct Plant {
    settings: PlantSettings,
    ports: PlantPorts,
    directory: Directory,
    logins: Logins,
}

pub(crate) type PlantTool = Tool<PlantRequest>;

pub(crate) enum PlantRequest {
    ListProjects,
    Read {
        project_key: String,
        query: PlantQuery,
    },
    Write {
        project_key: String,
        batch: Batch,
        dry_run: bool,
    },
}

impl Plant {
    pub fn new(settings: PlantSettings, ports: PlantPorts) -> Self {
        let directory = Directory::new(ports.projects.clone());
        let logins = Logins::new(ports.clone(), settings.token_ttl);
        Self {
            settings,
            ports,
            directory,
            logins,
        }
    }

    pub fn settings(&self) -> &PlantSettings {
        &self.settings
    }

    pub fn ports(&self) -> &PlantPorts {
        &self.ports
    }

    pub(crate) async fn list<'a>(
        &self,
        tools: &'a [PlantTool],
        caller: &Caller,
    ) -> Result<Vec<&'a Definition>, Failure> {
        if caller.grants.projects.is_empty() {
            return Ok(Vec::new());
        }
        let projects = self.directory.projects().await?;
        let usable = || projects.usable(&caller.grants.projects);
        let can_read = usable().next().is_some();
        let can_write = usable().any(|project| self.policy(caller, project).is_ok());
        let is_usable = |definition: &&Definition| {
            if definition.effect == Effect::Write {
                can_write
            } else {
                can_read
            }
        };
        Ok(tools.iter().map(|tool| &tool.definition).filter(is_usable).collect())
    }

    pub(crate) async fn execute(
        &self,
        tool: &PlantTool,
        call: Call<'_>,
        request_id: &RequestId,
    ) -> Result<Answer<Executed>, Failure> {
        let Call {
            caller,
            arguments,
            confirmation,
            ..
        } = call;
        let request = tool
            .read(arguments)
            .map_err(|error| error.into_failure(Language::English))?;
        let deadline = (Instant::now() + self.settings.timeout).into_std();
        let context = CallContext {
            request_id: request_id.clone(),
            deadline,
        };
        match request {
            PlantRequest::ListProjects => {
                let projects = self.directory.projects().await?;
                let usable = projects.usable(&caller.grants.projects);
                Ok(Answer::Done(Executed::project_list(
                    usable.map(|project| (project, self.policy(caller, project).ok())),
                )))
            }
            PlantRequest::Read { project_key, query } => {
                let project = self.directory.find(&project_key, caller).await?;
                self.read(&context, &project, &query).await.map(Answer::Done)
            }
            PlantRequest::Write {
                project_key,
                batch,
                dry_run,
            } => {
                let write = Write {
                    plant: self,
                    context: &context,
                    caller,
                    project_key: &project_key,
                    batch: &batch,
                };
                // Boxed, so that the many reads do not carry a write's large future.
                Box::pin(write.run(dry_run, confirmation)).await
            }
        }
    }

    async fn read(
        &self,
        context: &CallContext,
        project: &Arc<Project>,
        query: &PlantQuery,
    ) -> Result<Executed, Failure> {
        let mut lease = self.logins.token(context, project).await?;
        let mut renewal = Some(Renewal::SharedOrLogin);
        loop {
            match (
                self.ports.api.read(context, project, lease.token(), query).await,
                renewal,
            ) {
                (Err(error), Some(way)) if error.is_token_expired() => {
                    lease = self.logins.renew(context, project, &lease, way).await?;
                    // Another process's token may be just as stale; a login of our own is the last word.
                    renewal = (lease.is_shared && way == Renewal::SharedOrLogin).then_some(Renewal::Login);
                }
                (reply, _) => return Ok(Executed::from_read(reply)),
            }
        }
    }

    /// The policy under which this caller may write to this project, or what is missing.
    fn policy(&self, caller: &Caller, project: &Project) -> Result<&WritePolicy, &'static str> {
        let policy = self.settings.policies.get(&project.key);
        let policy = policy.ok_or("this project has no write policy under [plant.writes]")?;
        if policy.base_url != project.base_url {
            Err("the project's base_url is not the base_url that its write policy was reviewed for")
        } else if !caller.may_write() {
            Err("this session lacks the write grant, which takes write: true and a subject")
        } else {
            Ok(policy)
        }
    }
}
