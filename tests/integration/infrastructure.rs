//! Real Redis, MySQL and nginx, as they are run in production.

use std::{
    fs,
    process::Command,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use futures_util::future::join_all;
use serde_json::json;
use sqlx::{Connection, Executor, MySqlConnection};

use crate::{
    harness::*,
    sign_in::Gate,
    writes::{batch, writable},
};

const WRITE: &str = "set_multi_values";

async fn becomes(server: &Server, status: u16) {
    eventually(&format!("/readyz is {status}"), async || {
        server.get("/readyz").await == status
    })
    .await;
}

/// Sign-in, OAuth, a write, the admin page and a revocation, which between them send every kind of command.
async fn everything_works_on(redis_url: &str) {
    let gate = Gate::with(|platform| format!("redis.url = '{redis_url}'\n{}", policy_for(platform, "gateway"))).await;
    let mut person = gate.person("E1", &["engineer", "admin"]).await;
    let (session, _second) = (
        gate.connect(&mut person, true).await,
        gate.connect(&mut person, false).await,
    );
    let call = call_of(WRITE, &batch("LAB.A=1 LAB.B=2"));
    let asked = gate.server.request(&session, NEW, "tools/call", call.clone()).await;
    gate.server
        .request(
            &session,
            NEW,
            "tools/call",
            crate::writes::answering(&call, &asked, crate::writes::yes()),
        )
        .await
        .content();
    for action in ["pause", "resume"] {
        assert_eq!(
            person
                .post("/admin", &[("action", action), ("target", "demo")])
                .await
                .status,
            200
        );
    }
    assert_lacks(&gate.home.run(&["doctor"]).await.succeeded(), &["Redis answered"]);
    gate.home
        .run(&["session", "revoke", "--subject", "E1"])
        .await
        .succeeded();
    assert_eq!(gate.server.status_for(&session).await, 401);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn no_command_spans_hash_slots() {
    let redis = RedisServer::start(&["--cluster-enabled", "yes", "--cluster-port", &free_port().to_string()]).await;
    redis.cli(&["cluster", "addslotsrange", "0", "16383"]).await;
    eventually("the cluster is up", async || {
        redis.cli(&["cluster", "info"]).await.contains("cluster_state:ok")
    })
    .await;
    everything_works_on(&redis.url()).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_acl_line_that_doctor_prints_is_enough() {
    let redis = RedisServer::start(&[]).await;
    redis
        .cli(&["ACL", "SETUSER", "gate", "on", ">secret", "~*", "+@all", "-mget"])
        .await;
    let url = format!("redis://gate:secret@127.0.0.1:{}/1", redis.port);
    let home = Home::new(&format!("redis.url = '{url}'"));
    assert_eq!(home.serve().await.get("/readyz").await, 503);
    let report = home.run(&["doctor"]).await.failed(1, "failed").out;
    let rules = report
        .split_once("ACL SETUSER NAME ")
        .unwrap()
        .1
        .lines()
        .next()
        .unwrap();
    redis
        .cli(
            &[
                vec!["ACL", "SETUSER", "gate", "reset", "on", ">secret"],
                rules.split(' ').collect(),
            ]
            .concat(),
        )
        .await;
    everything_works_on(&url).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn health_is_red_on_a_replica_and_out_of_memory_and_doctor_sees_foreign_keys() {
    let redis = RedisServer::start(&[]).await;
    let home = Home::new(&format!("redis.url = '{}'", redis.url()));
    let (server, nowhere) = (home.serve().await, free_port().to_string());
    for (fault, mend, words) in [
        (
            &["replicaof", "127.0.0.1", &nowhere][..],
            &["replicaof", "no", "one"][..],
            "is a replica",
        ),
        (
            &["config", "set", "maxmemory", "1"],
            &["config", "set", "maxmemory", "0"],
            "out of memory",
        ),
    ] {
        redis.cli(fault).await;
        becomes(&server, 503).await;
        assert_holds(&home.run(&["doctor"]).await.failed(1, "failed").out, words);
        redis.cli(mend).await;
        becomes(&server, 200).await;
    }
    home.session("E1", &[], "").await;
    assert_lacks(&home.run(&["doctor"]).await.succeeded(), &["Cache::clear"]);
    redis.cli(&["set", "think:cache", "1"]).await;
    assert_holds(&home.run(&["doctor"]).await.succeeded(), "Cache::clear");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn health_is_red_on_a_full_disk_and_sqlite_recovers_from_being_read_only() {
    let (home, _platform) = writable("client", "").await;
    let server = home.serve().await;
    becomes(&server, 200).await;
    fs::remove_file(home.path("data/audit.jsonl")).unwrap();
    std::os::unix::fs::symlink("/dev/full", home.path("data/audit.jsonl")).unwrap();
    becomes(&server, 503).await;
    assert_holds(&home.run(&["doctor"]).await.failed(1, "failed").out, "No space left");
    fs::remove_file(home.path("data/audit.jsonl")).unwrap();
    becomes(&server, 200).await;

    // An open connection is read-only for good once its file has been replaced, as by a restore.
    fs::copy(home.path("data/opsgate.db"), home.path("restored.db")).unwrap();
    fs::rename(home.path("restored.db"), home.path("data/opsgate.db")).unwrap();
    becomes(&server, 503).await;
    server.process.wait_for("readonly").await;
    becomes(&server, 200).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_write_waits_for_a_replica_and_is_not_sent_again_after_a_fail_over() {
    let options = ["--masterauth", REDIS_PASSWORD, "--repl-diskless-sync-delay", "0"];
    let (mut master, replica) = (RedisServer::start(&options).await, RedisServer::start(&options).await);
    replica.cli(&["replicaof", "127.0.0.1", &master.port.to_string()]).await;
    eventually("replication", async || {
        master.cli(&["info", "replication"]).await.contains("state=online")
    })
    .await;
    let (port, dead) = (free_port(), free_port());
    let settings = format!(
        "redis = {{ url = 'redis://:{REDIS_PASSWORD}@127.0.0.1:{dead}/0', sentinel = {{ master = 'main', nodes = '127.0.0.1:{dead}, 127.0.0.1:{port}' }} }}"
    );
    let (home, platform) = writable("client", &settings).await;
    let watch = format!(
        "bind 127.0.0.1\nport {port}\nsentinel monitor main 127.0.0.1 {} 1\nsentinel auth-pass main {REDIS_PASSWORD}\nsentinel down-after-milliseconds main 2000\n",
        master.port
    );
    fs::write(home.path("sentinel.conf"), watch).unwrap();
    let sentinel = Process::start(
        Command::new("redis-server")
            .arg(home.path("sentinel.conf"))
            .arg("--sentinel"),
    );
    sentinel.wait_for("+slave").await;
    let (server, session) = (
        home.serve().await,
        home.session("E1", &["--project", "demo", "--write"], "").await,
    );

    replica.process.signal("STOP");
    let unconfirmed = server.call(&session, WRITE, &batch("LAB.A=1")).await;
    replica.process.signal("CONT");
    unconfirmed.assert_failed("WRITE_REFUSED", "a repeat cannot be ruled out");
    server.call(&session, WRITE, &batch("LAB.A=1")).await.content();

    master.process.kill();
    eventually("service is back", async || server.status_for(&session).await == 200).await;
    server
        .call(&session, WRITE, &batch("LAB.A=1"))
        .await
        .assert_failed("WRITE_ALREADY_SENT", "");
    server.call(&session, WRITE, &batch("LAB.A=2")).await.content();
    assert_eq!(platform.asked(WRITE_ROUTE).len(), 2);
    Home::new("redis.sentinel = { master = 'a', nodes = ['h'] }")
        .run(&["tools"])
        .await
        .failed(2, "and redis.url");
}

#[tokio::test]
async fn an_unknown_option_in_a_mysql_url_stops_the_start() {
    for setting in ["database", "audit"] {
        let home = Home::new(&format!(
            "{setting}.url = 'mysql://app:planted@127.0.0.1:1/app?ssl_mode=verify_identity'"
        ));
        assert_lacks(
            &home.run(&["tools"]).await.failed(2, "has an unknown option").err,
            &["planted"],
        );
    }
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn doctor_tells_of_clear_text_and_a_change_under_a_lock_may_have_been_applied() {
    let mysql = MySqlServer::start().await;
    sql(
        &mysql.url,
        "CREATE TABLE sys_config (config_key VARCHAR(100) PRIMARY KEY, config_value TEXT)",
    )
    .await;
    let platform = Stub::start(Say::as_a_healthy_platform).await;
    let home = Home::with_plant(&platform.url, &format!("database.url = '{}'", mysql.url)).await;
    assert_holds(
        &home.run(&["doctor"]).await.succeeded(),
        "passwords and tokens travel unencrypted",
    );

    let mut other_application = MySqlConnection::connect(&mysql.url).await.unwrap();
    other_application
        .execute("BEGIN; SELECT * FROM sys_config FOR UPDATE")
        .await
        .unwrap();
    home.run(&["project", "remove", "demo"])
        .await
        .failed(1, "may have been applied");

    // Either the server has no TLS, or nothing vouches for its certificate.
    home.configure(&format!(
        "database.url = '{}'",
        mysql.url.replace("disabled", "verify_identity")
    ));
    assert_holds(
        &home.run(&["doctor"]).await.failed(1, "failed").out,
        "ssl-mode=disabled",
    );
}

#[tokio::test]
#[ignore = "needs redis-server, nginx and openssl"]
async fn ten_rolling_restarts_behind_nginx_lose_no_call() {
    let (redis, certificate, port) = (RedisServer::start(&[]).await, Certificate::new().await, free_port());
    let platform = Stub::saying(Say::json(json!({"errcode": 0, "results": []})).after(5)).await;
    let home = Home::with_plant(
        &platform.url,
        &format!("redis.url = '{}'\nrate_limit.calls = 1000000", redis.url()),
    )
    .await;
    let session = home.session("E1", &["--project", "demo"], "").await;
    let addresses = [free_port(), free_port()].map(|port| format!("127.0.0.1:{port}"));
    let start = async |address: &str| {
        let process = Process::start(home.command(&["serve"]).env("OPSGATE_HTTP__LISTEN", address));
        process.wait_for("listening").await;
        process
    };
    let mut instances = [start(&addresses[0]).await, start(&addresses[1]).await];
    let _nginx = certificate.nginx(port, [&addresses[0], &addresses[1]]).await;

    let root = reqwest::Certificate::from_pem(&fs::read(&certificate.file).unwrap()).unwrap();
    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([root])
        .build()
        .unwrap();
    let call = request(
        OLD,
        1,
        "tools/call",
        call_of("search_ai_systems", &json!({"project_key": "demo"})),
    );
    let is_over = AtomicBool::new(false);
    let caller = async |_| {
        while !is_over.load(Relaxed) {
            let reply = client
                .post(format!("https://localhost:{port}/mcp"))
                .bearer_auth(&session)
                .json(&call)
                .send()
                .await
                .unwrap();
            assert_eq!(reply.status(), 200);
            reply.json::<serde_json::Value>().await.unwrap().content();
            pause(10).await;
        }
    };
    let restarts = async {
        for turn in (0..2).cycle().take(10) {
            platform.wait_for("search", platform.asked("search").len() + 100).await;
            instances[turn].signal("TERM");
            assert_eq!(instances[turn].exit_status().await, Some(0));
            instances[turn] = start(&addresses[turn]).await;
        }
        is_over.store(true, Relaxed);
    };
    tokio::join!(join_all((0..8).map(caller)), restarts);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_script_that_meets_a_replica_makes_the_gateway_connect_again() {
    let redis = RedisServer::start(&[]).await;
    let home = Home::with_plant("http://127.0.0.1:1", &format!("redis.url = '{}'", redis.url())).await;
    let (server, session) = (home.serve().await, home.session("E1", &["--project", "demo"], "").await);
    server.call(&session, "project_list", &json!({})).await.content();
    let newest_connection = async || {
        let clients = redis.cli(&["client", "list"]).await;
        let gateways = clients.lines().rfind(|line| line.contains("cmd=evalsha")).unwrap();
        gateways.split(' ').next().unwrap().to_owned()
    };
    let before = newest_connection().await;

    redis.cli(&["replicaof", "127.0.0.1", &free_port().to_string()]).await;
    server
        .call(&session, "project_list", &json!({}))
        .await
        .assert_failed("MCP_5001", "quota");
    server.process.wait_for("Redis answered READONLY").await;
    server
        .call(&session, "project_list", &json!({}))
        .await
        .assert_failed("MCP_5001", "quota");
    assert_ne!(newest_connection().await, before);
}
