//! Under default settings, none of these may come back as a success or as a business answer.

use serde_json::{Value, json};

use super::{TRACK, track};
use crate::harness::*;

#[tokio::test]
async fn a_filters_label_finds_its_own_plans_and_a_part_of_it_none() {
    let (home, _demo) = Home::with_demo("").await;
    let mut gateway = home.stdio(OLD).await;
    let options = gateway.call("list_outbound_filter_options", &json!({})).await;
    for stage in options.content()["groups"][0]["options"].as_array().unwrap() {
        let plans = gateway
            .call("query_outbound_list", &json!({"stage": stage["label"]}))
            .await;
        let rows = plans.content()["rows"].as_array().unwrap();
        assert!(
            !rows.is_empty() && rows.iter().all(|row| row[1] == stage["label"]),
            "{plans}"
        );
    }
    let refused = gateway.call("query_outbound_list", &json!({"stage": "已"})).await;
    assert_eq!(refused["error"]["code"], -32602);
    assert_holds(refused["error"]["message"].as_str().unwrap(), "让用户选择");
    gateway.finish().await;
}

#[tokio::test]
async fn following_has_more_gives_every_row_of_a_back_end_that_caps_its_pages_silently() {
    for (total, states_total) in [(150, true), (120, true), (45, false)] {
        let back_end = Stub::start(move |asked| {
            let first = (asked.body["page"].as_u64().unwrap_or(1) - 1) * 20;
            let records: Value = (first..total.min(first + 20))
                .map(|row| json!({"order_no": row}))
                .collect();
            let data = json!({"tools": [TRACK], "records": records});
            Say::json(json!({"code": "MCP_0000", "data": data, "meta": {"total": states_total.then_some(total)}}))
        })
        .await;
        let home = Home::new(&freight_at(&back_end.url));
        let (mut gateway, mut arguments, mut rows) = (home.stdio(OLD).await, track(), Vec::new());
        arguments["limit"] = json!(100);
        for page in 1..20 {
            arguments["page"] = json!(page);
            let result = gateway.call(TRACK, &arguments).await.content().clone();
            rows.extend(result["rows"].as_array().unwrap().clone());
            if result["pagination"]["has_more"] == false {
                break;
            }
        }
        assert_eq!(rows, Vec::from_iter((0..total).map(|row| json!([row]))));
        assert!(arguments["page"].as_u64().unwrap() <= total.div_ceil(20) + 1);
        gateway.finish().await;
    }
}

#[tokio::test]
async fn a_crash_is_no_business_answer_and_its_text_is_only_for_the_operator() {
    let back_end = Stub::saying(Say::HangUp).await;
    let codes = "codes = { '0' = 'MCP_2002', '2' = 'MCP_2002', '40004' = 'MCP_2002', '500' = 'MCP_9001' }";
    let home = Home::new(&format!("{}\n{codes}", freight_at(&back_end.url)));
    let mut gateway = home.stdio(OLD).await;
    for (status, code, meaning) in [
        (500, 0, "MCP_9001"),
        (500, 2, "MCP_9001"),
        (404, 0, "MCP_9001"),
        (405, 0, "MCP_9001"),
        (502, 0, "MCP_5001"),
        (200, 10501, "MCP_9001"),
        (200, 500, "MCP_9001"),
        (404, 40004, "MCP_2002"),
        (400, 0, "MCP_2002"),
    ] {
        let body = json!({"code": code, "msg": "SQLSTATE[HY000]", "data": []}).to_string();
        back_end.say(Say::text(status, &body));
        let reply = gateway.call("query_order", &json!({"keyword": "k"})).await;
        reply.assert_failed(meaning, meaning);
        assert_lacks(reply.text(), &["SQLSTATE"]);
        assert_eq!(home.call(TRACK, &track()).await.failed(1, meaning).out.trim_end(), body);
    }
    gateway.finish().await;
}

#[tokio::test]
async fn a_caller_gets_the_instructions_of_its_own_connectors_only() {
    let (home, _demo) = Home::with_demo("").await;
    let server = home.serve().await;
    let (engineer, clerk) = (
        home.session("E1", &["--project", "demo"], "").await,
        home.session("E2", &[], "t").await,
    );
    for (revision, method, params) in [
        (OLD, "initialize", hello(OLD, json!({}))),
        (NEW, "server/discover", json!({})),
    ] {
        for (session, own, other) in [(&engineer, "Plant tools", "货运"), (&clerk, "货运", "Plant tools")] {
            let instructions =
                server.request(session, revision, method, params.clone()).await["result"]["instructions"].to_string();
            assert_holds(&instructions, own);
            assert_lacks(&instructions, &[other]);
        }
    }
}
