use std::{collections::HashMap, sync::Arc};

use async_trait::async_trait;
use jiff::tz::TimeZone;
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;

use crate::{access::KeyGrant, backend::BaseUrl, digest::Digest, store::StoreError};

/// One plant platform, and the account with which the gateway uses it.
#[derive(Debug, Clone)]
pub struct Project {
    pub key: String,
    pub name: String,
    pub base_url: BaseUrl,
    pub username: String,
    pub password: SecretString,
    pub time_zone: ProjectZone,
}

/// The time zone that a project's entry states.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum ProjectZone {
    #[default]
    NotStated,
    Own(TimeZone),
    /// Another application may use the field in its own way. That closes nothing, but no local time is given.
    Unreadable,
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
        for entry in row {
            projects.add(entry);
        }
        projects
    }

    fn add(&mut self, entry: ProjectEntry) {
        if let Some(key) = &entry.key {
            if let Some(first) = self
                .positions
                .get(key)
                .and_then(|&position| self.entries.get_mut(position))
            {
                first.state = ProjectState::Broken("its project_key occurs more than once".to_owned());
                return;
            }
            self.positions.insert(key.clone(), self.entries.len());
        }
        self.entries.push(entry);
    }

    pub fn entries(&self) -> &[ProjectEntry] {
        &self.entries
    }

    /// Whether there is an entry with this key, in any state.
    pub fn has(&self, key: &str) -> bool {
        self.positions.contains_key(key)
    }

    /// The state of a project, if it exists and the grant covers it.
    pub fn state(&self, key: &str, grant: &KeyGrant) -> Option<&ProjectState> {
        let position = self.positions.get(key).filter(|_| grant.covers(key))?;
        self.entries.get(*position).map(|entry| &entry.state)
    }

    /// The enabled projects that the grant covers, in the row's order.
    pub fn usable<'a>(&'a self, grant: &'a KeyGrant) -> impl Iterator<Item = &'a Project> {
        self.entries.iter().filter_map(|entry| match &entry.state {
            ProjectState::Enabled(project) if grant.covers(&project.key) => Some(&**project),
            _ => None,
        })
    }
}

/// Keeps the projects, usually in a table that belongs to another application.
///
/// An adapter keeps the fields and entries that it does not know, and never stores a truncated row. It leaves
/// alone a row that it cannot read or that is there twice, and never overwrites another writer's change.
#[async_trait]
pub trait ProjectConfig: Send + Sync {
    async fn load(&self) -> Result<Projects, StoreError>;
    /// Adds the project, or updates the entry with its key. A disabled entry stays disabled.
    async fn save(&self, project: &Project) -> Result<(), StoreError>;
    /// Changes nothing else in the entry. Says whether there is one.
    async fn set_password(&self, key: &str, password: &SecretString) -> Result<bool, StoreError>;
    /// Says whether there was such an entry.
    async fn remove(&self, key: &str) -> Result<bool, StoreError>;
}
