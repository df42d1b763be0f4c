use std::{sync::Arc, time::Duration};

use opsgate_domain::{
    access::SessionStore,
    clock::Clock,
    login::LoginRefusals,
    plant::{
        AuditLog, PlantApi, PlantAuth, PointLedger, PolicySource, ProjectConfig, TicketStore, TokenCache, WritePauses,
    },
};

use super::{directory::Directory, logins::Logins};

#[derive(Clone)]
pub struct PlantPorts {
    pub projects: Arc<dyn ProjectConfig>,
    pub tokens: Arc<dyn TokenCache>,
    pub auth: Arc<dyn PlantAuth>,
    pub login_refusals: Arc<dyn LoginRefusals>,
    pub api: Arc<dyn PlantApi>,
    pub tickets: Arc<dyn TicketStore>,
    pub sessions: Arc<dyn SessionStore>,
    pub policies: Arc<dyn PolicySource>,
    pub pauses: Arc<dyn WritePauses>,
    pub ledger: Arc<dyn PointLedger>,
    pub audit: Arc<dyn AuditLog>,
    pub clock: Arc<dyn Clock>,
}

/// What lives as long as the process. A connector with new settings takes it over, and so loses no login.
pub struct PlantState {
    pub ports: PlantPorts,
    pub(crate) token_ttl: Duration,
    pub(super) directory: Directory,
    pub(super) logins: Logins,
}

impl PlantState {
    pub fn new(ports: PlantPorts, token_ttl: Duration) -> Self {
        Self {
            directory: Directory::new(ports.projects.clone()),
            logins: Logins::new(ports.clone(), token_ttl),
            ports,
            token_ttl,
        }
    }
}
