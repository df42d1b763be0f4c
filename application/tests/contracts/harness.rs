//! A gateway over fake stores and mocked back ends. A mock with no expectation panics when it is used, which
//! fails the call.

mod samples;

use std::{
    future::pending,
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use jiff::{Timestamp, tz::TimeZone};
use opsgate_application::{
    Call, Catalogue, Confirmation, Connector, Failure, Gateway, Medium, Progress,
    access::{QuotaSettings, Quotas, Sessions},
    admin::{ToolFinding, ToolHealth},
    freight::{FreightConnector, FreightSettings, FreightTools},
    plant::{PlantConnector, PlantPorts, PlantSettings, PlantState},
    presenter::Presented,
};
use opsgate_domain::{
    access::{Caller, Grants, KeyGrant, Session, SessionId},
    backend::CallContext,
    call::Transport,
    freight::MockFreightApi,
    login::LoginError,
    plant::*,
    records::ReplyData,
    rest::{RestError, RestErrorKind, RestReply},
    secret::Token,
};
use opsgate_fakes::*;
use proptest::test_runner::{Config, RngSeed};
pub(crate) use samples::*;
use serde_json::{Value, json};

/// A clone shares the content, as a second process would.
#[derive(Clone, Default)]
pub(crate) struct Stores {
    pub projects: Arc<FakeProjects>,
    pub tokens: Arc<FakeTokens>,
    pub login_refusals: Arc<FakeLoginRefusals>,
    pub tickets: Arc<FakeTickets>,
    pub sessions: Arc<FakeSessions>,
    pub roles: Arc<FakeRoles>,
    pub expiring: Arc<FakeExpiring>,
    pub policies: Arc<FakePolicies>,
    pub pauses: Arc<FakePauses>,
    pub ledger: Arc<FakeLedger>,
    pub audit: Arc<FakeAudit>,
    pub windows: Arc<FakeWindows>,
}

/// What a test prepares before the gateway is built.
#[derive(Default)]
pub(crate) struct Setup {
    pub stores: Stores,
    pub auth: MockPlantAuth,
    /// How long each login takes.
    pub login_delay: Duration,
    pub plant: MockPlantApi,
    pub freight: MockFreightApi,
    pub time_zone: Option<TimeZone>,
    pub freight_settings: FreightSettings,
    pub other_connectors: Vec<Arc<dyn Connector>>,
}

pub(crate) struct Harness {
    pub gateway: Gateway,
    pub freight: Arc<FreightConnector>,
    pub plant_state: Arc<PlantState>,
    pub stores: Stores,
    pub caller: Caller,
    log: Arc<FakeCallLog>,
}

/// What a mock was given.
pub(crate) struct Seen<T>(Arc<Mutex<Vec<T>>>);

impl<T: Clone> Seen<T> {
    /// With the function that adds to it.
    pub(crate) fn new() -> (Self, impl Fn(T) + Clone) {
        let seen = Arc::new(Mutex::new(Vec::new()));
        (Self(seen.clone()), move |item| seen.lock().unwrap().push(item))
    }

    pub(crate) fn all(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }
}

/// mockall answers at once, and some tests need calls that overlap.
struct DelayedAuth(MockPlantAuth, Duration);

#[async_trait]
impl PlantAuth for DelayedAuth {
    async fn login(&self, context: &CallContext, project: &Project) -> Result<Token, LoginError<PlantError>> {
        let outcome = self.0.login(context, project).await;
        if !self.1.is_zero() {
            tokio::time::sleep(self.1).await;
        }
        outcome
    }
}

impl Setup {
    /// Projects `a` and `b`, a disabled one and a broken one.
    pub(crate) fn with_projects() -> Self {
        let setup = Self::default();
        let entry = |key: &str, state| ProjectEntry {
            key: Some(key.into()),
            state,
        };
        *setup.stores.projects.content() = vec![
            enabled(project("a")),
            enabled(project("b")),
            entry("off", ProjectState::Disabled(None)),
            entry("bad", ProjectState::Broken("no password".into())),
        ];
        setup
    }

    /// Another process has left the token `shared` for project `a`.
    pub(crate) fn logged_in() -> Self {
        let setup = Self::with_projects();
        setup.stores.tokens.content().insert("a".into(), issued("shared", 3600));
        setup
    }

    /// Answers all three reads from the token and the request's body. The replies hold no record.
    pub(crate) fn plant_reads(
        &mut self,
        answer: impl Fn(&str, Value) -> Result<String, PlantError> + Clone + Send + 'static,
    ) {
        let (systems, strategies, status) = (answer.clone(), answer.clone(), answer);
        self.plant.expect_systems().returning(move |access, search| {
            Ok(PlantReply {
                json: systems(access.token.expose(), json!(search))?,
                facts: page(Vec::new()),
            })
        });
        self.plant.expect_strategies().returning(move |access, search| {
            Ok(PlantReply {
                json: strategies(access.token.expose(), json!(search))?,
                facts: page(Vec::new()),
            })
        });
        self.plant.expect_online_status().returning(move |access, query| {
            Ok(PlantReply {
                json: status(access.token.expose(), json!(query))?,
                facts: Vec::new(),
            })
        });
    }

    /// Answers logins with these outcomes, and then with the last one again. It gives one item per login.
    pub(crate) fn plant_logins(&mut self, mut outcomes: Vec<Result<Token, LoginError<PlantError>>>) -> Seen<()> {
        let (logins, see) = Seen::new();
        self.auth.expect_login().returning(move |_, _| {
            see(());
            if outcomes.len() > 1 {
                outcomes.remove(0)
            } else {
                outcomes[0].clone()
            }
        });
        logins
    }

    /// A freight back end that enables every tool and gives one reply. It gives the arguments of each request.
    pub(crate) fn freight_replies(&mut self, reply: Result<ReplyData, RestErrorKind>) -> Seen<Value> {
        let (bodies, see) = Seen::new();
        self.freight_answers(&[], move |_, arguments| {
            see(arguments);
            reply.clone()
        });
        bodies
    }

    /// A freight back end that enables all but these tools, and answers from a tool's name and arguments.
    pub(crate) fn freight_answers(
        &mut self,
        disabled: &[&str],
        mut answer: impl FnMut(&str, Value) -> Result<ReplyData, RestErrorKind> + Send + 'static,
    ) {
        let mut names = Vec::from_iter(
            default_freight_tools()
                .definitions()
                .iter()
                .map(|tool| tool.name.clone()),
        );
        names.retain(|name| !disabled.contains(&name.as_str()));
        self.freight.expect_permissions().return_const(Ok(names));
        self.freight.expect_query().returning(move |_, _, request| {
            let raw = "the raw reply".to_owned();
            match answer(&request.tool, json!(request.arguments)) {
                Ok(data) => Ok(RestReply { raw, data }),
                Err(kind) => Err(RestError {
                    kind,
                    raw_reply: Some(raw),
                }),
            }
        });
    }

    pub(crate) fn build(self) -> Harness {
        let stores = self.stores;
        let clock = Arc::new(FakeClock::starting_at(Timestamp::from_second(START).unwrap()));
        let ports = PlantPorts {
            projects: stores.projects.clone(),
            tokens: stores.tokens.clone(),
            auth: Arc::new(DelayedAuth(self.auth, self.login_delay)),
            login_refusals: stores.login_refusals.clone(),
            api: Arc::new(self.plant),
            tickets: stores.tickets.clone(),
            sessions: Sessions {
                gateway: None,
                store: stores.sessions.clone(),
                roles: stores.roles.clone(),
                clock: clock.clone(),
            },
            policies: stores.policies.clone(),
            pauses: stores.pauses.clone(),
            ledger: stores.ledger.clone(),
            audit: stores.audit.clone(),
            clock,
        };
        let plant_state = Arc::new(PlantState::new(ports, seconds(1800)));
        let plant = PlantConnector::new(
            PlantSettings {
                time_zone: self.time_zone,
                ..plant_settings()
            },
            plant_state.clone(),
        );
        let freight_tools = FreightTools::new(&self.freight_settings).unwrap();
        let freight = Arc::new(FreightConnector::new(freight_tools, Some(Arc::new(self.freight))));
        let mut connectors: Vec<Arc<dyn Connector>> = vec![Arc::new(plant), freight.clone()];
        connectors.extend(self.other_connectors);

        let log = Arc::<FakeCallLog>::default();
        let settings = QuotaSettings {
            default: quota(60),
            per_tool: [("query_track".into(), quota(5)), ("echo".into(), quota(2))].into(),
        };
        let gateway = Gateway {
            catalogue: Catalogue::new(connectors).unwrap(),
            quotas: Quotas {
                limiter: stores.windows.clone(),
                settings,
            },
            log: log.clone(),
        };
        let caller = Caller::local(Transport::Stdio, "ops", Some(token("employee")));
        Harness {
            gateway,
            freight,
            plant_state,
            stores,
            caller,
            log,
        }
    }
}

pub(crate) fn plant_settings() -> PlantSettings {
    PlantSettings {
        timeout: seconds(15),
        time_zone: None,
    }
}

pub(crate) fn default_freight_tools() -> FreightTools {
    FreightTools::new(&FreightSettings::default()).unwrap()
}

impl Harness {
    pub(crate) fn request<'a>(&'a self, tool: &'a str, arguments: Value) -> Call<'a> {
        Call {
            caller: &self.caller,
            tool,
            arguments: arguments.as_object().unwrap().clone(),
            confirmation: Confirmation::CanAsk(Medium::Elicitation),
            client: None,
        }
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Result<Presented, Failure> {
        let call = self.request(tool, arguments);
        self.gateway.call(call, pending::<()>()).await.outcome.map(done)
    }

    pub(crate) async fn raw(&self, tool: &str, arguments: Value) -> Result<String, Failure> {
        let call = self.request(tool, arguments);
        self.gateway.call_raw(call, pending::<()>()).await.outcome.map(done)
    }

    pub(crate) async fn structured(&self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.call(tool, arguments).await.unwrap().structured).unwrap()
    }

    pub(crate) fn tool_health(&self) -> ToolHealth<'_> {
        ToolHealth {
            gateway: &self.gateway,
            freight: &self.freight,
            services: &[],
            caller: self.caller.clone(),
        }
    }

    pub(crate) async fn check_tool(&self, tool: &str) -> ToolFinding {
        self.tool_health()
            .check_tool(tool, example(tool).as_object().unwrap().clone())
            .await
    }

    pub(crate) async fn listed(&self) -> Vec<String> {
        let tools = self.gateway.list(&self.caller).await.outcome.unwrap();
        tools.iter().map(|tool| tool.name.clone()).collect()
    }

    /// `tool outcome cause` for each record.
    pub(crate) fn log(&self) -> Vec<String> {
        self.log.content().clone()
    }

    /// Makes the caller an HTTP session with these projects and nothing else.
    pub(crate) fn into_session(mut self, projects: &[&str]) -> Self {
        let projects = KeyGrant::Only(projects.iter().map(|key| key.to_string()).collect());
        self.caller = Caller {
            transport: Transport::Http,
            grants: Grants {
                projects,
                ..Grants::default()
            },
            session: SessionId::parse("GWS_abc"),
            ..self.caller
        };
        self.store_session();
        self
    }

    /// Makes the caller another person's session, which may write to `a` and `b`.
    pub(crate) fn become_writer(&mut self, subject: &str) {
        self.caller.session = SessionId::parse(&format!("GWS_{subject}"));
        self.caller.grants = Grants {
            subject: Some(subject.into()),
            projects: KeyGrant::Only(vec!["a".into(), "b".into()]),
            write: true,
            ..Grants::default()
        };
        self.store_session();
    }

    fn store_session(&self) {
        let session = Session {
            grants: self.caller.grants.clone(),
            origin: self.caller.origin.clone(),
            expires_at: None,
        };
        let digest = self.caller.session.as_ref().unwrap().digest().clone();
        self.stores.sessions.content().insert(digest, Ok(session));
    }
}

#[track_caller]
pub(crate) fn assert_fails<T: std::fmt::Debug>(outcome: Result<T, Failure>, code: &str, words: &str) -> Failure {
    let failure = outcome.unwrap_err();
    assert_eq!(failure.code.as_str(), code, "{failure:?}");
    assert!(failure.message.contains(words), "{words} is not in {}", failure.message);
    failure
}

pub(crate) fn done<T>(progress: Progress<T>) -> T {
    match progress {
        Progress::Done(result) => result,
        Progress::MustAsk(question) => panic!("asked {question:?}"),
    }
}

pub(crate) fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(20_260_105),
        failure_persistence: None,
        ..Config::default()
    }
}

pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap()
        .block_on(future)
}
