//! What the audit records, and how operators and agents read it.

use std::{fs, process::Command};

use serde_json::{Value, json};

use super::{
    WRITE, answering,
    site::{Site, Store, batch, write},
    yes,
};
use crate::harness::*;

const HISTORY: &str = "get_write_history";

/// The first value of each write in a list.
fn values(writes: &Value) -> Vec<&str> {
    let writes = writes.as_array().unwrap().iter();
    writes
        .map(|write| write["points"][0]["value"].as_str().unwrap())
        .collect()
}

#[tokio::test]
async fn a_line_says_who_confirmed_and_from_which_client() {
    let site = Site::start(Store::Sqlite, "gateway", "").await;
    let (server, session) = (site.home.serve().await, site.writer("E1").await);
    let call = call_of(WRITE, &batch("LAB.A=1"));
    let asked = server.request(&session, NEW, "tools/call", call.clone()).await;
    server
        .request(&session, NEW, "tools/call", answering(&call, &asked, yes()))
        .await
        .content();
    site.home
        .run(&["call", "--yes", WRITE, &batch("LAB.A=2").to_string()])
        .await
        .succeeded();
    site.home.configure(&policy_for(&site.platform.url, "client"));
    write(&server, &session, "LAB.A=3").await.content();

    let intents = site.home.audit().into_iter().filter(|line| line["event"] == "intent");
    assert_eq!(
        intents
            .map(|line| json!([line["confirmed_by"], line["client"]]))
            .collect::<Value>(),
        json!([["elicitation", "test 1"], ["flag", null], ["nobody", null]])
    );
    let table = site.home.run(&["audit"]).await.succeeded();
    assert_holds(&table, "elicitation");
    assert_holds(&table, "M2_BACKEND");
}

#[cfg(unix)]
#[tokio::test]
async fn no_variable_changes_the_local_callers_name() {
    let Site { home, .. } = Site::start(Store::Sqlite, "client", "").await;
    let home = home
        .with("USER", "alice")
        .with("USERNAME", "alice")
        .with("LOGNAME", "alice");
    home.call(WRITE, &batch("LAB.A=1")).await.succeeded();
    let mut id = Command::new("id");
    id.arg("-un");
    assert_eq!(
        home.audit()[0]["caller"],
        format!("local:{}", run(id, "").await.succeeded().trim())
    );
}

#[tokio::test]
async fn refusals_cannot_fill_the_disk() {
    let site = Site::start(Store::Sqlite, "client", "").await;
    let (reader, stranger) = (
        site.home.session("E1", &["--project", "demo"], "").await,
        site.home.session("E2", &["--project", "other", "--write"], "").await,
    );
    let large = Vec::from_iter((0..100).map(|number| format!("LAB.{}{number}={}", "点".repeat(100), "9".repeat(60))));
    let server = site.home.serve().await;
    write(&server, &reader, &large.join(" "))
        .await
        .assert_failed("WRITE_REFUSED", "write grant");
    assert_eq!(write(&server, &stranger, "LAB.A=1").await["result"]["isError"], true);
    assert!(fs::metadata(site.home.path("data/audit.jsonl")).unwrap().len() <= 2000);
    assert_eq!(site.home.audit_events(), ["refused"]);
}

#[tokio::test]
#[ignore = "needs gzip"]
async fn the_command_reads_rotated_and_chosen_files_and_takes_a_caller_and_a_limit() {
    let site = Site::start(Store::Sqlite, "client", "").await;
    let (home, sessions) = (&site.home, [site.writer("E1").await, site.writer("E2").await]);
    let server = home.serve().await;
    for (value, rotated) in ["audit.jsonl.2", "audit.jsonl.1", "audit.jsonl-20270101"]
        .iter()
        .enumerate()
    {
        write(&server, &sessions[value % 2], &format!("LAB.A={value}"))
            .await
            .content();
        fs::rename(home.path("data/audit.jsonl"), home.path("data").join(rotated)).unwrap();
    }
    let mut gzip = Command::new("gzip");
    gzip.arg(home.path("data/audit.jsonl.2"));
    run(gzip, "").await.succeeded();

    let listed = async |options: &[&str]| home.run(&[&["audit", "--json"], options].concat()).await.json();
    assert_eq!(values(&listed(&[]).await), ["0", "1", "2"]);
    assert_eq!(values(&listed(&["--caller", "e1"]).await), ["0", "2"]);
    assert_eq!(values(&listed(&["--limit", "2"]).await), ["1", "2"]);
    let file = home.path("data/audit.jsonl.1");
    assert_eq!(values(&listed(&["--file", file.to_str().unwrap()]).await), ["1"]);
    home.run(&["audit", "--limit", "1"])
        .await
        .failed(0, "These are the newest 1");
    home.run(&["audit", "--file", "no-such-file"])
        .await
        .failed(1, "no-such-file");

    // As an interrupted gzip leaves it.
    fs::write(home.path("data/audit.jsonl.3.gz"), "").unwrap();
    let partial = home.run(&["audit", "--json"]).await.failed(1, "audit.jsonl.3.gz");
    assert_eq!(values(&serde_json::from_str(&partial.out).unwrap()), ["0", "1", "2"]);
    let history = server
        .call(&sessions[0], HISTORY, &json!({"project_key": "demo", "limit": 1}))
        .await;
    assert_holds(
        history.content()["mcp_note"].as_str().unwrap(),
        "a write may be missing",
    );
}

#[tokio::test]
async fn an_agent_that_may_write_sees_what_was_sent_to_its_project() {
    let site = Site::start(Store::Sqlite, "client", "").await;
    site.home.add_project("other", &site.platform.url, PASSWORD).await;
    let (writer, reader) = (
        site.writer("E1").await,
        site.home.session("E2", &["--project", "*"], "").await,
    );
    let server = site.home.serve().await;
    let first = write(&server, &writer, "LAB.A=1").await;
    write(&server, &writer, "LAB.B=2").await.content();
    site.platform.say_to_writes(Say::HangUp);
    write(&server, &writer, "LAB.A=3")
        .await
        .assert_failed("WRITE_UNKNOWN", HISTORY);

    let history = async |mut filter: Value| {
        filter
            .as_object_mut()
            .unwrap()
            .entry("project_key")
            .or_insert(json!("demo"));
        server.call(&writer, HISTORY, &filter).await.content().clone()
    };
    let all = history(json!({})).await;
    assert_eq!(values(&all["writes"]), ["3", "2", "1"]);
    assert_eq!(
        (&all["writes"][0]["outcome"], &all["writes"][0]["caller"]),
        (&json!("unknown"), &json!("E1"))
    );
    assert_holds(all["mcp_note"].as_str().unwrap(), "not the points' present values");
    let request_id = &first["result"]["_meta"]["request_id"];
    for (filter, expected) in [
        (json!({"point": "lab.a"}), &["3", "1"][..]),
        (json!({"limit": 1}), &["3"]),
        (json!({"request_id": request_id}), &["1"]),
        (json!({"request_id": request_id, "project_key": "other"}), &[]),
    ] {
        assert_eq!(values(&history(filter).await["writes"]), expected);
    }

    fs::write(site.home.path("data/audit.jsonl.1"), "{\"time\":").unwrap();
    assert_holds(
        history(json!({})).await["mcp_note"].as_str().unwrap(),
        "a write may be missing",
    );

    assert!(!server.list(&reader).await.tool_names().contains(&HISTORY));
    let refused = server.call(&reader, HISTORY, &json!({"project_key": "demo"})).await;
    refused.assert_failed("MCP_1003", "only for callers who may write");
}

#[tokio::test]
#[ignore = "needs mariadb-server"]
async fn machines_with_one_mysql_audit_have_one_history_and_write_nothing_without_it() {
    let mut mysql = MySqlServer::start().await;
    let settings = format!("[audit]\nurl = '{}'\n[rate_limit]\ncalls = 1000", mysql.url);
    let sites = [
        Site::start(Store::Sqlite, "client", &settings).await,
        Site::start(Store::Sqlite, "client", &settings).await,
    ];
    assert_holds(&sites[0].home.run(&["audit"]).await.err, "no write to show");
    let servers = [sites[0].home.serve().await, sites[1].home.serve().await];
    let sessions = [sites[0].writer("E1").await, sites[1].writer("员工2").await];
    // More lines than one query fetches.
    let expected: Vec<_> = (0..120).map(|number| format!("{number}'🙂\\")).collect();
    for (number, value) in expected.iter().enumerate() {
        write(&servers[number % 2], &sessions[number % 2], &format!("LAB.A={value}"))
            .await
            .content();
    }
    for (index, site) in sites.iter().enumerate() {
        assert_eq!(values(&site.home.run(&["audit", "--json"]).await.json()), expected);
        let newest = servers[index]
            .call(&sessions[index], HISTORY, &json!({"project_key": "demo", "limit": 2}))
            .await;
        assert_eq!(values(&newest.content()["writes"]), [&expected[119], &expected[118]]);
        assert!(!site.home.path("data/audit.jsonl").exists());
    }
    let report = sites[0].home.run(&["doctor"]).await.out;
    assert!(
        report
            .lines()
            .any(|line| line.starts_with("ok") && line.contains("opsgate_audit")),
        "{report}"
    );

    mysql.process.kill();
    let refused = write(&servers[0], &sessions[0], "LAB.B=1").await;
    refused.assert_failed("WRITE_REFUSED", "audit cannot be written");
    assert_eq!(sites[0].sent().len(), 60);
    assert_lacks(
        &(servers[0].process.log() + &report + refused.text()),
        &["planted-sql-password"],
    );
}
