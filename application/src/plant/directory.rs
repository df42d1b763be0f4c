//! Finds the project that a caller names.

use std::{sync::Arc, time::Duration};

use moka::future::Cache;
use opsgate_domain::{
    access::Caller,
    code::ErrorCode,
    plant::{Project, ProjectConfig, ProjectState, Projects},
    store::StoreError,
    text::quoted,
};

use crate::Failure;

/// Half of the second within which a change in the row must hold; the read gets the rest.
const FRESH_FOR: Duration = Duration::from_millis(500);

pub(crate) struct Directory {
    config: Arc<dyn ProjectConfig>,
    cache: Cache<(), Arc<Projects>>,
}

impl Directory {
    pub(super) fn new(config: Arc<dyn ProjectConfig>) -> Self {
        Self {
            config,
            cache: Cache::builder().time_to_live(FRESH_FOR).build(),
        }
    }

    pub(crate) async fn projects(&self) -> Result<Arc<Projects>, Failure> {
        let load = async { self.config.load().await.map(Arc::new) };
        self.cache
            .try_get_with((), load)
            .await
            .map_err(|error| unreadable(&error))
    }

    pub(super) async fn find(&self, key: &str, caller: &Caller) -> Result<Arc<Project>, Failure> {
        find_in(&*self.projects().await?, key, caller)
    }

    /// Past the cache: for a write, half a second ago is too long.
    pub(super) async fn find_afresh(&self, key: &str, caller: &Caller) -> Result<Arc<Project>, Failure> {
        let projects = self.config.load().await.map_err(|error| unreadable(&error))?;
        find_in(&projects, key, caller)
    }
}

fn find_in(projects: &Projects, key: &str, caller: &Caller) -> Result<Arc<Project>, Failure> {
    let grant = &*caller.projects();
    match projects.state(key, grant) {
        Some(ProjectState::Enabled(project)) => Ok(project.clone()),
        Some(ProjectState::Broken(why)) => {
            let reason = format!("project {} is closed until its entry is mended: {why}.", quoted(key));
            Err(Failure::english(
                ErrorCode::Other,
                &reason,
                format!("broken project entry: {why}"),
            ))
        }
        // One message for all three, so that it does not tell which projects exist.
        Some(ProjectState::Disabled(_)) | None => {
            let keys: Vec<_> = projects.usable(grant).map(|project| &project.key).collect();
            let reason = format!("project_key is unknown, disabled or not granted. This caller may use: {keys:?}.");
            Err(Failure::english(
                ErrorCode::Forbidden,
                &reason,
                "project unknown, disabled or not granted",
            ))
        }
    }
}

fn unreadable(error: &StoreError) -> Failure {
    let reason =
        "the plant connector cannot read its projects from the database. The log and `opsgate doctor` say why.";
    Failure::english(ErrorCode::Unavailable, reason, error.to_string())
}
