use std::{
    future::{pending, ready},
    sync::Arc,
};

use opsgate_application::{
    Catalogue, Confirmation, Connector, ConnectorCall, ErrorForm, Medium, freight::FreightConnector,
    plant::PlantConnector,
};
use opsgate_domain::{
    JsonObject,
    call::{RequestId, Transport},
    code::ErrorCode,
    freight::MockFreightApi,
    rest::RestErrorKind,
};
use serde_json::json;

use crate::harness::*;

const SEARCH: &str = "search_ai_systems";
const PLANT_READS: [&str; 4] = ["project_list", SEARCH, "search_ai_rcmd_operations", "get_ai_online_v2"];

#[tokio::test]
async fn the_list_is_the_callers_plant_tools_and_then_the_enabled_freight_tools() {
    let mut setup = Setup::with_projects();
    let enabled = ["query_track", "delete_order", "query_order"].map(String::from);
    setup
        .freight
        .expect_permissions()
        .once()
        .return_const(Ok(enabled.to_vec()));
    let harness = setup.build();
    assert_eq!(
        harness.listed().await,
        [&PLANT_READS[..], &["query_order", "query_track"]].concat()
    );
    let harness = harness.into_session(&["b"]);
    assert_eq!(harness.listed().await, PLANT_READS);
    assert!(harness.into_session(&["off", "bad", "gone"]).listed().await.is_empty());
}

#[tokio::test]
async fn a_connector_that_cannot_answer_fails_the_whole_list_by_name() {
    let mut setup = Setup::with_projects();
    let error = RestErrorKind::HttpError {
        message: None,
        status: 401,
        meaning: ErrorCode::SessionInvalid,
    };
    setup.freight.expect_permissions().return_const(Err(error.into()));
    let harness = setup.build();
    assert_fails(
        harness.gateway.list(&harness.caller).await.outcome,
        "MCP_1001",
        "freight connector",
    );
    assert_eq!(harness.log(), ["tools/list MCP_1001 the back end answered HTTP 401"]);

    let harness = Setup::with_projects().build().into_session(&["a"]);
    harness.stores.projects.go_down();
    let failure = assert_fails(
        harness.gateway.list(&harness.caller).await.outcome,
        "MCP_5001",
        "plant connector",
    );
    assert!(!failure.message.contains("fake store") && failure.cause.to_string().contains("fake store"));
    for tool in ["project_list", SEARCH] {
        assert_fails(
            harness.call(tool, example(tool)).await,
            "MCP_5001",
            "cannot read its projects",
        );
    }
}

#[tokio::test]
async fn a_tool_of_a_connector_without_access_is_as_unknown_as_one_that_does_not_exist() {
    let harness = Setup::default().build().into_session(&[]);
    assert!(harness.listed().await.is_empty());
    for tool in ["project_list", "query_track", "drop\ntable"] {
        let failure = assert_fails(harness.call(tool, json!({})).await, "UNKNOWN_TOOL", "Unknown tool");
        assert_eq!(failure.form, ErrorForm::ProtocolError);
    }
    assert_eq!(harness.log()[2], "unknown UNKNOWN_TOOL no such tool for this caller");
}

#[tokio::test]
async fn a_connector_stays_closed_even_if_the_gateway_is_bypassed() {
    let harness = Setup::default().build().into_session(&[]);
    let plant = PlantConnector::new(plant_settings(), harness.plant_state.clone());
    let freight = FreightConnector::new(default_freight_tools(), Some(Arc::new(MockFreightApi::new())));
    let (request_id, freight_tool) = (RequestId::new(Transport::Http), freight.tools().remove(0));
    assert!(freight.list(&harness.caller, &request_id).await.unwrap().is_empty());
    for connector in [&plant as &dyn Connector, &freight] {
        let call = ConnectorCall {
            request_id: &request_id,
            caller: &harness.caller,
            tool: &freight_tool,
            arguments: JsonObject::new(),
            confirmation: Confirmation::CanAsk(Medium::Elicitation),
            client: None,
        };
        assert_fails(connector.execute(call).await.map(drop), "UNKNOWN_TOOL", "query_order");
    }
}

#[tokio::test]
async fn a_panic_fails_only_its_own_call() {
    let setup = Setup::logged_in();
    crate::writes::allow_everything(&setup.stores);
    let harness = setup.build();
    assert_fails(
        harness.call(SEARCH, json!({"project_key": "b"})).await,
        "MCP_9001",
        "internal error in the login",
    );
    assert_fails(
        harness.call("query_track", example("query_track")).await,
        "MCP_9001",
        "系统出现异常",
    );
    let write = harness.call("set_multi_values", example("set_multi_values")).await;
    assert_fails(write, "WRITE_UNKNOWN", "Check the equipment");
    harness.call("project_list", json!({})).await.unwrap();
    assert_eq!(
        harness.log()[2..],
        ["set_multi_values WRITE_UNKNOWN panic", "project_list ok -"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_read_stops_when_it_is_cancelled() {
    let mut setup = Setup {
        login_delay: seconds(10),
        ..Setup::with_projects()
    };
    setup.plant_logins(vec![Ok(token("t"))]);
    setup.plant_reads(|_, _| Ok("{}".into()));
    let harness = setup.build();
    let call = || harness.request(SEARCH, example(SEARCH));
    assert_fails(
        harness.gateway.call(call(), ready(())).await.outcome,
        "CANCELLED",
        "cancelled",
    );
    harness.gateway.call(call(), pending::<()>()).await.outcome.unwrap();
}

#[tokio::test]
async fn a_connector_with_new_settings_keeps_the_login_and_the_quota() {
    let mut setup = Setup::with_projects();
    let logins = setup.plant_logins(vec![Ok(token("t"))]);
    setup.plant_reads(|_, _| Ok("{}".into()));
    let mut harness = setup.build().into_session(&["a"]);
    // Without the token row, only the state in memory can spare a second login.
    harness.stores.tokens.go_down();
    for _ in 0..60 {
        harness.call(SEARCH, example(SEARCH)).await.unwrap();
    }
    let renewed = PlantConnector::new(plant_settings(), harness.plant_state.clone());
    harness.gateway.catalogue = Catalogue::new(vec![Arc::new(renewed)]).unwrap();
    assert_fails(harness.call(SEARCH, example(SEARCH)).await, "MCP_3001", "used up");
    harness
        .call("get_ai_online_v2", example("get_ai_online_v2"))
        .await
        .unwrap();
    assert_eq!(logins.all().len(), 1);
}
