use futures_util::future::join_all;
use opsgate_application::Failure;
use opsgate_domain::{login::LoginError, plant::*, secret::Token};
use serde_json::json;
use tokio::time::{advance, sleep};

use crate::harness::*;

async fn search(harness: &Harness) -> Result<String, Failure> {
    harness.raw("search_ai_systems", json!({"project_key": "a"})).await
}

/// A platform that echoes the token, unless it is one of `stale`. It gives the tokens that it saw.
fn platform(setup: &mut Setup, stale: &'static [&str]) -> Seen<String> {
    let (seen, see) = Seen::new();
    setup.plant_reads(move |token, _| {
        see(token.to_owned());
        if stale.contains(&token) {
            Err(expired_token())
        } else {
            Ok(token.to_owned())
        }
    });
    seen
}

fn refused() -> Result<Token, LoginError<PlantError>> {
    Err(LoginError::Refused(plant_error(PlantErrorKind::Refused {
        platform_code: "1001".into(),
    })))
}

/// Another gateway on the same stores, whose one login has this outcome.
fn process(stores: &Stores, login: Result<Token, LoginError<PlantError>>) -> Harness {
    let mut setup = Setup {
        stores: stores.clone(),
        ..Setup::default()
    };
    setup.plant_logins(vec![login]);
    platform(&mut setup, &[]);
    setup.build()
}

#[tokio::test(start_paused = true)]
async fn concurrent_calls_share_one_login_whether_it_succeeds_or_fails() {
    for outcome in [
        Ok(token("t")),
        Err(LoginError::Failed(plant_error(PlantErrorKind::Crashed))),
    ] {
        let mut setup = Setup {
            login_delay: seconds(1),
            ..Setup::with_projects()
        };
        let logins = setup.plant_logins(vec![outcome.clone()]);
        platform(&mut setup, &[]);
        let harness = setup.build();
        for round in 1..=2 {
            let results = join_all((0..50).map(|_| search(&harness))).await;
            assert!(results.iter().all(|result| result.is_ok() == outcome.is_ok()));
            assert_eq!(logins.all().len(), if outcome.is_ok() { 1 } else { round });
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_waits_for_another_calls_login_only_until_its_own_deadline() {
    let mut setup = Setup {
        login_delay: seconds(16),
        ..Setup::with_projects()
    };
    setup.plant_logins(vec![Ok(token("t"))]);
    platform(&mut setup, &[]);
    let harness = setup.build();
    let (_, second) = tokio::join!(search(&harness), search(&harness));
    assert_fails(second, "MCP_5002", "waiting for the login");
}

#[tokio::test(start_paused = true)]
async fn a_token_is_saved_and_used_until_its_ttl_even_if_the_cache_is_down() {
    for is_down in [false, true] {
        let mut setup = Setup::with_projects();
        let logins = setup.plant_logins(vec![Ok(token("new"))]);
        platform(&mut setup, &[]);
        let harness = setup.build();
        let cache = &harness.stores.tokens;
        cache.content().insert("a".into(), issued("old", 0));
        if is_down {
            cache.go_down();
        }
        for (wait, count) in [(0, 1), (1799, 1), (1, 2)] {
            advance(seconds(wait)).await;
            assert_eq!(search(&harness).await.unwrap(), "new");
            assert_eq!(logins.all().len(), count);
        }
        assert_eq!(
            cache.content()["a"],
            if is_down { issued("old", 0) } else { issued("new", 3600) }
        );
    }
}

#[tokio::test]
async fn an_expired_token_leads_to_one_login_and_one_repeat() {
    for (stale, succeeds) in [(&["shared"][..], true), (&["shared", "new"], false)] {
        let mut setup = Setup::logged_in();
        let logins = setup.plant_logins(vec![Ok(token("new"))]);
        let seen = platform(&mut setup, stale);
        assert_eq!(search(&setup.build()).await.is_ok(), succeeds);
        assert_eq!(
            (seen.all(), logins.all().len()),
            (vec!["shared".to_owned(), "new".to_owned()], 1)
        );
    }
}

#[tokio::test]
async fn another_processs_renewal_is_tried_before_a_login_of_our_own() {
    for (newest_accepted, expected) in [
        ("second", &["first", "second"][..]),
        ("new", &["first", "second", "new"]),
    ] {
        let mut setup = Setup::with_projects();
        let (cache, (seen, see)) = (setup.stores.tokens.clone(), Seen::new());
        cache.content().insert("a".into(), issued("first", 60));
        setup.plant_logins(vec![Ok(token("new"))]);
        setup.plant_reads(move |token, _| {
            see(token.to_owned());
            // Meanwhile, the other process stores its next token.
            let next = if token == "first" { "second" } else { "third" };
            cache.content().insert("a".into(), issued(next, 60));
            if token == newest_accepted {
                Ok("{}".into())
            } else {
                Err(expired_token())
            }
        });
        search(&setup.build()).await.unwrap();
        assert_eq!(seen.all(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn refused_credentials_rest_twice_as_long_each_time_until_a_login_succeeds() {
    for is_store_down in [false, true] {
        let mut setup = Setup::with_projects();
        let logins = setup.plant_logins(vec![refused(), refused(), Ok(token("new")), refused()]);
        platform(&mut setup, &[]);
        let harness = setup.build();
        if is_store_down {
            harness.stores.login_refusals.go_down();
        }
        for (wait, count, rest) in [
            (0, 1, Some("rest for 10 s")),
            (9, 1, Some("/route said no: its own words")),
            (1, 2, Some("rest for 20 s")),
            (19, 2, Some("rest for 20 s")),
            (1, 3, None),
            (1800, 4, Some("rest for 10 s")),
        ] {
            advance(seconds(wait)).await;
            match rest {
                Some(words) => drop(assert_fails(search(&harness).await, "MCP_2001", words)),
                None => assert_eq!(search(&harness).await.unwrap(), "new"),
            }
            assert_eq!(logins.all().len(), count);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_counts_even_if_its_call_was_cancelled() {
    let mut setup = Setup {
        login_delay: seconds(2),
        ..Setup::with_projects()
    };
    let logins = setup.plant_logins(vec![refused()]);
    let harness = setup.build();
    for _ in 0..5 {
        let call = harness.request("search_ai_systems", json!({"project_key": "a"}));
        harness.gateway.call(call, sleep(seconds(1))).await.outcome.unwrap_err();
    }
    assert_eq!(logins.all().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn all_processes_share_the_rest_and_its_count_and_a_success_in_one_resets_it_for_all() {
    let stores = Setup::with_projects().stores;
    let first = process(&stores, refused());
    assert_fails(search(&first).await, "MCP_2001", "rest for 10 s");
    assert_fails(
        search(&process(&stores, Ok(token("new")))).await,
        "MCP_2001",
        "has just refused",
    );
    advance(seconds(10)).await;
    assert_fails(search(&process(&stores, refused())).await, "MCP_2001", "rest for 20 s");
    advance(seconds(20)).await;
    search(&process(&stores, Ok(token("new")))).await.unwrap();

    stores.tokens.content().clear();
    assert_fails(search(&first).await, "MCP_2001", "rest for 10 s");
}

#[tokio::test]
async fn a_mended_password_is_tried_within_a_second() {
    let mut setup = Setup::default();
    let row = setup.stores.projects.clone();
    row.save(&Project {
        password: "wrong".into(),
        ..project("a")
    })
    .await
    .unwrap();
    setup.auth.expect_login().times(2).returning(|_, given| {
        if given.has_credentials_of(&project("a")) {
            Ok(token("new"))
        } else {
            refused()
        }
    });
    platform(&mut setup, &[]);
    let harness = setup.build();
    assert_fails(search(&harness).await, "MCP_2001", "refused the login");
    row.save(&project("a")).await.unwrap();
    sleep(seconds(1)).await;
    assert_eq!(search(&harness).await.unwrap(), "new");
}
