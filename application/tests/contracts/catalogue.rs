use std::sync::Arc;

use opsgate_application::{Connector, closest_name, freight::FreightConnector};

use opsgate_domain::{
    records::ReplyKind,
    tool::{Effect, ToolDefinition},
};
use serde_json::{Value, json};

use crate::harness::*;

fn all_tools() -> Vec<Arc<ToolDefinition>> {
    Setup::default().build().gateway.catalogue.tools()
}

fn freight_without_a_back_end() -> FreightConnector {
    FreightConnector::new(default_freight_tools(), None)
}

#[test]
fn each_tool_has_a_snapshot_of_its_definition() {
    for tool in all_tools() {
        let schema = serde_json::to_string_pretty(&**tool.input_schema()).unwrap();
        insta::assert_snapshot!(
            tool.name.as_str(),
            format!("{} ({:?})\n{}\n{schema}", tool.title, tool.effect, tool.description)
        );
    }
}

#[test]
fn every_schema_is_plain() {
    fn check(schema: &Value) {
        let plain = [
            "type",
            "description",
            "default",
            "enum",
            "minimum",
            "maximum",
            "maxLength",
            "items",
            "minItems",
            "maxItems",
            "properties",
            "required",
            "additionalProperties",
        ];
        assert!(
            schema
                .as_object()
                .unwrap()
                .keys()
                .all(|keyword| plain.contains(&keyword.as_str())),
            "{schema}"
        );
        assert!(["string", "integer", "boolean", "array", "object"].contains(&schema["type"].as_str().unwrap()));
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            assert!(!property["description"].as_str().unwrap().is_empty(), "{name}");
            check(property);
        }
        schema.get("items").map(check);
    }

    for tool in all_tools() {
        assert!(
            tool.name.len() <= 64
                && tool
                    .name
                    .bytes()
                    .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_')
        );
        assert_eq!(tool.effect == Effect::Write, tool.name == "set_multi_values");
        check(&json!(**tool.input_schema()));
    }
}

#[test]
fn a_freight_description_survives_a_cut_at_150_characters() {
    let freight = freight_without_a_back_end();
    for tool in freight.tools() {
        assert!(tool.description.chars().count() <= 150, "{}", tool.name);
        let makes_files = freight.tool(&tool.name).map(|tool| tool.view.reply_kind()) == Some(ReplyKind::Files);
        assert_eq!(tool.effect == Effect::Export, makes_files);
    }
}

#[test]
fn a_mistyped_name_finds_the_nearest_tool_or_none() {
    let tools = all_tools();
    let closest = |typed| closest_name(typed, tools.iter().map(|tool| tool.name.as_str()));
    assert_eq!(
        ["Query_Trak", "query_order", "serch_ai_system", "weather"].map(closest),
        [
            Some("query_track"),
            Some("query_order"),
            Some("search_ai_systems"),
            None
        ]
    );
}

#[tokio::test]
async fn a_caller_gets_the_instructions_of_its_own_connectors_only() {
    let without_projects = Setup::default().build();
    assert!(
        without_projects
            .gateway
            .instructions(&without_projects.caller)
            .await
            .starts_with("货运")
    );
    let local = Setup::with_projects().build();
    let instructions = local.gateway.instructions(&local.caller).await;
    assert!(instructions.contains("不得根据号码的样子猜测") && instructions.contains("Never guess"));
    let engineer = local.into_session(&["a"]);
    assert!(engineer.gateway.instructions(&engineer.caller).await.is_ascii());
}
