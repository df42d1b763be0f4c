use opsgate_domain::{
    backend::UpstreamError,
    plant::{AiSystem, Page, PagePosition, PlantError, PlantErrorKind, PlantReply},
};
use serde_json::{Value, json};

use crate::harness::*;

const SEARCH: &str = "search_ai_systems";

#[tokio::test]
async fn a_result_stays_as_it_came_and_gains_a_note_only_where_pages_remain_or_ran_out() {
    const TEXT: &str = "{ \"z\": 0.0, \"a\": {\"b\": 1.10} }\n";
    for (number, total_pages, is_empty, note) in [
        (1, 1, false, None),
        (2, 2, true, None),
        (1, 0, true, None),
        (3, 2, false, None),
        (
            1,
            3,
            false,
            Some("Only page 1 of 3 was searched. For more, call again with page_num=2."),
        ),
        (
            3,
            2,
            true,
            Some("Page 3 is empty because it is past the last page (total_pages is 2)."),
        ),
        (
            2,
            0,
            true,
            Some("Page 2 is empty because it is past the last page (total_pages is 0)."),
        ),
    ] {
        let mut setup = Setup::logged_in();
        let records = if is_empty {
            Vec::new()
        } else {
            vec![AiSystem::default()]
        };
        let facts = Page {
            position: Some(PagePosition { number, total_pages }),
            ..page(records)
        };
        setup.plant.expect_systems().return_const(Ok(PlantReply {
            json: TEXT.into(),
            facts,
        }));
        let harness = setup.build();
        let presented = harness.call(SEARCH, example(SEARCH)).await.unwrap();
        let expected = note.map_or(TEXT.to_owned(), |note| {
            TEXT.replace("} }", &format!("}} ,\"mcp_note\":\"{note}\"}}"))
        });
        assert_eq!((&presented.text, &presented.structured), (&expected, &expected));
        assert_eq!(
            serde_json::from_str::<Value>(&expected).unwrap()["mcp_note"].as_str(),
            note
        );
        assert_eq!(harness.raw(SEARCH, example(SEARCH)).await.unwrap(), TEXT);
    }
}

#[tokio::test]
async fn unknown_disabled_and_ungranted_projects_get_one_message() {
    let harness = Setup::with_projects().build().into_session(&["a", "off", "gone"]);
    assert_eq!(
        harness.structured("project_list", json!({})).await,
        json!({"projects": [{"project_key": "a", "project_name": "Plant a"}]})
    );
    for key in ["b", "off", "gone", "bad"] {
        let message = harness
            .call(SEARCH, json!({"project_key": key}))
            .await
            .unwrap_err()
            .message;
        assert_eq!(
            message,
            r#"The call failed (MCP_1003): project_key is unknown, disabled or not granted. This caller may use: ["a"]."#
        );
    }
    assert_fails(
        harness
            .into_session(&["bad"])
            .call(SEARCH, json!({"project_key": "bad"}))
            .await,
        "MCP_9001",
        "mended: no password",
    );
}

#[tokio::test]
async fn a_failure_quotes_the_platform_to_the_caller_but_not_to_the_log() {
    let no_reply = |error| PlantError {
        quotation: String::new(),
        ..plant_error(PlantErrorKind::NoReply(error))
    };
    for (error, code, ending) in [
        (
            plant_error(PlantErrorKind::Crashed),
            "MCP_9001",
            "/route said no: its own words",
        ),
        (plant_error(PlantErrorKind::TooManyCalls), "MCP_3001", "its own words"),
        (plant_error(PlantErrorKind::Unavailable), "MCP_5001", "its own words"),
        (platform_refusal(), "MCP_2001", "its own words"),
        (no_reply(UpstreamError::TimedOut), "MCP_5002", "/route said no"),
        (no_reply(UpstreamError::TooLarge), "MCP_2003", "/route said no"),
    ] {
        let mut setup = Setup::logged_in();
        setup.plant.expect_systems().times(2).return_const(Err(error.clone()));
        let harness = setup.build();
        let failure = assert_fails(harness.call(SEARCH, example(SEARCH)).await, code, ending);
        assert!(failure.raw_reply.is_none() && failure.message.ends_with(ending));
        assert_eq!(
            harness.raw(SEARCH, example(SEARCH)).await.unwrap_err().raw_reply,
            error.raw_reply
        );
        assert_eq!(harness.log(), vec![format!("{SEARCH} {code} /route said no"); 2]);
    }
}
