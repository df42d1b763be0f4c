//! Puts an adapter behind each port. Nothing connects before it is used.

use std::{env, num::NonZeroU16, sync::Arc};

use opsgate_adapters::{
    access::{MemoryWindow, RedisSessions, SqliteSessions},
    clock::SystemClock,
    freight::FreightClient,
    plant::{AuditFile, MemoryTickets, PlantClient, SqliteRepeats, SysConfig},
    redis::Redis,
    telemetry::Telemetry,
    upstream::{Upstream, UpstreamSettings},
};
use opsgate_application::{
    Catalogue, Gateway,
    access::{Quotas, Sessions},
    freight::Freight,
    plant::{Plant, PlantPorts},
};
use opsgate_domain::{
    access::{Caller, RateLimiter, SessionStore},
    call::Transport,
    plant::{RepeatGuard, TicketStore},
};
use tempfile::TempDir;

use crate::{
    config::{Config, Period},
    error::Error,
};

pub(crate) struct App {
    pub config: Config,
    pub gateway: Arc<Gateway>,
    pub telemetry: Arc<Telemetry>,
    pub redis: Option<Redis>,
    pub audit: AuditFile,
    /// The demo's data folder, which goes when the command ends.
    demo_state: Option<TempDir>,
}

impl App {
    pub(crate) fn new(config: Config, demo_state: Option<TempDir>) -> Result<Self, Error> {
        let catalogue = Catalogue::new(&config.freight.settings());
        config.check_tools(&catalogue)?;
        let telemetry = Arc::new(Telemetry::default());
        let upstream = |connector, max_in_flight: NonZeroU16, timeout: Period| {
            let proxy = config.upstream.proxy.clone().map(|proxy| proxy.0);
            Upstream::new(
                connector,
                UpstreamSettings {
                    proxy,
                    max_in_flight,
                    timeout: timeout.0,
                },
                &telemetry,
            )
        };

        let redis = config.redis.url.as_ref().map(Redis::new);
        let (limiter, tickets, repeats): (Arc<dyn RateLimiter>, Arc<dyn TicketStore>, Arc<dyn RepeatGuard>) =
            match redis.clone().map(Arc::new) {
                Some(redis) => (redis.clone(), redis.clone(), redis),
                None => (
                    Arc::new(MemoryWindow::default()),
                    Arc::new(MemoryTickets::default()),
                    Arc::new(SqliteRepeats::new(config.own_database())),
                ),
            };
        let audit = AuditFile(config.data_dir.join("audit.jsonl"));
        let table = Arc::new(SysConfig::new(config.database_url(), &config.database.table()));
        let platform = Arc::new(PlantClient {
            upstream: upstream("plant", config.plant.max_in_flight, config.plant.timeout),
            expired_token_codes: config.plant.expired_token_codes.0.clone(),
        });
        let ports = PlantPorts {
            projects: table.clone(),
            tokens: table,
            auth: platform.clone(),
            api: platform,
            tickets,
            repeats,
            audit: Arc::new(audit.clone()),
            clock: Arc::new(SystemClock),
        };
        let freight = config.freight.base_url.clone().map(|base_url| {
            let upstream = upstream("freight", config.freight.max_in_flight, config.freight.timeout);
            Freight {
                api: Arc::new(FreightClient {
                    upstream,
                    base_url,
                    wire: config.freight.wire(),
                }),
                timeout: config.freight.timeout.0,
            }
        });
        let gateway = Gateway {
            catalogue,
            plant: Plant::new(config.plant.settings(), ports),
            freight,
            quotas: Quotas {
                limiter,
                default: config.rate_limit.default_quota(),
                per_tool: config.rate_limit.tool_quotas(),
            },
            log: telemetry.clone(),
        };
        Ok(Self {
            config,
            gateway: Arc::new(gateway),
            telemetry,
            redis,
            audit,
            demo_state,
        })
    }

    pub(crate) fn sessions(&self) -> Sessions {
        let store: Arc<dyn SessionStore> = match self.redis.clone() {
            Some(redis) => Arc::new(RedisSessions {
                redis,
                key: self.config.redis.session_key.clone(),
            }),
            None => Arc::new(SqliteSessions::new(self.config.own_database())),
        };
        Sessions {
            store,
            clock: Arc::new(SystemClock),
        }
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

    pub(crate) fn is_demo(&self) -> bool {
        self.demo_state.is_some()
    }
}
