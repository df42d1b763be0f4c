//! A connector that the gateway has never heard of, made from the public trait alone.

use std::sync::Arc;

use async_trait::async_trait;
use opsgate_application::{
    Catalogue, Connector, ConnectorCall, ErrorForm, Failure, Language, Progress, Records, RepeatedToolName, ToolOutput,
    admin::{ToolFinding, ToolHealth},
};
use opsgate_domain::{
    access::Caller,
    call::RequestId,
    tool::{AllowList, Argument, ArgumentKind, Bounds, Effect, ToolDefinition, ToolText, View},
};
use serde_json::json;

use crate::harness::*;

/// It is open to callers with a subject. It speaks English, yet wants protocol errors, which no built-in one does.
struct Toy;

#[async_trait]
impl Connector for Toy {
    fn tools(&self) -> Vec<Arc<ToolDefinition>> {
        let tool = |name, arguments| {
            let text = ToolText {
                name,
                title: "A toy",
                description: "Gives back what it got.",
            };
            Arc::new(ToolDefinition::new(text, Effect::Read, arguments))
        };
        let times = Argument {
            default: Some(json!(1)),
            ..Argument::optional("times", "How often.", ArgumentKind::Integer(Bounds::between(1, 3)))
        };
        let column = Argument::optional("key", "The key of its one record.", ArgumentKind::Text);
        vec![tool("echo", vec![times]), tool("table", vec![column])]
    }

    async fn instructions(&self, _: &Caller) -> Option<&str> {
        Some("Toy rules.")
    }

    fn language(&self) -> Language {
        Language::English
    }

    fn bad_argument_form(&self) -> ErrorForm {
        ErrorForm::ProtocolError
    }

    fn is_open_to(&self, caller: &Caller) -> bool {
        caller.grants.subject.is_some()
    }

    async fn list(&self, _: &Caller, _: &RequestId) -> Result<Vec<Arc<ToolDefinition>>, Failure> {
        Ok(self.tools())
    }

    async fn execute(&self, call: ConnectorCall<'_>) -> Result<Progress<ToolOutput>, Failure> {
        Ok(Progress::Done(
            match call.arguments.get("key").and_then(|key| key.as_str()) {
                None => ToolOutput::json(json!(call.arguments).to_string()),
                Some(key) => ToolOutput::Records(Box::new(Records {
                    language: Language::English,
                    view: Arc::new(if key == "url" {
                        View::files()
                    } else {
                        View::Table(AllowList::of(&[("name", "Name")]))
                    }),
                    data: data(json!({"records": [{key: "top"}], "files": [{key: "top"}]})),
                    paging: None,
                    is_whole_without_pages: true,
                    notes: Vec::new(),
                    raw: String::new(),
                })),
            },
        ))
    }
}

fn harness_with_toy() -> Harness {
    let mut harness = Setup {
        other_connectors: vec![Arc::new(Toy)],
        ..Setup::default()
    }
    .build()
    .into_session(&[]);
    harness.caller.grants.subject = Some("E1".into());
    harness
}

#[tokio::test]
async fn it_is_listed_called_limited_and_logged() {
    let mut harness = harness_with_toy();
    assert_eq!(harness.listed().await, ["echo", "table"]);
    assert!(harness.gateway.instructions(&harness.caller).await == "Toy rules.");

    assert_eq!(harness.structured("echo", json!({})).await, json!({"times": 1}));
    let bad = assert_fails(
        harness.call("echo", json!({"times": 4})).await,
        "BAD_ARGUMENTS",
        "times: must be an integer",
    );
    assert_eq!(bad.form, ErrorForm::ProtocolError);
    assert_fails(harness.call("echo", json!({})).await, "MCP_3001", "quota of 2 calls");

    harness.caller.grants.subject = None;
    assert!(harness.listed().await.is_empty());
    assert_fails(harness.call("echo", json!({})).await, "UNKNOWN_TOOL", "echo");
    assert_eq!(
        harness.log(),
        [
            "echo ok -",
            "echo BAD_ARGUMENTS bad value for times",
            "echo MCP_3001 the quota of 2 calls in 60s is used up",
            "echo UNKNOWN_TOOL no such tool for this caller",
        ]
    );
}

#[tokio::test]
async fn its_records_go_through_the_one_presenter() {
    let harness = harness_with_toy();
    assert_eq!(
        harness.structured("table", json!({"key": "name"})).await["rows"],
        json!([["top"]])
    );
    assert_fails(
        harness.call("table", json!({"key": "cost"})).await,
        "MCP_9001",
        "cannot be shown",
    );
    let health = ToolHealth {
        freight: &harness.freight,
        services: &[],
        gateway: &harness.gateway,
        caller: harness.caller.clone(),
    };
    let finding = health
        .check_tool("table", json!({"key": "url"}).as_object().unwrap().clone())
        .await;
    assert!(matches!(finding, ToolFinding::Fields(report) if report.missing == ["label".to_owned()].into()));
}

#[test]
fn two_tools_of_one_name_make_no_catalogue() {
    let repeated = Catalogue::new(vec![Arc::new(Toy), Arc::new(Toy)]).err();
    assert_eq!(repeated, Some(RepeatedToolName("echo".into())));
}
