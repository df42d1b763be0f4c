use opsgate_domain::{
    access::Caller,
    call::RequestId,
    plant::{AuditEntry, AuditEvent},
    store::StoreError,
};

use crate::plant::PlantPorts;

/// Stops and allows all writes to a project. In doubt, writes stay stopped.
pub struct PauseAdmin<'a> {
    pub ports: &'a PlantPorts,
    pub operator: Caller,
}

#[derive(Debug, PartialEq, Eq)]
pub enum PauseError {
    NoSuchProject,
    /// Nothing has changed, as far as is known.
    Store(StoreError),
    /// Writes are paused, but the audit does not say so.
    PausedButNotAudited(StoreError),
    NotPaused,
}

impl PauseAdmin<'_> {
    pub async fn pause(&self, project_key: &str) -> Result<(), PauseError> {
        // A mistyped key must not look like a pause. But a projects row that cannot be read must not prevent one.
        if self
            .ports
            .projects
            .load()
            .await
            .is_ok_and(|projects| !projects.has(project_key))
        {
            return Err(PauseError::NoSuchProject);
        }
        self.ports
            .pauses
            .set_paused(project_key, true)
            .await
            .map_err(PauseError::Store)?;
        self.audit(AuditEvent::Paused, project_key)
            .await
            .map_err(PauseError::PausedButNotAudited)
    }

    pub async fn resume(&self, project_key: &str) -> Result<(), PauseError> {
        if !self
            .ports
            .pauses
            .is_paused(project_key)
            .await
            .map_err(PauseError::Store)?
        {
            return Err(PauseError::NotPaused);
        }
        self.audit(AuditEvent::Resumed, project_key)
            .await
            .map_err(PauseError::Store)?;
        self.ports
            .pauses
            .set_paused(project_key, false)
            .await
            .map_err(PauseError::Store)
    }

    async fn audit(&self, event: AuditEvent, project_key: &str) -> Result<(), StoreError> {
        let request_id = RequestId::new(self.operator.transport);
        let line = AuditEntry::new(self.ports.clock.now(), &request_id, event, &self.operator, project_key);
        self.ports.audit.append(&line).await
    }
}
