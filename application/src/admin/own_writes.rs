//! The history as a person may see it, and the projects as an operator may pause them.

use opsgate_domain::{
    access::{KeyGrant, Person},
    plant::{History, HistoryQuery, Limit},
    store::StoreError,
};

use super::BackEnds;

pub struct WritableProject {
    pub key: String,
    pub is_paused: bool,
}

impl BackEnds {
    /// Of the projects that the query names, only those that the person may write to or approve.
    pub async fn writes_for(&self, person: &Person, mut query: HistoryQuery) -> Result<History, StoreError> {
        let grant = person.overseen_projects();
        match (&mut query.projects, &*grant) {
            (Some(asked), _) => asked.retain(|key| grant.covers(key)),
            (None, KeyGrant::Only(keys)) => query.projects = Some(keys.clone()),
            (None, KeyGrant::All) => {}
        }
        self.plant.history(query).await
    }

    /// The keys of the projects that have a write policy.
    pub fn projects_with_a_policy(&self) -> Vec<String> {
        let mut keys = Vec::from_iter(self.plant.ports.policies.current().by_project.keys().cloned());
        keys.sort();
        keys
    }

    pub fn limits_of(&self, project_key: &str, point_id: &str) -> Vec<Limit> {
        let policies = self.plant.ports.policies.current();
        policies
            .by_project
            .get(project_key)
            .map(|policy| policy.limits_of(point_id))
            .unwrap_or_default()
    }

    pub async fn writable_projects(&self) -> Result<Vec<WritableProject>, StoreError> {
        let mut projects = Vec::new();
        for key in self.projects_with_a_policy() {
            let is_paused = self.plant.ports.pauses.is_paused(&key).await?;
            projects.push(WritableProject { key, is_paused });
        }
        Ok(projects)
    }
}
