//! What a tool's settings make of its definition.

use opsgate_application::{
    freight::{FreightSettings, FreightTools},
    tool_settings::{ArgumentSettings, ArgumentSettings::*, ToolSettings},
};
use opsgate_domain::{
    rest::{RestErrorKind, Unsendable},
    tool::Field,
};
use serde_json::json;

use crate::harness::*;

const ORDERS: &str = "query_order_exact";

pub(crate) fn with_argument(tool: &str, name: &str, settings: ArgumentSettings) -> Setup {
    let mut setup = Setup::default();
    setup
        .freight_settings
        .tools
        .insert(tool.into(), arguments(&[(name, settings)]));
    setup
}

fn arguments(settings: &[(&str, ArgumentSettings)]) -> ToolSettings {
    ToolSettings {
        arguments: settings
            .iter()
            .map(|(name, settings)| (name.to_string(), settings.clone()))
            .collect(),
        ..ToolSettings::default()
    }
}

fn values(ours: &[&str]) -> ArgumentSettings {
    Values(
        ours.iter()
            .map(|text| (text.to_string(), "theirs".to_owned()))
            .collect(),
    )
}

fn fitted(tool: &str, own: ToolSettings) -> Result<FreightTools, String> {
    let settings = FreightSettings {
        tools: [(tool.to_owned(), own)].into(),
        ..FreightSettings::default()
    };
    FreightTools::new(&settings).map_err(|error| error.to_string())
}

#[test]
fn an_argument_that_is_off_is_not_offered_and_takes_its_dependent_along() {
    let off = |names: &str| arguments(&Vec::from_iter(names.split(' ').map(|name| (name, Off))));
    for (tool, switched_off, offered) in [
        (
            ORDERS,
            "numbers page channel warehouse status created_from created_to",
            "customer",
        ),
        (
            ORDERS,
            "numbers limit customer channel warehouse status created_from",
            "created_to page",
        ),
        (
            "query_customs_declaration_files",
            "outbound_numbers page",
            "order_numbers",
        ),
    ] {
        let tools = fitted(tool, off(switched_off)).unwrap().definitions();
        let schema = tools.iter().find(|own| own.name == tool).unwrap().input_schema();
        assert_eq!(
            Vec::from_iter(schema["properties"].as_object().unwrap().keys().cloned()).join(" "),
            offered
        );
    }
}

#[tokio::test]
async fn only_the_listed_choices_are_offered() {
    for (ours, is_tracking_offered) in [(&["order_no"][..], false), (&["order_no", "tracking_no"], true)] {
        let mut setup = with_argument("query_track", "number_type", values(ours));
        setup.freight_replies(Ok(data(json!({}))));
        let outcome = setup
            .build()
            .call("query_track", json!({"number": "N", "number_type": "tracking_no"}))
            .await;
        assert_eq!(outcome.is_ok(), is_tracking_offered);
    }
}

#[tokio::test]
async fn tools_may_share_a_permission_of_the_back_ends_own() {
    let mut setup = Setup::default();
    for tool in ["query_order", ORDERS] {
        setup.freight_settings.tools.entry(tool.into()).or_default().permission = Some("order/index".into());
    }
    let names = ["order/index", "fee/index", "query_track"].map(String::from);
    setup.freight.expect_permissions().return_const(Ok(names.to_vec()));
    let harness = setup.build();
    assert!(
        harness
            .listed()
            .await
            .ends_with(&["query_order", ORDERS, "query_track"].map(String::from))
    );
    let findings = harness.tool_health().check_freight().await.unwrap();
    assert_eq!(findings.enabled.other_names, ["fee/index"]);
}

#[tokio::test]
async fn a_value_that_the_wire_cannot_carry_is_a_bad_argument() {
    for (reason, words) in [
        (Unsendable::NotAPathSegment, "不能含有 /"),
        (Unsendable::CommaInItem, "逗号"),
        (Unsendable::NotForAHeader, "只接受英文字母"),
        (Unsendable::AddressTooLong, "请分批"),
        (Unsendable::DateOutOfRange, "日期超出范围"),
    ] {
        let error = RestErrorKind::Unsendable {
            argument: "numbers".into(),
            reason,
        };
        let (mut setup, code) = (Setup::default(), error.code());
        setup.freight_replies(Err(error));
        assert_fails(setup.build().call(ORDERS, example(ORDERS)).await, code.as_str(), words);
    }
}

#[test]
fn a_setting_that_cannot_work_is_named_with_its_mend() {
    let own = ToolSettings::default;
    let groups = |keys: &[&str]| ToolSettings {
        groups: Some(keys.iter().map(|key| key.to_string()).collect()),
        ..own()
    };
    let columns = |keys: &[&str]| ToolSettings {
        columns: Some(keys.iter().map(|key| Field::new(key, "列")).collect()),
        ..own()
    };
    for (tool, settings, error) in [
        ("query_fee", own(), ": names no freight tool"),
        (
            ORDERS,
            arguments(&[("kw", AsItIs)]),
            ".arguments: names kw, but the tool takes [channel",
        ),
        (
            ORDERS,
            arguments(&[("number_type", Off)]),
            ".arguments.number_type: cannot be switched off, because the user",
        ),
        (
            "query_order",
            arguments(&[("keyword", Off)]),
            ".arguments.keyword: cannot be switched off, because the tool",
        ),
        (
            ORDERS,
            arguments(&[("numbers", Unchecked)]),
            ".arguments.numbers: is no filter",
        ),
        (
            ORDERS,
            arguments(&[("status", values(&[]))]),
            ".arguments.status: needs at least one entry",
        ),
        (
            ORDERS,
            arguments(&[("page", values(&["1"]))]),
            ".arguments.page: takes no values",
        ),
        (
            ORDERS,
            arguments(&[("number_type", values(&["so_no"]))]),
            ".arguments.number_type: has so_no in values",
        ),
        (
            "query_customs_declaration_files",
            arguments(&[("order_numbers", Off), ("outbound_numbers", Off)]),
            ".arguments: leaves nothing to search by",
        ),
        (ORDERS, groups(&["status"]), ".groups: this tool takes no groups"),
        (
            "list_order_filter_options",
            groups(&[]),
            ".groups: must map one or more of [customer",
        ),
        (
            "list_order_filter_options",
            groups(&["status", "stage"]),
            ".groups: must map",
        ),
        (ORDERS, columns(&["a", "a"]), ".columns: must list"),
        (ORDERS, columns(&[""]), ".columns: must list"),
    ] {
        let problem = fitted(tool, settings).err().unwrap();
        assert!(problem.starts_with(&format!("tools.{tool}{error}")), "{problem}");
    }
}
