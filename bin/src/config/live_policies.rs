//! The write policies as the settings file has them now.

use std::sync::{Mutex, PoisonError};

use opsgate_application::plant::plant_tools;
use opsgate_domain::plant::{Policies, PolicySource};

use super::{Config, ConfigFile};
use crate::error::Error;

/// Reads the file each time that it is asked. A watch could miss an editor's rename, and a time stamp a quick edit.
pub(crate) struct LivePolicies {
    /// `None` for the demo, whose policies never change.
    file: Option<ConfigFile>,
    last: Mutex<LastValid>,
}

struct LastValid {
    /// The file's text, so that it is parsed only when it has changed.
    text: String,
    policies: Policies,
}

impl LivePolicies {
    pub(crate) fn new(config: &Config, file: Option<ConfigFile>) -> Self {
        Self {
            file,
            last: Mutex::new(LastValid {
                text: config.source_text.clone(),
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
        let text = file.read_text()?;
        if self.text != text {
            let config: Config = file.parse(&text)?;
            // A file that would stop a start also stops `opsgate writes pause`, so it must stop writes.
            let (freight_tools, _) = config.freight.fitted()?;
            config.check_quota_names(&[plant_tools(), freight_tools.definitions()].concat())?;
            self.policies = config.plant.policies();
            self.text = text;
        }
        Ok(())
    }
}
