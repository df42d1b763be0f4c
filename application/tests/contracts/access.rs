use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use opsgate_application::{
    Call, Confirmation,
    access::{Denial, Sessions},
};
use opsgate_domain::{
    access::{Admission, Grants, MockSessionStore, Session, SessionId, UnreadableSession},
    clock::MockClock,
    digest::Digest,
    plant::Ticket,
    store::StoreError,
};
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn a_caller_holds_what_the_stored_session_grants_and_nothing_else() {
    let id = SessionId::generate();
    let authenticate = async |stored| {
        let (mut store, mut clock) = (MockSessionStore::new(), MockClock::new());
        store.expect_find().once().return_const(stored);
        clock.expect_now().return_const(Timestamp::from_second(100).unwrap());
        Sessions {
            store: Arc::new(store),
            clock: Arc::new(clock),
        }
        .authenticate(&id)
        .await
    };
    let grants = Grants {
        subject: Some("E1".into()),
        ..Grants::default()
    };
    let until = |second| {
        Ok(Some(Ok(Session {
            grants: grants.clone(),
            expires_at: Timestamp::from_second(second).ok(),
        })))
    };

    let caller = authenticate(until(101)).await.unwrap();
    assert_eq!(
        (caller.grants, caller.session.as_ref()),
        (grants.clone(), Some(id.digest()))
    );
    assert_eq!(authenticate(until(100)).await.unwrap_err(), Denial::Expired);
    assert_eq!(authenticate(Ok(None)).await.unwrap_err(), Denial::Unknown);
    assert_eq!(
        authenticate(Ok(Some(Err(UnreadableSession("x"))))).await.unwrap_err(),
        Denial::Unreadable(UnreadableSession("x"))
    );
    assert_eq!(
        authenticate(Err(StoreError("down".into()))).await.unwrap_err(),
        Denial::StoreUnavailable(StoreError("down".into()))
    );
}

#[tokio::test]
async fn the_quota_is_per_session_and_tool_and_comes_before_the_arguments() {
    let mut mocks = Mocks::with_projects();
    let (asked, see) = Seen::new();
    mocks.limiter.expect_admit().returning(move |key, quota, _| {
        see((key.to_owned(), quota));
        Ok(Admission::Admitted)
    });
    let mut harness = mocks.build().into_session(&["a"]);
    harness.caller.grants.freight_token = Some(token("t"));
    harness.call("project.list", json!({})).await.unwrap();
    assert_fails(harness.call("query_track", json!({})).await, "BAD_ARGUMENTS", "number");
    // An answer to a question has its own window, and is no way around that of a read.
    for tool in ["set_multi_values", "project_list"] {
        let confirmation = Confirmation::Answered {
            ticket: Ticket::generate(),
            confirmed: true,
        };
        harness
            .gateway
            .inspect(Call {
                confirmation,
                ..harness.request(tool, json!({}))
            })
            .await;
    }
    harness.call("set_multi_values", json!({})).await.unwrap_err();
    let key = |tool| format!("{}:{tool}", Digest::of("abc").as_str());
    let windows = [
        ("project_list", 60),
        ("query_track", 5),
        ("set_multi_values:answers", 60),
        ("project_list", 60),
        ("set_multi_values", 60),
    ];
    assert_eq!(asked.all(), windows.map(|(tool, calls)| (key(tool), quota(calls))));
}

#[tokio::test]
async fn a_used_up_quota_says_when_to_come_back() {
    for (millis, rounded_up) in [(0, 1), (1000, 1), (1001, 2)] {
        let mut mocks = Mocks::default();
        mocks.limiter.expect_admit().return_const(Ok(Admission::Refused {
            retry_after: Duration::from_millis(millis),
        }));
        let mut harness = mocks.build().into_session(&["a"]);
        harness.caller.grants.freight_token = Some(token("t"));
        let failure = assert_fails(
            harness.call("project_list", json!({})).await,
            "MCP_3001",
            "quota of 60 calls in 60s",
        );
        assert_eq!(failure.retry_after, Some(seconds(rounded_up)));
        assert_fails(
            harness.call("query_track", example("query_track")).await,
            "MCP_3001",
            "调用过于频繁",
        );
    }
}

#[tokio::test]
async fn a_quota_that_cannot_be_checked_closes_access() {
    let mut mocks = Mocks::default();
    mocks
        .limiter
        .expect_admit()
        .return_const(Err(StoreError("down".into())));
    let harness = mocks.build().into_session(&["a"]);
    assert_fails(
        harness.call("project_list", json!({})).await,
        "MCP_5001",
        "cannot be checked",
    );
    assert_eq!(
        harness.log.all(),
        ["project_list MCP_5001 the quota cannot be checked: down"]
    );
}
