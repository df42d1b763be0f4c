use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use futures_util::future::join_all;
use opsgate_application::{
    Failure,
    plant::{Plant, PlantPorts, PlantSettings},
};
use opsgate_domain::{backend::CallContext, plant::*, secret::Token, store::StoreError};
use serde_json::json;
use tokio::time::{advance, sleep};

use crate::harness::*;

/// mockall answers at once, and these tests need calls that overlap.
struct SlowLogin {
    outcome: Result<Token, PlantError>,
    seconds: f64,
    count: Arc<AtomicUsize>,
}

#[async_trait]
impl PlantAuth for SlowLogin {
    async fn login(&self, _: &CallContext, _: &Project) -> Result<Token, PlantError> {
        self.count.fetch_add(1, Ordering::Relaxed);
        sleep(Duration::from_secs_f64(self.seconds)).await;
        self.outcome.clone()
    }
}

/// Also gives an empty token cache, and a platform that accepts everything. It returns the count of logins.
pub(crate) fn with_slow_login(
    harness: &mut Harness,
    outcome: Result<Token, PlantError>,
    delay: impl Into<f64>,
) -> Arc<AtomicUsize> {
    let (mut tokens, mut api, count) = (MockTokenCache::new(), MockPlantApi::new(), Arc::default());
    tokens.expect_load().return_const(Ok(None));
    tokens.expect_save().return_const(Ok(()));
    api.expect_read().return_const(reply("{}"));
    api.expect_write().return_const(reply("{}"));
    let auth = Arc::new(SlowLogin {
        outcome,
        seconds: delay.into(),
        count: Arc::clone(&count),
    });
    let plant = &mut harness.gateway.plant;
    let settings = PlantSettings {
        policies: plant.settings().policies.clone(),
        ..*plant.settings()
    };
    *plant = Plant::new(
        settings,
        PlantPorts {
            auth,
            tokens: Arc::new(tokens),
            api: Arc::new(api),
            ..plant.ports().clone()
        },
    );
    count
}

async fn search(harness: &Harness) -> Result<String, Failure> {
    harness.raw("search_ai_systems", json!({"project_key": "a"})).await
}

/// A platform that echoes the token, unless it is one of `stale`. It returns the tokens that it saw.
fn platform(mocks: &mut Mocks, stale: &'static [&str], error: PlantError) -> Seen<String> {
    let (seen, see) = Seen::new();
    mocks.plant.expect_read().returning(move |_, _, token, _| {
        see(token.expose().to_owned());
        if stale.contains(&token.expose()) {
            Err(error.clone())
        } else {
            reply(token.expose())
        }
    });
    seen
}

#[tokio::test(start_paused = true)]
async fn concurrent_calls_share_one_login_whether_it_succeeds_or_fails() {
    for outcome in [Ok(token("t")), Err(http_error(500))] {
        let mut harness = Mocks::with_projects().build();
        let logins = with_slow_login(&mut harness, outcome.clone(), 1);
        for round in 1..=2 {
            let results = join_all((0..50).map(|_| search(&harness))).await;
            assert!(results.iter().all(|result| result.is_ok() == outcome.is_ok()));
            assert_eq!(logins.load(Ordering::Relaxed), if outcome.is_ok() { 1 } else { round });
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_waits_for_another_calls_login_only_until_its_own_deadline() {
    let mut harness = Mocks::with_projects().build();
    with_slow_login(&mut harness, Ok(token("t")), 16);
    let (_, second) = tokio::join!(search(&harness), search(&harness));
    assert_fails(second, "MCP_5002", "waiting for the login");
}

#[tokio::test(start_paused = true)]
async fn a_token_is_saved_and_used_until_its_ttl_even_if_the_cache_fails() {
    for cached in [Ok(None), Ok(Some(issued("old", 0))), Err(StoreError("down".into()))] {
        let mut mocks = Mocks::with_projects();
        let (saved, see) = Seen::new();
        mocks.tokens.expect_load().return_const(cached);
        mocks.tokens.expect_save().returning(move |_, issued| {
            see(issued.clone());
            Err(StoreError("read-only".into()))
        });
        mocks.auth.expect_login().times(2).return_const(Ok(token("new")));
        platform(&mut mocks, &[], http_error(401));
        let harness = mocks.build();
        for wait in [0, 1799, 1] {
            advance(seconds(wait)).await;
            assert_eq!(search(&harness).await.unwrap(), "new");
        }
        assert_eq!(saved.all(), [issued("new", 1800), issued("new", 3600)]);
    }
}

#[tokio::test]
async fn an_expired_token_leads_to_one_login_and_one_repeat() {
    for (stale, error, outcome) in [
        (&["shared"][..], http_error(401), true),
        (&["shared"], code_error(401.0), true),
        (&["shared", "new"], code_error(401.0), false),
    ] {
        let mut mocks = Mocks::logged_in();
        mocks.auth.expect_login().once().return_const(Ok(token("new")));
        mocks.tokens.expect_save().return_const(Ok(()));
        let seen = platform(&mut mocks, stale, error);
        assert_eq!(search(&mocks.build()).await.is_ok(), outcome);
        assert_eq!(seen.all(), ["shared", "new"]);
    }
}

#[tokio::test]
async fn another_processs_renewal_is_tried_before_a_login_of_our_own() {
    for (stale, expected) in [
        (&["first"][..], &["first", "second"][..]),
        (&["first", "second"], &["first", "second", "new"]),
    ] {
        let mut mocks = Mocks::with_projects();
        let mut rows = ["first", "second", "third"].into_iter();
        mocks
            .tokens
            .expect_load()
            .returning(move |_| Ok(rows.next().map(|row| issued(row, 60))));
        mocks.tokens.expect_save().return_const(Ok(()));
        mocks
            .auth
            .expect_login()
            .times(stale.len() - 1)
            .return_const(Ok(token("new")));
        let seen = platform(&mut mocks, stale, http_error(401));
        search(&mocks.build()).await.unwrap();
        assert_eq!(seen.all(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn refused_credentials_rest_twice_as_long_each_time_until_a_login_succeeds() {
    let mut mocks = Mocks::logged_in();
    let (logins, see) = Seen::new();
    let mut outcomes = [
        Err(code_error(1001.0)),
        Err(http_error(403)),
        Ok(token("new")),
        Err(code_error(1001.0)),
    ]
    .into_iter();
    mocks.auth.expect_login().returning(move |_, _| {
        see(());
        outcomes.next().unwrap()
    });
    mocks.tokens.expect_save().return_const(Ok(()));
    platform(&mut mocks, &["shared"], http_error(401));
    let harness = mocks.build();
    for (wait, count, words) in [
        (0, 1, "rest for 10 s"),
        (9, 1, "errcode 1001: the msg"),
        (1, 2, "rest for 20 s"),
        (19, 2, "HTTP 403"),
        (1, 3, ""),
        (1800, 4, "rest for 10 s"),
    ] {
        advance(seconds(wait)).await;
        let message = search(&harness)
            .await
            .err()
            .map(|failure| failure.message)
            .unwrap_or_default();
        assert!(
            message.contains(words) && message.is_empty() == words.is_empty(),
            "{message}"
        );
        assert_eq!(logins.all().len(), count);
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_counts_even_if_its_call_was_cancelled() {
    let mut harness = Mocks::with_projects().build();
    let logins = with_slow_login(&mut harness, Err(code_error(1001.0)), 2);
    for _ in 0..5 {
        harness
            .gateway
            .call(
                harness.request("search_ai_systems", json!({"project_key": "a"})),
                sleep(seconds(1)),
            )
            .await
            .outcome
            .unwrap_err();
    }
    assert_eq!(logins.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn other_processes_refusals_pause_and_count_too() {
    for (is_resting, earlier_refusals, words) in [
        (true, 0, "has just refused"),
        (false, 2, "rest for 40 s"),
        (false, 99, "rest for 900 s"),
    ] {
        let mut mocks = Mocks::with_projects();
        let mut numbers = HashSet::new();
        mocks.tokens.expect_load().return_const(Ok(None));
        mocks
            .auth
            .expect_login()
            .times(usize::from(!is_resting))
            .return_const(Err(code_error(1001.0)));
        mocks
            .repeats
            .expect_is_claimed()
            .withf(|key| *key == project("a").credentials())
            .return_const(Ok(is_resting));
        mocks
            .repeats
            .expect_claim()
            .withf(|_, lifetime| *lifetime == seconds(3600))
            .returning(move |key, _| Ok(numbers.insert(key.clone()) && numbers.len() > earlier_refusals));
        let is_the_pause = move |key: &_, pause: &Duration| {
            *key == project("a").credentials() && words.contains(&format!(" {} s", pause.as_secs()))
        };
        mocks
            .repeats
            .expect_release_after()
            .withf(is_the_pause)
            .times(usize::from(!is_resting))
            .return_const(Ok(()));
        assert_fails(search(&mocks.build()).await, "MCP_2001", words);
    }
}

#[tokio::test]
async fn a_mended_password_is_tried_within_a_second() {
    let mut mocks = Mocks::default();
    let mut passwords = ["wrong", "right"].into_iter();
    mocks.projects.expect_load().returning(move || {
        Ok(Projects::new(vec![enabled(Project {
            password: passwords.next().unwrap().into(),
            ..project("a")
        })]))
    });
    mocks.tokens.expect_load().return_const(Ok(None));
    mocks.tokens.expect_save().return_const(Ok(()));
    mocks.auth.expect_login().times(2).returning(|_, given| {
        if given.has_credentials_of(&project("a")) {
            Ok(token("new"))
        } else {
            Err(code_error(1001.0))
        }
    });
    platform(&mut mocks, &[], http_error(401));
    let harness = mocks.build();
    assert_fails(search(&harness).await, "MCP_2001", "refused the login");
    sleep(seconds(1)).await;
    assert_eq!(search(&harness).await.unwrap(), "new");
}
