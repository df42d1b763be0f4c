use std::{collections::HashMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use opsgate_domain::{
    digest::Digest,
    plant::{
        AuditEntry, AuditFilter, AuditLines, AuditLog, IssuedToken, LoginRefusals, Project, ProjectConfig,
        ProjectEntry, ProjectState, Projects, RepeatGuard, TicketStore, TokenCache,
    },
    store::StoreError,
};
use tokio::time::Instant;

use crate::Fake;

pub type FakeProjects = Fake<Vec<ProjectEntry>>;

#[async_trait]
impl ProjectConfig for FakeProjects {
    async fn load(&self) -> Result<Projects, StoreError> {
        Ok(Projects::new(self.reach()?.clone()))
    }

    async fn save(&self, project: &Project) -> Result<(), StoreError> {
        let mut row = self.reach()?;
        let (key, saved) = (Some(project.key.clone()), Arc::new(project.clone()));
        match row.iter_mut().find(|entry| entry.key == key) {
            Some(ProjectEntry {
                state: ProjectState::Disabled(project),
                ..
            }) => *project = Some(saved),
            Some(entry) => entry.state = ProjectState::Enabled(saved),
            None => row.push(ProjectEntry {
                key,
                state: ProjectState::Enabled(saved),
            }),
        }
        Ok(())
    }

    async fn remove(&self, key: &str) -> Result<bool, StoreError> {
        let mut row = self.reach()?;
        let count_before = row.len();
        row.retain(|entry| entry.key.as_deref() != Some(key));
        Ok(row.len() < count_before)
    }
}

/// By project key.
pub type FakeTokens = Fake<HashMap<String, IssuedToken>>;

#[async_trait]
impl TokenCache for FakeTokens {
    async fn load(&self, project: &Project) -> Result<Option<IssuedToken>, StoreError> {
        Ok(self.reach()?.get(&project.key).cloned())
    }

    async fn save(&self, project: &Project, issued: &IssuedToken) -> Result<(), StoreError> {
        self.reach()?.insert(project.key.clone(), issued.clone());
        Ok(())
    }
}

#[derive(Default)]
pub struct Refusals {
    count: u32,
    paused_until: Option<Instant>,
}

pub type FakeLoginRefusals = Fake<HashMap<Digest, Refusals>>;

#[async_trait]
impl LoginRefusals for FakeLoginRefusals {
    async fn count(&self, credentials: &Digest) -> Result<u32, StoreError> {
        let mut all = self.reach()?;
        let refusals = all.entry(credentials.clone()).or_default();
        refusals.count += 1;
        Ok(refusals.count)
    }

    async fn pause(&self, credentials: &Digest, duration: Duration) -> Result<(), StoreError> {
        self.reach()?.entry(credentials.clone()).or_default().paused_until = Some(Instant::now() + duration);
        Ok(())
    }

    async fn is_paused(&self, credentials: &Digest) -> Result<bool, StoreError> {
        let paused_until = self
            .reach()?
            .get(credentials)
            .and_then(|refusals| refusals.paused_until);
        Ok(is_ahead(paused_until))
    }

    async fn forget(&self, credentials: &Digest) -> Result<(), StoreError> {
        self.reach()?.remove(credentials);
        Ok(())
    }
}

/// When each key runs out.
pub type FakeExpiries = Fake<HashMap<Digest, Instant>>;

#[async_trait]
impl TicketStore for FakeExpiries {
    async fn put(&self, key: &Digest, lifetime: Duration) -> Result<(), StoreError> {
        self.reach()?.insert(key.clone(), Instant::now() + lifetime);
        Ok(())
    }

    async fn take(&self, key: &Digest) -> Result<bool, StoreError> {
        Ok(is_ahead(self.reach()?.remove(key)))
    }
}

#[async_trait]
impl RepeatGuard for FakeExpiries {
    async fn is_claimed(&self, key: &Digest) -> Result<bool, StoreError> {
        Ok(is_ahead(self.reach()?.get(key).copied()))
    }

    async fn claim(&self, key: &Digest, lifetime: Duration) -> Result<bool, StoreError> {
        let mut claims = self.reach()?;
        let is_free = !is_ahead(claims.get(key).copied());
        if is_free {
            claims.insert(key.clone(), Instant::now() + lifetime);
        }
        Ok(is_free)
    }

    async fn release_after(&self, key: &Digest, delay: Duration) -> Result<(), StoreError> {
        self.reach()?.insert(key.clone(), Instant::now() + delay);
        Ok(())
    }
}

pub type FakeAudit = Fake<Vec<AuditEntry>>;

#[async_trait]
impl AuditLog for FakeAudit {
    async fn append(&self, entry: &AuditEntry) -> Result<(), StoreError> {
        self.reach()?.push(entry.clone());
        Ok(())
    }

    async fn check(&self) -> Result<(), StoreError> {
        self.reach().map(drop)
    }

    async fn read(&self, filter: &AuditFilter) -> Result<AuditLines, StoreError> {
        let mut entries = self.reach()?.clone();
        entries.retain(|entry| filter.takes(entry));
        Ok(AuditLines {
            entries,
            unreadable: Vec::new(),
        })
    }
}

fn is_ahead(time: Option<Instant>) -> bool {
    time.is_some_and(|time| Instant::now() < time)
}
