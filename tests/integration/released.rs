//! What a release stored must open whole. Each folder in `released/` holds the files that one release wrote, what its
//! own commands printed about them, and the made-up sessions that it issued.

use std::fs;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::*;

fn released(name: &str) -> String {
    fs::read_to_string(repository_file("tests/integration/released/0.1.0").join(name)).unwrap()
}

fn home_of_the_release(settings: &str) -> Home {
    let home = Home::new(settings);
    fs::create_dir(home.path("data")).unwrap();
    for name in ["opsgate.db", "audit.jsonl"] {
        let stored = repository_file("tests/integration/released/0.1.0").join(name);
        fs::copy(stored, home.path("data").join(name)).unwrap();
    }
    home
}

/// A later release may show more about each item, but nothing less and nothing else.
async fn assert_still_lists(home: &Home, command: &[&str], printed_by_the_release: &str) {
    let then: Vec<Value> = serde_json::from_str(&released(printed_by_the_release)).unwrap();
    let now = home.run(command).await.json();
    assert_eq!(now.as_array().unwrap().len(), then.len());
    for (index, item) in then.iter().enumerate() {
        for (key, value) in item.as_object().unwrap() {
            assert_eq!(&now[index][key], value, "{key} of item {index} in {command:?}");
        }
    }
}

/// The first session may write to one project. The second holds a freight token, and reads every project.
async fn assert_the_sessions_work(home: &Home, freight: &Stub) {
    let (server, ids) = (home.serve().await, released("session-ids.txt"));
    let [writer, reader] = Vec::from_iter(ids.lines()).try_into().unwrap();
    let projects = server.call(writer, "project_list", &json!({})).await.content()["projects"].clone();
    assert_eq!(projects.as_array().unwrap().len(), 1);
    assert!(projects[0]["writable_points"].is_array());
    server
        .call(reader, "list_order_filter_options", &json!({}))
        .await
        .content();
    assert_eq!(
        freight.asked("enabled")[0].header("authorization"),
        "Bearer employee-token"
    );
}

/// The stored platform address is reached through the stub, as a proxy.
fn settings_for(backend: &Stub) -> String {
    let policy = policy_for("http://127.0.0.1:8790", "client").replace("writes.demo", "writes.tower");
    format!(
        "upstream.proxy = '{}'\n{}\n{policy}",
        backend.url,
        freight_at(&backend.url)
    )
}

#[tokio::test]
async fn the_database_and_the_audit_file_open_whole() {
    let backend = Stub::saying(Say::json(json!({"errcode": 0, "code": "MCP_0000", "data": []}))).await;
    let home = home_of_the_release(&settings_for(&backend));
    // Several processes meet the old database at once, and only one may migrate it.
    for output in join_all((0..8).map(|_| home.run(&["session", "list"]))).await {
        output.succeeded();
    }
    assert_still_lists(&home, &["project", "list", "--json"], "project-list.json").await;
    assert_still_lists(&home, &["session", "list", "--json"], "session-list.json").await;
    assert_still_lists(&home, &["audit", "--json"], "audit.json").await;
    assert_the_sessions_work(&home, &backend).await;

    home.call("search_ai_systems", &json!({"project_key": "tower"}))
        .await
        .succeeded();
    assert_eq!(backend.asked("search")[0].header("authorization"), "token-of-0.1.0");
    home.run(&["doctor"]).await;
    assert_eq!(
        backend.asked("password_login")[0].body,
        json!({"username": "agent", "password": "tower-password"})
    );
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_session_records_open_in_redis_too() {
    let (redis, backend) = (
        RedisServer::start(&[]).await,
        Stub::saying(Say::freight(json!([]))).await,
    );
    let home = home_of_the_release(&settings_for(&backend)).with("OPSGATE_REDIS__URL", redis.url());
    // The release wrote the same record to either store.
    let database = sqlite_url(&home.path("data/opsgate.db"));
    let keys = sql(
        &database,
        "SELECT 'opsgate:session:' || digest FROM sessions ORDER BY digest",
    )
    .await;
    let records = sql(&database, "SELECT record FROM sessions ORDER BY digest").await;
    for (key, record) in keys.iter().zip(&records) {
        redis.cli(&["SET", key, record]).await;
    }
    assert_still_lists(&home, &["session", "list", "--json"], "session-list.json").await;
    assert_the_sessions_work(&home, &backend).await;
}

#[tokio::test]
async fn a_database_of_a_later_release_is_refused_and_left_alone() {
    let home = home_of_the_release("");
    home.run(&["session", "list"]).await.succeeded();
    let later = "INSERT INTO _sqlx_migrations VALUES (9999, 'later', CURRENT_TIMESTAMP, TRUE, x'00', 0)";
    sql(&sqlite_url(&home.path("data/opsgate.db")), later).await;
    home.run(&["session", "list"]).await.failed(1, "migration 9999");
}
