use futures_util::future::join_all;
use opsgate::demo::freight::OPERATOR;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::harness::*;

#[tokio::test]
async fn stdio_and_http_give_the_same_list_and_results() {
    let (home, demo) = Home::with_demo("").await;
    home.configure(&format!(
        "{}\n{}",
        freight_at(&demo.freight.base_url),
        policy_for(&demo.plant.base_url("demo"), "client")
    ));
    let (server, session) = (
        home.serve().await,
        home.session("E1", &["--project", "*", "--write"], OPERATOR.token).await,
    );
    let result_of = |mut response: Value| {
        let id = response["result"]["_meta"]["request_id"].take();
        comparable(&response.to_string().replace(id.as_str().unwrap(), ""))
    };
    for revision in [OLD, NEW] {
        let mut stdio = home.stdio(revision).await;
        let list = server.request(&session, revision, "tools/list", json!({})).await;
        assert_eq!(
            (list.tool_names().len(), &list),
            (examples().len(), &stdio.list().await)
        );
        let failing = [
            (
                "query_track",
                json!({"number": "\"structuredContent\":{}", "number_type": "order_no"}),
            ),
            ("get_ai_online_v2", json!({})),
        ];
        for (tool, arguments) in examples().into_iter().chain(failing) {
            let over_http = server
                .request(&session, revision, "tools/call", call_of(tool, &arguments))
                .await;
            assert!(
                over_http["result"]["_meta"]["request_id"]
                    .as_str()
                    .unwrap()
                    .starts_with("rq_http_")
            );
            assert_eq!(result_of(over_http), result_of(stdio.call(tool, &arguments).await));
        }
        stdio.finish().await;
    }
}

#[tokio::test]
async fn text_that_looks_like_the_place_of_the_structured_content_stays_text() {
    let reply = json!({"errcode": 0, "structuredContent": {}, "note": "\"structuredContent\":{}"});
    let home = Home::with_plant(&Stub::saying(Say::json(reply.clone())).await.url, "").await;
    let (server, session) = (home.serve().await, home.session("E1", &["--project", "demo"], "").await);
    let mut message = request(
        OLD,
        0,
        "tools/call",
        call_of("search_ai_systems", &json!({"project_key": "demo"})),
    );
    message["id"] = reply["note"].clone();
    let response: Value = server
        .client
        .post(server.url("/mcp"))
        .bearer_auth(session)
        .json(&message)
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap();
    assert_eq!(
        (response.content(), response.text(), &response["id"]),
        (&reply, reply.to_string().as_str(), &reply["note"])
    );
}

#[tokio::test]
async fn only_a_live_session_gets_in_and_it_inherits_nothing() {
    let (home, _demo) = Home::with_demo("").await;
    let server = home.serve().await;
    let (empty, brief) = (
        home.session("E1", &[], "").await,
        home.session("E2", &["--ttl", "1ms"], "").await,
    );
    assert_eq!(server.list(&empty).await.tool_names(), [""; 0]);
    let claim =
        json!({"name": "project_list", "arguments": {}, "_meta": {"projects": "*", "mcp_token": OPERATOR.token}});
    assert_eq!(
        server.request(&empty, OLD, "tools/call", claim).await["error"]["code"],
        -32602
    );
    assert_eq!(
        server.call(&empty, "list_order_filter_options", &json!({})).await["error"]["code"],
        -32602
    );

    let unreadable = home.session("E3", &[], "").await;
    sql(
        &sqlite_url(&home.path("data/opsgate.db")),
        "UPDATE sessions SET record = 'a:1:{}' WHERE record LIKE '%E3%'",
    )
    .await;
    home.run(&["session", "revoke", "--subject", "E1"]).await.succeeded();
    for header in [
        &format!("Bearer {empty}"),
        &format!("bearer {brief}"),
        &format!("Bearer {unreadable}"),
        "Bearer GWS_unknown",
        "Bearer other",
        "GWS_x",
        "",
    ] {
        let response = server
            .client
            .post(server.url("/mcp"))
            .header("authorization", header)
            .send()
            .await
            .unwrap();
        assert_eq!(
            (
                response.status().as_u16(),
                response.headers()["www-authenticate"].to_str().unwrap()
            ),
            (401, "Bearer")
        );
        let message = response.json::<Value>().await.unwrap()["error"]["message"].to_string();
        assert!(message.contains("重新获取会话") && message.contains("Get a new one"));
    }
    server.process.wait_for("unreadable session record").await;
}

#[tokio::test]
async fn hosts_origins_methods_and_accept_headers_are_handled_as_documented() {
    let private = Home::new("");
    let public =
        Home::new("[http]\npublic_url = 'https://mcp.example.com'\nallowed_origins = ['https://App.example.com:443/']");
    for (home, cases) in [
        (
            private,
            [
                ("host", "LOCALHOST:1", 200),
                ("host", "mcp.example.com", 403),
                ("host", "a b", 403),
                ("origin", "http://localhost:5173", 200),
                ("origin", "http://localhost.evil.test", 403),
                ("origin", "null", 403),
            ],
        ),
        (
            public,
            [
                ("host", "mcp.example.com", 200),
                ("host", "evil.test", 403),
                ("origin", "https://mcp.example.com", 200),
                ("origin", "https://app.example.com", 200),
                ("origin", "https://mcp.example.com:8443", 403),
                ("origin", "http://localhost", 403),
            ],
        ),
    ] {
        let (server, session) = (home.serve().await, home.session("E1", &[], "").await);
        let ping = |path| {
            server
                .client
                .post(server.url(path))
                .bearer_auth(&session)
                .json(&request(OLD, 1, "ping", json!({})))
        };
        for (header, value, status) in cases
            .into_iter()
            .chain([("accept", "*/*", 200), ("accept", "application/json", 200)])
        {
            assert_eq!(
                ping("/mcp").header(header, value).send().await.unwrap().status(),
                status,
                "{header}: {value}"
            );
        }
        server
            .process
            .wait_for(&format!("Host not accepted: {}", cases[1].1))
            .await;
        assert_eq!(ping("/mcp/").send().await.unwrap().status(), 200);
        assert_eq!(
            join_all(["/mcp", "/healthz", "/readyz", "/metrics"].map(|path| server.get(path))).await,
            [405, 200, 200, 404]
        );
        let batch = ping("/mcp")
            .json(&json!([request(OLD, 1, "ping", json!({}))]))
            .send()
            .await
            .unwrap();
        assert_eq!(batch.json::<Value>().await.unwrap()["error"]["code"], -32600);
        assert_eq!(
            server.request(&session, OLD, "no/such", json!({})).await["error"]["code"],
            -32601
        );
    }
}

#[tokio::test]
async fn a_request_that_is_too_large_or_too_slow_is_refused() {
    let home = Home::new("");
    let (server, session) = (home.serve().await, home.session("E1", &[], "").await);
    let head = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAuthorization: Bearer {session}\r\nContent-Type: application/json\r\n"
    );
    let send = async |rest: String| {
        let mut stream = tokio::net::TcpStream::connect(&server.address).await.unwrap();
        stream.write_all((head.clone() + &rest).as_bytes()).await.unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).await.ok();
        reply.split(' ').nth(1).unwrap_or("closed").to_owned()
    };
    let ping = request(OLD, 1, "ping", json!({})).to_string();
    let statuses = join_all([
        send(format!(
            "Content-Length: {}\r\n\r\n{ping}{}",
            1 << 20,
            " ".repeat((1 << 20) - ping.len())
        )),
        send(format!("Content-Length: {}\r\n\r\n", (1 << 20) + 1)),
        send(format!(
            "Transfer-Encoding: chunked\r\n\r\n100001\r\n{}",
            " ".repeat((1 << 20) + 1)
        )),
        send(format!(
            "Content-Length: 400000\r\n\r\n{}{}",
            "[".repeat(200_000),
            "]".repeat(200_000)
        )),
        send("Content-Length: 9\r\n\r\n{".to_owned()),
    ]);
    assert_eq!(statuses.await, ["200", "413", "413", "413", "408"]);
}

#[tokio::test]
async fn no_log_holds_a_secret_and_the_metrics_count_a_known_run() {
    let backend = Stub::saying(Say::freight(json!({"records": [{"order_no": "planted-row"}]}))).await;
    let home = Home::new(&format!(
        "{}\n[log]\nlevel = 'trace'\n[rate_limit]\ncalls = 2",
        freight_at(&backend.url)
    ));
    let (server, session) = (home.serve().await, home.session("E1", &[], "planted-token").await);
    let track = call_of(
        "query_track",
        &json!({"number": "planted-argument", "number_type": "order_no"}),
    );
    for (session, params) in [
        (&*session, &track),
        (&session, &track),
        (&session, &track),
        (&session, &call_of("planted", &json!({}))),
        ("GWS_planted", &track),
    ] {
        let post = server
            .post(session, OLD, "tools/call", params.clone())
            .header("cookie", "planted-cookie")
            .header("x-request-id", "planted-id");
        post.send().await.unwrap();
    }
    server.process.wait_for("unknown session").await;
    let (log, metrics) = (server.process.log(), server.metrics().await);
    assert_lacks(&(log.clone() + &metrics), &["planted", &session]);
    let line: Value = serde_json::from_str(log.lines().nth(1).unwrap()).unwrap();
    let hash = home.run(&["session", "list", "--json"]).await.json()[0]["hash"].take();
    assert_eq!(
        json!(["transport", "tool", "subject", "session", "outcome"].map(|key| &line[key])),
        json!(["http", "query_track", "E1", hash, "ok"])
    );
    assert!(
        line["duration_ms"].is_number()
            && line["client_request"].as_str().unwrap().len() == 12
            && log.lines().count() == 6,
        "{log}"
    );
    for sample in [
        r#"opsgate_calls_total{tool="query_track",outcome="ok"} 2"#,
        r#"opsgate_calls_total{tool="query_track",outcome="MCP_3001"} 1"#,
        r#"opsgate_calls_total{tool="unknown",outcome="UNKNOWN_TOOL"} 1"#,
        r#"opsgate_call_seconds_count{tool="query_track"} 3"#,
        r#"opsgate_backend_seconds_count{connector="freight"} 4"#,
        r#"opsgate_in_flight{connector="freight"} 0"#,
        r#"opsgate_refused_requests_total{reason="session"} 1"#,
    ] {
        assert!(
            metrics.lines().any(|line| line == sample),
            "{sample} is not in:\n{metrics}"
        );
    }
    assert!(
        backend
            .asked("")
            .iter()
            .all(|asked| asked.header("cookie").is_empty() && asked.header("x-request-id").starts_with("rq_http_"))
    );
}

#[tokio::test]
async fn the_demo_server_prints_a_ready_session_and_ignores_other_settings() {
    let server = Server::start(Home::new("[redis]\nurl = 'nonsense'").command(&["--demo", "serve"])).await;
    let log = server.process.log();
    assert_eq!(
        server
            .list(log.lines().find(|line| line.starts_with("GWS_")).unwrap())
            .await
            .tool_names()
            .len(),
        demo_examples().len()
    );
}

#[cfg(unix)]
#[tokio::test]
async fn sigterm_lets_a_call_finish_and_a_disconnect_stops_a_read() {
    let platform = Stub::saying(Say::json(json!({"errcode": 0})).after(600_000)).await;
    let home = Home::with_plant(&platform.url, "").await;
    let (mut server, session) = (home.serve().await, home.session("E1", &["--project", "demo"], "").await);
    let search = json!({"project_key": "demo"});
    tokio::select! {
        _ = server.call(&session, "search_ai_systems", &search) => panic!("answered"),
        () = platform.wait_for("search", 1) => {}
    }
    server.process.wait_for("CANCELLED").await;

    platform.say(Say::json(json!({"errcode": 0})).after(1000));
    let stop = async {
        platform.wait_for("search", 2).await;
        server.process.signal("TERM");
    };
    tokio::join!(server.call(&session, "search_ai_systems", &search), stop)
        .0
        .content();
    assert_eq!(server.process.exit_status().await, Some(0));
}
