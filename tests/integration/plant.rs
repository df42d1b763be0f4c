use serde_json::{Value, json};

use crate::harness::*;

const SEARCH: &str = "search_ai_systems";

fn search() -> Value {
    json!({"project_key": "demo"})
}

fn found() -> Say {
    Say::json(json!({"errcode": 0, "results": []}))
}

#[tokio::test]
async fn fifty_calls_share_a_login_and_a_renewal_and_a_second_process_reuses_the_token() {
    let (home, demo) = Home::with_demo("").await;
    let mut gateway = home.stdio(OLD).await;
    for logins in [1, 2] {
        demo.plant.expire_tokens();
        for id in 0..50 {
            gateway.begin_call(id, SEARCH, &search()).await;
        }
        for _ in 0..50 {
            assert_eq!(gateway.receive().await.content()["total"], 28);
        }
        assert_eq!(demo.plant.logins(), logins);
    }
    assert_eq!(home.call(SEARCH, &search()).await.json()["total"], 28);
    assert_eq!(demo.plant.logins(), 2);
    gateway.finish().await;
}

#[tokio::test]
async fn requests_follow_the_platforms_interface_and_the_reply_passes_untouched() {
    const REPLY: &str = r#"{ "total_pages": 2.0, "page": 1.0, "errcode": 0.0, "results": [{"v": 0.30000000000000004, "n": "\u51b7", "ok": [true, null, -1]}] }"#;
    let platform = Stub::saying(Say::text(200, &format!("\u{feff}{REPLY}"))).await;
    let home = Home::with_plant(&format!("{}/prefix/", platform.url), "").await;
    let mut gateway = home.stdio(NEW).await;
    let reply = gateway.call(SEARCH, &search()).await;
    assert!(
        reply.text().starts_with(r#"{"mcp_note":"#) && reply.text().ends_with(REPLY.trim_start_matches('{')),
        "{reply}"
    );
    assert_eq!(reply.content(), &serde_json::from_str::<Value>(reply.text()).unwrap());
    assert_holds(reply.content()["mcp_note"].as_str().unwrap(), "page_num=2");
    assert_eq!(home.call(SEARCH, &search()).await.succeeded().trim_end(), REPLY);

    let [login, first, _] = &platform.asked("")[..] else {
        panic!("not one login and one request per call")
    };
    assert_eq!(
        (login.target.as_str(), &login.body),
        (
            "/prefix/api/ai/auth/password_login",
            &json!({"username": "agent", "password": PASSWORD})
        )
    );
    assert_eq!(
        (first.target.as_str(), &first.body),
        (
            "/prefix/api/ai/system/search",
            &json!({"keyword": "", "page_size": 20, "page_num": 1})
        )
    );
    assert_eq!(first.header("authorization"), PLANT_TOKEN);
    assert_eq!(first.header("x-request-id"), reply["result"]["_meta"]["request_id"]);
    assert!(first.header("x-request-id").starts_with("rq_stdio_"));
    gateway.finish().await;
}

#[tokio::test]
async fn each_failure_names_its_cause_without_a_secret_and_the_next_call_works() {
    let platform = Stub::saying(found()).await;
    let home = Home::with_plant(&platform.url, "[plant]\ntimeout = '3s'\n[log]\nlevel = 'trace'").await;
    let mut gateway = home.stdio(OLD).await;
    let leak = format!("planted-reply {PASSWORD} {}", PLANT_TOKEN.replace('/', "\\/"));
    let straddling = format!("{}{PASSWORD}{}", "x".repeat(290), "y".repeat(99));
    for (say, code, words) in [
        (
            Say::text(500, &leak),
            "MCP_9001",
            "/api/ai/system/search answered HTTP 500: planted-reply [redacted] [redacted]",
        ),
        (Say::text(500, &straddling), "MCP_9001", "x[redacted]\n"),
        (
            Say::text(200, "<html>\u{1b}[2J"),
            "MCP_9001",
            r"not with the expected JSON: <html>\u001b[2J",
        ),
        (Say::text(200, "[0]"), "MCP_9001", "not with the expected JSON"),
        (
            Say::text(200, r#"{"results": []}"#),
            "MCP_9001",
            "not with the expected JSON",
        ),
        (
            Say::text(200, r#"{"errcode": 0} trailing"#),
            "MCP_9001",
            "not with the expected JSON",
        ),
        (
            Say::Reply(200, b"{\"errcode\": 0, \"a\": \"\xc0\xe4\"}".to_vec()),
            "MCP_9001",
            "not with the expected JSON",
        ),
        (
            Say::text(
                200,
                &format!(r#"{{"errcode": 0, "a": {}{}}}"#, "[".repeat(99_999), "]".repeat(99_999)),
            ),
            "MCP_9001",
            "not with the expected JSON",
        ),
        (
            Say::text(200, &format!(r#"{{"errcode": 7.0, "msg": "{leak}"}}"#)),
            "MCP_2001",
            "errcode 7: planted-reply [redacted] [redacted]",
        ),
        (
            Say::json(json!({"errcode": 7, "msg": ["a"]})),
            "MCP_2001",
            r#"errcode 7: ["a"]"#,
        ),
        (
            Say::json(json!({"errcode": 401, "msg": null})),
            "MCP_2001",
            "errcode 401",
        ),
        (Say::Redirect("/elsewhere"), "MCP_9001", "HTTP 307"),
        (Say::HangUp, "MCP_5001", "the connection was lost"),
        (found().after(9000), "MCP_5002", "timed out"),
        (Say::Reply(200, vec![b' '; (16 << 20) + 1]), "MCP_2003", "16 MiB"),
        (Say::Chunks(vec![b' '; 1 << 20], 1000), "MCP_2003", "16 MiB"),
    ] {
        platform.say(say);
        let reply = gateway
            .call(SEARCH, &json!({"project_key": "demo", "keyword": "planted-argument"}))
            .await;
        reply.assert_failed(code, words);
        assert_lacks(reply.text(), &[PASSWORD, PLANT_TOKEN]);
        platform.say(found());
        gateway.call(SEARCH, &search()).await.content();
    }
    assert!(platform.asked("/elsewhere").is_empty());
    let log = gateway.finish().await;
    assert_eq!(log.lines().count(), 32);
    assert_lacks(&log, &[PASSWORD, PLANT_TOKEN, "planted"]);
}

#[tokio::test]
async fn a_login_that_fails_gives_no_token_away_and_a_refused_one_is_not_tried_again() {
    let platform = Stub::saying(found()).await;
    let home = Home::with_plant(&platform.url, "").await;
    let mut gateway = home.stdio(OLD).await;
    for (say, words) in [
        (
            Say::text(
                500,
                &json!({"errcode": "1", "msg": format!("{PASSWORD} is wrong"), "token": "planted"}).to_string(),
            ),
            "rest for 10 s",
        ),
        (
            Say::json(json!({"errcode": 0, "token": "fine"})),
            "errcode 1: [redacted] is wrong",
        ),
    ] {
        platform.script(move |_| say.clone());
        let reply = gateway.call(SEARCH, &search()).await;
        assert_holds(reply.text(), words);
        assert_lacks(reply.text(), &["planted", PASSWORD]);
    }
    home.call(SEARCH, &search())
        .await
        .failed(1, "has just refused the login");
    assert_eq!(platform.asked("").len(), 1);
    home.run(&["doctor"]).await;
    home.call(SEARCH, &search()).await.succeeded();
    gateway.finish().await;
}

#[tokio::test]
async fn a_change_in_the_row_holds_within_a_second_and_a_broken_entry_closes_only_itself() {
    let platform = Stub::saying(found()).await;
    let home = Home::with_plant(&platform.url, "").await;
    let mut gateway = home.stdio(OLD).await;
    gateway.call(SEARCH, &search()).await.content();
    let entry = |key: &str, base_url: &str| json!({"project_key": key, "project_name": "N", "base_url": base_url, "username": "u", "password": 123, "enabled": "1"});
    let set_row = async |row: &str| {
        let update =
            format!("UPDATE sys_config SET config_value = '{row}' WHERE config_key = 'mcp_project_data_projects'");
        sql(&sqlite_url(&home.path("data/opsgate.db")), &update).await;
        pause(1000).await;
    };
    set_row(
        &json!([
            entry("demo", "plant.example.com"),
            entry("new", &platform.url),
            entry("twice", "http://a"),
            entry("twice", "http://b")
        ])
        .to_string(),
    )
    .await;
    gateway
        .call(SEARCH, &search())
        .await
        .assert_failed("MCP_9001", "base_url must be an http");
    gateway
        .call(SEARCH, &json!({"project_key": "twice"}))
        .await
        .assert_failed("MCP_9001", "more than once");
    gateway.call(SEARCH, &json!({"project_key": "new"})).await.content();
    assert_eq!(platform.asked("password_login")[1].body["password"], "123");

    set_row("[{").await;
    assert_eq!(gateway.list().await["error"]["code"], -32603);
    assert_holds(&gateway.finish().await, "the projects row is not valid JSON");
}

#[tokio::test]
async fn a_full_queue_refuses_at_once_and_a_stalled_plant_does_not_stall_freight() {
    let (platform, freight) = (Stub::saying(found()).await, Stub::saying(Say::freight(json!([]))).await);
    let home = Home::with_plant(
        &platform.url,
        &format!(
            "[plant]\nmax_in_flight = 2\ntimeout = '10m'\n{}",
            freight_at(&freight.url)
        ),
    )
    .await;
    let mut gateway = home.stdio(OLD).await;
    gateway.call(SEARCH, &search()).await.content();
    platform.say(found().after(600_000));
    for id in 10..10 + 2 + 1024 + 1 {
        gateway.begin_call(id, SEARCH, &search()).await;
    }
    gateway
        .receive()
        .await
        .assert_failed("MCP_5001", "max_in_flight is used up and 1024 more");
    gateway.call("list_order_filter_options", &json!({})).await.content();
    assert_eq!(platform.asked("search").len(), 1 + 2);
    for id in 10..10 + 2 + 1024 + 1 {
        gateway.cancel(id).await;
    }
    assert_eq!(gateway.finish().await.matches("CANCELLED").count(), 2 + 1024);
}

#[tokio::test]
async fn only_the_configured_proxy_is_used() {
    let (platform, proxy) = (Stub::saying(found()).await, Stub::saying(found()).await);
    let home = Home::with_plant(&platform.url, "")
        .await
        .with("HTTP_PROXY", &proxy.url)
        .with("all_proxy", &proxy.url);
    home.call(SEARCH, &search()).await.succeeded();
    assert_eq!((platform.asked("").len(), proxy.asked("").len()), (2, 0));
    home.with("OPSGATE_UPSTREAM__PROXY", &proxy.url)
        .call(SEARCH, &search())
        .await
        .succeeded();
    assert_eq!(
        proxy.asked("")[0].target,
        format!("{}/api/ai/system/search", platform.url)
    );
}

#[tokio::test]
async fn the_demo_platform_rejects_what_a_real_one_would() {
    let (home, demo) = Home::with_demo("").await;
    let rejected = home
        .call(SEARCH, &json!({"project_key": "demo", "order_by": "colour"}))
        .await
        .failed(1, "cannot sort by colour");
    assert_holds(&rejected.out, r#""errcode":400"#);
    home.call(
        "search_ai_rcmd_operations",
        &json!({"project_key": "demo", "codes": "A", "end": "today"}),
    )
    .await
    .failed(1, "end must be like");
    home.add_project("demo", &demo.plant.base_url("campus"), PASSWORD).await;
    home.call(SEARCH, &search())
        .await
        .failed(1, "wrong username or password");
}
