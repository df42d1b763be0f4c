//! `doctor --probe` finds the arguments that a route ignores.

use opsgate_application::{
    probe::{ArgumentEffect, Probe},
    tool_settings::ArgumentSettings,
};
use opsgate_domain::{code::ErrorCode, records::ReplyData, rest::RestErrorKind};
use serde_json::{Value, json};

use crate::{freight_fitting::with_argument, harness::*};

const ORDERS: &str = "query_order_exact";

fn rows(count: usize, mark: impl ToString) -> Result<ReplyData, RestErrorKind> {
    Ok(data(
        json!({"records": vec![json!({"order_no": mark.to_string()}); count]}),
    ))
}

/// Each argument, after `+` if it changes the result, `-` if not, `?` if it was not tried, and `!` if that failed.
async fn effects(setup: Setup, tool: &str, arguments: Value) -> String {
    let harness = setup.build();
    let probe = harness
        .tool_health()
        .probe(tool, arguments.as_object().unwrap().clone())
        .await;
    let Some(Ok(Probe::Effects(effects))) = probe else {
        return format!("{probe:?}");
    };
    let marked = effects.into_iter().map(|(argument, effect)| match effect {
        ArgumentEffect::ChangesTheResult => format!("+{argument}"),
        ArgumentEffect::NoneSeen => format!("-{argument}"),
        ArgumentEffect::NotTried => format!("?{argument}"),
        ArgumentEffect::Failed(_) => format!("!{argument}"),
    });
    marked.collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn each_argument_is_changed_in_turn() {
    let mut setup = with_argument(
        ORDERS,
        "channel",
        ArgumentSettings::Values([("美森".into(), "1".into())].into()),
    );
    setup.freight_answers(&[], |tool, arguments| {
        let options = json!([{"value": 1, "label": "甲"}, {"value": 2, "label": "乙"}, {"value": 3, "label": "丙"}]);
        let has = |name: &str| arguments.get(name).is_some();
        match tool {
            ORDERS if arguments["customer"] == "3" || has("channel") => rows(1, "other"),
            ORDERS if has("numbers") && arguments["number_type"] == "order_no" => Err(RestErrorKind::NothingFound),
            ORDERS if has("created_to") => Err(RestErrorKind::HttpError {
                message: None,
                status: 500,
                meaning: ErrorCode::Other,
            }),
            ORDERS => rows(if arguments["limit"] == 1 { 1 } else { 2 }, "all"),
            _ => Ok(data(json!({"groups": [{"key": "customer", "options": options}]}))),
        }
    });
    assert_eq!(
        effects(setup, ORDERS, json!({"customer": "甲"})).await,
        "+channel -created_from !created_to +customer +limit ?number_type +numbers -page -status -warehouse"
    );
}

#[tokio::test]
async fn replies_that_differ_each_time_are_compared_by_their_size() {
    let (tool, mut setup, mut signature) = ("query_customs_declaration_files", Setup::default(), 0);
    setup.freight_answers(&[], move |_, arguments| {
        signature += 1;
        rows(usize::from(arguments["order_numbers"] == json!(["N1"])), signature)
    });
    assert_eq!(
        effects(setup, tool, example(tool)).await,
        "?limit +order_numbers ?outbound_numbers -page"
    );
}

#[tokio::test]
async fn a_number_is_changed_at_its_end_and_a_choice_to_the_others() {
    let mut setup = Setup::default();
    setup.freight_answers(&[], |_, arguments| {
        rows(
            usize::from(arguments["number"].as_str().unwrap().starts_with("N1")),
            &arguments["number_type"],
        )
    });
    assert_eq!(
        effects(setup, "query_track", example("query_track")).await,
        "?limit -number +number_type -page"
    );
}

#[tokio::test]
async fn a_caller_without_a_token_probes_nothing() {
    let harness = Setup::default().build().into_session(&[]);
    let arguments = example(ORDERS).as_object().unwrap().clone();
    let probe = harness.tool_health().probe(ORDERS, arguments).await;
    assert_fails(probe.unwrap(), "MCP_1002", "未开通");
}

#[tokio::test]
async fn only_a_freight_read_that_finds_something_is_probed() {
    for (tool, outcome) in [
        (ORDERS, "Some(Ok(NothingToCompare))"),
        ("export_pending_outbound_orders", "None"),
        ("project_list", "None"),
    ] {
        let mut setup = Setup::default();
        setup.freight_replies(Ok(data(json!({"groups": [{"key": "status"}]}))));
        assert_eq!(effects(setup, tool, example(tool)).await, outcome);
    }
}
