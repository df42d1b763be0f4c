//! Puts the parts together: the long-lived state, and the gateway that the settings build on it.

mod site;
mod state;

use std::{path::PathBuf, sync::Arc};

use opsgate_adapters::{
    freight::FreightClient,
    plant::AuditFile,
    service::{LoginClient, ServiceClient},
    upstream::Upstream,
};
use opsgate_application::{
    Catalogue, Connector, Gateway,
    access::{Quotas, Sessions},
    admin::{PauseAdmin, PlantHealth, ProjectAdmin, StoreHealth, ToolHealth, WriteHistory},
    freight::FreightConnector,
    plant::PlantConnector,
    service::{ServiceConnector, ServiceLogin},
};
use opsgate_domain::{access::Caller, call::Transport, tool::View};
use state::State;
use tempfile::TempDir;

use crate::{
    config::{Config, ConfigFile, FittedService, LiveSettings, ServiceSection},
    error::Error,
};

/// What a command works with.
pub(crate) struct App {
    pub config: Config,
    pub state: State,
    pub gateway: Arc<Gateway>,
    pub freight: Arc<FreightConnector>,
    pub services: Vec<Arc<ServiceConnector>>,
    /// The demo's data folder, which goes when the command ends.
    demo_folder: Option<TempDir>,
}

impl App {
    pub(crate) fn load(file: &ConfigFile) -> Result<Self, Error> {
        let config = Config::load(file)?;
        let live = LiveSettings::new(&config, Some(file.clone()));
        Self::new(config, live, None)
    }

    pub(crate) fn for_demo(config: Config, folder: TempDir) -> Result<Self, Error> {
        let live = LiveSettings::new(&config, None);
        Self::new(config, live, Some(folder))
    }

    fn new(config: Config, live: LiveSettings, demo_folder: Option<TempDir>) -> Result<Self, Error> {
        let state = State::new(&config, live);
        let freight = Arc::new(freight_connector(&config, &state)?);
        let mut services = Vec::new();
        for ((key, fitted), section) in config.fitted_services()?.into_iter().zip(config.services.values()) {
            services.push(Arc::new(service_connector(&config, &state, (key, section), fitted)));
        }
        let gateway = Arc::new(gateway(&config, &state, &freight, &services)?);
        Ok(Self {
            config,
            state,
            gateway,
            freight,
            services,
            demo_folder,
        })
    }

    pub(crate) fn is_demo(&self) -> bool {
        self.demo_folder.is_some()
    }

    /// `None` for a plant tool.
    pub(crate) fn view_of(&self, tool: &str) -> Option<&View> {
        let of_a_service = self.services.iter().find_map(|service| service.tools.find(tool));
        match of_a_service {
            Some(tool) => Some(&tool.view),
            None => Some(&self.freight.tool(tool)?.view),
        }
    }

    pub(crate) fn local_caller(&self, transport: Transport) -> Caller {
        // From the operating system: anyone can set a variable.
        let account = whoami::username().unwrap_or_else(|_| "unknown".to_owned());
        Caller::local(transport, &account, self.config.freight.token.clone())
    }

    pub(crate) fn sessions(&self) -> Sessions {
        self.state.plant.ports.sessions.clone()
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
            ..self.history()
        }
    }

    pub(crate) fn history(&self) -> WriteHistory {
        WriteHistory {
            audit: self.state.plant.ports.audit.clone(),
            clock: self.sessions().clock,
        }
    }

    pub(crate) fn plant_health(&self) -> PlantHealth {
        PlantHealth {
            state: self.state.plant.clone(),
            settings: self.config.plant.settings(),
        }
    }

    pub(crate) fn store_health(&self) -> StoreHealth {
        let ports = &self.state.plant.ports;
        let has_own_audit = self.config.audit.url.is_none() && !ports.policies.current().by_project.is_empty();
        StoreHealth {
            own_audit: has_own_audit.then(|| ports.audit.clone()),
            sessions: self.sessions().store,
            limiter: self.state.limiter.clone(),
        }
    }

    pub(crate) fn tool_health(&self) -> ToolHealth<'_> {
        ToolHealth {
            gateway: &self.gateway,
            freight: &self.freight,
            services: &self.services,
            caller: self.local_caller(Transport::Cli),
        }
    }
}

fn gateway(
    config: &Config,
    state: &State,
    freight: &Arc<FreightConnector>,
    services: &[Arc<ServiceConnector>],
) -> Result<Gateway, Error> {
    let plant = Arc::new(PlantConnector::new(config.plant.settings(), state.plant.clone()));
    let mut connectors: Vec<Arc<dyn Connector>> = vec![plant, freight.clone()];
    for service in services {
        connectors.push(service.clone());
    }
    config.check_tool_names(&Vec::from_iter(
        connectors.iter().flat_map(|connector| connector.tools()),
    ))?;
    Ok(Gateway {
        catalogue: Catalogue::new(connectors).map_err(|error| Error::Usage(error.to_string()))?,
        quotas: Quotas {
            limiter: state.limiter.clone(),
            settings: config.rate_limit.settings(),
        },
        log: state.telemetry.clone(),
    })
}

fn freight_connector(config: &Config, state: &State) -> Result<FreightConnector, Error> {
    let (tools, wire) = config.fitted_freight()?;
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

fn service_connector(
    config: &Config,
    state: &State,
    (key, section): (&str, &ServiceSection),
    FittedService { tools, wire, login }: FittedService,
) -> ServiceConnector {
    let upstream = Arc::new(Upstream::new(
        &format!("services.{key}"),
        config.service_upstream(section),
        &state.telemetry,
    ));
    let login = login.map(|request| ServiceLogin {
        credentials: request.credentials(),
        auth: Arc::new(LoginClient {
            upstream: upstream.clone(),
            request,
        }),
        token_ttl: section.token_ttl.0,
        language: section.language.0,
        refusals: state.plant.ports.login_refusals.clone(),
        clock: state.plant.ports.clock.clone(),
    });
    ServiceConnector::new(key.to_owned(), tools, Arc::new(ServiceClient { upstream, wire }), login)
}
