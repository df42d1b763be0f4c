//! Real programs, reached by the manual's own settings and commands.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::harness::*;

/// bcrypt of `planted-password`.
const PASSWORD_HASH: &str = "$2y$04$dNyrx5JOWyBDNo3uGwbggeG45USxBCxCFVTo.CyEAYJiyPUmIf6uO";

#[tokio::test]
#[ignore = "needs prometheus"]
async fn prometheus_answers_through_the_manuals_declaration() {
    let address = format!("127.0.0.1:{}", free_port());
    let settings = block_of("docs/services.md", "[services.prometheus]");
    let home = Home::new(&settings.replace("https://prometheus.example.com", &format!("http://{address}")))
        .with("OPSGATE_SERVICES__PROMETHEUS__AUTH__PASSWORD", "planted-password");
    let scrape = json!({"scrape_configs": [{
        "job_name": "自己", "scrape_interval": "200ms", "static_configs": [{"targets": [address]}],
        "basic_auth": {"username": "opsgate", "password": "planted-password"},
    }]});
    fs::write(home.path("prometheus.yml"), scrape.to_string()).unwrap();
    fs::write(
        home.path("web.yml"),
        json!({"basic_auth_users": {"opsgate": PASSWORD_HASH}}).to_string(),
    )
    .unwrap();
    let prometheus = Process::start(
        Command::new("prometheus")
            .current_dir(home.path(""))
            .args([
                "--config.file=prometheus.yml",
                "--web.config.file=web.yml",
                "--storage.tsdb.path=tsdb",
            ])
            .arg(format!("--web.listen-address={address}")),
    );
    prometheus.wait_for("Server is ready").await;

    let mut gateway = home.stdio(NEW).await;
    let mut found = Value::Null;
    eventually("the first scrape", async || {
        let reply = gateway
            .call("metrics_now", &json!({"query": "up{job=\"自己\"} + 41 == 42"}))
            .await;
        found = reply.content()["data"]["result"][0].clone();
        !found.is_null()
    })
    .await;
    assert_eq!(
        (&found["metric"], &found["value"][1]),
        (&json!({"instance": address, "job": "自己"}), &json!("42"))
    );
    gateway
        .call("metrics_now", &json!({"query": "up{"}))
        .await
        .assert_failed("MCP_2001", "parse error");
    assert_holds(
        gateway.call("metrics_targets", &json!({})).await.text(),
        &format!("| 自己 | {address} | up |"),
    );

    let wrong = home.with("OPSGATE_SERVICES__PROMETHEUS__AUTH__PASSWORD", "wrong");
    assert_holds(
        &wrong.run(&["doctor"]).await.failed(1, "failed").out,
        "Check services.prometheus.auth",
    );
}

#[tokio::test]
#[ignore = "needs Python with FastAPI"]
async fn fastapi_is_reached_by_the_manuals_five_commands() {
    let port = free_port().to_string();
    let application = Process::start(
        Command::new("python3")
            .arg(repository_file("tests/interop/wms.py"))
            .arg(&port),
    );
    application.wait_for("Uvicorn running").await;
    let base_url = format!("http://127.0.0.1:{port}");
    let document = http_client()
        .get(format!("{base_url}/openapi.json"))
        .send()
        .await
        .unwrap();

    let home = Home::new("");
    fs::write(home.path("openapi.json"), document.bytes().await.unwrap()).unwrap();
    let steps = [
        "opsgate import openapi.json\n",
        "--tag stock",
        "cat >",
        "doctor --call wms_list_lots",
        "call --present",
    ];
    let script = steps.map(|words| block_of("docs/import.md", words)).concat();
    let script = script
        .replace("https://wms.example.com", &base_url)
        .replace("your-key", "planted-key");
    let mut shell = bare_command("sh", &home.path(""));
    shell
        .current_dir(home.path(""))
        .args(["-ec", &format!("opsgate() {{ '{BINARY}' \"$@\"; }}\n{script}")]);
    let output = run(shell, "").await;
    assert_holds(&output.err, "skipped remove_lot_lots__lot_id__remove_get");
    assert_holds(
        &output.succeeded(),
        r#""data":[{"id":2,"sku":"LAMP-08","state":"held","#,
    );

    let document = home.path("openapi.json");
    let post = home
        .run(&[
            "import",
            document.to_str().unwrap(),
            "--service",
            "wms",
            "--operation",
            "POST /lots/search",
        ])
        .await;
    let vouched = post.succeeded().replace("read_only = false", "read_only = true");
    home.configure(&(fs::read_to_string(home.path("wms.toml")).unwrap() + &vouched));
    let mut gateway = home.stdio(NEW).await;
    assert_eq!(
        gateway.list().await.tool_names(),
        ["wms_list_lots", "wms_read_lot", "wms_search_lots", "wms_summary"]
    );
    for (tool, arguments, ids) in [
        ("wms_list_lots", json!({"state": null}), vec![1, 2, 3]),
        (
            "wms_list_lots",
            json!({"sku": ["DESK-02", "LAMP-08"], "received_from": "2026/1/5"}),
            vec![2, 3],
        ),
        ("wms_list_lots", json!({"state": "HELD", "size": "1"}), vec![2]),
        (
            "wms_search_lots",
            json!({"skus": "LAMP-08", "held_only": true}),
            vec![2],
        ),
    ] {
        let reply = gateway.call(tool, &arguments).await;
        assert_eq!(
            Vec::from_iter(
                reply.content()["data"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|lot| lot["id"].as_i64().unwrap())
            ),
            ids
        );
        assert_lacks(reply.text(), &["planted"]);
    }
    let lot = gateway.call("wms_read_lot", &json!({"lot_id": 1})).await;
    assert_eq!(
        lot.content()["data"]["site"],
        json!({"name": "深圳仓", "parent": {"name": "South", "parent": null}})
    );
    gateway
        .call("wms_read_lot", &json!({"lot_id": 9}))
        .await
        .assert_failed("MCP_2002", "found nothing");
    gateway
        .call("wms_list_lots", &json!({"size": 51}))
        .await
        .assert_failed("BAD_ARGUMENTS", "from 1 to 50");
    gateway
        .call("wms_list_lots", &json!({"tenant_id": 2}))
        .await
        .assert_failed("BAD_ARGUMENTS", "not declared");
    assert_holds(
        gateway.call("wms_summary", &json!({})).await.text(),
        "lists no fields yet",
    );
    assert_holds(
        &home.run(&["doctor", "--call", "wms_summary"]).await.succeeded(),
        "fields = [\"lots\"]",
    );
}
