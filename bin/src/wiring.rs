//! Puts the parts together: the long-lived state, and the gateway that the settings build on it.

mod state;

use std::{env, sync::Arc};

use opsgate_adapters::freight::FreightClient;
use opsgate_application::{
    Catalogue, Gateway,
    access::{Quotas, Sessions},
    admin::{PlantHealth, ProjectAdmin, StoreHealth, ToolHealth, WriteHistory},
    freight::FreightConnector,
    plant::PlantConnector,
};
use opsgate_domain::{access::Caller, call::Transport};
use state::State;
use tempfile::TempDir;

use crate::{config::Config, error::Error};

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
    pub(crate) fn new(config: Config, demo_folder: Option<TempDir>) -> Result<Self, Error> {
        let state = State::new(&config);
        let freight = Arc::new(freight_connector(&config, &state));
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
        let user = ["USER", "USERNAME", "LOGNAME"]
            .iter()
            .find_map(|name| env::var(name).ok());
        Caller::local(
            transport,
            user.as_deref().unwrap_or("unknown"),
            self.config.freight.token.clone(),
        )
    }

    pub(crate) fn sessions(&self) -> Sessions {
        Sessions {
            store: self.state.sessions.clone(),
            clock: self.state.plant.ports.clock.clone(),
        }
    }

    pub(crate) fn projects(&self) -> ProjectAdmin {
        ProjectAdmin {
            config: self.state.plant.ports.projects.clone(),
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
    config.check_tools(&catalogue, freight)?;
    Ok(Gateway {
        catalogue,
        quotas: Quotas {
            limiter: state.limiter.clone(),
            settings: config.rate_limit.settings(),
        },
        log: state.telemetry.clone(),
    })
}

fn freight_connector(config: &Config, state: &State) -> FreightConnector {
    let settings = config.freight.settings();
    let Some(base_url) = config.freight.base_url.clone() else {
        return FreightConnector::new(&settings, None);
    };
    let client = FreightClient {
        base_url,
        upstream: state.freight_upstream.clone(),
        wire: config.freight.wire(),
    };
    FreightConnector::new(&settings, Some(Arc::new(client)))
}
