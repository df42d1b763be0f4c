//! What each back end's HTTP statuses and codes are taken to mean.

use serde_json::json;

use crate::{harness::*, writes::writable};

#[tokio::test]
async fn a_write_is_rejected_only_when_the_platform_surely_answered_no() {
    let (home, platform) = writable("client", "").await;
    let mut gateway = home.stdio(OLD).await;
    for (value, (say, code, requests)) in [
        (Say::text(400, ""), "WRITE_REJECTED", 1),
        (Say::text(403, ""), "WRITE_REJECTED", 1),
        (Say::text(498, ""), "WRITE_REJECTED", 1),
        (Say::json(json!({"state": 2, "errcode": 500})), "WRITE_REJECTED", 1),
        (Say::json(json!({"errcode": 401})), "WRITE_REJECTED", 1),
        (Say::text(401, ""), "WRITE_NOT_SENT", 2),
        (Say::text(302, ""), "WRITE_UNKNOWN", 1),
        (Say::text(408, ""), "WRITE_UNKNOWN", 1),
        (Say::text(499, ""), "WRITE_UNKNOWN", 1),
        (Say::text(500, r#"{"state": 0}"#), "WRITE_UNKNOWN", 1),
        (Say::json(json!({"errcode": 500})), "WRITE_UNKNOWN", 1),
        (Say::json(json!({"state": 0, "errcode": "E500"})), "WRITE_UNKNOWN", 1),
        (Say::json(json!({"state": "2.0"})), "WRITE_REJECTED", 1),
        (Say::json(json!({"state": 0, "errcode": 500})), "WRITE_UNKNOWN", 1),
        (Say::Reply(200, vec![b' '; (16 << 20) + 1]), "WRITE_UNKNOWN", 1),
    ]
    .into_iter()
    .enumerate()
    {
        let before = platform.asked(WRITE_ROUTE).len();
        platform.say_to_writes(say);
        gateway
            .call("set_multi_values", &write_of("LAB.1", value))
            .await
            .assert_failed(code, WRITE_ROUTE);
        assert_eq!(platform.asked(WRITE_ROUTE).len() - before, requests, "case {value}");
    }
    gateway.finish().await;
}

#[tokio::test]
async fn a_login_without_a_token_is_refused_unless_its_status_says_nothing_of_the_credentials() {
    let page = "<html>planted: it&#x27;s%20wrong";
    for (status, body, is_refused) in [
        (403, &b""[..], true),
        (200, br#"{"errcode": "E1001"}"#, true),
        (200, br#"{"errcode": 0, "data": {"token": "planted"}}"#, true),
        (200, b"{\"errcode\": 1, \"msg\": \"\xc3\xdc\xc2\xeb\"}", true),
        (200, page.as_bytes(), true),
        (302, b"", true),
        (404, page.as_bytes(), false),
        (408, b"", false),
        (429, br#"{"errcode": 1}"#, false),
        (500, br#"{"data": {"access_token": "planted"}}"#, false),
    ] {
        let platform = Stub::start(move |_| Say::Reply(status, body.to_vec())).await;
        let home = Home::with_plant(&platform.url, "").await;
        let mut gateway = home.stdio(NEW).await;
        for _ in 0..3 {
            let reply = gateway.call("search_ai_systems", &json!({"project_key": "demo"})).await;
            assert_eq!(reply.text().contains("rest for 10 s"), is_refused, "{reply}");
            assert_lacks(reply.text(), &["planted"]);
        }
        // A slow machine may outlast the short pause.
        assert!(!is_refused || platform.asked("").len() == 1, "{status}");
        gateway.finish().await;
    }
}

#[tokio::test]
async fn a_read_has_the_code_of_its_status() {
    let backend = Stub::saying(Say::HangUp).await;
    let home = Home::with_plant(&backend.url, &freight_at(&backend.url)).await;
    let mut gateway = home.stdio(OLD).await;
    for (status, plant_code, freight_code) in [
        (403, "MCP_9001", "MCP_1003"),
        (404, "MCP_9001", "MCP_9001"),
        (429, "MCP_3001", "MCP_3001"),
        (500, "MCP_9001", "MCP_9001"),
        (502, "MCP_5001", "MCP_5001"),
        (504, "MCP_5001", "MCP_5001"),
        (505, "MCP_9001", "MCP_9001"),
    ] {
        backend.say(Say::text(status, ""));
        let plant = gateway.call("search_ai_systems", &json!({"project_key": "demo"})).await;
        plant.assert_failed(plant_code, &format!("HTTP {status}"));
        gateway
            .call("query_order", &json!({"keyword": "k"}))
            .await
            .assert_failed(freight_code, freight_code);
    }
    backend.say(Say::text(403, r#"{"code": "MCP_1002"}"#));
    gateway
        .call("query_order", &json!({"keyword": "k"}))
        .await
        .assert_failed("MCP_1002", "未开通");
    gateway.finish().await;
}

#[tokio::test]
async fn an_uncaught_exception_is_not_quoted_unless_its_code_is_mapped() {
    let backend = Stub::saying(Say::json(json!({"code": 0, "msg": "SQLSTATE"}))).await;
    for (codes, is_quoted) in [("{}", false), ("{ '0' = 'MCP_2001' }", true)] {
        let home = Home::new(&format!("{}\ncodes = {codes}", freight_at(&backend.url)));
        let output = home
            .run(&["call", "--present", "query_order", "keyword=k"])
            .await
            .failed(1, "调用失败");
        assert_eq!(output.err.contains("SQLSTATE"), is_quoted);
    }
}
