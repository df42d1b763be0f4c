//! The write policies as the settings file has them now.

use std::sync::{Mutex, PoisonError};

use opsgate_application::plant::plant_tools;
use opsgate_domain::plant::{Policies, PolicySource};

use super::{Config, ConfigFile, Files};
use crate::error::Error;

/// Reads the file each time that it is asked. A watch could miss an editor's rename, and a time stamp a quick edit.
pub(crate) struct LivePolicies {
    /// `None` for the demo, whose policies never change.
    file: Option<ConfigFile>,
    last: Mutex<LastValid>,
}

struct LastValid {
    /// They are parsed only when they have changed.
    files: Files,
    policies: Policies,
}

impl LivePolicies {
    pub(crate) fn new(config: &Config, file: Option<ConfigFile>) -> Self {
        Self {
            file,
            last: Mutex::new(LastValid {
                files: config.files.clone(),
                policies: config.plant.policies(),
            }),
        }
    }
}

impl PolicySource for LivePolicies {
    fn current(&self) -> Policies {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let problem = self.file.as_ref().and_then(|file| last.update(file).err());
        Policies {
            problem: problem.map(|error| error.to_string()),
            ..last.policies.clone()
        }
    }
}

impl LastValid {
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
        self.policies = config.plant.policies();
        self.files = config.files;
        Ok(())
    }
}
