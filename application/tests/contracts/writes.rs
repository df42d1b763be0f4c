use std::{
    collections::HashMap,
    future::{pending, ready},
    time::Duration,
};

use opsgate_application::{Call, Confirmation, Failure, Progress, Question, presenter::Presented};
use opsgate_domain::{
    digest::Digest,
    non_empty::NonEmpty,
    plant::{AuditEvent::*, *},
};
use serde_json::{Value, json};
use tokio::time::advance;

use crate::harness::*;

const WRITE: &str = "set_multi_values";

fn policies(confirm: Asker, rules: Vec<(&str, Limit)>) -> HashMap<String, WritePolicy> {
    let rules = rules.into_iter().map(|(id, limit)| PointRule {
        points: id.parse().unwrap(),
        limit,
    });
    let rules = NonEmpty::new(rules.collect()).unwrap();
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
    policies(Asker::Client, vec![("*", Limit::AnyValue)])
}

/// A platform that answers with `deliveries`, and then accepts. It gives the token of each write that it saw.
fn writable(confirm: Asker, deliveries: Vec<Delivery>) -> (Setup, Seen<String>) {
    let mut setup = Setup::logged_in();
    let range = Limit::Range {
        min: plain_decimal("5").unwrap(),
        max: plain_decimal("12.5").unwrap(),
    };
    let rules = vec![
        ("CH*.SP", range),
        ("MODE", Limit::Values(NonEmpty::one("1".into()))),
        ("LAB.*", Limit::AnyValue),
    ];
    setup.policies = policies(confirm, rules);

    let ((seen, see), stores, mut deliveries) = (Seen::new(), setup.stores.clone(), deliveries.into_iter());
    setup.plant.expect_write().returning(move |access, _| {
        assert_eq!(
            stores.audit.content().last().unwrap().event,
            Intent,
            "the audit must come first"
        );
        assert!(!stores.repeats.content().is_empty(), "the claim must come first");
        see(access.token.expose().to_owned());
        deliveries.next().unwrap_or(Delivery::Accepted(r#"{"state":0}"#.into()))
    });
    (setup, seen)
}

fn events(harness: &Harness) -> Vec<AuditEvent> {
    harness.stores.audit.content().iter().map(|entry| entry.event).collect()
}

async fn write(
    harness: &Harness,
    arguments: Value,
    confirmation: Confirmation,
) -> Result<Progress<Presented>, Failure> {
    let call = Call {
        confirmation,
        ..harness.request(WRITE, arguments)
    };
    harness.gateway.call(call, pending::<()>()).await.outcome
}

async fn question(harness: &Harness, arguments: Value) -> Question {
    match write(harness, arguments, Confirmation::CanAsk).await.unwrap() {
        Progress::MustAsk(question) => question,
        Progress::Done(result) => panic!("not asked: {result:?}"),
    }
}

fn answer(question: &Question, confirmed: bool) -> Confirmation {
    Confirmation::Answered {
        ticket: question.ticket.clone(),
        confirmed,
    }
}

#[tokio::test(start_paused = true)]
async fn a_write_is_claimed_and_audited_before_it_is_sent() {
    let (setup, sent) = writable(Asker::Client, vec![]);
    let mut harness = setup.build().into_session(&["a"]);
    (harness.caller.grants.subject, harness.caller.grants.write) = (Some("E1".into()), true);
    let handled = harness
        .gateway
        .call(harness.request(WRITE, example(WRITE)), pending::<()>())
        .await;
    assert_eq!(done(handled.outcome.unwrap()).text, r#"{"state":0}"#);
    assert_eq!((sent.all().len(), events(&harness)), (1, vec![Intent, Sent]));
    let intent = json!({
        "time": "2027-01-15T08:00:00Z", "request_id": handled.request_id.as_str(), "event": "intent", "caller": "E1",
        "session": "ba7816bf8f01", "project": "a", "review": "SEC-1", "from": "M2_BACKEND",
        "points": [{"point_id": "CH1.SP", "value": "7.50"}], "detail": null,
    });
    assert_eq!(json!(harness.stores.audit.content()[0]), intent);
}

#[tokio::test(start_paused = true)]
async fn each_way_to_fail_has_an_honest_outcome_and_only_an_unknown_one_bars_a_repeat() {
    for (delivery, event, code, words) in [
        (
            Delivery::NotSent as fn(_) -> _,
            NotSent,
            "WRITE_NOT_SENT",
            "not sent, and nothing has changed",
        ),
        (
            Delivery::Refused,
            RefusedByPlatform,
            "WRITE_REJECTED",
            "possibly applied in part",
        ),
        (
            Delivery::Unknown,
            Unknown,
            "WRITE_UNKNOWN",
            "check the equipment before trying again",
        ),
    ] {
        let (setup, sent) = writable(Asker::Client, vec![delivery(platform_refusal())]);
        let harness = setup.build();
        let failure = assert_fails(harness.raw(WRITE, example(WRITE)).await, code, words);
        assert_eq!(
            (failure.code.is_retryable(), failure.raw_reply),
            (event == NotSent, platform_refusal().raw_reply)
        );
        assert_eq!((sent.all().len(), events(&harness)), (1, vec![Intent, event]));
        assert_eq!(
            harness.stores.audit.content()[1].detail.as_deref(),
            Some("/route said no")
        );

        if event == Unknown {
            advance(seconds(59)).await;
            assert_fails(harness.call(WRITE, example(WRITE)).await, "WRITE_REFUSED", "same batch");
            advance(seconds(1)).await;
        }
        harness.call(WRITE, example(WRITE)).await.unwrap();
    }
}

#[tokio::test]
async fn only_a_batch_that_the_platform_did_not_look_at_is_repeated_and_only_once() {
    let unauthorized = || Delivery::Unauthorized(expired_token());
    for (deliveries, tokens, event) in [
        (vec![unauthorized()], &["shared", "new"][..], Sent),
        (
            vec![unauthorized(), unauthorized()],
            &["shared", "new"],
            RefusedByPlatform,
        ),
        (vec![Delivery::Refused(expired_token())], &["shared"], RefusedByPlatform),
    ] {
        let (mut setup, sent) = writable(Asker::Client, deliveries);
        let logins = setup.plant_logins(vec![Ok(token("new"))]);
        let harness = setup.build();
        assert_eq!(harness.call(WRITE, example(WRITE)).await.is_ok(), event == Sent);
        assert_eq!(sent.all(), tokens);
        assert_eq!((logins.all().len(), events(&harness)), (1, vec![Intent, event]));
    }
}

#[tokio::test]
async fn without_a_token_a_write_is_not_sent() {
    let (mut setup, sent) = writable(Asker::Client, vec![]);
    setup.stores.tokens.content().clear();
    setup.plant_logins(vec![Err(LoginError::Refused(platform_refusal()))]);
    let harness = setup.build();
    let failure = assert_fails(
        harness.call(WRITE, example(WRITE)).await,
        "WRITE_NOT_SENT",
        "refused the login",
    );
    assert!(failure.message.starts_with("The write was not sent."));
    assert_eq!((sent.all().len(), events(&harness)), (0, vec![Intent, NotSent]));
}

#[tokio::test]
async fn what_is_missing_for_a_write_is_told_audited_and_not_listed() {
    let mut harness = writable(Asker::Client, vec![]).0.build().into_session(&["a", "b"]);
    let to = |key| json!({"project_key": key, "points": example(WRITE)["points"]});
    assert_fails(
        harness.call(WRITE, to("a")).await,
        "WRITE_REFUSED",
        "lacks the write grant",
    );
    assert!(!harness.listed().await.contains(&WRITE.to_owned()));
    assert!(
        !harness
            .call("project_list", json!({}))
            .await
            .unwrap()
            .text
            .contains("writable_points")
    );

    (harness.caller.grants.subject, harness.caller.grants.write) = (Some("E1".into()), true);
    assert!(harness.listed().await.contains(&WRITE.to_owned()));
    let rules = json!([
        {"id": "CH*.SP", "min": 5, "max": 12.5}, {"id": "MODE", "values": ["1"]}, {"id": "LAB.*", "any_value": true},
    ]);
    let projects = json!([
        {"project_key": "a", "project_name": "Plant a", "writable_points": rules},
        {"project_key": "b", "project_name": "Plant b"},
    ]);
    assert_eq!(
        harness.structured("project_list", json!({})).await["projects"],
        projects
    );
    assert_fails(
        harness.call(WRITE, to("b")).await,
        "WRITE_REFUSED",
        "not the base_url that its write policy",
    );
    assert_fails(harness.call(WRITE, to("gone")).await, "MCP_1003", "may use");
    assert_eq!(events(&harness), [Refused; 3]);
    assert!(
        harness.stores.audit.content()[0]
            .detail
            .as_ref()
            .unwrap()
            .contains("write grant")
    );

    let harness = Setup::with_projects().build();
    harness.stores.audit.go_down();
    assert_fails(harness.call(WRITE, to("a")).await, "WRITE_REFUSED", "no write policy");
}

#[tokio::test]
async fn one_bad_point_stops_the_batch_and_a_dry_run_leaves_no_trace() {
    let (setup, sent) = writable(Asker::Gateway, vec![]);
    let harness = setup.build();
    let batch = |value, dry_run| {
        let points = json!([{"point_id": "MODE", "value": 1}, {"point_id": "CH1.SP", "value": value}]);
        json!({"project_key": "a", "dry_run": dry_run, "points": points})
    };
    let dry_run = harness.structured(WRITE, batch("5", true)).await;
    assert_eq!(
        dry_run["would_send"]["points"][1],
        json!({"point_id": "CH1.SP", "value": "5"})
    );
    assert_fails(
        harness.call(WRITE, batch("13", true)).await,
        "WRITE_REFUSED",
        "\n- CH1.SP = 13: rule CH*.SP allows",
    );
    assert_eq!(events(&harness), []);
    assert_fails(
        harness.call(WRITE, batch("13", false)).await,
        "WRITE_REFUSED",
        "nothing was sent",
    );
    assert_eq!((sent.all().len(), events(&harness)), (0, vec![Refused]));
    assert_eq!(
        harness.log()[2],
        "set_multi_values WRITE_REFUSED 1 point(s) outside the policy"
    );
}

#[tokio::test]
async fn the_audit_has_every_point_of_a_write_but_only_the_first_of_a_refusal() {
    let harness = writable(Asker::Client, vec![]).0.build();
    for prefix in ["LAB.", "X"] {
        let points: Value = (0..21)
            .map(|index| json!({"point_id": format!("{prefix}{index}"), "value": 1}))
            .collect();
        harness
            .call(WRITE, json!({"project_key": "a", "points": points}))
            .await
            .ok();
    }
    let audit = harness.stores.audit.content();
    assert_eq!(
        Vec::from_iter(audit.iter().map(|entry| entry.points.len())),
        [21, 21, 20]
    );
    assert_eq!(
        audit[2].detail.as_deref(),
        Some("21 point(s) outside the policy, in a batch of 21")
    );
}

/// Its one login takes this long.
fn with_slow_login(milliseconds: u64) -> Harness {
    let (mut setup, _) = writable(Asker::Client, vec![]);
    setup.stores.tokens.content().clear();
    setup.login_delay = Duration::from_millis(milliseconds);
    setup.plant_logins(vec![Ok(token("t"))]);
    setup.build()
}

#[tokio::test(start_paused = true)]
async fn a_write_is_not_sent_with_less_than_a_quarter_of_its_time_left() {
    for (login_milliseconds, event) in [(11_250, Sent), (11_260, NotSent)] {
        let harness = with_slow_login(login_milliseconds);
        assert_eq!(harness.call(WRITE, example(WRITE)).await.is_ok(), event == Sent);
        assert_eq!(events(&harness), [Intent, event]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_write_still_finishes() {
    let harness = with_slow_login(1000);
    harness
        .gateway
        .call(harness.request(WRITE, example(WRITE)), ready(()))
        .await
        .outcome
        .unwrap();
    assert_eq!(events(&harness), [Intent, Sent]);
}

#[tokio::test(start_paused = true)]
async fn a_ticket_is_good_once_for_two_minutes_for_its_own_caller_and_batch() {
    let (setup, sent) = writable(Asker::Gateway, vec![]);
    let mut harness = setup.build();
    let batch = |value| json!({"project_key": "a", "points": [{"point_id": "LAB.1", "value": value}]});
    let asked = question(&harness, batch("off")).await;
    assert_eq!(
        asked.prompt,
        "Write 1 point(s) to Plant a (a)? This moves real equipment.\n  LAB.1 = off"
    );
    assert_eq!(harness.log(), ["set_multi_values CONFIRMATION_ASKED -"]);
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

    let asked = question(&harness, batch("off")).await;
    advance(seconds(120)).await;
    assert_fails(
        write(&harness, batch("off"), answer(&asked, true)).await,
        "WRITE_REFUSED",
        "has expired",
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
    let mute = Confirmation::CannotAsk { reason: "it is mute" };
    assert_fails(
        write(&harness, batch("on"), mute).await,
        "WRITE_REFUSED",
        "but it is mute",
    );
    assert_eq!(sent.all().len(), 1);
}

#[tokio::test]
async fn nobody_is_asked_about_a_repeat() {
    let harness = writable(Asker::Gateway, vec![Delivery::Unknown(platform_refusal())])
        .0
        .build();
    let asked = question(&harness, example(WRITE)).await;
    assert_fails(
        write(&harness, example(WRITE), answer(&asked, true)).await,
        "WRITE_UNKNOWN",
        "unknown",
    );
    assert_fails(
        write(&harness, example(WRITE), Confirmation::CanAsk).await,
        "WRITE_REFUSED",
        "same batch",
    );
}

#[tokio::test]
async fn a_store_that_cannot_answer_stops_the_write() {
    type Outage = fn(&Stores);
    let answered = || Confirmation::Answered {
        ticket: Ticket::generate(),
        confirmed: true,
    };
    let cases: [(Asker, Confirmation, Outage, &str); 5] = [
        (
            Asker::Client,
            Confirmation::CanAsk,
            |stores| stores.repeats.go_down(),
            "repeat cannot be ruled out",
        ),
        (
            Asker::Client,
            Confirmation::CanAsk,
            |stores| stores.audit.go_down(),
            "audit file cannot be written",
        ),
        (
            Asker::Gateway,
            Confirmation::CanAsk,
            |stores| stores.tickets.go_down(),
            "confirmation cannot be kept",
        ),
        (
            Asker::Gateway,
            answered(),
            |stores| stores.tickets.go_down(),
            "confirmation cannot be kept",
        ),
        (Asker::Client, answered(), |_| {}, "used already"),
    ];
    for (confirm, confirmation, outage, words) in cases {
        let (setup, sent) = writable(confirm, vec![]);
        outage(&setup.stores);
        assert_fails(
            write(&setup.build(), example(WRITE), confirmation).await,
            "WRITE_REFUSED",
            words,
        );
        assert!(sent.all().is_empty());
    }
}
