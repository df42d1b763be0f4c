//! Several instances that share a real Redis.

use std::process::Command;

use futures_util::future::join_all;
use opsgate_domain::digest::Digest;
use serde_json::{Value, json};

use crate::{
    harness::*,
    writes::{answering, yes},
};

const TRACK: &str = "query_track";

fn track() -> Value {
    json!({"number": "N1", "number_type": "order_no"})
}

async fn two_instances(redis: &RedisServer, settings: &str) -> (Home, [Server; 2]) {
    let home = Home::new(settings).with("OPSGATE_REDIS__URL", redis.url());
    let servers = [home.serve().await, home.serve().await];
    (home, servers)
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn of_200_concurrent_calls_over_two_instances_exactly_the_quota_reaches_the_back_end() {
    let (redis, backend) = (
        RedisServer::start(&[]).await,
        Stub::saying(Say::freight(json!([]))).await,
    );
    let (home, servers) = two_instances(
        &redis,
        &format!(
            "{}\n[rate_limit]\ntools.query_track = {{ calls = 20 }}",
            freight_at(&backend.url)
        ),
    )
    .await;
    let (session, other, arguments) = (
        home.session("E1", &[], "t1").await,
        home.session("E1", &[], "t1").await,
        track(),
    );
    let replies = join_all((0..200).map(|index| servers[index % 2].call(&session, TRACK, &arguments))).await;
    let refused: Vec<_> = replies
        .iter()
        .filter(|reply| reply["result"]["isError"] == true)
        .collect();
    assert_eq!(
        (
            refused.len(),
            backend.asked(TRACK).len(),
            backend.asked("enabled").len()
        ),
        (180, 20, 20)
    );
    for reply in refused {
        reply.assert_failed("MCP_3001", "调用过于频繁");
        assert!((1..=60).contains(&reply["result"]["_meta"]["retry_after_seconds"].as_u64().unwrap()));
    }
    servers[0].call(&other, TRACK, &arguments).await.content();
    servers[0]
        .call(&session, "list_order_filter_options", &json!({}))
        .await
        .content();
    assert_eq!(
        servers[1].list(&session).await.tool_names().len(),
        freight_examples().count()
    );
    assert_eq!(
        servers[1]
            .request(&session, OLD, "initialize", hello(OLD, json!({})))
            .await["result"]["serverInfo"]["name"],
        "opsgate"
    );
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_freight_call_makes_two_redis_round_trips_and_two_requests() {
    let (redis, backend) = (
        RedisServer::start(&[]).await,
        Stub::saying(Say::freight(json!([]))).await,
    );
    let (home, [server, _]) = two_instances(&redis, &freight_at(&backend.url)).await;
    let session = home.session("E1", &[], "t1").await;
    server.call(&session, TRACK, &track()).await.content();
    let monitor = Process::start(Command::new("redis-cli").env("REDISCLI_AUTH", REDIS_PASSWORD).args([
        "-p",
        &redis.port.to_string(),
        "monitor",
    ]));
    monitor.wait_for("OK").await;
    server.call(&session, TRACK, &track()).await.content();
    monitor.wait_for("PEXPIRE").await;
    let log = monitor.log();
    let commands: Vec<_> = log
        .lines()
        .filter(|line| line.contains("127.0.0.1"))
        .filter_map(|line| line.split('"').nth(1))
        .collect();
    assert_eq!((commands, backend.asked("").len()), (vec!["MGET", "EVALSHA"], 4));
    assert_lacks(&log, &[&session]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn hundreds_of_concurrent_callers_get_only_their_own_token_tools_and_rows() {
    let redis = RedisServer::start(&[]).await;
    let own_tool = |caller: usize| ["query_order", "query_outbound_list", "query_order_exact"][caller % 3];
    let backend = Stub::start(move |asked| {
        let caller: usize = asked.header("authorization").strip_prefix("Bearer token-").unwrap().parse().unwrap();
        let data = json!({"tools": [TRACK, own_tool(caller)], "records": [{"order_no": asked.body["number"], "location": caller}]});
        Say::freight(data).after(caller as u64 * 7 % 20)
    })
    .await;
    let (home, servers) = two_instances(&redis, &freight_at(&backend.url)).await;
    let key = |caller: usize| format!("opsgate:session:{}", Digest::of(format!("GWS_{caller}")).as_str());
    let records = (0..300).flat_map(|caller| {
        [
            key(caller),
            json!({"subject": caller, "mcp_token": format!("token-{caller}")}).to_string(),
        ]
    });
    redis
        .cli(
            &Vec::from_iter(["MSET".to_owned()].into_iter().chain(records))
                .iter()
                .map(String::as_str)
                .collect::<Vec<_>>(),
        )
        .await;
    let servers = &servers;
    join_all((0..300).map(async |caller| {
        let session = format!("GWS_{caller}");
        for round in 0..3 {
            let (server, number) = (&servers[(caller + round) % 2], format!("N{caller}-{round}"));
            let reply = server
                .call(&session, TRACK, &json!({"number": number, "number_type": "order_no"}))
                .await;
            assert_eq!(reply.content()["rows"], json!([[number, caller]]));
            let list = server.list(&session).await;
            assert!(
                list.tool_names().len() == 2 && list.tool_names().contains(&own_tool(caller)),
                "{list}"
            );
        }
    }))
    .await;
    home.run(&["session", "revoke", "--subject", "7"]).await.succeeded();
    assert_eq!(
        [
            servers[0].status_for("GWS_7").await,
            servers[1].status_for("GWS_7").await,
            servers[0].status_for("GWS_8").await
        ],
        [401, 401, 200]
    );
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn without_redis_nothing_gets_through_and_service_resumes_by_itself() {
    let (mut redis, backend) = (
        RedisServer::start(&[]).await,
        Stub::saying(Say::freight(json!([]))).await,
    );
    let (home, [server, _]) = two_instances(&redis, &freight_at(&backend.url)).await;
    let session = home.session("E1", &[], "t1").await;
    let assert_closed = async || {
        let post = || {
            server
                .post(&session, OLD, "tools/call", call_of(TRACK, &track()))
                .timeout(std::time::Duration::from_secs(4))
                .send()
        };
        assert!(
            join_all((0..30).map(|_| post()))
                .await
                .into_iter()
                .all(|response| response.unwrap().status() == 503)
        );
        assert_eq!([server.get("/readyz").await, server.get("/healthz").await], [503, 200]);
    };
    server.call(&session, TRACK, &track()).await.content();
    redis.process.signal("STOP");
    assert_closed().await;
    redis.process.signal("CONT");
    server.call(&session, TRACK, &track()).await.content();
    redis.process.kill();
    assert_closed().await;
    for _ in 0..2 {
        redis.restart().await;
        server.call(&session, TRACK, &track()).await.content();
    }
    redis.cli(&["ACL", "SETUSER", "default", "-@scripting"]).await;
    server
        .call(&session, TRACK, &track())
        .await
        .assert_failed("MCP_5001", "稍后再试");
    assert_eq!(backend.asked("").len(), 2 * 4);
    assert_lacks(&server.process.log(), &[REDIS_PASSWORD]);
}

#[tokio::test]
#[ignore = "needs redis-server and openssl"]
async fn redis_over_tls_works_with_a_trusted_certificate_only() {
    let (certificate, port) = (Certificate::new().await, free_port().to_string());
    let [file, key] = [&certificate.file, &certificate.key].map(|path| path.to_str().unwrap());
    let _redis = RedisServer::start(&[
        "--tls-port",
        &port,
        "--tls-cert-file",
        file,
        "--tls-key-file",
        key,
        "--tls-auth-clients",
        "no",
    ])
    .await;
    let home = Home::new(&format!("[redis]\nurl = 'rediss://:{REDIS_PASSWORD}@localhost:{port}'"));
    home.run(&["session", "list"]).await.failed(1, "certificate");
    let home = home.with("SSL_CERT_FILE", file);
    assert_eq!(
        home.serve().await.status_for(&home.session("E1", &[], "").await).await,
        200
    );
}

#[tokio::test]
#[ignore = "needs redis-server, php-cli and php-redis"]
async fn the_documented_php_issues_and_revokes_a_session() {
    let (redis, backend) = (
        RedisServer::start(&[]).await,
        Stub::saying(Say::freight(json!([]))).await,
    );
    let (home, [server, _]) = two_instances(&redis, &freight_at(&backend.url)).await;
    let page = std::fs::read_to_string(repository_file("docs/deployment.md")).unwrap();
    let functions = page.split("```php\n").nth(1).unwrap().split("```").next().unwrap();
    let php = async |statement: &str| {
        let connect = format!(
            "$redis = connectMcpRedis('127.0.0.1', {}, '{REDIS_PASSWORD}', 0);",
            redis.port
        );
        run(Command::new("php"), &format!("<?php {functions} {connect} {statement}"))
            .await
            .succeeded()
    };
    let session = php("echo issueMcpSession($redis, '员工1024', 'a/b+c=');").await;
    server.call(&session, TRACK, &track()).await.content();
    assert_eq!(backend.asked(TRACK)[0].header("authorization"), "Bearer a/b+c=");
    assert_eq!(
        home.run(&["session", "list", "--json"]).await.json()[0]["subject"],
        "员工1024"
    );
    php(&format!("revokeMcpSession($redis, hash('sha256', '{session}'));")).await;
    assert_eq!(server.status_for(&session).await, 401);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_ticket_from_one_instance_works_once_on_another_and_a_repeat_is_refused_on_both() {
    let (redis, platform) = (RedisServer::start(&[]).await, Stub::saying(Say::text(502, "")).await);
    let (home, [first, second]) = two_instances(&redis, &policy_for(&platform.url, "gateway")).await;
    home.add_project("demo", &platform.url, PASSWORD).await;
    let (session, call) = (
        home.session("E1", &["--project", "demo", "--write"], "").await,
        call_of("set_multi_values", &write_of("LAB.1", 1)),
    );
    let asked = first.request(&session, NEW, "tools/call", call.clone()).await;
    let ticket = redis.cli(&["KEYS", "opsgate:ticket:*"]).await;
    assert!((60..=120).contains(&redis.cli(&["TTL", ticket.trim()]).await.trim().parse::<u32>().unwrap()));
    redis.cli(&["PEXPIRE", ticket.trim(), "0"]).await;
    let late = answering(&call, &asked, yes());
    second
        .request(&session, NEW, "tools/call", late)
        .await
        .assert_failed("WRITE_REFUSED", "has expired");

    let answered = answering(
        &call,
        &first.request(&session, NEW, "tools/call", call.clone()).await,
        yes(),
    );
    second
        .request(&session, NEW, "tools/call", answered.clone())
        .await
        .assert_failed("WRITE_UNKNOWN", "outcome unknown");
    first
        .request(&session, NEW, "tools/call", answered)
        .await
        .assert_failed("WRITE_REFUSED", "used already");
    first
        .request(&session, NEW, "tools/call", call)
        .await
        .assert_failed("WRITE_REFUSED", "in doubt");
    assert_eq!(platform.asked(WRITE_ROUTE).len(), 1);
}

#[tokio::test]
#[ignore = "needs promtool"]
async fn promtool_accepts_the_metrics() {
    let (home, _demo) = Home::with_demo("").await;
    let (server, session) = (home.serve().await, home.session("E1", &["--project", "demo"], "").await);
    server
        .call(&session, "search_ai_systems", &json!({"project_key": "demo"}))
        .await
        .content();
    assert_eq!(server.status_for("GWS_none").await, 401);
    let (metrics, mut promtool) = (server.metrics().await, Command::new("promtool"));
    assert_eq!(metrics.matches("# TYPE opsgate_").count(), 5);
    promtool.args(["check", "metrics"]);
    run(promtool, &metrics).await.succeeded();
}
