use opsgate::demo::freight::OPERATOR;
use serde_json::json;

use crate::harness::*;

/// Expects a failed check whose one line holds the cause and the mend.
async fn diagnoses(home: &Home, arguments: &[&str], cause: &str, mend: &str) {
    let output = home
        .run(&[&["doctor"], arguments].concat())
        .await
        .failed(1, "check(s) failed");
    assert!(
        output
            .out
            .lines()
            .any(|line| line.starts_with("FAIL") && line.contains(cause) && line.contains(mend)),
        "{cause} / {mend}:\n{}",
        output.out
    );
    assert_lacks(&format!("{output:?}"), &["planted", PASSWORD, OPERATOR.token]);
}

#[tokio::test]
async fn a_healthy_set_up_passes_and_nothing_is_written_or_exported() {
    let demo = opsgate::demo::Demo::start().await.unwrap();
    let (plant, freight) = (demo.plant.base_url("demo"), demo.freight.base_url.clone());
    let recorder = Stub::start(move |asked| {
        Say::Forward(if asked.target.starts_with("/mcp") {
            freight.clone()
        } else {
            plant.clone()
        })
    })
    .await;
    let home = Home::with_plant(
        &recorder.url,
        &format!(
            "{}\n{}",
            freight_at(&recorder.url),
            policy_for(&recorder.url, "gateway")
        ),
    )
    .await;
    let report = home.run(&["doctor"]).await.succeeded();
    assert!(
        report.lines().all(|line| line.starts_with("ok ")) && report.lines().count() == 15,
        "{report}"
    );

    let keys = home
        .run(&[
            "doctor",
            "--call",
            "query_track",
            r#"{"number": "SZ26010001", "number_type": "order_no"}"#,
        ])
        .await
        .succeeded();
    assert_holds(
        &keys,
        "keys that came: description, event_time, location, order_no, status_name",
    );
    assert_lacks(&keys, &["SZ26010001", "已入仓"]);
    assert_holds(
        &home
            .run(&["doctor", "--call", "search_ai_systems", "project_key=demo"])
            .await
            .succeeded(),
        "answered",
    );
    for tool in ["export_pending_outbound_orders", "set_multi_values"] {
        home.run(&["doctor", "--call", tool, "{}"])
            .await
            .failed(2, "never writes");
    }
    home.run(&["doctor", "--call", "query_trak", "{}"])
        .await
        .failed(2, "Did you mean query_track?");
    assert!(
        recorder
            .asked("")
            .iter()
            .all(|asked| !asked.target.contains("/export") && !asked.target.contains(WRITE_ROUTE))
    );
}

#[tokio::test]
async fn each_plant_fault_gets_its_cause_and_its_mend() {
    let (home, demo) = Home::with_demo("").await;
    let base_url = demo.plant.base_url("demo");
    for (settings, cause, mend) in [
        (
            "[plant]\nexpired_token_codes = 403".to_owned(),
            "answered with errcode 401",
            "Set plant.expired_token_codes = [401]",
        ),
        (
            policy_for("http://elsewhere", "client"),
            "reviewed for http://elsewhere",
            "plant.writes.demo.base_url",
        ),
        (
            policy_for(&base_url, "client").replace("writes.demo", "writes.Demo"),
            "a policy for Demo, but no such project",
            "[plant.writes.KEY]",
        ),
        (
            "[database]\nkey_column = 'key'".to_owned(),
            "no such column",
            "database.key_column",
        ),
        (
            "[database]\nurl = 'sqlite://absent.db'".to_owned(),
            "unable to open",
            "database.url",
        ),
    ] {
        home.configure(&settings);
        diagnoses(&home, &[], cause, mend).await;
    }
    home.configure(&policy_for(&base_url, "gateway"));
    std::fs::remove_file(home.path("data/audit.jsonl")).unwrap();
    std::fs::create_dir(home.path("data/audit.jsonl")).unwrap();
    diagnoses(&home, &[], "so no write is sent", "data_dir").await;

    home.configure("");
    let closed = format!("http://127.0.0.1:{}", free_port());
    for (url, password, cause, mend) in [
        (
            base_url.as_str(),
            "planted",
            "wrong username or password",
            "opsgate project add demo",
        ),
        (
            &demo.plant.base_url("wrong"),
            PASSWORD,
            "HTTP 404",
            "Check the base_url",
        ),
        (&closed, PASSWORD, "could not connect", "Check the base_url"),
        (
            &base_url.replace("http:", "https:"),
            PASSWORD,
            "could not connect",
            "does not speak TLS",
        ),
        (
            &Stub::saying(Say::json(json!({"code": 0}))).await.url,
            PASSWORD,
            "not with the expected JSON",
            "docs/plant.md",
        ),
        (
            &Stub::saying(Say::text(403, "no")).await.url,
            PASSWORD,
            "HTTP 403",
            "may read AI systems",
        ),
        (
            &Stub::saying(Say::text(500, "oops")).await.url,
            PASSWORD,
            "would not lead to a new login",
            "plant.token_ttl",
        ),
    ] {
        home.add_project("demo", url, password).await;
        diagnoses(&home, &[], cause, mend).await;
    }
}

#[tokio::test]
async fn each_fault_of_another_applications_table_gets_its_cause_and_its_mend() {
    let (demo, home) = (
        opsgate::demo::Demo::start().await.unwrap(),
        Home::new("[database]\nurl = 'sqlite://app.db'"),
    );
    let database = sqlite_url(&home.path("app.db"));
    sql(&database, "CREATE TABLE other (a)").await;
    diagnoses(&home, &[], "no such table: sys_config", "database.table").await;
    sql(
        &database,
        "CREATE TABLE sys_config (config_key CHECK (config_key NOT LIKE '%token%'), config_value)",
    )
    .await;
    home.add_project("demo", &demo.plant.base_url("demo"), PASSWORD).await;
    diagnoses(&home, &[], "token row: cannot be written", "Grant INSERT and UPDATE").await;
    home.call("search_ai_systems", &json!({"project_key": "demo"}))
        .await
        .failed(0, "token row cannot be written");
    sql(
        &database,
        r#"UPDATE sys_config SET config_value = '[{"password": "planted"}, {"project_key": "off", "enabled": 0}]'"#,
    )
    .await;
    diagnoses(&home, &[], "project entry 1: project_key is missing", "Mend the entry").await;
    sql(&database, r#"UPDATE sys_config SET config_value = '"planted"'"#).await;
    diagnoses(&home, &[], "not a JSON array", "Mend the row").await;
}

#[tokio::test]
async fn each_freight_fault_gets_its_cause_and_its_mend() {
    let backend = Stub::saying(Say::HangUp).await;
    let home = Home::new(&format!("{}\ntimeout = '1s'", freight_at(&backend.url)));
    for (say, cause, mend) in [
        (
            Say::json(json!({"code": 1, "msg": "planted", "data": {"tools": []}})),
            "answered code 1",
            "freight.success_code = \"1\"",
        ),
        (Say::text(401, "planted"), "HTTP 401", "freight.token"),
        (Say::text(403, ""), "HTTP 403", "Grant it"),
        (Say::text(404, ""), "HTTP 404", "freight.enabled_tools_path"),
        (Say::text(500, ""), "HTTP 500", "back end's own log"),
        (
            Say::freight(json!({"list": []})),
            "tools is missing",
            "[freight.layout]",
        ),
        (Say::HangUp.after(5000), "timed out", "freight.timeout"),
    ] {
        backend.script(move |_| say.clone());
        diagnoses(&home, &[], cause, mend).await;
    }
    let groups = json!([{"key": "status", "options": [{"value": "1", "label": "planted", "sort": 1}]}]);
    backend.say(Say::freight(
        json!({"groups": groups, "records": [{"order_no": "planted", "cost": "planted", "id": 1}]}),
    ));
    diagnoses(&home, &[], "unknown key sort", "freight.ignored_fields").await;
    let track = ["--call", "query_track", "number=1", "number_type=order_no"];
    diagnoses(
        &home,
        &track,
        "unknown key cost",
        r#"Add ["cost", "id"] to freight.ignored_fields"#,
    )
    .await;
    backend.say(Say::freight(json!({"records": [{"time": 1}]})));
    diagnoses(
        &home,
        &track,
        "unknown key time",
        "list them in freight.tools.query_track.columns",
    )
    .await;
    backend.say(Say::freight(json!({"data": []})));
    diagnoses(&home, &track, "records is missing at /data/records", "[freight.layout]").await;
    backend.say(Say::json(json!({"code": 0})));
    diagnoses(&home, &track, "answered code 0", "ThinkPHP exception").await;
    backend.say(Say::freight(json!({"records": [{"order_no": []}]})));
    diagnoses(&home, &track, "a list or object under order_no", "follow the contract").await;

    home.configure(&format!("[freight]\nbase_url = '{}'", backend.url));
    assert_holds(&home.run(&["doctor"]).await.succeeded(), "OPSGATE_FREIGHT__TOKEN");
}

#[tokio::test]
async fn an_unreachable_redis_and_an_unsafe_server_get_their_mends() {
    diagnoses(
        &Home::new(&format!("[redis]\nurl = 'redis://:planted@127.0.0.1:{}'", free_port())),
        &[],
        "Redis cannot be reached",
        "redis.url",
    )
    .await;
    diagnoses(
        &Home::new("[http]\nlisten = '0.0.0.0:8700'"),
        &[],
        "would not start",
        "http.public_url",
    )
    .await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_real_redis_is_checked_for_scripts_eviction_and_persistence() {
    let redis = RedisServer::start(&[]).await;
    let home = Home::new(&format!("[redis]\nurl = '{}'", redis.url()));
    assert_eq!(
        home.run(&["doctor"]).await.succeeded().matches("ok    redis").count(),
        4
    );
    redis
        .cli(&[
            "CONFIG",
            "SET",
            "appendonly",
            "no",
            "maxmemory",
            "99mb",
            "maxmemory-policy",
            "allkeys-lru",
        ])
        .await;
    assert_eq!(
        home.run(&["doctor"]).await.succeeded().matches("warn  redis").count(),
        2
    );
    redis.cli(&["ACL", "SETUSER", "default", "-@scripting", "-info"]).await;
    diagnoses(&home, &[], "NOPERM", "+evalsha").await;
    diagnoses(
        &home.with("OPSGATE_REDIS__URL", redis.url().replace("-password", "")),
        &[],
        "WRONGPASS",
        "password in redis.url",
    )
    .await;
}

#[tokio::test]
#[ignore = "needs nginx and openssl"]
async fn an_untrusted_certificate_gets_a_mend_that_works() {
    let (certificate, port, backend) = (
        Certificate::new().await,
        free_port(),
        Stub::saying(Say::all_enabled()).await,
    );
    let address = backend.url.trim_start_matches("http://");
    let _nginx = certificate.nginx(port, [address, address]).await;
    backend.script(|_| Say::freight(json!({"tools": []})));
    let home = Home::new(&format!(
        "{}\nenabled_tools_path = '/mcp'",
        freight_at(&format!("https://localhost:{port}"))
    ));
    diagnoses(
        &home,
        &[],
        "certificate is not trusted",
        "upstream.trusted_certificates",
    )
    .await;
    assert_holds(
        &home
            .with("SSL_CERT_FILE", certificate.file.display())
            .run(&["doctor"])
            .await
            .succeeded(),
        "none of our tools",
    );
}

#[tokio::test]
async fn all_three_plant_reads_are_tried_and_what_was_understood_is_shown() {
    let platform = Stub::saying(Say::HangUp).await;
    let home = Home::with_plant(&platform.url, "").await;
    for (strategies, details, finding) in [
        (
            json!({"errcode": 0, "results": [{"auto_exec": true}]}),
            json!({"C1": {"status": 1.0, "control_mode": 0}}),
            "found C1; its newest strategy was automatic control; its online status is abnormal, with advice only",
        ),
        (
            json!({"errcode": 0, "results": []}),
            json!({"C1": {"status": 7, "control_mode": "1"}}),
            "it has no strategy; its online status is not stated, with automatic control",
        ),
        (json!({"errcode": 0}), json!([]), "it has no online status"),
        (
            json!({"errcode": 9}),
            json!([]),
            "search_ai_rcmd_operation answered errcode 9",
        ),
    ] {
        platform.script(move |asked| match asked.target.rsplit('/').next().unwrap() {
            "password_login" => Say::json(json!({"errcode": 0, "token": PLANT_TOKEN})),
            "search" => Say::json(json!({"errcode": 0, "results": [{"code": "C1"}]})),
            "search_ai_rcmd_operation" => Say::json(strategies.clone()),
            _ => Say::json(json!({"errcode": 0, "details": details})),
        });
        assert_holds(&home.run(&["doctor"]).await.out, finding);
    }
    assert_eq!(platform.asked("ai_online_v2")[0].body, json!({"codes": ["C1"]}));
    platform.say(Say::json(json!({"errcode": 0})));
    assert_holds(&home.run(&["doctor"]).await.succeeded(), "found no AI system");
}
