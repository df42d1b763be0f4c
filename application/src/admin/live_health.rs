//! Whether the stores and back ends answer, for the admin page. Unlike `doctor`, it goes through the shared logins, and
//! keeps its findings for a while, so that reloading the page locks no account.

use std::{sync::Arc, time::Duration};

use futures_util::{
    FutureExt,
    future::{BoxFuture, join_all},
};
use moka::future::Cache;
use opsgate_domain::{
    JsonObject,
    access::{Caller, KeyGrant},
    call::{RequestId, Transport},
    code::ErrorCode,
    secret::Token,
    store::StoreError,
};
use tokio::time::timeout;

use super::{BackEnds, StoreHealth, ToolFinding, ToolHealth};
use crate::Gateway;

const KEPT_FOR: Duration = Duration::from_secs(30);
/// An operator who has come to pause writes must not wait for a frozen platform.
const TIME_PER_CHECK: Duration = Duration::from_secs(2);
const MAX_PROJECTS_CHECKED: usize = 30;

pub struct LiveHealth {
    gateway: Arc<Gateway>,
    back_ends: BackEnds,
    stores: StoreHealth,
    findings: Cache<(), Arc<Vec<HealthCheck>>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HealthCheck {
    pub part: Part,
    pub health: Health,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    Settings,
    SessionStore,
    WriteStores,
    Projects,
    Project(String),
    Freight,
    Service(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Health {
    Good,
    /// With the cause, as the log would have it.
    Failing(String),
    Slow,
    /// None of its tools works without arguments, or there are too many projects.
    NotTried,
}

impl LiveHealth {
    pub fn new(gateway: Arc<Gateway>, back_ends: BackEnds, stores: StoreHealth) -> Self {
        let findings = Cache::builder().time_to_live(KEPT_FOR).build();
        Self {
            gateway,
            back_ends,
            stores,
            findings,
        }
    }

    pub async fn checks(&self) -> Arc<Vec<HealthCheck>> {
        self.findings
            .get_with((), async { Arc::new(self.check_all().await) })
            .await
    }

    async fn check_all(&self) -> Vec<HealthCheck> {
        let BackEnds {
            plant,
            freight,
            services,
        } = &self.back_ends;
        let settings = plant
            .ports
            .policies
            .current()
            .problem
            .map_or(Health::Good, Health::Failing);
        let mut checks: Vec<(Part, BoxFuture<'_, Health>)> = vec![
            (Part::Settings, async { settings }.boxed()),
            (Part::SessionStore, self.stores.check_sessions().map(of_store).boxed()),
            (Part::WriteStores, plant.check_write_stores().map(of_store).boxed()),
        ];
        match plant.directory.projects().await {
            Ok(projects) => {
                for (count, project) in projects.usable(&KeyGrant::All).enumerate() {
                    let check = self.check_project(project.key.clone(), count < MAX_PROJECTS_CHECKED);
                    checks.push((Part::Project(project.key.clone()), check.boxed()));
                }
            }
            Err(failure) => checks.push((
                Part::Projects,
                async move { Health::Failing(failure.cause.to_string()) }.boxed(),
            )),
        }
        if freight.is_set_up() {
            checks.push((Part::Freight, self.check_freight().boxed()));
        }
        for service in services {
            let check = self.check_tool(service.tools.one_without_arguments(), JsonObject::new());
            checks.push((Part::Service(service.key.clone()), check.boxed()));
        }
        let in_time = |(part, check)| async {
            let health = timeout(TIME_PER_CHECK, check).await.unwrap_or(Health::Slow);
            HealthCheck { part, health }
        };
        join_all(checks.into_iter().map(in_time).collect::<Vec<_>>()).await
    }

    async fn check_project(&self, key: String, is_tried: bool) -> Health {
        let arguments = JsonObject::from_iter([
            ("project_key".to_owned(), key.into()),
            ("page_size".to_owned(), 1.into()),
        ]);
        self.check_tool(is_tried.then_some("search_ai_systems"), arguments)
            .await
    }

    async fn check_tool(&self, tool: Option<&str>, arguments: JsonObject) -> Health {
        let Some(tool) = tool else {
            return Health::NotTried;
        };
        let tools = ToolHealth {
            gateway: &self.gateway,
            freight: &self.back_ends.freight,
            services: &self.back_ends.services,
            caller: checker(),
        };
        match tools.check_tool(tool, arguments).await {
            ToolFinding::Failed(failure) => Health::Failing(failure.cause.to_string()),
            _ => Health::Good,
        }
    }

    /// The gateway has no employee of its own. A back end that knows a wrong token for one is working.
    async fn check_freight(&self) -> Health {
        let caller = checker();
        match self
            .back_ends
            .freight
            .enabled_list(&caller, &RequestId::new(caller.transport))
            .await
        {
            Err(failure) if failure.code == ErrorCode::SessionInvalid => Health::Good,
            Err(failure) => Health::Failing(failure.cause.to_string()),
            Ok(_) => Health::Failing("it takes a token that it never issued".to_owned()),
        }
    }
}

fn checker() -> Caller {
    Caller::local(Transport::Http, "admin-page", Some(Token::never_issued()))
}

fn of_store(outcome: Result<(), StoreError>) -> Health {
    outcome.map_or_else(|error| Health::Failing(error.message), |()| Health::Good)
}
