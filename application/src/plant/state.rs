use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use opsgate_domain::{
    clock::Clock,
    digest::Digest,
    login::LoginRefusals,
    plant::{
        AuditLog, PlantApi, PlantAuth, PointKeys, PointLedger, PolicySource, ProjectConfig, TicketStore, TokenCache,
        WritePauses,
    },
    store::StoreError,
};

use super::{approvals::ApprovalRecords, directory::Directory, logins::Logins};
use crate::access::Sessions;

#[derive(Clone)]
pub struct PlantPorts {
    pub projects: Arc<dyn ProjectConfig>,
    pub tokens: Arc<dyn TokenCache>,
    pub auth: Arc<dyn PlantAuth>,
    pub login_refusals: Arc<dyn LoginRefusals>,
    pub api: Arc<dyn PlantApi>,
    pub tickets: Arc<dyn TicketStore>,
    pub sessions: Sessions,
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
    pub(crate) directory: Directory,
    pub(super) logins: Logins,
    /// Empty until a transport offers pages.
    pub(super) approvals: OnceLock<ApprovalRecords>,
}

impl PlantState {
    pub fn new(ports: PlantPorts, token_ttl: Duration) -> Self {
        Self {
            directory: Directory::new(ports.projects.clone()),
            logins: Logins::new(ports.clone(), token_ttl),
            approvals: OnceLock::new(),
            ports,
            token_ttl,
        }
    }

    /// Whether a write could be claimed and audited.
    pub async fn check_write_stores(&self) -> Result<(), StoreError> {
        self.ports.audit.check().await?;
        let unused = Digest::of("doctor");
        let keys = PointKeys {
            platform: unused.clone(),
            points: vec![unused],
        };
        self.ports.ledger.read(&keys).await?;
        Ok(())
    }
}
