use opsgate_application::{ErrorForm, Failure};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::harness::*;

/// The request body that a call leads to.
async fn sent(tool: &str, changes: Value) -> Result<Value, Failure> {
    let mut setup = Setup::logged_in();
    crate::writes::allow_everything(&setup.stores);
    let freight = setup.freight_replies(Ok(data(json!({}))));
    setup.plant_reads(|_, body| Ok(body.to_string()));
    let mut arguments = example(tool);
    arguments
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    if tool == "set_multi_values" {
        arguments
            .as_object_mut()
            .unwrap()
            .entry("dry_run")
            .or_insert(json!(true));
    }
    let text = setup.build().raw(tool, arguments).await?;
    let plant = || {
        serde_json::from_str(&text)
            .map(|body: Value| body.get("would_send").cloned().unwrap_or(body))
            .unwrap()
    };
    Ok(freight.all().pop().unwrap_or_else(plant))
}

#[tokio::test]
async fn each_tool_sends_its_arguments_with_the_defaults_filled_in() {
    let filters = json!({"customer": "1", "channel": "2", "warehouse": "0", "created_from": "2026-01-05", "created_to": "2026-01-05"});
    let outbound = json!({"stage": "0", "transport_mode": "1", "warehouse": "2", "direct_delivery": "3", "trucking": "4", "declaration": "5", "clearance": "6", "page": 2, "limit": 100});
    for (tool, changes, body) in [
        (
            "search_ai_systems",
            json!({}),
            json!({"keyword": "", "page_size": 20, "page_num": 1}),
        ),
        (
            "search_ai_systems",
            json!({"order_by": "-id", "page_size": 1000}),
            json!({"keyword": "", "page_size": 1000, "page_num": 1, "order_by": ["-id"]}),
        ),
        (
            "search_ai_rcmd_operations",
            json!({"end": " as given "}),
            json!({"codes": ["C1"], "end": " as given ", "page_size": 20, "page_num": 1, "order": "-create_time"}),
        ),
        ("get_ai_online_v2", json!({}), json!({"codes": ["C1"]})),
        (
            "set_multi_values",
            json!({}),
            json!({"points": [{"point_id": "CH1.SP", "value": "7.50"}], "from": "M2_BACKEND"}),
        ),
        (
            "query_order",
            json!({"keyword": " 示例\u{200b}"}),
            json!({"keyword": "示例", "page": 1, "limit": 20}),
        ),
        (
            "query_order_exact",
            json!({}),
            json!({"numbers": ["N1"], "number_type": "order_no", "page": 1, "limit": 20}),
        ),
        (
            "query_order_exact",
            json!({"numbers": null, "number_type": "", "status": 0}),
            json!({"status": "0", "page": 1, "limit": 20}),
        ),
        (
            "query_order_exact",
            json!({"numbers": ",", "number_type": null, "created_to": "2026年1月5日"}),
            json!({"created_to": "2026-01-05", "page": 1, "limit": 20}),
        ),
        (
            "query_track",
            json!({"number": "Ｎ１\n"}),
            json!({"number": "N1", "number_type": "order_no", "page": 1, "limit": 20}),
        ),
        (
            "query_customs_declaration_files",
            json!({"order_numbers": [], "outbound_numbers": "P1"}),
            json!({"outbound_numbers": ["P1"], "page": 1, "limit": 20}),
        ),
        ("query_outbound_list", outbound.clone(), outbound),
        (
            "query_outbound_detail",
            json!({}),
            json!({"outbound_number": "P1", "page": 1, "limit": 20}),
        ),
        ("list_outbound_filter_options", json!({}), json!({})),
        (
            "list_order_filter_options",
            json!({"keyword": "家居 "}),
            json!({"keyword": "家居"}),
        ),
        (
            "list_pending_outbound_export_filter_options",
            json!({"keyword": ""}),
            json!({}),
        ),
        ("export_pending_outbound_orders", filters.clone(), filters),
        (
            "export_pending_outbound_orders",
            json!({"transport_mode": "1"}),
            json!({"transport_mode": "1"}),
        ),
    ] {
        assert_eq!(sent(tool, changes).await.unwrap(), body, "{tool}");
    }
    for list in ["outbound_numbers", "container_numbers", "bl_numbers", "so_numbers"] {
        let changes = Value::from_iter([("so_numbers", json!(null)), (list, json!(["X"]))]);
        assert_eq!(
            sent("export_out_of_province_port_data", changes).await.unwrap(),
            json!({"file_type": "pdf", list: ["X"]})
        );
    }
}

#[tokio::test]
async fn arguments_are_read_as_agents_really_send_them() {
    let point = |value: Value| json!([{"point_id": "P", "value": value}]);
    for (tool, name, sloppy, clean) in [
        ("search_ai_systems", "page_num", json!(" 2"), json!(2)),
        ("search_ai_systems", "page_num", json!(2.0), json!(2)),
        ("search_ai_systems", "page_size", json!(null), json!(20)),
        ("search_ai_systems", "page_size", json!(""), json!(20)),
        ("search_ai_systems", "order_by", json!("[]"), json!(null)),
        ("search_ai_systems", "keyword", json!(0), json!("0")),
        (
            "search_ai_systems",
            "keyword",
            json!("号".repeat(256)),
            json!("号".repeat(256)),
        ),
        ("get_ai_online_v2", "codes", json!(r#" ["A", 7] "#), json!(["A", "7"])),
        ("get_ai_online_v2", "codes", json!(["A", "", null]), json!(["A"])),
        ("get_ai_online_v2", "codes", json!("[A]1[2]"), json!(["[A]1[2]"])),
        (
            "get_ai_online_v2",
            "codes",
            json!(vec!["A"; 500]),
            json!(vec!["A"; 500]),
        ),
        (
            "query_order_exact",
            "numbers",
            json!([18_446_744_073_709_551_615_u64, null, "A\nB"]),
            json!(["18446744073709551615", "A", "B"]),
        ),
        ("query_order_exact", "number_type", json!(" FBA_No"), json!("fba_no")),
        ("set_multi_values", "points", point(json!(7.0)), point(json!("7"))),
        (
            "set_multi_values",
            "points",
            point(json!(1e-7)),
            point(json!("0.0000001")),
        ),
        (
            "set_multi_values",
            "points",
            point(json!(9_007_199_254_740_993_u64)),
            point(json!("9007199254740993")),
        ),
        (
            "set_multi_values",
            "points",
            json!(r#"{"point_id": "P", "value": 0.1}"#),
            point(json!("0.1")),
        ),
        ("set_multi_values", "from", json!("HMI"), json!("HMI")),
    ] {
        assert_eq!(
            sent(tool, json!({name: sloppy})).await.unwrap()[name],
            clean,
            "{name}: {sloppy}"
        );
    }
    assert!(sent("set_multi_values", json!({"dry_run": "True"})).await.is_ok());
    for unusable in [json!(""), json!(null), json!(true), json!(["1"])] {
        assert_fails(
            sent("set_multi_values", json!({"points": point(unusable)})).await,
            "WRITE_REFUSED",
            "- P = : the value is empty",
        );
    }
    let spaced = sent(
        "query_order_exact",
        json!({"numbers": "PO 1", "number_type": "customer_order_no"}),
    )
    .await;
    assert_eq!(spaced.unwrap()["numbers"], json!(["PO 1"]));
}

#[tokio::test]
async fn a_bad_plant_argument_is_named_with_its_cause() {
    let point = |value: Value| json!({"points": [{"point_id": "P", "value": "1"}, {"point_id": "Q", "value": value}]});
    for (tool, changes, words) in [
        (
            "project_list",
            json!({"user_id": 1}),
            r#"arguments: "user_id" is not declared; the tool takes []"#,
        ),
        (
            "search_ai_systems",
            json!({"keywrd": null}),
            r#""keywrd" is not declared; did you mean keyword"#,
        ),
        (
            "search_ai_systems",
            json!({"project_key": " "}),
            "project_key: is required",
        ),
        (
            "search_ai_systems",
            json!({"page_size": 0}),
            "page_size: must be an integer from 1 to 1000",
        ),
        (
            "search_ai_systems",
            json!({"page_size": 1001}),
            "page_size: must be an integer from 1 to 1000",
        ),
        (
            "search_ai_systems",
            json!({"page_num": 1.5}),
            "page_num: must be an integer",
        ),
        (
            "search_ai_systems",
            json!({"page_num": true}),
            "page_num: must be an integer",
        ),
        (
            "search_ai_systems",
            json!({"keyword": ["a"]}),
            "keyword: must be one piece of text",
        ),
        (
            "search_ai_systems",
            json!({"keyword": "a".repeat(257)}),
            "keyword: is longer than the limit of 256",
        ),
        ("search_ai_rcmd_operations", json!({"end": null}), "end: is required"),
        (
            "get_ai_online_v2",
            json!({"codes": [""]}),
            "codes: is required and must not be empty",
        ),
        (
            "get_ai_online_v2",
            json!({"codes": ["", 1.0]}),
            "codes[1]: came as a floating-point number",
        ),
        ("get_ai_online_v2", json!({"codes": "['A']"}), "codes: looks like JSON"),
        (
            "get_ai_online_v2",
            json!({"codes": vec!["A"; 501]}),
            "codes: has more than the limit of 500",
        ),
        (
            "set_multi_values",
            json!({"points": [{"point_id": "P"}]}),
            "points[0].value: is required",
        ),
        (
            "set_multi_values",
            point(json!(9_007_199_254_740_992.0)),
            "points[1].value: came as a floating-point number",
        ),
        ("set_multi_values", point(json!(1e-300)), "points[1].value: is longer"),
        (
            "set_multi_values",
            json!({"points": [null]}),
            "points[0]: must be an object",
        ),
        (
            "set_multi_values",
            json!({"points": ["{x}"]}),
            "points[0]: looks like JSON",
        ),
        (
            "set_multi_values",
            json!({"points": [{"point_id": "P", "value": 1, "unit": "F"}]}),
            r#"points[0]: "unit" is not declared"#,
        ),
        (
            "set_multi_values",
            json!({"from": "A", "from_": "B"}),
            "from_: is given under both",
        ),
        (
            "set_multi_values",
            json!({"dry_run": "maybe"}),
            "dry_run: must be true or false",
        ),
        (
            "set_multi_values",
            json!({"dry_run": 1}),
            "dry_run: must be true or false",
        ),
    ] {
        let failure = assert_fails(sent(tool, changes).await, "BAD_ARGUMENTS", words);
        assert_eq!(failure.form, ErrorForm::ToolResult);
    }
}

#[tokio::test]
async fn a_bad_freight_argument_is_a_protocol_error_in_chinese() {
    let many: Vec<_> = (0..501).collect();
    for (tool, changes, words) in [
        ("query_order", json!({"mcp_token": "x"}), r#"没有参数 "mcp_token""#),
        ("query_order", json!({"keyword": "\u{200b}"}), "（keyword）：必填"),
        ("query_order", json!({"limit": 101}), "（limit）：应为 1 到 100"),
        (
            "query_order_exact",
            json!({"number_type": null}),
            "（number_type）：给出 numbers 时必填",
        ),
        (
            "query_order_exact",
            json!({"numbers": "、", "status": "1"}),
            "（numbers）：给出 number_type 时必填",
        ),
        (
            "query_order_exact",
            json!({"numbers": null, "number_type": null, "customer": " "}),
            "至少需要",
        ),
        (
            "query_order_exact",
            json!({"number_type": "so_no"}),
            "（number_type）：应为以下之一：order_no, ",
        ),
        (
            "query_order_exact",
            json!({"number_type": []  , "numbers": [[1]]}),
            "（numbers）：应为一个文本值",
        ),
        (
            "query_order_exact",
            json!({"number_type": true}),
            "（number_type）：应为一个文本值",
        ),
        (
            "query_order_exact",
            json!({"numbers": "[A, B]"}),
            "（numbers）：看起来是",
        ),
        (
            "query_order_exact",
            json!({"numbers": "A B"}),
            r#"（numbers）："A B" 中间有空格"#,
        ),
        ("query_order_exact", json!({"numbers": "1.23E+17"}), "科学计数法"),
        ("query_order_exact", json!({"numbers": many}), "超过 500 项"),
        (
            "query_order_exact",
            json!({"numbers": "A".repeat(257)}),
            "超过 256 个字符",
        ),
        (
            "query_order_exact",
            json!({"created_from": "01/05/2026"}),
            "（created_from）：日期有歧义",
        ),
        (
            "query_order_exact",
            json!({"created_to": "2026-02-30"}),
            "（created_to）：不是有效的日期",
        ),
        (
            "export_pending_outbound_orders",
            json!({"created_from": "2026-1-6", "created_to": "2026/1/5"}),
            "结束日期早于",
        ),
        ("query_track", json!({"number": "A,B"}), "（number）：只接受一个号码"),
        (
            "query_outbound_detail",
            json!({"outbound_number": "，"}),
            "（outbound_number）：必填",
        ),
        ("query_outbound_detail", json!({"id": 7}), r#"没有参数 "id""#),
        (
            "query_customs_declaration_files",
            json!({"outbound_numbers": "P"}),
            "（order_numbers, outbound_numbers）：必须且只能",
        ),
        (
            "query_customs_declaration_files",
            json!({"order_numbers": "A B"}),
            "（order_numbers）",
        ),
        (
            "export_out_of_province_port_data",
            json!({"so_numbers": []}),
            "必须且只能",
        ),
        (
            "export_out_of_province_port_data",
            json!({"file_type": "word"}),
            "应为以下之一：excel, pdf",
        ),
    ] {
        let failure = assert_fails(sent(tool, changes).await, "BAD_ARGUMENTS", words);
        assert_eq!(failure.form, ErrorForm::ProtocolError);
    }
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-3..200_i64).prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        r#"[\[\]{}",0-9a-c 号\n]{0,8}"#.prop_map(Value::from),
    ];
    leaf.prop_recursive(2, 8, 3, |inner| {
        let key = prop::sample::select(&["point_id", "value", "x"][..]);
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((key, inner), 0..3).prop_map(Value::from_iter)
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_value_is_accepted_or_refused_by_the_name_of_its_argument(pick: prop::sample::Index, value in any_json()) {
        let tools = block_on(async { Setup::default().build().gateway.catalogue.tools() });
        let arguments = tools.iter().flat_map(|tool| tool.argument_names().map(|name| (tool.name.as_str(), name)));
        let (tool, name) = *pick.get(&arguments.filter(|(_, name)| !["project_key", "dry_run"].contains(name)).collect::<Vec<_>>());
        if let Err(failure) = block_on(sent(tool, json!({name: value}))) {
            prop_assert!(failure.message.contains(name) || failure.code.as_str() == "WRITE_REFUSED", "{}: {}", name, failure.message);
        }
    }
}
