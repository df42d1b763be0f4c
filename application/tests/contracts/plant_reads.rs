use opsgate_domain::{
    access::Admission,
    backend::TransportError,
    plant::{PlantErrorKind, PlantReply, ReplyPage},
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
        let mut mocks = Mocks::logged_in();
        mocks.plant.expect_read().return_const(Ok(PlantReply {
            text: TEXT.into(),
            page: Some(ReplyPage {
                number,
                total_pages,
                is_empty,
            }),
        }));
        let harness = mocks.build();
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
        assert_eq!(
            done(
                harness
                    .gateway
                    .inspect(harness.request(SEARCH, example(SEARCH)))
                    .await
                    .outcome
                    .unwrap()
            ),
            None
        );
    }
}

#[tokio::test]
async fn unknown_disabled_and_ungranted_projects_get_one_message() {
    let mut mocks = Mocks::with_projects();
    mocks.limiter.expect_admit().return_const(Ok(Admission::Admitted));
    let harness = mocks.build().into_session(&["a", "off", "gone"]);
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
    for (error, code, words) in [
        (http_error(500), "MCP_9001", "/route answered HTTP 500: the body"),
        (
            http_error(200),
            "MCP_9001",
            "/route answered HTTP 200, but not with the expected JSON: the body",
        ),
        (http_error(429), "MCP_3001", "HTTP 429"),
        (http_error(503), "MCP_5001", "HTTP 503"),
        (
            plant_error(PlantErrorKind::Unexpected {
                status: 404,
                excerpt: String::new(),
            }),
            "MCP_9001",
            "HTTP 404",
        ),
        (code_error(7.0), "MCP_2001", "/route answered errcode 7: the msg"),
        (
            plant_error(PlantErrorKind::Transport(TransportError::TimedOut)),
            "MCP_5002",
            "/route: timed out",
        ),
        (
            plant_error(PlantErrorKind::Transport(TransportError::TooLarge)),
            "MCP_2003",
            "16 MiB",
        ),
    ] {
        let mut mocks = Mocks::logged_in();
        mocks.plant.expect_read().times(2).return_const(Err(error.clone()));
        let harness = mocks.build();
        let failure = assert_fails(harness.call(SEARCH, example(SEARCH)).await, code, words);
        assert!(failure.envelope.is_none() && !failure.message.ends_with(": "));
        assert_eq!(
            harness.raw(SEARCH, example(SEARCH)).await.unwrap_err().envelope,
            error.envelope
        );
        assert!(
            harness
                .log
                .all()
                .iter()
                .all(|line| line.contains("/route") && !line.contains("the body") && !line.contains("the msg"))
        );
    }
}
