//! Puts the parts together: the long-lived state, and the gateway that the settings build on it.

mod state;

use std::{path::PathBuf, sync::Arc};

use opsgate_adapters::{freight::FreightClient, plant::AuditFile};
use opsgate_application::{
    Catalogue, Gateway,
    access::{Quotas, Sessions},
    admin::{PauseAdmin, PlantHealth, ProjectAdmin, StoreHealth, ToolHealth, WriteHistory},
    freight::FreightConnector,
    plant::PlantConnector,
};
use opsgate_domain::{access::Caller, call::Transport};
use state::State;
use tempfile::TempDir;

use crate::{
    config::{Config, ConfigFile, LivePolicies},
    error::Error,
};

/// What a command works with.
pub(crate) struct App {
    pub config: Config,
    pub state: State,
    pub gateway: Arc<Gateway>,
    pub freight: Arc<FreightConnector>,
    /// The demo's data folder, which goes when the command ends.
    demo_folder: Option<TempDir>,
}

impl App {
    pub(crate) fn load(file: &ConfigFile) -> Result<Self, Error> {
        let config = Config::load(file)?;
        let policies = LivePolicies::new(&config, Some(file.clone()));
        Self::new(config, policies, None)
    }

    pub(crate) fn for_demo(config: Config, folder: TempDir) -> Result<Self, Error> {
        let policies = LivePolicies::new(&config, None);
        Self::new(config, policies, Some(folder))
    }

    fn new(config: Config, policies: LivePolicies, demo_folder: Option<TempDir>) -> Result<Self, Error> {
        let state = State::new(&config, policies);
        let freight = Arc::new(freight_connector(&config, &state)?);
        let gateway = Arc::new(gateway(&config, &state, &freight)?);
        Ok(Self {
            config,
            state,
            gateway,
            freight,
            demo_folder,
        })
    }

    pub(crate) fn is_demo(&self) -> bool {
        self.demo_folder.is_some()
    }

    pub(crate) fn local_caller(&self, transport: Transport) -> Caller {
        // From the operating system: anyone can set a variable.
        let account = whoami::username().unwrap_or_else(|_| "unknown".to_owned());
        Caller::local(transport, &account, self.config.freight.token.clone())
    }

    pub(crate) fn sessions(&self) -> Sessions {
        Sessions {
            store: self.state.sessions.clone(),
            clock: self.state.plant.ports.clock.clone(),
        }
    }

    pub(crate) fn projects(&self) -> ProjectAdmin<'_> {
        ProjectAdmin {
            ports: &self.state.plant.ports,
            timeout: self.config.plant.timeout.0,
        }
    }

    pub(crate) fn pauses(&self) -> PauseAdmin<'_> {
        PauseAdmin {
            ports: &self.state.plant.ports,
            operator: self.local_caller(Transport::Cli),
        }
    }

    /// The history in these files, such as another machine's.
    pub(crate) fn history_in(&self, files: Vec<PathBuf>) -> WriteHistory {
        WriteHistory {
            audit: Arc::new(AuditFile::new(self.config.audit_file()).searching_only(files)),
        }
    }

    pub(crate) fn history(&self) -> WriteHistory {
        WriteHistory {
            audit: self.state.plant.ports.audit.clone(),
        }
    }

    pub(crate) fn plant_health(&self) -> PlantHealth {
        PlantHealth {
            state: self.state.plant.clone(),
            settings: self.config.plant.settings(),
        }
    }

    pub(crate) fn store_health(&self) -> StoreHealth {
        StoreHealth {
            sessions: self.state.sessions.clone(),
            limiter: self.state.limiter.clone(),
        }
    }

    pub(crate) fn tool_health(&self) -> ToolHealth<'_> {
        ToolHealth {
            gateway: &self.gateway,
            caller: self.local_caller(Transport::Cli),
        }
    }
}

fn gateway(config: &Config, state: &State, freight: &Arc<FreightConnector>) -> Result<Gateway, Error> {
    let plant = Arc::new(PlantConnector::new(config.plant.settings(), state.plant.clone()));
    let catalogue = Catalogue::new(vec![plant, freight.clone()]).map_err(|error| Error::Usage(error.to_string()))?;
    config.check_quota_names(&catalogue.tools())?;
    Ok(Gateway {
        catalogue,
        quotas: Quotas {
            limiter: state.limiter.clone(),
            settings: config.rate_limit.settings(),
        },
        log: state.telemetry.clone(),
    })
}

fn freight_connector(config: &Config, state: &State) -> Result<FreightConnector, Error> {
    let (tools, wire) = config.freight.fitted()?;
    let Some(base_url) = config.freight.base_url.clone() else {
        return Ok(FreightConnector::new(tools, None));
    };
    let client = FreightClient {
        base_url,
        upstream: state.freight_upstream.clone(),
        wire,
    };
    Ok(FreightConnector::new(tools, Some(Arc::new(client))))
}
