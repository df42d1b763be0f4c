use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
};

use async_trait::async_trait;
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;

use crate::{access::ProjectGrant, backend::BaseUrl, digest::Digest, store::StoreError};

/// One plant platform, and the account with which the gateway uses it.
#[derive(Debug, Clone)]
pub struct Project {
    pub key: String,
    pub name: String,
    pub base_url: BaseUrl,
    pub username: String,
    pub password: SecretString,
}

impl Project {
    /// Names the credentials to other processes.
    pub fn credentials(&self) -> Digest {
        Digest::of(json!([self.base_url, self.username, self.password.expose_secret()]).to_string())
    }

    pub fn has_credentials_of(&self, other: &Self) -> bool {
        (&self.base_url, &self.username, self.password.expose_secret())
            == (&other.base_url, &other.username, other.password.expose_secret())
    }
}

#[derive(Debug, Clone)]
pub enum ProjectState {
    Enabled(Arc<Project>),
    /// With the project, if the rest of its entry can be read.
    Disabled(Option<Arc<Project>>),
    /// Closed, with the reason.
    Broken(String),
}

/// One entry of the projects row.
#[derive(Debug, Clone)]
pub struct ProjectEntry {
    /// Absent when not even the key can be read.
    pub key: Option<String>,
    pub state: ProjectState,
}

/// The projects row as a whole, in which a repeated key closes that project.
#[derive(Debug, Clone, Default)]
pub struct Projects {
    entries: Vec<ProjectEntry>,
    positions: HashMap<String, usize>,
}

impl Projects {
    pub fn new(row: Vec<ProjectEntry>) -> Self {
        let mut projects = Self::default();
        let mut repeated = Vec::new();
        for entry in row {
            match entry.key.clone().map(|key| projects.positions.entry(key)) {
                Some(Entry::Occupied(first)) => repeated.push(*first.get()),
                Some(Entry::Vacant(place)) => {
                    place.insert(projects.entries.len());
                    projects.entries.push(entry);
                }
                None => projects.entries.push(entry),
            }
        }
        repeated.sort_unstable();
        for (position, entry) in projects.entries.iter_mut().enumerate() {
            if repeated.binary_search(&position).is_ok() {
                entry.state = ProjectState::Broken("its project_key occurs more than once".to_owned());
            }
        }
        projects
    }

    pub fn entries(&self) -> &[ProjectEntry] {
        &self.entries
    }

    /// The state of a project, if it exists and the grant covers it.
    pub fn state(&self, key: &str, grant: &ProjectGrant) -> Option<&ProjectState> {
        let position = self.positions.get(key).filter(|_| grant.covers(key))?;
        self.entries.get(*position).map(|entry| &entry.state)
    }

    /// The enabled projects that the grant covers, in the row's order.
    pub fn usable<'a>(&'a self, grant: &'a ProjectGrant) -> impl Iterator<Item = &'a Project> {
        self.entries.iter().filter_map(|entry| match &entry.state {
            ProjectState::Enabled(project) if grant.covers(&project.key) => Some(&**project),
            _ => None,
        })
    }
}

/// Keeps the projects, usually in a table that belongs to another application.
///
/// An adapter keeps the fields and entries that it does not know, never stores a truncated row,
/// and changes the row only if it is readable, there once, and still what it read.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait ProjectConfig: Send + Sync {
    async fn load(&self) -> Result<Projects, StoreError>;
    /// Adds the project, or updates the entry with its key. A disabled entry stays disabled.
    async fn save(&self, project: &Project) -> Result<(), StoreError>;
    /// Says whether there was such an entry.
    async fn remove(&self, key: &str) -> Result<bool, StoreError>;
}
