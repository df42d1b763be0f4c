use std::{future::pending, sync::Arc, time::Duration};

use jiff::Timestamp;
use opsgate_application::{
    Answer, Call, Confirmation, Medium,
    access::{Invitations, Revocation, RevokeError, SessionDenial, Sessions, SignIns, WhichSessions},
};
use opsgate_domain::{
    access::{Grants, SessionId, UnreadableSession},
    digest::Digest,
    plant::Ticket,
};
use opsgate_fakes::{FakeClock, FakeExpiring, FakeRoles, FakeSessions};
use serde_json::json;
use tokio::time::advance;

use crate::harness::*;

fn sessions() -> (Sessions, Arc<FakeSessions>) {
    let store = Arc::<FakeSessions>::default();
    let clock = Arc::new(FakeClock::starting_at(Timestamp::now()));
    (
        Sessions {
            gateway: None,
            store: store.clone(),
            roles: Arc::<FakeRoles>::default(),
            clock,
        },
        store,
    )
}

async fn revoke(sessions: &Sessions, which: &WhichSessions) -> Result<usize, RevokeError> {
    let store: Arc<dyn opsgate_domain::store::ExpiringStore> = Arc::<FakeExpiring>::default();
    let sign_ins = SignIns::new(&store, sessions.roles.clone(), None);
    let invitations = Invitations::new(&store, sign_ins.clone(), sessions.clock.clone());
    let revocation = Revocation {
        sessions: sessions.clone(),
        sign_ins,
        invitations,
    };
    Ok(revocation.revoke(which).await?.sessions)
}

fn grants_of(subject: &str) -> Grants {
    Grants {
        subject: Some(subject.into()),
        ..Grants::default()
    }
}

#[tokio::test(start_paused = true)]
async fn a_caller_holds_what_the_stored_session_grants_and_nothing_else() {
    let (sessions, store) = sessions();
    let id = sessions
        .issue(grants_of("E1"), Default::default(), Some(seconds(100)))
        .await
        .unwrap();
    advance(seconds(99)).await;
    let caller = sessions.authenticate(id.clone()).await.unwrap();
    assert_eq!(
        (&caller.grants, caller.session_hash()),
        (&grants_of("E1"), Some(id.digest().short()))
    );

    let denial = async |id: &SessionId| sessions.authenticate(id.clone()).await.unwrap_err();
    advance(seconds(1)).await;
    assert_eq!(denial(&id).await, SessionDenial::Expired);
    let unknown = SessionId::generate();
    assert_eq!(denial(&unknown).await, SessionDenial::Unknown);
    store.content().insert(id.digest().clone(), Err(UnreadableSession("x")));
    assert_eq!(denial(&id).await, SessionDenial::Unreadable(UnreadableSession("x")));
    store.go_down();
    assert!(matches!(denial(&id).await, SessionDenial::StoreUnavailable(_)));
}

#[tokio::test]
async fn a_revocation_ends_all_of_a_subjects_sessions_or_exactly_one_by_its_hash() {
    let (sessions, store) = sessions();
    let mut ids = Vec::new();
    for subject in ["E1", "E1", "E2", "E3"] {
        ids.push(
            sessions
                .issue(grants_of(subject), Default::default(), None)
                .await
                .unwrap(),
        );
    }
    store.content().insert(Digest::of("other"), Err(UnreadableSession("x")));
    let by_hash = |prefix: &str| WhichSessions::WithHashPrefix(prefix.to_uppercase());
    let of_e1 = WhichSessions::OfSubject("E1".into());

    assert_eq!(
        revoke(&sessions, &by_hash("")).await,
        Err(RevokeError::AmbiguousPrefix(5))
    );
    assert_eq!(revoke(&sessions, &of_e1).await, Ok(2));
    assert_eq!(revoke(&sessions, &of_e1).await, Err(RevokeError::NoMatch));
    assert_eq!(revoke(&sessions, &by_hash(ids[2].digest().short())).await, Ok(1));
    for (id, is_live) in ids.iter().zip([false, false, false, true]) {
        assert_eq!(sessions.authenticate(id.clone()).await.is_ok(), is_live);
    }
}

#[tokio::test]
async fn the_quota_is_per_session_and_tool_and_comes_before_the_arguments() {
    let mut harness = Setup::with_projects().build().into_session(&["a"]);
    harness.caller.grants.freight_token = Some(token("t"));
    harness.call("project.list", json!({})).await.unwrap();
    assert_fails(harness.call("query_track", json!({})).await, "BAD_ARGUMENTS", "number");
    // An answer to a question has its own window, and is no way around that of a read.
    for tool in ["set_multi_values", "project_list"] {
        let confirmation = Confirmation::Answered {
            ticket: Ticket::generate(),
            medium: Medium::Elicitation,
            answer: Answer::Yes,
        };
        let call = Call {
            confirmation,
            ..harness.request(tool, json!({}))
        };
        harness.gateway.call(call, pending::<()>()).await;
    }
    harness.call("set_multi_values", json!({})).await.unwrap_err();

    let windows = harness.stores.windows.content();
    let counted = |window| windows[&format!("{}:{window}", Digest::of("GWS_abc").as_str())].len();
    let names = [
        "project_list",
        "query_track",
        "set_multi_values:answers",
        "set_multi_values",
    ];
    assert_eq!((names.map(counted), windows.len()), ([2, 1, 1, 1], 4));
}

#[tokio::test(start_paused = true)]
async fn a_used_up_quota_says_when_to_come_back() {
    let mut harness = Setup::with_projects().build().into_session(&["a"]);
    harness.caller.grants.freight_token = Some(token("t"));
    for _ in 0..5 {
        assert_fails(harness.call("query_track", json!({})).await, "BAD_ARGUMENTS", "number");
    }
    assert_fails(harness.call("query_track", json!({})).await, "MCP_3001", "调用过于频繁");

    for _ in 0..60 {
        harness.call("project_list", json!({})).await.unwrap();
    }
    for (milliseconds, rounded_up) in [(58_999, 2), (1, 1), (999, 1)] {
        advance(Duration::from_millis(milliseconds)).await;
        let refused = harness.call("project_list", json!({})).await;
        let failure = assert_fails(
            refused,
            "MCP_3001",
            &format!("60 calls in 60s is used up. Try again in {rounded_up} s."),
        );
        assert_eq!(failure.retry_after, Some(seconds(rounded_up)));
    }
}

#[tokio::test]
async fn a_quota_that_cannot_be_checked_closes_access() {
    let harness = Setup::with_projects().build().into_session(&["a"]);
    harness.stores.windows.go_down();
    assert_fails(
        harness.call("project_list", json!({})).await,
        "MCP_5001",
        "cannot be checked",
    );
    assert_eq!(
        harness.log(),
        ["project_list MCP_5001 the quota cannot be checked: the fake store is down"]
    );
}
