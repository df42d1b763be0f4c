//! A person sees the whole batch, and has to choose yes.

use serde_json::{Value, json};

use super::{
    WRITE, answering,
    site::{Site, Store, batch},
    yes,
};
use crate::harness::*;

fn points(count: usize) -> String {
    Vec::from_iter((1..=count).map(|number| format!("CH{number}.CHWS.SP=7.5"))).join(" ")
}

fn form(asked: &Value) -> &Value {
    &asked["result"]["inputRequests"]["confirm"]["params"]
}

#[tokio::test]
async fn a_form_is_one_line_with_every_point_and_no_is_its_default() {
    let site = Site::start(Store::Sqlite, "gateway", "").await;
    let mut gateway = site.home.stdio(NEW).await;
    let mut arguments = batch(&points(10));
    arguments["from"] = json!("NIGHT_SHIFT");
    let asked = gateway.call(WRITE, &arguments).await;
    let message = form(&asked)["message"].as_str().unwrap();
    assert!(!message.contains('\n'), "{message}");
    assert_holds(message, &points(10).replace(' ', "; ").replace('=', " = "));
    assert_holds(message, "as from = NIGHT_SHIFT?");
    assert_eq!(
        form(&asked)["requestedSchema"]["properties"]["confirm"]["default"],
        false
    );
    gateway.finish().await;
}

#[tokio::test]
async fn a_batch_that_a_form_cannot_show_whole_needs_a_browser() {
    let site = Site::start(Store::Sqlite, "gateway", "").await;
    let mut gateway = site.home.stdio(NEW).await;
    // Under 400 characters, but Claude Code hides some of these in a terminal of 80 columns.
    let long = points(10).replace("CH", "CHILLER_A_").replace("CHILLER_A_WS", "CHWS");
    for points in [points(11), long] {
        gateway
            .call(WRITE, &batch(&points))
            .await
            .assert_failed("WRITE_REFUSED", "must approve it in a browser");
    }
    assert_eq!(site.sent(), [""; 0]);
    gateway.finish().await;
}

#[tokio::test]
async fn a_form_is_withdrawn_when_its_call_is_cancelled() {
    let site = Site::start(Store::Sqlite, "gateway", "").await;
    let mut gateway = site.home.stdio(OLD).await;
    gateway.begin_call(7, WRITE, &batch("LAB.A=1")).await;
    let question = gateway.receive().await;
    gateway.cancel(7).await;
    let withdrawal = gateway.receive().await;
    assert_eq!(
        (&withdrawal["method"], &withdrawal["params"]["requestId"]),
        (&json!("notifications/cancelled"), &question["id"])
    );
    gateway
        .send(json!({"jsonrpc": "2.0", "id": question["id"], "result": yes()}))
        .await;
    gateway.finish().await;
    assert_eq!(site.sent(), [""; 0]);
}

#[tokio::test]
async fn a_retry_that_brings_no_answer_is_asked_again() {
    let site = Site::start(Store::Sqlite, "gateway", "").await;
    let (mut gateway, call) = (site.home.stdio(NEW).await, call_of(WRITE, &batch("LAB.A=1")));
    let asked = gateway.request("tools/call", call.clone()).await;
    let asked_again = gateway
        .request("tools/call", answering(&call, &asked, json!(null)))
        .await;
    assert_eq!((form(&asked_again), site.sent().len()), (form(&asked), 0));
    gateway
        .request("tools/call", answering(&call, &asked_again, yes()))
        .await
        .content();
    gateway.finish().await;
}

#[tokio::test]
#[ignore = "needs script, for a terminal"]
async fn a_terminal_shows_any_batch_whole_and_only_yes_sends_it() {
    let site = Site::start(Store::Sqlite, "gateway", "").await;
    for (typed, writes) in [("\n", 0), ("no\n", 0), ("Yes\n", 1)] {
        let mut script = bare_command("script", &site.home.path(""));
        let command = format!("'{BINARY}' call {WRITE} '{}'", batch(&points(40)));
        script
            .env("OPSGATE_CONFIG", site.home.path("config.toml"))
            .args(["-qec", &command, "/dev/null"]);
        let lines = points(40).replace(' ', "\r\n  ").replace('=', " = ");
        assert_holds(&run(script, typed).await.out, &format!("{lines}\r\nType yes"));
        assert_eq!(site.sent().len(), writes);
    }
    assert_eq!(site.home.audit().last().unwrap()["confirmed_by"], "terminal");
}

#[tokio::test]
async fn doctor_warns_that_nobody_may_be_asked_when_the_client_is_trusted() {
    let site = Site::start(Store::Sqlite, "client", "").await;
    assert_holds(&site.home.run(&["doctor"]).await.out, "nobody may be asked at all");
}
