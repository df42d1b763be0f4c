use std::time::Duration;

use opsgate_domain::{
    access::KeyGrant,
    call::{RequestId, Transport},
    plant::{PlantError, Project, ProjectState, Projects},
    store::StoreError,
};
use secrecy::SecretString;

use crate::{connector::call_context, plant::PlantPorts};

/// Edits the plant projects.
pub struct ProjectAdmin<'a> {
    pub ports: &'a PlantPorts,
    /// For a login.
    pub timeout: Duration,
}

#[derive(Debug, PartialEq, Eq)]
pub enum SavedProject {
    Enabled,
    /// Someone disabled the entry, and an update does not overrule them.
    StillDisabled,
}

#[derive(Debug, PartialEq, Eq)]
pub enum PasswordError {
    NoSuchProject,
    /// The entry does not say where or as whom to log in.
    BrokenEntry,
    LoginFailed(PlantError),
    Store(StoreError),
}

impl ProjectAdmin<'_> {
    pub async fn list(&self) -> Result<Projects, StoreError> {
        self.ports.projects.load().await
    }

    /// Adds the project, or updates the one with its key.
    pub async fn save(&self, project: &Project) -> Result<SavedProject, StoreError> {
        self.ports.projects.save(project).await?;
        Ok(match self.list().await?.state(&project.key, &KeyGrant::All) {
            Some(ProjectState::Disabled(_)) => SavedProject::StillDisabled,
            _ => SavedProject::Enabled,
        })
    }

    /// Only after a login with the new password has worked.
    pub async fn change_password(&self, key: &str, password: SecretString) -> Result<(), PasswordError> {
        let projects = self.list().await.map_err(PasswordError::Store)?;
        let project = match projects.state(key, &KeyGrant::All) {
            Some(ProjectState::Enabled(project) | ProjectState::Disabled(Some(project))) => project,
            Some(_) => return Err(PasswordError::BrokenEntry),
            None => return Err(PasswordError::NoSuchProject),
        };
        let changed = Project {
            password: password.clone(),
            ..Project::clone(project)
        };
        let context = call_context(&RequestId::new(Transport::Cli), self.timeout);
        if let Err(error) = self.ports.auth.login(&context, &changed).await {
            return Err(PasswordError::LoginFailed(error.into_reason()));
        }
        self.force_password(key, password).await
    }

    pub async fn force_password(&self, key: &str, password: SecretString) -> Result<(), PasswordError> {
        match self.ports.projects.set_password(key, &password).await {
            Ok(true) => Ok(()),
            Ok(false) => Err(PasswordError::NoSuchProject),
            Err(error) => Err(PasswordError::Store(error)),
        }
    }

    /// Says whether there was such a project.
    pub async fn remove(&self, key: &str) -> Result<bool, StoreError> {
        self.ports.projects.remove(key).await
    }

    /// Those of the keys that name no project.
    pub async fn unknown_keys<'k>(&self, keys: &'k [String]) -> Result<Vec<&'k String>, StoreError> {
        let projects = self.list().await?;
        Ok(keys.iter().filter(|key| *key != "*" && !projects.has(key)).collect())
    }
}
