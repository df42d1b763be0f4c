//! The official clients, each behind a bridge in `tests/interop` that takes one command per line.

use std::process::Command;

use opsgate::demo::freight::OPERATOR;
use serde_json::{Value, json};

use crate::{harness::*, writes};

const CLIENTS: [(&str, &str, &str); 2] = [("python3", "client.py", NEW), ("node", "client.mjs", OLD)];

struct Client(Pipe);

impl Client {
    async fn connect((program, script, revision): (&str, &str, &'static str), target: &Value) -> Self {
        let mut command = Command::new(program);
        command
            .arg(repository_file("tests/interop").join(script))
            .arg(target.to_string());
        command.envs(target["certificate"].as_str().map(|file| ("NODE_EXTRA_CA_CERTS", file)));
        let mut pipe = Pipe::start(command, revision);
        let greeting = pipe.receive().await;
        let tools = if target.get("url").is_some() {
            examples()
        } else {
            demo_examples()
        };
        assert_eq!(
            (greeting["revision"].as_str(), greeting["tools"].as_u64()),
            (Some(revision), Some(tools.len() as u64))
        );
        Self(pipe)
    }

    async fn call(&mut self, tool: &str, arguments: Value, answer: Value) -> Value {
        self.0
            .send(json!({"tool": tool, "arguments": arguments, "answer": answer}))
            .await;
        self.0.receive().await
    }

    async fn read(&mut self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments, Value::Null).await.content().clone()
    }

    async fn reads_both_connectors(&mut self) {
        let found = self
            .read(
                "search_ai_systems",
                json!({"project_key": "demo", "keyword": "cooling tower 2"}),
            )
            .await;
        let code = found["results"][0]["code"].as_str().unwrap();
        let strategies = self
            .read(
                "search_ai_rcmd_operations",
                json!({"project_key": "demo", "codes": [code], "end": "2026-01-05 23:59:59"}),
            )
            .await;
        assert_eq!(
            (&strategies["results"][19]["code"], &strategies["total"]),
            (&json!(code), &json!(24))
        );
        let online = self
            .read("get_ai_online_v2", json!({"project_key": "demo", "codes": [code]}))
            .await;
        assert_eq!(online["details"][code]["name"], "Cooling tower 2 optimiser");

        let stage = &self.read("list_outbound_filter_options", json!({})).await["groups"][0]["options"][2];
        let plan = &self.read("query_outbound_list", json!({"stage": stage["value"]})).await["rows"][0];
        assert_eq!(plan[1], stage["label"]);
        let detail = self
            .read("query_outbound_detail", json!({"outbound_number": plan[0]}))
            .await;
        let export = self
            .read(
                "export_out_of_province_port_data",
                json!({"file_type": "excel", "outbound_numbers": [plan[0]]}),
            )
            .await;
        let file = http_client()
            .get(export["files"][0]["url"].as_str().unwrap())
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap();
        assert_holds(&file, detail["details"]["rows"][9][0].as_str().unwrap());
    }

    async fn declines_and_confirms(&mut self) {
        let batch = || write_of("CH1.CHWS.SP", "6.5");
        for answer in writes::anything_but_yes().into_iter().take(4) {
            self.call("set_multi_values", batch(), answer)
                .await
                .assert_failed("WRITE_REFUSED", "did not confirm");
        }
        let reply = self.call("set_multi_values", batch(), writes::yes()).await;
        assert_holds(reply["asked"].as_str().unwrap(), "CH1.CHWS.SP = 6.5");
        assert_eq!(reply.content()["data"], batch()["points"]);
    }
}

#[tokio::test]
#[ignore = "needs the official Python and TypeScript clients"]
async fn the_official_clients_work_over_stdio() {
    let home = Home::new("");
    let environment: Value = home
        .command(&[])
        .get_envs()
        .map(|(name, value)| (name.to_str().unwrap(), value.unwrap().to_str()))
        .collect();
    for kind in CLIENTS {
        let mut client = Client::connect(
            kind,
            &json!({"command": BINARY, "args": ["--demo", "stdio"], "env": environment}),
        )
        .await;
        client.reads_both_connectors().await;
        client.declines_and_confirms().await;
        client.0.finish().await;
    }
}

#[tokio::test]
#[ignore = "needs the official clients, redis-server, nginx and openssl"]
async fn the_official_clients_work_against_two_instances_behind_nginx_with_tls() {
    let (redis, certificate, port) = (RedisServer::start(&[]).await, Certificate::new().await, free_port());
    let (home, demo) = Home::with_demo("").await;
    let (url, policy) = (
        format!("https://localhost:{port}"),
        policy_for(&demo.plant.base_url("demo"), "gateway"),
    );
    home.configure(&format!(
        "{}\n{policy}[redis]\nurl = '{}'\n[http]\npublic_url = '{url}'",
        freight_at(&demo.freight.base_url),
        redis.url()
    ));
    let mut servers = [home.serve().await, home.serve().await];
    let _nginx = certificate
        .nginx(port, [&servers[0].address, &servers[1].address])
        .await;
    let session = home
        .session("E1", &["--project", "demo", "--write"], OPERATOR.token)
        .await;
    let target = json!({"url": format!("{url}/mcp"), "session": session, "certificate": certificate.file});

    let mut python = Client::connect(CLIENTS[0], &target).await;
    python.reads_both_connectors().await;
    python.declines_and_confirms().await;
    assert!(
        servers
            .iter()
            .all(|server| server.process.log().contains(r#""outcome":"ok""#)),
        "both instances must have served"
    );
    servers[0].process.signal("TERM");
    servers[0].process.exit_status().await;

    let mut typescript = Client::connect(CLIENTS[1], &target).await;
    typescript.reads_both_connectors().await;
    typescript
        .call("set_multi_values", write_of("CH1.CHWS.SP", 9), writes::yes())
        .await
        .assert_failed("WRITE_REFUSED", "cannot be asked over HTTP");
    assert_eq!(demo.plant.point("demo", "CH1.CHWS.SP").unwrap(), "6.5");
    python.0.finish().await;
    typescript.0.finish().await;
}

#[tokio::test]
#[ignore = "needs the official conformance suite and Node 22"]
async fn the_conformance_scenarios_for_a_tools_only_server_pass() {
    let (home, _demo) = Home::with_demo("").await;
    let (server, session) = (
        home.serve().await,
        home.session("E1", &["--project", "demo"], OPERATOR.token).await,
    );
    let mut suite = Command::new("node");
    suite
        .arg(repository_file("tests/interop/conformance.mjs"))
        .arg(server.url("/mcp"))
        .env("SESSION", session);
    assert_eq!(run(suite, "").await.succeeded().matches("passed: ").count(), 9);
}
