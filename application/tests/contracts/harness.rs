//! A gateway over mocks. A port with no expectation panics when it is used, which fails the call.

use std::{
    collections::HashMap,
    future::pending,
    sync::{Arc, Mutex},
    time::Duration,
};

use jiff::Timestamp;
use opsgate_application::{
    Answer, Call, Catalogue, Confirmation, Failure, Gateway, Presented,
    access::Quotas,
    freight::{Freight, FreightSettings},
    plant::{Plant, PlantPorts, PlantSettings},
};
use opsgate_domain::{
    access::{Caller, Grants, MockRateLimiter, ProjectGrant, Quota},
    call::{MockCallLog, Transport},
    clock::MockClock,
    digest::Digest,
    freight::{Column, Envelope, FreightData, FreightError, MockFreightApi, OptionGroup, Record, Scalar},
    plant::*,
    secret::Token,
    store::StoreError,
};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tokio::time::Instant;

pub(crate) const START: i64 = 1_800_000_000;

#[derive(Default)]
pub(crate) struct Mocks {
    pub projects: MockProjectConfig,
    pub tokens: MockTokenCache,
    pub auth: MockPlantAuth,
    pub plant: MockPlantApi,
    pub tickets: MockTicketStore,
    pub repeats: MockRepeatGuard,
    pub audit: MockAuditLog,
    pub freight: MockFreightApi,
    pub limiter: MockRateLimiter,
    pub policies: HashMap<String, WritePolicy>,
    pub freight_settings: FreightSettings,
}

pub(crate) struct Harness {
    pub gateway: Gateway,
    pub caller: Caller,
    /// `tool outcome cause` for each record.
    pub log: Seen<String>,
}

/// What a mock was given.
pub(crate) struct Seen<T>(Arc<Mutex<Vec<T>>>);

impl<T: Clone> Seen<T> {
    pub(crate) fn new() -> (Self, impl Fn(T) + Clone) {
        let seen = Arc::new(Mutex::new(Vec::new()));
        (Self(seen.clone()), move |item| seen.lock().unwrap().push(item))
    }

    pub(crate) fn all(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }
}

impl Mocks {
    /// Projects `a` and `b`, a disabled one and a broken one.
    pub(crate) fn with_projects() -> Self {
        let mut mocks = Self::default();
        let entry = |key: &str, state| ProjectEntry {
            key: Some(key.into()),
            state,
        };
        let row = vec![
            enabled(project("a")),
            enabled(project("b")),
            entry("off", ProjectState::Disabled(None)),
            entry("bad", ProjectState::Broken("no password".into())),
        ];
        mocks.projects.expect_load().return_const(Ok(Projects::new(row)));
        mocks
    }

    pub(crate) fn logged_in() -> Self {
        let mut mocks = Self::with_projects();
        mocks
            .tokens
            .expect_load()
            .return_const(Ok(Some(issued("shared", 3600))));
        mocks
    }

    /// A freight back end that enables every tool and gives one reply. It returns the request bodies.
    pub(crate) fn freight_replies(&mut self, data: Result<FreightData, FreightError>) -> Seen<Value> {
        let (bodies, see) = Seen::new();
        let names: Vec<_> = Catalogue::new(&self.freight_settings)
            .definitions()
            .map(|tool| tool.name.to_owned())
            .collect();
        self.freight.expect_enabled_tools().return_const(Ok(names));
        self.freight.expect_query().returning(move |_, _, request| {
            let parts = [serde_json::json!(request.query), serde_json::json!(request.paging)];
            see(parts
                .iter()
                .filter_map(Value::as_object)
                .flatten()
                .filter(|(_, value)| !value.is_null())
                .map(|(name, value)| (name, value.clone()))
                .collect());
            Ok(Envelope {
                text: "the envelope".into(),
                data: data.clone(),
            })
        });
        bodies
    }

    pub(crate) fn build(mut self) -> Harness {
        // Unless a test says otherwise, the guard is down, which stops a write but not a login.
        let down = || StoreError("down".into());
        self.repeats.expect_is_claimed().return_const(Err(down()));
        self.repeats.expect_claim().return_const(Err(down()));
        self.repeats.expect_release_after().return_const(Err(down()));
        let (log, see) = Seen::new();
        let mut call_log = MockCallLog::new();
        call_log.expect_record().returning(move |record| {
            see(format!(
                "{} {} {}",
                record.tool,
                record.outcome,
                record.cause.unwrap_or("-")
            ))
        });
        let (mut clock, started) = (MockClock::new(), Instant::now());
        clock
            .expect_now()
            .returning(move || Timestamp::from_second(START + started.elapsed().as_secs() as i64).unwrap());
        let ports = PlantPorts {
            projects: Arc::new(self.projects),
            tokens: Arc::new(self.tokens),
            auth: Arc::new(self.auth),
            api: Arc::new(self.plant),
            tickets: Arc::new(self.tickets),
            repeats: Arc::new(self.repeats),
            audit: Arc::new(self.audit),
            clock: Arc::new(clock),
        };
        let gateway = Gateway {
            catalogue: Catalogue::new(&self.freight_settings),
            plant: Plant::new(
                PlantSettings {
                    timeout: seconds(15),
                    token_ttl: seconds(1800),
                    policies: self.policies,
                },
                ports,
            ),
            freight: Some(Freight {
                api: Arc::new(self.freight),
                timeout: seconds(25),
            }),
            quotas: Quotas {
                limiter: Arc::new(self.limiter),
                default: quota(60),
                per_tool: [("query_track".into(), quota(5))].into(),
            },
            log: Arc::new(call_log),
        };
        Harness {
            gateway,
            caller: Caller::local(Transport::Stdio, "ops", Some(token("employee"))),
            log,
        }
    }
}

impl Harness {
    pub(crate) fn request<'a>(&'a self, tool: &'a str, arguments: Value) -> Call<'a> {
        Call {
            caller: &self.caller,
            tool,
            arguments: arguments.as_object().unwrap().clone(),
            confirmation: Confirmation::CanAsk,
        }
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Result<Presented, Failure> {
        self.gateway
            .call(self.request(tool, arguments), pending::<()>())
            .await
            .outcome
            .map(done)
    }

    pub(crate) async fn raw(&self, tool: &str, arguments: Value) -> Result<String, Failure> {
        self.gateway
            .call_unpresented(self.request(tool, arguments), pending::<()>())
            .await
            .outcome
            .map(done)
    }

    pub(crate) async fn structured(&self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.call(tool, arguments).await.unwrap().structured).unwrap()
    }

    pub(crate) async fn listed(&self) -> Vec<&'static str> {
        self.gateway
            .list(&self.caller)
            .await
            .outcome
            .unwrap()
            .iter()
            .map(|tool| tool.name)
            .collect()
    }

    /// Makes the caller an HTTP session with these projects and nothing else.
    pub(crate) fn into_session(mut self, projects: &[&str]) -> Self {
        let grants = Grants {
            projects: ProjectGrant::Only(projects.iter().map(|key| key.to_string()).collect()),
            ..Grants::default()
        };
        self.caller = Caller {
            transport: Transport::Http,
            grants,
            session: Some(Digest::of("abc")),
            client_request: None,
        };
        self
    }
}

#[track_caller]
pub(crate) fn assert_fails<T: std::fmt::Debug>(outcome: Result<T, Failure>, code: &str, words: &str) -> Failure {
    let failure = outcome.unwrap_err();
    assert_eq!(failure.code.as_str(), code, "{failure:?}");
    assert!(failure.message.contains(words), "{words} is not in {}", failure.message);
    failure
}

pub(crate) fn done<T>(answer: Answer<T>) -> T {
    match answer {
        Answer::Done(result) => result,
        Answer::Ask(question) => panic!("asked {question:?}"),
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

pub(crate) fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

pub(crate) fn quota(calls: u32) -> Quota {
    Quota {
        calls: calls.try_into().unwrap(),
        window: seconds(60),
    }
}

pub(crate) fn token(text: &str) -> Token {
    text.to_owned().try_into().unwrap()
}

pub(crate) fn issued(text: &str, seconds_left: i64) -> IssuedToken {
    IssuedToken {
        token: token(text),
        expire_at: Timestamp::from_second(START + seconds_left).unwrap(),
    }
}

pub(crate) fn project(key: &str) -> Project {
    let base_url = format!("http://{key}.test").parse().unwrap();
    Project {
        key: key.into(),
        name: format!("Plant {key}"),
        base_url,
        username: "agent".into(),
        password: "right".into(),
    }
}

pub(crate) fn enabled(project: Project) -> ProjectEntry {
    ProjectEntry {
        key: Some(project.key.clone()),
        state: ProjectState::Enabled(Arc::new(project)),
    }
}

pub(crate) fn reply(text: &str) -> Result<PlantReply, PlantError> {
    Ok(PlantReply {
        text: text.into(),
        page: None,
    })
}

pub(crate) fn plant_error(kind: PlantErrorKind) -> PlantError {
    PlantError {
        route: "/route",
        kind,
        envelope: None,
    }
}

pub(crate) fn http_error(status: u16) -> PlantError {
    plant_error(PlantErrorKind::Unexpected {
        status,
        excerpt: "the body".into(),
    })
}

pub(crate) fn code_error(code: f64) -> PlantError {
    let kind = PlantErrorKind::Code {
        field: "errcode",
        code,
        message: "the msg".into(),
        token_expired: code == 401.0,
    };
    PlantError {
        envelope: Some("the envelope".into()),
        ..plant_error(kind)
    }
}

/// Freight data from the JSON of the default contract's `data`, with the paging figures beside it.
pub(crate) fn data(json: Value) -> FreightData {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let records = |value: &Value| list(value).iter().map(record).collect();
    let text = |value: &Value| value.as_str().map(str::to_owned);
    FreightData {
        columns: list(&json["columns"])
            .iter()
            .map(|column| Column {
                key: text(&column["key"]).unwrap(),
                name: text(&column["name"]),
            })
            .collect(),
        records: records(&json["records"]),
        summary: record(&json["summary"]),
        groups: list(&json["groups"])
            .iter()
            .map(|group| OptionGroup {
                key: text(&group["key"]).unwrap(),
                options: records(&group["options"]),
            })
            .collect(),
        files: records(&json["files"]),
        page: json["page"].as_u64(),
        limit: json["limit"].as_u64(),
        total: json["total"].as_u64(),
    }
}

fn record(object: &Value) -> Record {
    let scalar = |value: &Value| match value.clone() {
        Value::Null => Some(Scalar::Null),
        Value::Bool(flag) => Some(Scalar::Bool(flag)),
        Value::Number(number) => Some(Scalar::Number(number)),
        Value::String(text) => Some(Scalar::Text(text.into())),
        _ => None,
    };
    object
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.into(), scalar(value)))
        .collect()
}

/// Valid arguments for each tool.
pub(crate) fn example(tool: &str) -> Value {
    use serde_json::json;
    match tool {
        "search_ai_systems" => json!({"project_key": "a"}),
        "search_ai_rcmd_operations" => json!({"project_key": "a", "codes": ["C1"], "end": "2026-01-05 23:59:59"}),
        "get_ai_online_v2" => json!({"project_key": "a", "codes": ["C1"]}),
        "set_multi_values" => json!({"project_key": "a", "points": [{"point_id": "CH1.SP", "value": "7.50"}]}),
        "query_order" => json!({"keyword": "SZ"}),
        "query_order_exact" => json!({"numbers": ["N1"], "number_type": "order_no"}),
        "query_track" => json!({"number": "N1", "number_type": "order_no"}),
        "query_customs_declaration_files" => json!({"order_numbers": ["N1"]}),
        "query_outbound_list" => json!({"stage": "1"}),
        "query_outbound_detail" => json!({"outbound_number": "P1"}),
        "export_out_of_province_port_data" => json!({"file_type": "pdf", "so_numbers": ["S1"]}),
        _ => json!({}),
    }
}
