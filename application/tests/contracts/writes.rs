use std::{
    collections::{HashMap, HashSet},
    future::{pending, ready},
    sync::{Arc, Mutex},
};

use opsgate_application::{Answer, Call, Confirmation, Failure, Presented, Question};
use opsgate_domain::{
    access::Admission,
    backend::TransportError,
    digest::Digest,
    non_empty::NonEmpty,
    plant::{AuditEvent::*, *},
    store::StoreError,
};
use serde_json::{Value, json};

use crate::harness::*;

const WRITE: &str = "set_multi_values";

fn policy(confirm: Confirm, rules: Vec<(&str, Limit)>) -> HashMap<String, WritePolicy> {
    let rules = NonEmpty::new(
        rules
            .into_iter()
            .map(|(id, limit)| PointRule::new(id, limit).unwrap())
            .collect(),
    )
    .unwrap();
    let policy = WritePolicy {
        base_url: project("a").base_url,
        review: "SEC-1".into(),
        confirm,
        rules,
    };
    // The policy of `b` was reviewed for another address.
    [("a".into(), policy.clone()), ("b".into(), policy)].into()
}

pub(crate) fn pass_through() -> HashMap<String, WritePolicy> {
    policy(Confirm::Client, vec![("*", Limit::AnyValue)])
}

/// The mocks of a write, and the order in which it used them.
struct Rig {
    mocks: Mocks,
    steps: Seen<String>,
    audit: Seen<AuditEntry>,
}

impl Rig {
    /// `prepare` comes first, so its expectations win over the well-behaved ones.
    fn new(confirm: Confirm, replies: Vec<Result<PlantReply, PlantError>>, prepare: impl FnOnce(&mut Mocks)) -> Self {
        let mut mocks = Mocks::with_projects();
        prepare(&mut mocks);
        let range = Limit::Range {
            min: plain_decimal("5").unwrap(),
            max: plain_decimal("12.5").unwrap(),
        };
        mocks.policies = policy(
            confirm,
            vec![
                ("CH*.SP", range),
                ("MODE", Limit::Values(NonEmpty::new(vec!["1".into()]).unwrap())),
                ("LAB.*", Limit::AnyValue),
            ],
        );
        let ((steps, step), (audit, see_entry), mut replies) = (Seen::new(), Seen::new(), replies.into_iter());
        let [claimed, audited, written, released, logged_in] = [(); 5].map(|()| step.clone());
        mocks.limiter.expect_admit().return_const(Ok(Admission::Admitted));
        mocks
            .tokens
            .expect_load()
            .return_const(Ok(Some(issued("shared", 3600))));
        mocks.tokens.expect_save().return_const(Ok(()));
        mocks
            .auth
            .expect_login()
            .returning(move |_, _| (logged_in("login".into()), Ok(token("new"))).1);
        mocks.repeats.expect_is_claimed().return_const(Ok(false));
        mocks
            .repeats
            .expect_claim()
            .returning(move |_, lifetime| (claimed(format!("claim {lifetime:?}")), Ok(true)).1);
        mocks
            .repeats
            .expect_release_after()
            .returning(move |_, delay| (released(format!("release {}", delay.as_secs())), Ok(())).1);
        mocks.audit.expect_append().returning(move |entry| {
            audited(format!("{:?}", entry.event));
            see_entry(entry.clone());
            Ok(())
        });
        mocks
            .plant
            .expect_write()
            .returning(move |_, _, token, _| (written(format!("write {}", token.expose())), replies.next().unwrap()).1);
        let open = Arc::new(Mutex::new(HashSet::<Digest>::new()));
        let taken = open.clone();
        mocks
            .tickets
            .expect_put()
            .withf(|_, lifetime| *lifetime == seconds(120))
            .returning(move |key, _| Ok(_ = open.lock().unwrap().insert(key.clone())));
        mocks
            .tickets
            .expect_take()
            .returning(move |key| Ok(taken.lock().unwrap().remove(key)));
        Self { mocks, steps, audit }
    }
}

async fn write(harness: &Harness, arguments: Value, confirmation: Confirmation) -> Result<Answer<Presented>, Failure> {
    harness
        .gateway
        .call(
            Call {
                confirmation,
                ..harness.request(WRITE, arguments)
            },
            pending::<()>(),
        )
        .await
        .outcome
}

async fn question(harness: &Harness, arguments: Value) -> Question {
    match write(harness, arguments, Confirmation::CanAsk).await.unwrap() {
        Answer::Ask(question) => question,
        Answer::Done(result) => panic!("not asked: {result:?}"),
    }
}

fn answer(question: &Question, confirmed: bool) -> Confirmation {
    Confirmation::Answered {
        ticket: question.ticket.clone(),
        confirmed,
    }
}

#[tokio::test]
async fn a_write_is_claimed_and_audited_before_it_is_sent() {
    let Rig { mocks, steps, audit } = Rig::new(Confirm::Client, vec![reply(r#"{"state":0}"#)], |_| {});
    let mut harness = mocks.build().into_session(&["a"]);
    (harness.caller.grants.subject, harness.caller.grants.write) = (Some("E1".into()), true);
    let reply = harness
        .gateway
        .call(harness.request(WRITE, example(WRITE)), pending::<()>())
        .await;
    assert_eq!(done(reply.outcome.unwrap()).text, r#"{"state":0}"#);
    assert_eq!(
        steps.all(),
        ["claim 75s", "Intent", "write shared", "Sent", "release 0"]
    );
    let intent = json!({
        "time": "2027-01-15T08:00:00Z", "request_id": reply.request_id.as_str(), "event": "intent", "caller": "E1", "session": "ba7816bf8f01",
        "project": "a", "review": "SEC-1", "from": "M2_BACKEND", "points": [{"point_id": "CH1.SP", "value": "7.50"}], "detail": null,
    });
    assert_eq!(json!(audit.all()[0]), intent);
}

#[tokio::test]
async fn each_way_to_fail_has_an_honest_outcome_and_no_repeat() {
    let state_2 = PlantErrorKind::Code {
        field: "state",
        code: 2.0,
        message: String::new(),
        token_expired: false,
    };
    let transport = |error| plant_error(PlantErrorKind::Transport(error));
    for (error, event, code, words) in [
        (
            transport(TransportError::NotConnected("refused".into())),
            NotSent,
            "WRITE_NOT_SENT",
            "not sent",
        ),
        (
            transport(TransportError::Overloaded),
            NotSent,
            "WRITE_NOT_SENT",
            "overloaded",
        ),
        (
            transport(TransportError::TimedOut),
            Unknown,
            "WRITE_UNKNOWN",
            "outcome unknown",
        ),
        (
            transport(TransportError::ConnectionLost("reset".into())),
            Unknown,
            "WRITE_UNKNOWN",
            "check the equipment",
        ),
        (
            transport(TransportError::TooLarge),
            Unknown,
            "WRITE_UNKNOWN",
            "outcome unknown",
        ),
        (http_error(503), Unknown, "WRITE_UNKNOWN", "HTTP 503"),
        (http_error(302), Unknown, "WRITE_UNKNOWN", "HTTP 302"),
        (http_error(200), Unknown, "WRITE_UNKNOWN", "not with the expected JSON"),
        (http_error(403), RefusedByPlatform, "WRITE_REJECTED", "HTTP 403"),
        (http_error(408), Unknown, "WRITE_UNKNOWN", "HTTP 408"),
        (http_error(499), Unknown, "WRITE_UNKNOWN", "HTTP 499"),
        (code_error(500.0), Unknown, "WRITE_UNKNOWN", "errcode 500"),
        (
            PlantError {
                kind: state_2,
                ..code_error(0.0)
            },
            RefusedByPlatform,
            "WRITE_REJECTED",
            "possibly applied in part",
        ),
    ] {
        let Rig { mocks, steps, audit } = Rig::new(Confirm::Client, vec![Err(error.clone())], |_| {});
        let failure = assert_fails(mocks.build().raw(WRITE, example(WRITE)).await, code, words);
        assert_eq!(
            (failure.code.is_retryable(), failure.envelope),
            (event == NotSent, error.envelope.clone())
        );
        assert_eq!(
            steps.all()[2..],
            [
                "write shared",
                &format!("{event:?}"),
                if event == Unknown { "release 60" } else { "release 0" }
            ]
        );
        assert_eq!(audit.all()[1].detail, Some(error.to_string()));
    }
}

#[tokio::test]
async fn only_http_401_allows_one_repeat() {
    for (replies, expected) in [
        (
            vec![Err(http_error(401)), reply("{}")],
            &["write shared", "login", "write new", "Sent"][..],
        ),
        (
            vec![Err(http_error(401)), Err(http_error(401))],
            &["write shared", "login", "write new", "RefusedByPlatform"],
        ),
        (
            vec![Err(code_error(401.0))],
            &["write shared", "login", "RefusedByPlatform"],
        ),
    ] {
        let Rig { mocks, steps, .. } = Rig::new(Confirm::Client, replies, |_| {});
        assert_eq!(
            mocks.build().call(WRITE, example(WRITE)).await.is_ok(),
            expected.contains(&"Sent")
        );
        assert_eq!(steps.all()[2..], [expected, &["release 0"]].concat());
    }
}

#[tokio::test]
async fn without_a_token_a_write_is_not_sent() {
    for cached in [None, Some(issued("stale", 60))] {
        let Rig { mocks, steps, .. } = Rig::new(Confirm::Client, vec![Err(http_error(401))], |mocks| {
            mocks.tokens.expect_load().return_const(Ok(cached));
            mocks.auth.expect_login().return_const(Err(code_error(1001.0)));
        });
        let failure = assert_fails(
            mocks.build().call(WRITE, example(WRITE)).await,
            "WRITE_NOT_SENT",
            "refused the login",
        );
        assert!(failure.message.starts_with("The write was not sent."));
        assert!(steps.all().ends_with(&["NotSent".into(), "release 0".into()]));
    }
}

#[tokio::test]
async fn what_is_missing_for_a_write_is_told_audited_and_not_listed() {
    let Rig { mocks, steps, audit } = Rig::new(Confirm::Client, vec![], |_| {});
    let mut harness = mocks.build().into_session(&["a", "b"]);
    let to = |key| json!({"project_key": key, "points": example(WRITE)["points"]});
    assert_fails(
        harness.call(WRITE, to("a")).await,
        "WRITE_REFUSED",
        "lacks the write grant",
    );
    assert!(!harness.listed().await.contains(&WRITE));
    assert!(
        !harness
            .call("project_list", json!({}))
            .await
            .unwrap()
            .text
            .contains("writable_points")
    );

    (harness.caller.grants.subject, harness.caller.grants.write) = (Some("E1".into()), true);
    assert!(harness.listed().await.contains(&WRITE));
    let rules = json!([{"id": "CH*.SP", "min": 5, "max": 12.5}, {"id": "MODE", "values": ["1"]}, {"id": "LAB.*", "any_value": true}]);
    let projects = json!([{"project_key": "a", "project_name": "Plant a", "writable_points": rules}, {"project_key": "b", "project_name": "Plant b"}]);
    assert_eq!(
        harness.structured("project_list", json!({})).await["projects"],
        projects
    );
    assert_fails(
        harness.call(WRITE, to("b")).await,
        "WRITE_REFUSED",
        "not the base_url that its write policy was reviewed for",
    );
    assert_fails(harness.call(WRITE, to("gone")).await, "MCP_1003", "may use");
    assert_eq!(steps.all(), ["Refused"; 3]);
    assert!(audit.all()[0].detail.as_ref().unwrap().contains("write grant"));

    let mut mocks = Mocks::with_projects();
    mocks
        .audit
        .expect_append()
        .once()
        .return_const(Err(StoreError("full".into())));
    assert_fails(
        mocks.build().call(WRITE, to("a")).await,
        "WRITE_REFUSED",
        "no write policy",
    );
}

#[tokio::test]
async fn one_bad_point_stops_the_batch_and_a_dry_run_leaves_no_trace() {
    let Rig { mocks, steps, .. } = Rig::new(Confirm::Gateway, vec![], |_| {});
    let harness = mocks.build();
    let batch = |value, dry_run| json!({"project_key": "a", "dry_run": dry_run, "points": [{"point_id": "MODE", "value": 1}, {"point_id": "CH1.SP", "value": value}]});
    assert_eq!(
        harness.structured(WRITE, batch("5", true)).await["would_send"]["points"][1],
        json!({"point_id": "CH1.SP", "value": "5"})
    );
    assert_fails(
        harness.call(WRITE, batch("13", true)).await,
        "WRITE_REFUSED",
        "\n- CH1.SP = 13: rule CH*.SP allows",
    );
    assert_eq!(steps.all(), [""; 0]);
    assert_fails(
        harness.call(WRITE, batch("13", false)).await,
        "WRITE_REFUSED",
        "nothing was sent",
    );
    assert_eq!(steps.all(), ["Refused"]);
    assert_eq!(
        harness.log.all()[2],
        "set_multi_values WRITE_REFUSED 1 point(s) outside the policy"
    );
}

#[tokio::test]
async fn the_audit_has_every_point_of_a_write_but_only_the_first_of_a_refusal() {
    let Rig { mocks, audit, .. } = Rig::new(Confirm::Client, vec![reply("{}")], |_| {});
    let harness = mocks.build();
    for prefix in ["LAB.", "X"] {
        let points: Value = (0..21)
            .map(|index| json!({"point_id": format!("{prefix}{index}"), "value": 1}))
            .collect();
        harness
            .call(WRITE, json!({"project_key": "a", "points": points}))
            .await
            .ok();
    }
    assert_eq!(
        Vec::from_iter(audit.all().iter().map(|entry| entry.points.len())),
        [21, 21, 20]
    );
    assert_eq!(
        audit.all()[2].detail.as_deref(),
        Some("21 point(s) outside the policy, in a batch of 21")
    );
}

#[tokio::test(start_paused = true)]
async fn a_write_is_not_sent_with_less_than_a_quarter_of_its_time_left() {
    for (login_seconds, event) in [(11.25, Sent), (11.26, NotSent)] {
        let Rig { mocks, audit, .. } = Rig::new(Confirm::Client, vec![], |_| {});
        let mut harness = mocks.build();
        crate::logins::with_slow_login(&mut harness, Ok(token("t")), login_seconds);
        assert_eq!(harness.call(WRITE, example(WRITE)).await.is_ok(), event == Sent);
        assert_eq!(audit.all()[1].event, event);
    }
}

#[tokio::test]
async fn a_ticket_is_good_once_for_its_own_caller_and_batch() {
    let Rig { mocks, steps, .. } = Rig::new(Confirm::Gateway, vec![reply("{}")], |_| {});
    let mut harness = mocks.build();
    let batch = |value| json!({"project_key": "a", "points": [{"point_id": "LAB.1", "value": value}]});
    let asked = question(&harness, batch("off")).await;
    assert_eq!(
        asked.prompt,
        "Write 1 point(s) to Plant a (a)? This moves real equipment.\n  LAB.1 = off"
    );
    assert_eq!(harness.log.all(), ["set_multi_values CONFIRMATION_ASKED -"]);
    assert_fails(
        write(&harness, batch("off"), answer(&asked, false)).await,
        "WRITE_REFUSED",
        "did not confirm",
    );
    assert_fails(
        write(&harness, batch("off"), answer(&asked, true)).await,
        "WRITE_REFUSED",
        "used already",
    );

    let asked = question(&harness, batch("on")).await;
    assert_fails(
        write(&harness, batch("off"), answer(&asked, true)).await,
        "WRITE_REFUSED",
        "another caller or batch",
    );
    harness.caller.session = Some(Digest::of("other"));
    assert_fails(
        write(&harness, batch("on"), answer(&asked, true)).await,
        "WRITE_REFUSED",
        "another caller or batch",
    );
    harness.caller.session = None;
    write(&harness, batch("on"), answer(&asked, true)).await.unwrap();
    assert_fails(
        write(&harness, batch("on"), answer(&asked, true)).await,
        "WRITE_REFUSED",
        "used already",
    );
    assert_fails(
        write(&harness, batch("on"), Confirmation::CannotAsk { reason: "it is mute" }).await,
        "WRITE_REFUSED",
        "but it is mute",
    );
    assert_eq!(steps.all().iter().filter(|step| step.starts_with("write")).count(), 1);
}

#[tokio::test]
async fn a_guard_that_says_no_or_cannot_answer_stops_the_write() {
    fn down<T>() -> Result<T, StoreError> {
        Err(StoreError("down".into()))
    }
    type Prepare = fn(&mut Mocks);
    let answered = || Confirmation::Answered {
        ticket: Ticket::generate(),
        confirmed: true,
    };
    let cases: [(Confirm, Confirmation, Prepare, &str); 7] = [
        (
            Confirm::Client,
            Confirmation::CanAsk,
            |mocks| _ = mocks.repeats.expect_claim().return_const(Ok(false)),
            "same batch is in flight",
        ),
        (
            Confirm::Client,
            Confirmation::CanAsk,
            |mocks| _ = mocks.repeats.expect_claim().return_const(down()),
            "repeat cannot be ruled out",
        ),
        (
            Confirm::Client,
            Confirmation::CanAsk,
            |mocks| _ = mocks.audit.expect_append().return_const(down()),
            "audit file cannot be written",
        ),
        (
            Confirm::Gateway,
            Confirmation::CanAsk,
            |mocks| _ = mocks.repeats.expect_is_claimed().return_const(Ok(true)),
            "same batch is in flight",
        ),
        (
            Confirm::Gateway,
            Confirmation::CanAsk,
            |mocks| _ = mocks.tickets.expect_put().return_const(down()),
            "confirmation cannot be kept",
        ),
        (
            Confirm::Gateway,
            answered(),
            |mocks| _ = mocks.tickets.expect_take().return_const(down()),
            "confirmation cannot be kept",
        ),
        (Confirm::Client, answered(), |_| {}, "used already"),
    ];
    for (confirm, confirmation, prepare, words) in cases {
        let Rig { mocks, steps, .. } = Rig::new(confirm, vec![], prepare);
        assert_fails(
            write(&mocks.build(), example(WRITE), confirmation).await,
            "WRITE_REFUSED",
            words,
        );
        assert_eq!(
            steps.all(),
            if words.contains("audit") {
                &["claim 75s", "release 0"][..]
            } else {
                &["Refused"]
            }
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_write_still_finishes() {
    let Rig { mocks, steps, .. } = Rig::new(Confirm::Client, vec![], |_| {});
    let mut harness = mocks.build();
    crate::logins::with_slow_login(&mut harness, Ok(token("t")), 1);
    harness
        .gateway
        .call(harness.request(WRITE, example(WRITE)), ready(()))
        .await
        .outcome
        .unwrap();
    assert_eq!(steps.all()[1..3], ["Intent", "Sent"]);
}
