//! The habits of real clients and proxies.

use serde_json::{Value, json};

use crate::harness::*;

/// Each has the id 7, and cannot be read. With the error's code and words.
fn unreadable_requests() -> Vec<(String, i32, &'static str)> {
    let with_params = |params: &str| format!(r#"{{"method":"tools/call","params":{params},"jsonrpc":"2.0","id":7}}"#);
    let with_keyword = |keyword: &str| {
        with_params(&format!(
            r#"{{"name":"search_ai_systems","arguments":{{"keyword":{keyword}}}}}"#
        ))
    };
    vec![
        (with_keyword(r#""cut \ud83d""#), -32700, "half an emoji"),
        (
            with_keyword(&["[".repeat(200), "]".repeat(200)].concat()),
            -32700,
            "nested too deeply",
        ),
        (
            with_keyword(&json!(vec![0; 20_001]).to_string()),
            -32600,
            "20,000 JSON values",
        ),
        (
            r#"{"jsonrpc":"2.0","id":7,"method":"tools/list""#.to_owned(),
            -32700,
            "not valid JSON",
        ),
        (
            r#"{"jsonrpc":"1.0","id":7,"method":"tools/list"}"#.to_owned(),
            -32600,
            "not a valid MCP request",
        ),
    ]
}

#[tokio::test]
async fn every_request_with_an_id_gets_an_answer() {
    let home = Home::new("");
    let (mut gateway, server, session) = (
        home.stdio(OLD).await,
        home.serve().await,
        home.session("E1", &[], "").await,
    );
    for (request, code, words) in unreadable_requests() {
        gateway.send(&request).await;
        let over_http = server
            .post(&session, OLD, "tools/call", json!({}))
            .body(request)
            .send()
            .await
            .unwrap();
        assert_eq!(over_http.headers()["content-type"], "application/json; charset=utf-8");
        for answer in [gateway.receive().await, over_http.json().await.unwrap()] {
            assert_eq!(
                (&answer["id"], &answer["error"]["code"]),
                (&json!(7), &json!(code)),
                "{answer}"
            );
            assert_holds(answer["error"]["message"].as_str().unwrap(), words);
        }
    }
    gateway
        .send(format!(
            r#"{{"method":"ping","params":{{"a":"{}"}},"jsonrpc":"2.0","id":"last"}}"#,
            "a".repeat(3 << 20)
        ))
        .await;
    assert_eq!(gateway.receive().await["id"], "last");
    gateway.finish().await;

    let refusal: Value = server
        .post("GWS_unknown", NEW, "ping", json!({}))
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap();
    assert_eq!((refusal.get("id"), &refusal["error"]["code"]), (None, &json!(-32600)));
    let success = server
        .post(&session, OLD, "ping", json!({"_meta": {"a": ",".repeat(30_000)}}))
        .send()
        .await
        .unwrap();
    assert_eq!(
        (
            success.status().as_u16(),
            success.headers()["content-type"].to_str().unwrap()
        ),
        (200, "application/json; charset=utf-8")
    );
}

#[tokio::test]
async fn arguments_that_clients_add_are_dropped_unsent() {
    let platform = Stub::start(Say::as_a_healthy_platform).await;
    let own = "tools.own = { description = 'a', method = 'GET', path = '/own', fields = ['*'], arguments.toolCallId = { type = 'text' } }";
    let home = Home::with_plant(
        &platform.url,
        &format!("[services.a]\nbase_url = '{}'\n{own}", platform.url),
    )
    .await;
    let mut gateway = home.stdio(OLD).await;
    gateway
        .call("project_list", &json!({"random_string": "x", "toolCallId": "call_1"}))
        .await
        .content();
    gateway
        .call(
            "search_ai_systems",
            &json!({"project_key": "demo", "toolCallId": "call_1"}),
        )
        .await
        .content();
    assert_lacks(&platform.asked("system/search")[0].body.to_string(), &["call_1"]);
    let filled = gateway
        .call(
            "search_ai_systems",
            &json!({"project_key": "demo", "random_string": "x"}),
        )
        .await;
    filled.assert_failed("BAD_ARGUMENTS", "random_string");
    gateway.call("own", &json!({"toolCallId": "a"})).await.content();
    assert_eq!(platform.asked("/own?toolCallId=a").len(), 1);
    gateway.finish().await;
}

#[tokio::test]
async fn a_proxy_may_rewrite_the_host_to_an_allowed_one() {
    let home = Home::new("http = { public_url = 'https://mcp.example.com', allowed_hosts = 'opsgate.internal:8700' }");
    let (server, session) = (home.serve().await, home.session("E1", &[], "").await);
    for (host, status) in [
        ("Opsgate.Internal", 200),
        ("mcp.example.com", 200),
        ("other.internal", 403),
    ] {
        let reply = server
            .post(&session, OLD, "ping", json!({}))
            .header("host", host)
            .send()
            .await
            .unwrap();
        assert_eq!(reply.status(), status, "{host}");
    }
    for (settings, words) in [
        ("http.allowed_hosts = '*'", "must be a host name"),
        ("http.memory = 512", "with its unit"),
    ] {
        Home::new(settings).run(&["tools"]).await.failed(2, words);
    }
}
