use std::future::{pending, ready};

use opsgate_domain::{access::Admission, freight::FreightError, store::StoreError};
use serde_json::json;

use crate::harness::*;

const PLANT_READS: [&str; 4] = [
    "project_list",
    "search_ai_systems",
    "search_ai_rcmd_operations",
    "get_ai_online_v2",
];

#[tokio::test]
async fn the_list_is_the_callers_plant_tools_and_then_the_enabled_freight_tools() {
    let mut mocks = Mocks::with_projects();
    mocks.freight.expect_enabled_tools().times(1).return_const(Ok(vec![
        "query_track".into(),
        "delete_order".into(),
        "query_order".into(),
    ]));
    let harness = mocks.build();
    assert_eq!(
        harness.listed().await,
        [&PLANT_READS[..], &["query_order", "query_track"]].concat()
    );
    let harness = harness.into_session(&["b"]);
    assert_eq!(harness.listed().await, PLANT_READS);
    assert_eq!(harness.into_session(&["off", "bad", "gone"]).listed().await, [""; 0]);
}

#[tokio::test]
async fn a_connector_that_cannot_answer_fails_the_whole_list_by_name() {
    let mut mocks = Mocks::with_projects();
    mocks
        .freight
        .expect_enabled_tools()
        .return_const(Err(FreightError::Status {
            status: 401,
            meaning: None,
        }));
    let harness = mocks.build();
    assert_fails(
        harness.gateway.list(&harness.caller).await.outcome,
        "MCP_1001",
        "freight connector",
    );
    assert_eq!(
        harness.log.all(),
        ["tools/list MCP_1001 the back end answered HTTP 401"]
    );

    let mut mocks = Mocks::default();
    mocks
        .projects
        .expect_load()
        .return_const(Err(StoreError("no table at db.internal".into())));
    mocks.limiter.expect_admit().return_const(Ok(Admission::Admitted));
    let harness = mocks.build().into_session(&["a"]);
    let failure = assert_fails(
        harness.gateway.list(&harness.caller).await.outcome,
        "MCP_5001",
        "plant connector",
    );
    assert!(!failure.message.contains("db.internal") && failure.cause.to_string().contains("db.internal"));
    for tool in ["project_list", "search_ai_systems"] {
        assert_fails(
            harness.call(tool, example(tool)).await,
            "MCP_5001",
            "cannot read its projects",
        );
    }
}

#[tokio::test]
async fn a_tool_of_a_connector_without_access_is_as_unknown_as_one_that_does_not_exist() {
    let harness = Mocks::default().build().into_session(&[]);
    assert_eq!(harness.listed().await, [""; 0]);
    for tool in ["project_list", "query_track", "drop\ntable"] {
        assert!(assert_fails(harness.call(tool, json!({})).await, "UNKNOWN_TOOL", "Unknown tool").is_invalid_request);
    }
    assert_eq!(
        harness.log.all()[2],
        "unknown UNKNOWN_TOOL no such tool for this caller"
    );
}

#[tokio::test]
async fn a_panic_fails_only_its_own_call() {
    let harness = Mocks::with_projects().build();
    assert_fails(
        harness.call("search_ai_systems", example("search_ai_systems")).await,
        "MCP_9001",
        "internal error in the login",
    );
    assert_fails(
        harness.call("query_track", example("query_track")).await,
        "MCP_9001",
        "系统出现异常",
    );
    assert_fails(
        harness.call("set_multi_values", example("set_multi_values")).await,
        "WRITE_UNKNOWN",
        "Check the equipment",
    );
    harness.call("project_list", json!({})).await.unwrap();
    assert_eq!(
        harness.log.all()[2..],
        ["set_multi_values WRITE_UNKNOWN panic", "project_list ok -"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_read_stops_when_it_is_cancelled() {
    let mut harness = Mocks::with_projects().build();
    crate::logins::with_slow_login(&mut harness, Ok(token("t")), 10);
    let call = || harness.request("search_ai_systems", example("search_ai_systems"));
    assert_fails(
        harness.gateway.call(call(), ready(())).await.outcome,
        "CANCELLED",
        "cancelled",
    );
    harness.gateway.call(call(), pending::<()>()).await.outcome.unwrap();
}
