use std::sync::Arc;

use opsgate_domain::{
    access::ProjectGrant,
    plant::{Project, ProjectConfig, ProjectState, Projects},
    store::StoreError,
};

/// Edits the plant projects.
pub struct ProjectAdmin {
    pub config: Arc<dyn ProjectConfig>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum SavedProject {
    Enabled,
    /// Someone disabled the entry, and an update does not overrule them.
    StillDisabled,
}

impl ProjectAdmin {
    pub async fn list(&self) -> Result<Projects, StoreError> {
        self.config.load().await
    }

    /// Adds the project, or updates the one with its key.
    pub async fn save(&self, project: &Project) -> Result<SavedProject, StoreError> {
        self.config.save(project).await?;
        Ok(match self.list().await?.state(&project.key, &ProjectGrant::All) {
            Some(ProjectState::Disabled(_)) => SavedProject::StillDisabled,
            _ => SavedProject::Enabled,
        })
    }

    /// Says whether there was such a project.
    pub async fn remove(&self, key: &str) -> Result<bool, StoreError> {
        self.config.remove(key).await
    }

    /// Those of the keys that name no project.
    pub async fn unknown_keys<'a>(&self, keys: &'a [String]) -> Result<Vec<&'a String>, StoreError> {
        let projects = self.list().await?;
        Ok(keys.iter().filter(|key| *key != "*" && !projects.has(key)).collect())
    }
}
