//! The write policies and the roles, as the settings file has them now.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use opsgate_application::plant::plant_tools;
use opsgate_domain::{
    access::{RoleSource, Roles},
    plant::{Policies, PolicySource},
};

use super::{Config, ConfigFile, Files};
use crate::error::Error;

/// Half of the second within which an edit must hold.
const ROLES_FRESH_FOR: Duration = Duration::from_millis(500);

/// Reads the file each time that it is asked for the policies. A watch could miss an editor's rename, and a time stamp a
/// quick edit.
pub(crate) struct LiveSettings {
    /// `None` for the demo, whose settings never change.
    file: Option<ConfigFile>,
    last: Mutex<LastValid>,
}

struct LastValid {
    /// They are parsed only when they have changed.
    files: Files,
    policies: Policies,
    roles: Roles,
    checked: Instant,
}

impl LiveSettings {
    pub(crate) fn new(config: &Config, file: Option<ConfigFile>) -> Self {
        Self {
            file,
            last: Mutex::new(LastValid::of(config)),
        }
    }

    fn no_older_than(&self, age: Duration) -> MutexGuard<'_, LastValid> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = &self.file
            && last.checked.elapsed() >= age
        {
            let problem = last.update(file).err().map(|error| error.to_string());
            last.roles.are_stale = problem.is_some();
            last.policies.problem = problem;
            last.checked = Instant::now();
        }
        last
    }
}

impl PolicySource for LiveSettings {
    fn current(&self) -> Policies {
        self.no_older_than(Duration::ZERO).policies.clone()
    }
}

impl RoleSource for LiveSettings {
    fn roles(&self) -> Roles {
        self.no_older_than(ROLES_FRESH_FOR).roles.clone()
    }
}

impl LastValid {
    fn of(config: &Config) -> Self {
        Self {
            files: config.files.clone(),
            policies: config.plant.policies(config.sign_in.approvers_from()),
            roles: config.roles.to_roles(),
            checked: Instant::now(),
        }
    }

    fn update(&mut self, file: &ConfigFile) -> Result<(), Error> {
        if self.files.are_unchanged(file) {
            return Ok(());
        }
        let config = Config::load(file)?;
        // A file that would stop a start also stops `opsgate writes pause`, so it must stop writes.
        let mut tools = [plant_tools(), config.fitted_freight()?.0.definitions()].concat();
        for (_, service) in config.fitted_services()? {
            tools.extend(service.tools.definitions());
        }
        config.check_tool_names(&tools)?;
        *self = Self::of(&config);
        Ok(())
    }
}
