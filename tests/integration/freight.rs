mod contract;
mod existing_api;
mod mapping;
mod requests;
mod thinkphp;
mod wrong_answers;

use opsgate::demo::freight::{OPERATOR, SERVICE_AGENT};
use serde_json::{Value, json};

use crate::harness::*;

const TRACK: &str = "query_track";

fn track() -> Value {
    json!({"number": "N1", "number_type": "order_no"})
}

#[tokio::test]
async fn the_two_demo_employees_have_their_own_tools_and_data() {
    let (home, _demo) = Home::with_demo("").await;
    let lookup = |number| json!({"number": number, "number_type": "order_no"});
    let customs = home
        .call(
            "query_customs_declaration_files",
            &json!({"order_numbers": "SZ26010001"}),
        )
        .await
        .json();
    let file = http_client()
        .get(customs["data"]["records"][0]["file_url"].as_str().unwrap())
        .send()
        .await
        .unwrap();
    assert!(file.text().await.unwrap().starts_with("%PDF"));
    home.call("export_pending_outbound_orders", &json!({"created_from": "2037-01-01"}))
        .await
        .failed(1, "MCP_2002");

    let home = home.with("OPSGATE_FREIGHT__TOKEN", SERVICE_AGENT.token);
    home.call(TRACK, &lookup("NB26010001")).await.succeeded();
    assert_holds(
        &home.call(TRACK, &lookup("SZ26010001")).await.failed(1, "MCP_2002").out,
        r#""code":"MCP_2002""#,
    );
    home.call("query_order", &json!({"keyword": "N"}))
        .await
        .failed(1, "MCP_2001");
    home.call("query_outbound_list", &json!({"stage": "1"}))
        .await
        .failed(1, "MCP_1002");
    home.with("OPSGATE_FREIGHT__TOKEN", "stale")
        .run(&["tools"])
        .await
        .failed(1, "MCP_1001");
}

#[tokio::test]
async fn a_bad_enabled_list_leads_to_no_tool_call_and_a_disabled_tool_is_refused_at_once() {
    let backend = Stub::saying(Say::freight(json!([]))).await;
    let home = Home::new(&format!("{}\ntimeout = '1s'", freight_at(&backend.url)));
    let mut gateway = home.stdio(OLD).await;
    gateway.call(TRACK, &track()).await.content();
    for (say, code) in [
        (Say::freight(json!({"tools": ["query_order"]})), "MCP_1002"),
        (Say::freight(json!({"other": [TRACK]})), "MCP_9001"),
        (Say::freight(json!([])), "MCP_9001"),
        (Say::freight(json!(null)), "MCP_9001"),
        (Say::freight(json!({"tools": TRACK})), "MCP_9001"),
        (Say::freight(json!({"tools": [TRACK, 1]})), "MCP_9001"),
        (Say::freight(json!({"tools": {"query_order": TRACK}})), "MCP_9001"),
        (Say::json(json!({"code": 0, "data": {"tools": [TRACK]}})), "MCP_9001"),
        (Say::json(json!({"data": {"tools": [TRACK]}})), "MCP_9001"),
        (
            Say::json(json!({"code": "MCP_1001", "data": {"tools": [TRACK]}})),
            "MCP_1001",
        ),
        (
            Say::text(
                500,
                &json!({"code": "MCP_0000", "data": {"tools": [TRACK]}}).to_string(),
            ),
            "MCP_9001",
        ),
        (Say::text(200, ""), "MCP_9001"),
        (Say::text(200, "<html>登录</html>"), "MCP_9001"),
        (Say::text(401, ""), "MCP_1001"),
        (Say::Redirect("/mcp/tools/query_track"), "MCP_9001"),
        (Say::HangUp, "MCP_5001"),
        (Say::all_enabled().after(5000), "MCP_5002"),
    ] {
        backend.script(move |_| say.clone());
        let reply = gateway.call(TRACK, &track()).await;
        reply.assert_failed(code, code);
        assert_eq!(reply["result"]["_meta"]["retryable"], code.starts_with("MCP_5"));
        let list = gateway.list().await;
        assert_eq!(list["error"]["code"] == -32603, code != "MCP_1002", "{list}");
    }
    assert_eq!(backend.asked(TRACK).len(), 1);
    gateway.finish().await;
}

#[tokio::test]
async fn phps_ordinary_output_reads_correctly_and_anything_else_fails_closed() {
    let backend = Stub::saying(Say::HangUp).await;
    let home = Home::new(&freight_at(&backend.url));
    let mut gateway = home.stdio(OLD).await;
    let envelope = |rest: &str| Say::text(200, &format!("\u{feff}{{\"code\":\"MCP_0000\",{rest}}}"));
    backend.say(envelope(r#""data":{"columns":null,"records":{"2":{"order_no":"\u7532"},"10":{"order_no":-12},"1":{"order_no":false}}},"meta":{"page":"2","limit":3.0,"total":"7"}"#));
    let table = gateway.call(TRACK, &track()).await;
    assert_eq!(
        (&table.content()["rows"], &table.content()["pagination"]),
        (
            &json!([["甲"], [-12], [false]]),
            &json!({"page": 2, "limit": 3, "total": 7, "has_more": true})
        )
    );
    for empty in [
        r#""data":[],"meta":[]"#,
        r#""data":[],"meta":{"total":""}"#,
        r#""data":{"records":{},"summary":[]},"meta":null"#,
    ] {
        backend.say(envelope(empty));
        assert_eq!(
            gateway
                .call("query_outbound_detail", &json!({"outbound_number": "P"}))
                .await
                .content()["details"]["rows"],
            json!([])
        );
    }
    backend.say(Say::freight(json!({"records": vec![json!({"order_no": 1}); 130_000]})));
    gateway
        .call(TRACK, &track())
        .await
        .assert_failed("MCP_2003", "数据量过大");
    let deep = format!(r#""data":[],"x":{}{}"#, "[".repeat(99_999), "]".repeat(99_999));
    for (tool, rest) in [
        (TRACK, r#""data":null"#),
        (TRACK, r#""data":[{"order_no":"N"}]"#),
        (TRACK, r#""data":{"records":null}"#),
        (TRACK, r#""data":{"records":{"order_no":"N"}}"#),
        (TRACK, r#""data":{"records":[["N"]]}"#),
        (TRACK, r#""data":{"records":[],"columns":["order_no"]}"#),
        (TRACK, r#""data":[],"meta":{"total":"many"}"#),
        (TRACK, &deep),
        ("query_outbound_detail", r#""data":{"records":[]}"#),
        ("query_outbound_detail", r#""data":{"records":[],"summary":"S"}"#),
        ("list_order_filter_options", r#""data":{"groups":[{"key":"status"}]}"#),
        ("list_order_filter_options", r#""data":{"groups":[{"options":[]}]}"#),
    ] {
        backend.say(envelope(rest));
        gateway
            .call(tool, &freight_examples().find(|(name, _)| *name == tool).unwrap().1)
            .await
            .assert_failed("MCP_9001", "系统出现异常");
    }
    gateway.finish().await;
}

#[tokio::test]
async fn a_back_end_with_stock_paginate_output_is_served_by_settings_alone() {
    let backend = Stub::start(|asked| match (asked.target.as_str(), asked.header("token"), asked.body["no"].as_str()) {
        (_, token, _) if token != "00123" => Say::text(401, ""),
        ("/index.php?s=/api/menu", ..) => Say::json(json!({"status": 1, "result": [{"names": ["query_track", "query_order"]}]})),
        ("/api/track/search", _, Some("N1")) if asked.body == json!({"no": "N1", "kind": "order_no", "page": 1, "list_rows": 20}) => Say::json(json!({
            "status": 1,
            "data": {"total": 21, "per_page": 20, "current_page": 1, "last_page": 2, "has_more": true, "data": [{"id": 9, "time": "08:00", "content": "已签收"}]},
        })),
        _ => Say::json(json!({"status": 40004, "message": "无此单"})),
    })
    .await;
    let settings = format!(
        r#"[freight]
        base_url = "{}"
        token_header = "Token"
        success_code = 1
        enabled_tools_path = "/index.php?s=/api/menu"
        codes = {{ "40004" = "MCP_2002" }}
        ignored_fields = ["id"]
        layout = {{ code = "/status", msg = "/message", tools = "/result/0/names", records = "/data/data", page = "/data/current_page", limit = "/data/per_page", total = "/data/total" }}
        [freight.tools.query_track]
        path = "/api/track/search"
        timeout = "60s"
        arguments = {{ number = "no", number_type = "kind", limit = "list_rows" }}
        columns = [{{ key = "time", label = "时间" }}, {{ key = "content", label = "内容" }}]"#,
        backend.url
    );
    let home = Home::new(&settings).with("OPSGATE_FREIGHT__TOKEN", "00123");
    let mut gateway = home.stdio(NEW).await;
    assert_eq!(gateway.list().await.tool_names(), ["query_order", TRACK]);
    let table = gateway.call(TRACK, &track()).await;
    assert_eq!(
        (&table.content()["headers"], &table.content()["rows"]),
        (&json!(["时间", "内容"]), &json!([["08:00", "已签收"]]))
    );
    assert_eq!(
        table.content()["pagination"],
        json!({"page": 1, "limit": 20, "total": 21, "has_more": true})
    );
    gateway
        .call("query_order", &json!({"keyword": "x"}))
        .await
        .assert_failed("MCP_2002", "货运系统提示：无此单");
    assert!(
        backend
            .asked("")
            .iter()
            .all(|asked| asked.header("authorization").is_empty())
    );
    gateway.finish().await;
}

#[tokio::test]
async fn a_column_of_500_numbers_from_excel_gives_the_same_request_as_a_clean_list() {
    let backend = Stub::saying(Say::freight(json!([]))).await;
    let home = Home::new(&freight_at(&backend.url));
    let clean: Vec<_> = (0..500).map(|index| format!("SZ-{index:05}/a")).collect();
    let messy = |number: &String| format!(" {}\u{a0}\u{200b}\t\r\n\r\n", number.replacen("SZ", "ＳＺ", 1));
    let pasted = format!("\u{feff}{}{}", clean.iter().map(messy).collect::<String>(), clean[0]);
    for numbers in [
        json!(clean),
        json!(pasted),
        json!([pasted]),
        json!(json!(clean).to_string()),
    ] {
        home.call(
            "query_order_exact",
            &json!({"numbers": numbers, "number_type": "order_no"}),
        )
        .await
        .succeeded();
    }
    let bodies: Vec<_> = backend
        .asked("query_order_exact")
        .into_iter()
        .map(|asked| asked.body)
        .collect();
    assert_eq!(
        bodies,
        vec![json!({"numbers": clean, "number_type": "order_no", "page": 1, "limit": 20}); 4]
    );
}

#[tokio::test]
async fn the_token_is_removed_even_from_the_raw_envelope() {
    let dump = json!({"code": 0, "msg": "\u{9b}31m", "data": {"request": {"authorization": format!("Bearer {}", OPERATOR.token)}}});
    let backend = Stub::saying(Say::json(dump)).await;
    let output = Home::new(&freight_at(&backend.url))
        .call(TRACK, &track())
        .await
        .failed(1, "MCP_9001");
    assert_eq!(
        output.out.trim_end(),
        r#"{"code":0,"data":{"request":{"authorization":"Bearer [redacted]"}},"msg":"\u009b31m"}"#
    );
}
