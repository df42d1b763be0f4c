//! Who may write what, and how the person is asked.

mod claims;
mod control;
mod faults;
mod history;
mod last_check;
mod questions;
mod site;

use opsgate::demo::Demo;
use serde_json::{Value, json};

pub(crate) use self::site::batch;
use crate::harness::*;

const WRITE: &str = "set_multi_values";

pub(crate) fn yes() -> Value {
    json!({"action": "accept", "content": {"confirm": true}})
}

pub(crate) fn anything_but_yes() -> [Value; 6] {
    let accept = |content| json!({"action": "accept", "content": content});
    let decline = json!({"action": "decline", "content": {"confirm": true}});
    [
        json!({"action": "decline"}),
        json!({"action": "cancel"}),
        accept(json!({})),
        accept(json!({"confirm": false})),
        accept(json!({"confirm": "true"})),
        decline,
    ]
}

/// The call again, with an answer to the question that it got.
pub(crate) fn answering(call: &Value, asked: &Value, answer: Value) -> Value {
    assert_eq!(asked["result"]["resultType"], "input_required", "{asked}");
    let mut again = call.clone();
    again["requestState"] = asked["result"]["requestState"].clone();
    again["inputResponses"] = json!({"confirm": answer});
    again
}

pub(crate) async fn writable(confirm: &str, settings: &str) -> (Home, Stub) {
    let platform = Stub::start(Say::as_a_healthy_platform).await;
    (
        Home::with_plant(
            &platform.url,
            &format!("{settings}\n{}", policy_for(&platform.url, confirm)),
        )
        .await,
        platform,
    )
}

#[tokio::test]
async fn without_a_policy_or_the_grant_nothing_is_written_through_any_interface() {
    let (home, platform) = writable("client", "").await;
    let (reader, writer) = (
        home.session("E1", &["--project", "demo"], "").await,
        home.session("E2", &["--project", "demo", "--write"], "").await,
    );
    let (server, batch) = (home.serve().await, write_of("LAB.1", 1));
    assert!(
        !server.list(&reader).await.tool_names().contains(&WRITE)
            && server.list(&writer).await.tool_names().contains(&WRITE)
    );
    server
        .call(&reader, WRITE, &batch)
        .await
        .assert_failed("WRITE_REFUSED", "write grant");

    home.configure("");
    let mut stdio = home.stdio(OLD).await;
    assert!(!stdio.list().await.tool_names().contains(&WRITE));
    stdio
        .call(WRITE, &batch)
        .await
        .assert_failed("WRITE_REFUSED", "no write policy");
    home.serve()
        .await
        .call(&writer, WRITE, &batch)
        .await
        .assert_failed("WRITE_REFUSED", "no write policy");
    home.run(&["call", "--yes", WRITE, &batch.to_string()])
        .await
        .failed(1, "no write policy");
    assert_eq!(
        (platform.asked("").len(), home.audit_events()),
        (0, vec!["refused".to_owned(); 4])
    );
}

#[tokio::test]
async fn whatever_reaches_the_platform_satisfies_every_rule_and_is_what_the_caller_gave() {
    let platform = Stub::saying(Say::written()).await;
    let policy = policy_for(&platform.url, "client")
        .replace("points = [", "points = [{ id = 'CH1*', min = 6.5, max = '8.25' }, ");
    let home = Home::with_plant(&platform.url, &policy).await;
    let (mut gateway, mut random) = (home.stdio(OLD).await, fastrand::Rng::with_seed(5));
    let ids = [
        "CH1.CHWS.SP",
        "CH2.CHWS.SP",
        "CH1.X",
        "AHU1.MODE",
        "LAB.A",
        "LAB.B",
        "CH2.CHWS.SP2",
        "LAB.A ",
    ];
    // Each value with its exact thousandths, if it is a plain decimal.
    let values = [
        ("0", Some(0)),
        ("1", Some(1000)),
        ("4.999", Some(4999)),
        ("5", Some(5000)),
        ("6.50", Some(6500)),
        ("7", Some(7000)),
        ("8.250", Some(8250)),
        ("8.251", Some(8251)),
        ("12.0", Some(12_000)),
        ("-7", Some(-7000)),
        ("7e0", None),
        (" 7", None),
        ("7,5", None),
    ];
    let allows = |id: &str, (text, number): (&str, Option<i32>)| match id {
        "CH1.CHWS.SP" | "CH1.X" => number.is_some_and(|number| (6500..=8250).contains(&number)),
        "CH2.CHWS.SP" => number.is_some_and(|number| (5000..=12_000).contains(&number)),
        "AHU1.MODE" => ["0", "1"].contains(&text),
        other => ["LAB.A", "LAB.B"].contains(&other),
    };
    let mut expected = Vec::new();
    for _ in 0..500 {
        let batch: Vec<_> = (0..random.usize(1..4))
            .map(|_| (random.choice(ids).unwrap(), random.choice(values).unwrap()))
            .collect();
        let points: Value = batch
            .iter()
            .map(|(id, (value, _))| json!({"point_id": id, "value": value}))
            .collect();
        let is_allowed = batch
            .iter()
            .all(|&(id, value)| allows(id, value) && batch.iter().filter(|(other, _)| *other == id).count() == 1);
        let reply = gateway
            .call(WRITE, &json!({"project_key": "demo", "points": points}))
            .await;
        if is_allowed && reply["result"]["_meta"]["code"] == "WRITE_ALREADY_SENT" {
            continue;
        }
        assert_eq!(reply["result"]["isError"], !is_allowed, "{points}: {reply}");
        expected.extend(is_allowed.then(|| json!({"points": points, "from": "M2_BACKEND"})));
    }
    assert!(expected.len() > 50);
    assert_eq!(
        platform
            .asked(WRITE_ROUTE)
            .into_iter()
            .map(|asked| asked.body)
            .collect::<Vec<_>>(),
        expected
    );
    gateway.finish().await;
}

#[tokio::test]
async fn an_old_revision_on_stdio_is_asked_within_the_call() {
    let (home, platform) = writable("gateway", "").await;
    let mut gateway = home.stdio(OLD).await;
    for answer in anything_but_yes().into_iter().chain([yes()]) {
        let question = gateway.call(WRITE, &write_of("CH1.CHWS.SP", "7.50")).await;
        assert_holds(
            question["params"]["message"].as_str().unwrap(),
            "滨江 Tower (demo)? This moves real equipment. CH1.CHWS.SP = 7.50",
        );
        assert_eq!(question["params"]["requestedSchema"]["required"], json!(["confirm"]));
        gateway
            .send(json!({"jsonrpc": "2.0", "id": question["id"], "result": answer}))
            .await;
        assert_eq!(gateway.receive().await["result"]["isError"], answer != yes());
    }
    gateway.call(WRITE, &write_of("LAB.1", 1)).await;
    drop(gateway.child.stdin.take());
    gateway
        .receive()
        .await
        .assert_failed("WRITE_REFUSED", "did not confirm");
    gateway.finish().await;
    assert_eq!(platform.asked(WRITE_ROUTE).len(), 1);
}

#[tokio::test]
async fn a_ticket_opens_one_write_for_its_own_caller_and_batch() {
    let (home, platform) = writable("gateway", "").await;
    let grants = ["--project", "demo", "--write"];
    let (server, session, other) = (
        home.serve().await,
        home.session("E1", &grants, "").await,
        home.session("E1", &grants, "").await,
    );
    let (call, send) = (
        call_of(WRITE, &write_of("LAB.1", 1)),
        async |session: &str, params: &Value| server.request(session, NEW, "tools/call", params.clone()).await,
    );
    for answer in anything_but_yes() {
        send(&session, &answering(&call, &send(&session, &call).await, answer))
            .await
            .assert_failed("WRITE_REFUSED", "did not confirm");
    }
    let asked = send(&session, &call).await;
    let forged = json!({"result": {"resultType": "input_required", "requestState": "0".repeat(64)}});
    for (caller, params) in [
        (&other, answering(&call, &asked, yes())),
        (
            &session,
            answering(&call_of(WRITE, &write_of("LAB.1", 2)), &asked, yes()),
        ),
        (&session, answering(&call, &forged, yes())),
    ] {
        send(caller, &params)
            .await
            .assert_failed("WRITE_REFUSED", "another caller or batch");
    }
    assert!(platform.asked("").is_empty());
    let answered = answering(&call, &asked, yes());
    let replies = futures_util::future::join_all((0..10).map(|_| send(&session, &answered))).await;
    assert_eq!(
        replies
            .iter()
            .filter(|reply| reply["result"]["isError"] == false)
            .count(),
        1
    );
    assert_eq!(platform.asked(WRITE_ROUTE).len(), 1);
}

#[tokio::test]
async fn a_client_that_cannot_be_asked_is_told_why() {
    let (home, platform) = writable("gateway", "").await;
    let (server, session, batch) = (
        home.serve().await,
        home.session("E1", &["--project", "*", "--write"], "").await,
        write_of("LAB.1", 1),
    );
    server
        .call(&session, WRITE, &batch)
        .await
        .assert_failed("WRITE_REFUSED", "cannot be asked over HTTP");
    for capabilities in [json!({}), json!({"elicitation": {"url": {}}})] {
        let mut call = call_of(WRITE, &batch);
        call["_meta"] = json!({"io.modelcontextprotocol/clientCapabilities": capabilities});
        server
            .request(&session, NEW, "tools/call", call)
            .await
            .assert_failed("WRITE_REFUSED", "does not support elicitation");
    }
    run(home.command(&["call", WRITE, &batch.to_string()]), "yes\n")
        .await
        .failed(1, "Pass --yes");
    assert!(platform.asked("").is_empty());
}

#[tokio::test]
async fn the_demo_platform_applies_writes_and_the_audit_command_shows_them() {
    let demo = Demo::start().await.unwrap();
    let base_url = demo.plant.base_url("demo");
    let home = Home::with_plant(&base_url, &policy_for(&base_url, "gateway")).await;
    assert_holds(&home.run(&["audit"]).await.err, "no write to show");
    let write = async |point, value| {
        home.run(&["call", "--yes", WRITE, &write_of(point, value).to_string()])
            .await
    };
    write("CH1.CHWS.SP", "7").await.succeeded();
    demo.plant.expire_tokens();
    write("CH1.CHWS.SP", "7.50").await.succeeded();
    assert_eq!(demo.plant.point("demo", "CH1.CHWS.SP").unwrap(), "7.50");
    write("CH2.CHWS.SP", "\u{1b}[2J").await.failed(1, "nothing was sent");
    assert_holds(
        &write("LAB.1", "1").await.failed(1, "possibly applied in part").out,
        r#""state":2"#,
    );

    // As a power cut would leave it: an intent without an outcome, and half a line.
    let mut intent = home.audit()[0].clone();
    (intent["request_id"], intent["time"]) = (json!("rq_cli_lost"), json!("2026-01-05T12:00:00Z"));
    let path = home.path("data/audit.jsonl");
    std::fs::write(
        &path,
        format!("{}{intent}\n\n{{\"time\":", std::fs::read_to_string(&path).unwrap()),
    )
    .unwrap();
    write("AHU1.MODE", "1").await.succeeded();

    let outcomes = async |filter: &[&str]| {
        let listed = home.run(&[&["audit", "--json"], filter].concat()).await.json();
        listed
            .as_array()
            .unwrap()
            .iter()
            .map(|write| write["outcome"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        outcomes(&["--project", "demo"]).await,
        ["sent", "sent", "refused", "refused_by_platform", "unknown", "sent"]
    );
    assert_eq!(
        outcomes(&["--point", "ch*.SP", "--since", "1h"]).await,
        ["sent", "sent", "refused"]
    );
    assert_eq!(
        outcomes(&["--since", "2026/1/5", "--until", "2026-01-05"]).await,
        ["unknown"]
    );
    assert_eq!(outcomes(&["--until", "2026-01-05 11:59"]).await, [""; 0]);
    assert_eq!(
        outcomes(&["--until", "2026-01-05T20:00:00+08:00", "--project", "other"]).await,
        [""; 0]
    );
    let table = home.run(&["audit"]).await.failed(0, "1 line(s)").out;
    assert!(
        table.contains("2026-01-05 12:00:00 +00:00  unknown") && table.contains("local:") && !table.contains('\u{1b}'),
        "{table}"
    );
    home.run(&["audit", "--since", "01/05/2026"])
        .await
        .failed(2, "must be like");
}

#[tokio::test]
async fn a_presented_write_is_confirmed_like_a_raw_one() {
    let (home, platform) = writable("gateway", "").await;
    home.run(&["call", "--present", "--yes", WRITE, &write_of("LAB.1", 1).to_string()])
        .await
        .succeeded();
    assert_eq!(platform.asked(WRITE_ROUTE).len(), 1);
}
