//! A gateway whose freight back end gives one reply, and whose plant has no project.

use std::{future::pending, sync::Arc, time::Duration};

use opsgate_adapters::{
    clock::SystemClock,
    freight::{Wire, read_envelope},
    telemetry::Telemetry,
};
use opsgate_application::{
    Answer, Call, Catalogue, Confirmation, Failure, Gateway, JsonObject, Presented,
    access::Quotas,
    freight::{Freight, FreightSettings},
    plant::{Plant, PlantPorts, PlantSettings},
};
use opsgate_domain::{
    access::{Caller, MockRateLimiter, Quota},
    call::Transport,
    freight::MockFreightApi,
    plant::*,
};
use tokio::runtime::{Builder, Runtime};

const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Rig {
    gateway: Gateway,
    runtime: Runtime,
}

impl Rig {
    pub fn new(ignored_fields: &[&str]) -> Self {
        let (mut projects, mut audit) = (MockProjectConfig::new(), MockAuditLog::new());
        projects.expect_load().return_const(Ok(Projects::default()));
        audit.expect_append().return_const(Ok(()));
        let ports = PlantPorts {
            projects: Arc::new(projects),
            tokens: Arc::new(MockTokenCache::new()),
            auth: Arc::new(MockPlantAuth::new()),
            api: Arc::new(MockPlantApi::new()),
            tickets: Arc::new(MockTicketStore::new()),
            repeats: Arc::new(MockRepeatGuard::new()),
            audit: Arc::new(audit),
            clock: Arc::new(SystemClock),
        };
        let ignored_fields = ignored_fields.iter().map(|key| key.to_string()).collect();
        let quota = Quota {
            calls: 1.try_into().unwrap(),
            window: TIMEOUT,
        };
        let gateway = Gateway {
            catalogue: Catalogue::new(&FreightSettings {
                ignored_fields,
                ..FreightSettings::default()
            }),
            plant: Plant::new(
                PlantSettings {
                    timeout: TIMEOUT,
                    token_ttl: TIMEOUT,
                    policies: [].into(),
                },
                ports,
            ),
            freight: None,
            quotas: Quotas {
                limiter: Arc::new(MockRateLimiter::new()),
                default: quota,
                per_tool: [].into(),
            },
            log: Arc::new(Telemetry::default()),
        };
        Self {
            gateway,
            runtime: Builder::new_current_thread().enable_time().build().unwrap(),
        }
    }

    /// libFuzzer's panic hook aborts, so the pipeline cannot hide a panic.
    pub fn call(&mut self, tool: &str, arguments: JsonObject, reply: String) -> Result<Presented, Failure> {
        let mut api = MockFreightApi::new();
        api.expect_enabled_tools().return_const(Ok(vec![tool.to_owned()]));
        api.expect_query()
            .return_once(|_, _, request| read_envelope(&Wire::default(), request.shape, 200, reply));
        self.gateway.freight = Some(Freight {
            api: Arc::new(api),
            timeout: TIMEOUT,
        });
        let caller = Caller::local(Transport::Cli, "fuzz", "token".to_owned().try_into().ok());
        let call = Call {
            caller: &caller,
            tool,
            arguments,
            confirmation: Confirmation::CanAsk,
        };
        self.runtime
            .block_on(self.gateway.call(call, pending::<()>()))
            .outcome
            .map(|answer| match answer {
                Answer::Done(presented) => presented,
                Answer::Ask(_) => unreachable!("there is no project to write to"),
            })
    }
}
