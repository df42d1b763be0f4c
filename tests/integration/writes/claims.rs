//! Writes that overlap, race or repeat.

use futures_util::future::join_all;
use serde_json::json;

use super::{
    WRITE, answering,
    site::{Site, Store, batch, on_both_stores, write},
    yes,
};
use crate::harness::*;

on_both_stores!(
    a_value_in_doubt_is_refused_in_any_batch_and_another_value_is_not,
    of_racing_batches_that_share_a_point_only_one_is_in_flight,
    a_retry_after_a_success_does_not_undo_a_colleagues_value,
    a_person_who_is_told_that_it_was_sent_can_send_it_again,
    a_refused_retry_is_told_that_its_first_try_has_left,
    min_interval_counts_everyones_writes_but_lets_a_safe_value_through,
);

async fn a_value_in_doubt_is_refused_in_any_batch_and_another_value_is_not(store: Store) {
    let site = Site::start(store, "client", "").await;
    let (server, session) = (site.home.serve().await, site.writer("E1").await);
    site.platform.say_to_writes(Say::HangUp);
    write(&server, &session, "LAB.A=7 LAB.B=1")
        .await
        .assert_failed("WRITE_UNKNOWN", "outcome unknown");
    site.platform.say_to_writes(Say::written());
    for points in ["LAB.A=7", "LAB.a=7.0", "LAB.C=3 LAB.B=1"] {
        write(&server, &session, points)
            .await
            .assert_failed("WRITE_REFUSED", "in doubt");
    }
    write(&server, &session, "LAB.A=0").await.content();
    assert_eq!(site.sent(), ["LAB.A=7 LAB.B=1", "LAB.A=0"]);
}

async fn of_racing_batches_that_share_a_point_only_one_is_in_flight(store: Store) {
    let site = Site::start(store, "client", "").await;
    let servers = [site.home.serve().await, site.home.serve().await];
    let sessions = [site.writer("E1").await, site.writer("E2").await];
    for round in 0..10 {
        let latch = Latch::shut();
        site.platform.say_to_writes(Say::written().once(&latch));
        let batches = [
            format!("LAB.{round}.P1=1 LAB.{round}.P2=0"),
            format!("LAB.{round}.P2=1 LAB.{round}.P1=0"),
        ];
        // The one that is refused lets the other finish.
        let replies = join_all((0..2).map(async |racer| {
            let reply = write(&servers[racer], &sessions[racer], &batches[racer]).await;
            latch.open();
            reply
        }))
        .await;
        assert_eq!(site.sent().len(), round + 1);
        let refused = replies.iter().find(|reply| reply["result"]["isError"] == true);
        refused.unwrap().assert_failed("WRITE_REFUSED", "in flight");
    }
}

async fn a_retry_after_a_success_does_not_undo_a_colleagues_value(store: Store) {
    let site = Site::start(store, "client", "").await;
    let (mut server, first, second) = (
        site.home.serve().await,
        site.writer("E1").await,
        site.writer("E2").await,
    );
    let sent = write(&server, &first, "CH1.CHWS.SP=7").await;
    write(&server, &second, "CH1.CHWS.SP=9").await.content();
    server.process.kill();

    let server = site.home.serve().await;
    let retry = write(&server, &first, "CH1.CHWS.SP=7.0").await;
    assert_eq!(site.sent(), ["CH1.CHWS.SP=7", "CH1.CHWS.SP=9"]);
    retry.assert_failed("WRITE_ALREADY_SENT", "Someone else has written these points since");
    assert_holds(retry.text(), sent["result"]["_meta"]["request_id"].as_str().unwrap());
    assert_eq!(retry["result"]["_meta"]["retryable"], false);

    for points in ["LAB.A=7", "LAB.A=9", "LAB.A=7"] {
        write(&server, &first, points).await.content();
    }
}

async fn a_person_who_is_told_that_it_was_sent_can_send_it_again(store: Store) {
    let site = Site::start(store, "gateway", "").await;
    let (mut gateway, call) = (site.home.stdio(NEW).await, call_of(WRITE, &batch("LAB.A=1")));
    let (asked, asked_before_it_was_sent) = (
        gateway.request("tools/call", call.clone()).await,
        gateway.request("tools/call", call.clone()).await,
    );
    gateway
        .request("tools/call", answering(&call, &asked, yes()))
        .await
        .content();
    for stale in [&asked, &asked_before_it_was_sent] {
        let reply = gateway.request("tools/call", answering(&call, stale, yes())).await;
        reply.assert_failed("WRITE_ALREADY_SENT", "Nobody has written these points");
    }
    site.home
        .run(&["call", "--yes", WRITE, &batch("LAB.A=1").to_string()])
        .await
        .failed(1, "WRITE_ALREADY_SENT");

    let asked_again = gateway.request("tools/call", call.clone()).await;
    assert_holds(&asked_again.to_string(), "You already sent this");
    gateway
        .request("tools/call", answering(&call, &asked_again, yes()))
        .await
        .content();
    assert_eq!(site.sent(), ["LAB.A=1"; 2]);

    // A colleague writes while the question is open, so it no longer tells all.
    let outdated = gateway.request("tools/call", call.clone()).await;
    let (server, colleague, theirs) = (
        site.home.serve().await,
        site.writer("E2").await,
        call_of(WRITE, &batch("LAB.A=9")),
    );
    let asked = server.request(&colleague, NEW, "tools/call", theirs.clone()).await;
    server
        .request(&colleague, NEW, "tools/call", answering(&theirs, &asked, yes()))
        .await
        .content();
    let reply = gateway.request("tools/call", answering(&call, &outdated, yes())).await;
    reply.assert_failed("WRITE_ALREADY_SENT", "Someone else has written");
    gateway.finish().await;
}

async fn a_refused_retry_is_told_that_its_first_try_has_left(store: Store) {
    let site = Site::start(store, "gateway", "").await;
    let mut gateway = site.home.stdio(NEW).await;
    let mut retries = Vec::new();
    for (points, say) in [("LAB.A=1", Say::HangUp), ("LAB.B=1", Say::written())] {
        site.platform.say_to_writes(say);
        let call = call_of(WRITE, &batch(points));
        let answered = answering(&call, &gateway.request("tools/call", call.clone()).await, yes());
        gateway.request("tools/call", answered.clone()).await;
        retries.push(answered);
    }
    let reply = gateway.request("tools/call", retries[0].clone()).await;
    reply.assert_failed("WRITE_REFUSED", "this same batch may have left moments ago");
    site.home.run(&["writes", "pause", "demo"]).await.succeeded();
    let reply = gateway.request("tools/call", retries[1].clone()).await;
    reply.assert_failed("WRITE_ALREADY_SENT", "sent and accepted");
    gateway.finish().await;
}

async fn min_interval_counts_everyones_writes_but_lets_a_safe_value_through(store: Store) {
    let site = Site::start(store, "client", "").await;
    let limited = "values = ['0', '1'], min_interval = '5m', safe_values = ['0']";
    site.home
        .configure(&policy_for(&site.platform.url, "client").replace("values = ['0', '1']", limited));
    let (server, first, second) = (
        site.home.serve().await,
        site.writer("E1").await,
        site.writer("E2").await,
    );
    let listed = server.call(&first, "project_list", &json!({})).await;
    assert_eq!(
        listed.content()["projects"][0]["writable_points"][1],
        json!({"id": "AHU1.MODE", "values": ["0", "1"], "min_interval": "5m", "safe_values": ["0"]})
    );

    site.platform.say_to_writes(Say::HangUp);
    write(&server, &first, "AHU1.MODE=0")
        .await
        .assert_failed("WRITE_UNKNOWN", "get_write_history");
    site.platform.say_to_writes(Say::written());
    write(&server, &second, "LAB.A=1 AHU1.MODE=1")
        .await
        .assert_failed("WRITE_REFUSED", "min_interval");

    site.home.configure(&policy_for(&site.platform.url, "client").replace(
        "any_value = true",
        "any_value = true, min_interval = '5m', safe_values = ['off']",
    ));
    write(&server, &first, "LAB.A=on").await.content();
    write(&server, &second, "LAB.A=off").await.content();
    write(&server, &first, "LAB.A=high")
        .await
        .assert_failed("WRITE_REFUSED", "min_interval");
    assert_eq!(site.sent(), ["AHU1.MODE=0", "LAB.A=on", "LAB.A=off"]);
}
