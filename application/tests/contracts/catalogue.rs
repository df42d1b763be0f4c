use opsgate_application::{Catalogue, Effect, closest_name, freight::FreightSettings};
use serde_json::{Value, json};

use crate::harness::Mocks;

fn catalogue() -> Catalogue {
    Catalogue::new(&FreightSettings::default())
}

#[test]
fn each_tool_has_a_snapshot_of_its_definition() {
    for tool in catalogue().definitions() {
        let schema = serde_json::to_string_pretty(&*tool.input_schema).unwrap();
        insta::assert_snapshot!(
            tool.name,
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

    for tool in catalogue().definitions() {
        assert!(
            tool.name.len() <= 64
                && tool
                    .name
                    .bytes()
                    .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_')
        );
        assert_eq!(tool.effect == Effect::Write, tool.name == "set_multi_values");
        assert_eq!(
            tool.argument_names().count(),
            tool.input_schema["properties"].as_object().unwrap().len()
        );
        check(&json!(*tool.input_schema));
    }
}

#[test]
fn a_freight_description_survives_a_cut_at_150_characters() {
    for tool in catalogue().freight_tools() {
        assert!(
            tool.definition().description.chars().count() <= 150,
            "{}",
            tool.definition().name
        );
        let is_export = tool.shape() == opsgate_domain::freight::Shape::Files;
        assert_eq!(tool.definition().effect == Effect::Export, is_export);
    }
}

#[test]
fn a_mistyped_name_finds_the_nearest_tool_or_none() {
    let catalogue = catalogue();
    let closest = |typed| closest_name(typed, catalogue.definitions().map(|tool| tool.name));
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
async fn the_instructions_carry_the_rules_of_the_connectors_that_are_on() {
    let mut gateway = Mocks::default().build().gateway;
    assert!(
        gateway.instructions().contains("不得根据号码的样子猜测") && gateway.instructions().contains("Never guess")
    );
    gateway.freight = None;
    assert!(gateway.instructions().is_ascii());
}
