use opsgate_application::{admin::ToolFinding, tool_settings::ToolSettings};
use opsgate_domain::{
    backend::UpstreamError,
    code::ErrorCode,
    rest::{RestErrorKind, RestReply},
};
use serde_json::json;
use tokio::time::Instant;

use crate::harness::*;

const TRACK: &str = "query_track";

#[tokio::test]
async fn the_enabled_list_is_asked_before_every_call_and_closes_on_any_failure() {
    let mut setup = Setup::default();
    let mut lists = [
        Ok(vec![TRACK.to_owned()]),
        Ok(vec!["query_order".to_owned()]),
        Err(RestErrorKind::NoReply(UpstreamError::TimedOut).into()),
        Ok(vec![TRACK.to_owned()]),
    ]
    .into_iter();
    setup
        .freight
        .expect_permissions()
        .withf(|_, token| token.expose() == "employee")
        .returning(move |_, _| lists.next().unwrap());
    let mut replies = [
        Ok(RestReply {
            raw: String::new(),
            data: data(json!({})),
        }),
        Err(RestErrorKind::HttpError {
            message: None,
            status: 403,
            meaning: ErrorCode::Forbidden,
        }
        .into()),
    ]
    .into_iter();
    setup
        .freight
        .expect_query()
        .withf(move |_, token, request| token.expose() == "employee" && request.tool == TRACK)
        .times(2)
        .returning(move |_, _, _| replies.next().unwrap());
    let harness = setup.build();
    harness.call(TRACK, example(TRACK)).await.unwrap();
    assert_fails(harness.call(TRACK, example(TRACK)).await, "MCP_1002", "未开通");
    assert_fails(harness.call(TRACK, example(TRACK)).await, "MCP_5002", "超时");
    assert_fails(harness.call(TRACK, example(TRACK)).await, "MCP_1003", "权限");
}

#[tokio::test(start_paused = true)]
async fn a_tools_own_timeout_covers_both_of_its_requests() {
    let mut setup = Setup::default();
    setup.freight_settings.tools.insert(
        TRACK.into(),
        ToolSettings {
            timeout: Some(seconds(60)),
            ..ToolSettings::default()
        },
    );
    let ((timeouts, see), now) = (Seen::new(), Instant::now().into_std());
    let see_too = see.clone();
    setup.freight.expect_permissions().returning(move |context, _| {
        see(context.deadline - now);
        Ok(vec![TRACK.into()])
    });
    setup.freight.expect_query().returning(move |context, _, _| {
        see_too(context.deadline - now);
        Err(RestErrorKind::TooManyValues.into())
    });
    let harness = setup.build();
    harness.call(TRACK, example(TRACK)).await.unwrap_err();
    harness.call("query_order", example("query_order")).await.unwrap_err();
    assert_eq!(timeouts.all(), [60, 60, 25].map(seconds));
}

#[tokio::test]
async fn only_query_order_quotes_the_back_ends_message_and_only_a_raw_call_keeps_the_reply() {
    for (tool, message, quotation) in [
        (TRACK, Some("SQL 错误".to_owned()), String::new()),
        ("query_order", None, String::new()),
        (
            "query_order",
            Some(format!("[a]{}", "号".repeat(300))),
            format!("\n货运系统提示：\\[a\\]{}", "号".repeat(197)),
        ),
    ] {
        let mut setup = Setup::default();
        let meaning = Some(ErrorCode::Rejected);
        setup.freight_replies(Err(RestErrorKind::Refused {
            code: "40001".into(),
            meaning,
            message,
        }));
        let harness = setup.build();
        let failure = harness.call(tool, example(tool)).await.unwrap_err();
        assert_eq!(
            failure.message,
            format!(
                "调用失败（MCP_2001）：{}{quotation}",
                ErrorCode::Rejected.chinese_message()
            )
        );
        assert_eq!(
            (failure.raw_reply, failure.cause.to_string()),
            (None, "the back end answered code 40001".to_owned())
        );
        assert_eq!(
            harness.raw(tool, example(tool)).await.unwrap_err().raw_reply.unwrap(),
            "the raw reply"
        );
    }
}

#[tokio::test]
async fn an_inspection_names_the_keys_that_came_that_are_unknown_and_that_are_missing() {
    let reply = json!({
        "columns": [{"key": "order_no"}, {"key": "cost"}],
        "records": [{"order_no": "N", "id": 1, "客户 甲": 1}],
        "summary": {"pol": "A", "profit": 2},
        "groups": [{"key": "customer", "options": [{"value": 1, "label": "L", "secret": 3}]}, {"key": "agent"}],

    });
    for (tool, unknown, missing) in [
        (TRACK, &["(not a name)", "cost"][..], "event_time"),
        ("query_outbound_detail", &["(not a name)", "cost", "profit"], "pod"),
        ("list_order_filter_options", &["agent", "secret"], "channel"),
        ("query_order", &[], "cost"),
    ] {
        let mut setup = Setup::default();
        setup.freight_settings.ignored_fields = vec!["id".into()];
        setup.freight_replies(Ok(data(reply.clone())));
        let harness = setup.build();
        let ToolFinding::Fields(report) = harness.check_tool(tool).await else {
            panic!("no report for {tool}")
        };
        assert_eq!(Vec::from_iter(&report.unknown), unknown);
        assert!(
            report.missing.contains(missing)
                && !report.missing.contains("order_no")
                && report.came.is_superset(&report.unknown),
            "{report:?}"
        );
        assert_eq!(
            (report.error.is_some(), report.lacks_total),
            (!unknown.is_empty(), tool.starts_with("query"))
        );
    }
}

#[tokio::test]
async fn query_order_quotes_nothing_where_the_back_end_said_nothing() {
    use opsgate_domain::{
        backend::UpstreamError,
        rest::{RestErrorKind, Unsendable},
    };
    let unsendable = RestErrorKind::Unsendable {
        argument: "keyword".into(),
        reason: Unsendable::CommaInItem,
    };
    for (error, code) in [
        (RestErrorKind::NoReply(UpstreamError::TimedOut), "MCP_5002"),
        (unsendable, "BAD_ARGUMENTS"),
    ] {
        let mut setup = Setup::default();
        setup.freight_replies(Err(error));
        let failure = assert_fails(
            setup.build().call("query_order", example("query_order")).await,
            code,
            "",
        );
        assert!(!failure.message.contains("货运系统提示"), "{failure:?}");
    }
}
