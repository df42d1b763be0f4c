//! An operator's changes hold from the next write, without a restart.

use std::fs;

use serde_json::json;

use super::{
    WRITE,
    site::{Site, Store, batch, on_both_stores, write},
};
use crate::harness::*;

on_both_stores!(a_pause_stops_every_process_until_it_is_ended_and_both_are_audited);

#[tokio::test]
async fn the_policy_in_force_is_the_one_in_the_file() {
    let site = Site::start(Store::Sqlite, "client", "").await;
    let (server, session, mut stdio) = (
        site.home.serve().await,
        site.writer("E1").await,
        site.home.stdio(OLD).await,
    );
    write(&server, &session, "CH1.CHWS.SP=12").await.content();

    // As an editor saves it: a new file takes the old one's name.
    let (path, draft) = (site.home.path("config.toml"), site.home.path("draft"));
    let tightened = fs::read_to_string(&path).unwrap().replace("max = 12", "max =  8");
    fs::write(&draft, &tightened).unwrap();
    fs::rename(&draft, &path).unwrap();
    write(&server, &session, "CH1.CHWS.SP=11")
        .await
        .assert_failed("WRITE_REFUSED", "8");
    stdio
        .call(WRITE, &batch("CH1.CHWS.SP=11"))
        .await
        .assert_failed("WRITE_REFUSED", "8");
    let listed = stdio.call("project_list", &json!({})).await;
    assert_eq!(listed.content()["projects"][0]["writable_points"][0]["max"], 8);

    for broken in [
        Some(tightened.replace("max =  8", "max = ")),
        Some(tightened.replace("min", "mini")),
        Some(format!("{tightened}[rate_limit.tools.nope]\ncalls = 5")),
        None,
    ] {
        match broken {
            Some(text) => fs::write(&path, text).unwrap(),
            None => fs::remove_file(&path).unwrap(),
        }
        write(&server, &session, "CH1.CHWS.SP=7")
            .await
            .assert_failed("WRITE_REFUSED", "until it is mended");
        server
            .call(&session, "search_ai_systems", &json!({"project_key": "demo"}))
            .await
            .content();
    }
    fs::write(&path, &tightened).unwrap();
    write(&server, &session, "CH1.CHWS.SP=7").await.content();

    site.home.configure("");
    write(&server, &session, "CH1.CHWS.SP=6")
        .await
        .assert_failed("WRITE_REFUSED", "no write policy");
    assert_eq!(site.sent(), ["CH1.CHWS.SP=12", "CH1.CHWS.SP=7"]);
    stdio.finish().await;
}

#[cfg(unix)]
#[tokio::test]
async fn sighup_does_not_stop_the_server() {
    let site = Site::start(Store::Sqlite, "client", "").await;
    let (server, session) = (site.home.serve().await, site.writer("E1").await);
    server.process.signal("HUP");
    pause(200).await;
    write(&server, &session, "LAB.A=1").await.content();
}

async fn a_pause_stops_every_process_until_it_is_ended_and_both_are_audited(store: Store) {
    let site = Site::start(store, "client", "").await;
    let (home, session) = (&site.home, site.writer("E1").await);
    let server = home.serve().await;
    home.run(&["writes", "pause", "demos"])
        .await
        .failed(1, "nothing is paused");
    home.run(&["writes", "resume", "demo"])
        .await
        .failed(1, "are not paused");

    home.run(&["writes", "pause", "demo"]).await.failed(0, "are paused");
    write(&server, &session, "LAB.A=1")
        .await
        .assert_failed("WRITE_REFUSED", "paused all writes");
    home.call(WRITE, &batch("LAB.A=1")).await.failed(1, "paused all writes");
    server
        .call(&session, "search_ai_systems", &json!({"project_key": "demo"}))
        .await
        .content();
    assert_holds(&home.run(&["doctor"]).await.out, "opsgate writes resume demo");

    home.run(&["writes", "resume", "demo"]).await.succeeded();
    write(&server, &session, "LAB.A=1").await.content();
    assert_eq!(
        home.audit_events(),
        ["paused", "refused", "refused", "resumed", "intent", "sent"]
    );
    assert_holds(&home.run(&["audit"]).await.succeeded(), "resumed");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn without_its_store_nothing_is_written() {
    let mut site = Site::start(Store::Redis, "client", "").await;
    let mut gateway = site.home.stdio(OLD).await;
    site.redis.as_mut().unwrap().process.kill();
    gateway
        .call(WRITE, &batch("LAB.A=1"))
        .await
        .assert_failed("WRITE_REFUSED", "cannot be ruled out");
    site.home.run(&["writes", "pause", "demo"]).await.failed(1, "Redis");
    assert_eq!(site.sent(), [""; 0]);
    gateway.finish().await;
}

#[tokio::test]
async fn a_rule_whose_interval_makes_no_sense_is_a_settings_error() {
    for (rule, cause) in [
        ("min_interval = '31d'", "at most 30d"),
        ("safe_values = ['0']", "which this rule lacks"),
        (
            "min_interval = '5m', safe_values = ['2']",
            "values that the rule allows",
        ),
    ] {
        let policy = policy_for("http://localhost", "client").replace("'1'] }", &format!("'1'], {rule} }}"));
        Home::new(&policy).run(&["tools"]).await.failed(2, cause);
    }
}
