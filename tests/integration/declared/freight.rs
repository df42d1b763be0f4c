use opsgate::demo::Demo;
use serde_json::{Value, json};

use crate::harness::*;

const TRACK: &str = r#"
    [freight.tools.where_is_it]
    title = "查询物流轨迹"
    description = "查询一票货的物流轨迹。"
    permission = "query_track"
    path = "/mcp/tools/query_track"
    read_only = true
    paged = true
    view = "table"
    arguments.number = { type = "text", required = true }
    arguments.number_type = { type = "choice", values = ["order_no", "tracking_no"], required = true }
    columns = [
      { key = "order_no", label = "订单号" },
      { key = "event_time", label = "时间" },
      { key = "status_name", label = "节点" },
      { key = "location", label = "地点" },
      { key = "description", label = "内容" },
    ]
"#;

const FEES: &str =
    "[freight.tools.fees]\ndescription = '费用。'\nmethod = 'GET'\ncolumns = [{ key = 'order_no', label = '订单号' }]
    arguments.numbers = { type = 'numbers' }
    arguments.number_type = { type = 'choice', values = ['order_no', 'invoice_no'] }
    arguments.paid = { type = 'boolean' }";

#[tokio::test]
async fn query_track_declared_under_another_name_gives_the_same_results() {
    let demo = Demo::start().await.unwrap();
    let home = Home::new(&format!("{}\n{TRACK}", freight_at(&demo.freight.base_url)));
    let mut gateway = home.stdio(NEW).await;
    assert!(gateway.list().await.tool_names().contains(&"where_is_it"));

    let known = json!({"number": "SZ26010001", "number_type": "order_no"});
    let number = known["number"].as_str().unwrap();
    let changes = [
        json!({}),
        json!({"limit": 2, "page": 2}),
        json!({"page": 9}),
        json!({"number": format!("订单号：“{number}”。"), "number_type": "ORDER_NO"}),
        json!({"number": "NO-SUCH-ORDER"}),
        json!({"number": "A1,A2"}),
        json!({"number": "转单号：A1"}),
        json!({"number_type": "tracking_no"}),
        json!({"number_type": "fba_no"}),
        json!({"number_type": null}),
        json!({"limit": 101}),
        json!({"user_id": 1}),
    ];
    let mut successes = 0;
    for change in changes {
        let mut arguments = known.clone();
        arguments
            .as_object_mut()
            .unwrap()
            .extend(change.as_object().unwrap().clone());
        let built_in = gateway.call("query_track", &arguments).await;
        let declared = gateway.call("where_is_it", &arguments).await;
        assert_eq!(
            without_request_id(&declared),
            without_request_id(&built_in),
            "{arguments}"
        );
        successes += usize::from(declared["result"]["isError"] == false);
    }
    assert!(successes >= 4, "{successes}");
    gateway.finish().await;
}

fn without_request_id(reply: &Value) -> String {
    let id = reply["result"]["_meta"]["request_id"]
        .as_str()
        .or(reply["error"]["data"]["request_id"].as_str());
    reply.to_string().replace(id.unwrap(), "")
}

#[tokio::test]
async fn a_declared_freight_tool_goes_through_the_enabled_list_and_the_allow_list() {
    let stub = Stub::saying(Say::HangUp).await;
    let home = Home::new(&format!("{}\n{FEES}", freight_at(&stub.url)));
    let mut gateway = home.stdio(NEW).await;
    assert!(!gateway.list().await.tool_names().contains(&"fees"));
    gateway
        .call("fees", &json!({}))
        .await
        .assert_failed("MCP_1002", "未开通");

    let answer_with = |record: Value| {
        stub.script(move |asked| match asked.path() {
            "/mcp/tools/fees" => Say::freight(json!({"records": [record]})),
            _ => Say::freight(json!({"tools": ["fees"]})),
        });
    };
    answer_with(json!({"order_no": "A1"}));
    let reply = gateway
        .call(
            "fees",
            &json!({"numbers": "A1，A2", "number_type": "order_no", "paid": false}),
        )
        .await;
    assert_eq!(reply.content()["note"], "这 1 个订单号没有查到：A2。");
    let asked = stub.asked("").pop().unwrap();
    assert_eq!(
        asked.target,
        "/mcp/tools/fees?number_type=order_no&numbers%5B%5D=A1&numbers%5B%5D=A2&paid=0"
    );
    assert!(asked.header("authorization").starts_with("Bearer "));

    let reply = gateway
        .call("fees", &json!({"numbers": "A2", "number_type": "invoice_no"}))
        .await;
    assert_eq!(reply.content().get("note"), None);

    answer_with(json!({"order_no": "A1", "margin": "planted"}));
    let reply = gateway.call("fees", &json!({})).await;
    reply.assert_failed("MCP_9001", "系统出现异常");
    assert_lacks(&reply.to_string(), &["planted"]);
    gateway.finish().await;
}
