//! What a person's agent could use at this moment.

use std::sync::Arc;

use opsgate_domain::{access::Person, call::RequestId, tool::ToolDefinition};

use crate::{Connector, Failure, freight::FreightConnector, plant::PlantState, service::ServiceConnector};

/// The connectors by their kind, for pages that name them.
#[derive(Clone)]
pub struct BackEnds {
    pub plant: Arc<PlantState>,
    pub freight: Arc<FreightConnector>,
    pub services: Vec<Arc<ServiceConnector>>,
}

/// One back end that fails does not hide the others.
pub struct Overview {
    pub projects: Result<Vec<ProjectAccess>, Failure>,
    /// `None` for a person without a freight token.
    pub freight_tools: Option<Result<Vec<Arc<ToolDefinition>>, Failure>>,
    /// By the service's key.
    pub service_tools: Vec<(String, Vec<Arc<ToolDefinition>>)>,
}

pub struct ProjectAccess {
    pub key: String,
    pub name: String,
    /// By the role, and by a policy in force.
    pub may_write: bool,
}

impl BackEnds {
    pub async fn overview(&self, person: &Person) -> Overview {
        let caller = person.as_caller(None, true);
        let mut freight_tools = None;
        if self.freight.is_open_to(&caller) {
            freight_tools = Some(self.freight.list(&caller, &RequestId::new(caller.transport)).await);
        }
        let services = self.services.iter().filter(|service| service.is_open_to(&caller));
        Overview {
            projects: self.projects_of(person).await,
            freight_tools,
            service_tools: services.map(|service| (service.key.clone(), service.tools())).collect(),
        }
    }

    async fn projects_of(&self, person: &Person) -> Result<Vec<ProjectAccess>, Failure> {
        if person.role.projects.is_empty() {
            return Ok(Vec::new());
        }
        let (projects, policies) = (
            self.plant.directory.projects().await?,
            self.plant.ports.policies.current(),
        );
        let usable = projects.usable(&person.role.projects).map(|project| ProjectAccess {
            key: project.key.clone(),
            name: project.name.clone(),
            may_write: person.role.write.covers(&project.key) && policies.of(project).is_ok(),
        });
        Ok(usable.collect())
    }
}
