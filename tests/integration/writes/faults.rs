//! A write is sent once and audited, whatever breaks.

use serde_json::{Value, json};

use super::{
    WRITE,
    site::{Site, Store, on_both_stores},
    writable,
};
use crate::harness::*;

on_both_stores!(over_200_kills_with_retries_no_batch_is_sent_twice_and_none_is_unaudited);

#[tokio::test]
async fn an_unknown_outcome_is_one_request_and_its_repeat_is_refused_even_in_another_process() {
    let (home, platform) = writable("client", "[plant]\ntimeout = '2s'").await;
    let mut gateway = home.stdio(OLD).await;
    let faults = [
        Say::HangUp,
        Say::written().after(9000),
        Say::text(503, ""),
        Say::text(200, "OK"),
        Say::json(json!({"errcode": 0})),
        Say::Redirect(WRITE_ROUTE),
    ];
    for (index, fault) in faults.into_iter().enumerate() {
        platform.say_to_writes(fault);
        let reply = gateway.call(WRITE, &write_of("LAB.1", index)).await;
        reply.assert_failed("WRITE_UNKNOWN", "outcome unknown");
        assert_eq!(reply["result"]["_meta"]["retryable"], false);
        platform.say_to_writes(Say::written());
        gateway
            .call(WRITE, &write_of("LAB.1", format!("{index}.0")))
            .await
            .assert_failed("WRITE_REFUSED", "in doubt");
        home.call(WRITE, &write_of("LAB.1", index)).await.failed(1, "in doubt");
        assert_eq!(platform.asked(WRITE_ROUTE).len(), index + 1);
    }
    assert_eq!(home.audit_events()[..4], ["intent", "unknown", "refused", "refused"]);

    let latch = Latch::shut();
    platform.say_to_writes(Say::written().once(&latch));
    gateway.begin_call(7, WRITE, &write_of("LAB.2", 1)).await;
    platform.wait_for(WRITE_ROUTE, 7).await;
    gateway
        .call(WRITE, &write_of("LAB.2", 1))
        .await
        .assert_failed("WRITE_REFUSED", "in flight");
    latch.open();
    gateway.receive().await.content();
    gateway.finish().await;
}

#[tokio::test]
async fn a_platform_that_cannot_be_reached_is_not_sent_and_may_be_retried() {
    let base_url = format!("http://127.0.0.1:{}", free_port());
    let home = Home::with_plant(&base_url, &policy_for(&base_url, "client")).await;
    home.store_plant_token(&base_url).await;
    for _ in 0..2 {
        home.call(WRITE, &write_of("LAB.1", 1))
            .await
            .failed(1, "not sent, and nothing has changed");
    }
    assert_eq!(home.audit_events(), ["intent", "not_sent", "intent", "not_sent"]);
}

#[tokio::test]
async fn nothing_is_sent_while_the_audit_file_cannot_be_written_and_it_may_be_rotated() {
    let (home, platform) = writable("client", "").await;
    let (mut gateway, path) = (home.stdio(OLD).await, home.path("data/audit.jsonl"));
    gateway.call(WRITE, &write_of("LAB.1", 1)).await.content();
    std::fs::rename(&path, home.path("rotated")).unwrap();
    std::fs::create_dir(&path).unwrap();
    gateway
        .call(WRITE, &write_of("LAB.1", 2))
        .await
        .assert_failed("WRITE_REFUSED", "audit cannot be written");
    assert_eq!(platform.asked(WRITE_ROUTE).len(), 1);
    std::fs::remove_dir(&path).unwrap();
    gateway.call(WRITE, &write_of("LAB.1", 2)).await.content();
    assert_eq!(home.audit_events(), ["intent", "sent"]);
    gateway.finish().await;
}

async fn over_200_kills_with_retries_no_batch_is_sent_twice_and_none_is_unaudited(store: Store) {
    let site = Site::start(store, "client", "").await;
    site.platform.say_to_writes(Say::written().after(3));
    let batches = |run: usize| (2..5).map(move |id| (id, write_of(&format!("LAB.{run}.{id}"), 1)));
    let (mut random, mut retries) = (fastrand::Rng::with_seed(9), Vec::new());
    let mut gateway = site.home.stdio(OLD).await;
    for run in 0..200 {
        // The first write sets the pace, so that the kill falls among the next ones on any machine.
        let started = std::time::Instant::now();
        gateway.call(WRITE, &write_of("LAB.1", run)).await.content();
        let pace = started.elapsed();
        for (id, batch) in batches(run) {
            gateway.begin_call(id, WRITE, &batch).await;
        }
        tokio::time::sleep(pace.mul_f64(random.f64() * 2.5)).await;
        gateway.child.kill().await.unwrap();

        // No answer was read, so the client retries them all.
        gateway = site.home.stdio(OLD).await;
        for (_, batch) in batches(run) {
            retries.push(gateway.call(WRITE, &batch).await["result"]["_meta"]["code"].take());
        }
    }
    gateway.finish().await;

    let mut sent = site.sent();
    sent.sort();
    assert_eq!(sent.windows(2).find(|pair| pair[0] == pair[1]), None);
    // A kill may cut a line short, but then its write has not left.
    let lines = std::fs::read_to_string(site.home.path("data/audit.jsonl")).unwrap();
    assert_lacks(&lines, &["\n\n"]);
    let audit: Vec<Value> = lines
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect();
    for asked in site.platform.asked(WRITE_ROUTE) {
        let mut lines = audit
            .iter()
            .filter(|line| line["request_id"] == asked.header("x-request-id"));
        assert!(lines.any(|line| line["event"] == "intent" && line["points"] == asked.body["points"]));
    }
    for code in [json!(null), json!("WRITE_REFUSED"), json!("WRITE_ALREADY_SENT")] {
        assert!(
            retries.contains(&code),
            "the kills must fall before, during and after writes: no {code}"
        );
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_write_in_flight_finishes_and_is_audited_whoever_leaves() {
    let (home, platform) = writable("client", "").await;
    platform.say_to_writes(Say::written().after(700));
    let session = home.session("E1", &["--project", "demo", "--write"], "").await;
    let mut writes = 0;
    for interruption in ["cancel", "end of input", "TERM"] {
        let mut gateway = home.stdio(OLD).await;
        gateway.begin_call(7, WRITE, &write_of("LAB.1", writes)).await;
        writes += 1;
        platform.wait_for(WRITE_ROUTE, writes).await;
        match interruption {
            "cancel" => gateway.cancel(7).await,
            "TERM" => signal(gateway.child.id().unwrap(), "TERM"),
            _ => drop(gateway.child.stdin.take()),
        }
        if interruption != "cancel" {
            gateway.receive().await.content();
        }
        gateway.finish().await;
    }

    let (mut server, batch) = (home.serve().await, write_of("LAB.1", 9));
    tokio::select! {
        _ = server.call(&session, WRITE, &batch) => panic!("answered too soon"),
        () = platform.wait_for(WRITE_ROUTE, 4) => server.process.signal("TERM"),
    }
    assert_eq!(server.process.exit_status().await, Some(0));

    let mut command = Process::start(&mut home.command(&["call", WRITE, &batch.to_string()]));
    platform.wait_for(WRITE_ROUTE, 5).await;
    command.signal("INT");
    assert_eq!(command.exit_status().await, Some(0));
    assert_eq!(home.audit_events(), ["intent", "sent"].repeat(5));
}
