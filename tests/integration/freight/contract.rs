//! The default contract: its OpenAPI file, and what may never get through it.

use opsgate::demo::{Demo, freight::OPERATOR};
use serde_json::{Value, json};

use crate::harness::*;

const MARKER: &str = "PLANTED";

/// The request and the reply of each example, and of the enabled list before it.
async fn exchanges() -> Vec<(Asked, Value)> {
    let demo = Demo::start().await.unwrap().freight.base_url;
    let target = demo.clone();
    let recorder = Stub::start(move |_| Say::Forward(target.clone())).await;
    let home = Home::new(&freight_at(&recorder.url));
    let missing = ("query_track", json!({"number": "NONE", "number_type": "tracking_no"}));
    for (tool, arguments) in freight_examples().chain([missing]) {
        home.call(tool, &arguments).await;
    }
    let mut exchanges = Vec::new();
    for asked in recorder.asked("") {
        let reply = http_client()
            .post(demo.clone() + &asked.target)
            .bearer_auth(OPERATOR.token)
            .json(&asked.body)
            .send()
            .await
            .unwrap();
        exchanges.push((asked, reply.json().await.unwrap()));
    }
    exchanges
}

#[tokio::test]
async fn the_gateways_requests_and_the_demos_replies_follow_the_openapi_file() {
    let api: Value =
        serde_json::from_slice(&std::fs::read(repository_file("docs/freight-openapi.json")).unwrap()).unwrap();
    let validator = |part: &Value| {
        let mut schema = part["content"]["application/json"]["schema"].clone();
        schema["components"] = api["components"].clone();
        jsonschema::draft202012::new(&schema).unwrap()
    };
    let (exchanges, tools) = (
        exchanges().await,
        Home::new("").run(&["--demo", "tools", "--json"]).await.json(),
    );
    // Two of the examples have filters, for which the options are asked too.
    assert_eq!(exchanges.len(), 2 * (freight_examples().count() + 1) + 2);
    for (route, operation) in api["paths"].as_object().unwrap() {
        let (request, reply) = (
            validator(&operation["post"]["requestBody"]),
            validator(&operation["post"]["responses"]["200"]),
        );
        let own: Vec<_> = exchanges.iter().filter(|(asked, _)| asked.target == *route).collect();
        assert!(
            !own.is_empty()
                && !request.is_valid(&json!({"user_id": 1}))
                && !reply.is_valid(&json!({"code": "MCP_0000", "data": null})),
            "{route}"
        );
        for (asked, answer) in own {
            request.validate(&asked.body).unwrap();
            reply
                .validate(answer)
                .unwrap_or_else(|error| panic!("{route}: {error}"));
            assert_eq!(
                [asked.header("accept"), asked.header("x-requested-with")],
                ["application/json", "XMLHttpRequest"]
            );
            assert_eq!(asked.header("authorization"), format!("Bearer {}", OPERATOR.token));
        }
    }
    for tool in tools
        .as_array()
        .unwrap()
        .iter()
        .skip(6)
        .take(freight_examples().count())
    {
        let operation = &api["paths"][format!("/mcp/tools/{}", tool["name"].as_str().unwrap())]["post"];
        let names = |schema: &Value| Vec::from_iter(schema["properties"].as_object().unwrap().keys().cloned());
        assert_eq!(
            names(&operation["requestBody"]["content"]["application/json"]["schema"]),
            names(&tool["inputSchema"])
        );
    }
}

/// Puts the marker at a random place where the gateway has no licence to show it.
fn plant_marker(node: &mut Value, random: &mut fastrand::Rng) {
    let text = format!("{MARKER} 成本 {}", random.u32(..));
    let nested = [
        json!([text]),
        json!({"note": text}),
        json!({&text: 1}),
        json!([[{"order_no": text}]]),
    ];
    let children: Vec<&mut Value> = match node {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => {
            if random.u8(..4) == 0 {
                let (key, value) = [
                    ("cost", json!(text)),
                    ("msg", json!(text)),
                    (&text, json!(1)),
                    ("extra", nested[1].clone()),
                ][random.usize(..4)]
                .clone();
                fields.insert(key.to_owned(), value);
                return;
            }
            fields.values_mut().collect()
        }
        _ => Vec::new(),
    };
    match random.choice(children) {
        Some(child) => plant_marker(child, random),
        // An allowed key's own value may pass, so it becomes a list or an object.
        None => *node = random.choice(nested).unwrap(),
    }
}

#[tokio::test]
async fn a_marker_outside_the_allow_list_reaches_neither_a_client_nor_a_log() {
    let (exchanges, backend, mut random) = (
        exchanges().await,
        Stub::saying(Say::HangUp).await,
        fastrand::Rng::with_seed(3),
    );
    let mut outcomes = [0, 0];
    for ignored in ["[]", "['*']"] {
        let home = Home::new(&format!(
            "{}\nignored_fields = {ignored}\n[log]\nlevel = 'trace'",
            freight_at(&backend.url)
        ));
        let mut gateway = home.stdio(OLD).await;
        for (tool, arguments) in freight_examples().skip(1) {
            let clean = &exchanges
                .iter()
                .find(|(asked, _)| asked.target.ends_with(tool))
                .unwrap()
                .1;
            for _ in 0..50 {
                let mut reply = clean.clone();
                plant_marker(if random.bool() { &mut reply["data"] } else { &mut reply }, &mut random);
                backend.say(match random.u8(..10) {
                    0 => Say::text(random.choice([200, 400, 403, 500, 502]).unwrap(), &format!("<h1>{MARKER}</h1>")),
                    1 => Say::json(json!({"code": random.choice([json!(0), json!("MCP_2001"), json!(format!("{MARKER} 异常"))]), "msg": MARKER, "data": reply})),
                    2 => Say::text(500, &reply.to_string()),
                    _ => Say::json(reply),
                });
                let result = gateway.call(tool, &arguments).await;
                assert_lacks(&result.to_string(), &[MARKER]);
                outcomes[usize::from(result["result"]["isError"].as_bool().unwrap())] += 1;
            }
        }
        assert_lacks(&gateway.finish().await, &[MARKER]);
    }
    assert!(
        outcomes.iter().all(|count| *count > 100),
        "both shown and refused replies must occur: {outcomes:?}"
    );
}
