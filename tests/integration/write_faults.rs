//! A write is sent once and audited, whatever breaks.

use serde_json::json;

use crate::{harness::*, writes::writable};

const WRITE: &str = "set_multi_values";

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
        platform.say(fault);
        let reply = gateway.call(WRITE, &write_of("LAB.1", index)).await;
        reply.assert_failed("WRITE_UNKNOWN", "outcome unknown");
        assert_eq!(reply["result"]["_meta"]["retryable"], false);
        platform.say(Say::written());
        gateway
            .call(WRITE, &write_of("LAB.1", format!("{index}.0")))
            .await
            .assert_failed("WRITE_REFUSED", "same batch");
        home.call(WRITE, &write_of("LAB.1", index))
            .await
            .failed(1, "same batch");
        assert_eq!(platform.asked(WRITE_ROUTE).len(), index + 1);
    }
    assert_eq!(home.audit_events()[..4], ["intent", "unknown", "refused", "refused"]);

    platform.say(Say::written().after(1000));
    gateway.begin_call(7, WRITE, &write_of("LAB.2", 1)).await;
    platform.wait_for(WRITE_ROUTE, 7).await;
    gateway
        .call(WRITE, &write_of("LAB.2", 1))
        .await
        .assert_failed("WRITE_REFUSED", "in flight");
    gateway.receive().await.content();
    gateway.finish().await;
}

#[tokio::test]
async fn a_platform_that_cannot_be_reached_is_not_sent_and_may_be_retried() {
    let base_url = format!("http://127.0.0.1:{}", free_port());
    let home = Home::with_plant(&base_url, &policy_for(&base_url, "client")).await;
    let token = json!({"token": "t", "expire_at": 9_999_999_999_u64, "base_url": base_url, "username": "agent"});
    sql(
        &sqlite_url(&home.path("data/opsgate.db")),
        &format!("INSERT INTO sys_config VALUES ('mcp_project_token:demo', '{token}')"),
    )
    .await;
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
        .call(WRITE, &write_of("LAB.1", 1))
        .await
        .assert_failed("WRITE_REFUSED", "audit file cannot be written");
    assert_eq!(platform.asked(WRITE_ROUTE).len(), 1);
    std::fs::remove_dir(&path).unwrap();
    gateway.call(WRITE, &write_of("LAB.1", 1)).await.content();
    assert_eq!(home.audit_events(), ["intent", "sent"]);
    gateway.finish().await;
}

#[tokio::test]
async fn over_200_kills_every_write_that_the_platform_saw_has_its_audit_line() {
    let (home, platform) = writable("client", "").await;
    platform.say(Say::written().after(3));
    let mut random = fastrand::Rng::with_seed(9);
    for run in 0..200 {
        let mut gateway = home.stdio(OLD).await;
        // The first write sets the pace, so that the kill falls among the next ones on any machine.
        let started = std::time::Instant::now();
        gateway.call(WRITE, &write_of("LAB.1", run)).await.content();
        let pace = started.elapsed();
        for id in 2..5 {
            gateway
                .begin_call(id, WRITE, &write_of(&format!("LAB.{id}"), run))
                .await;
        }
        tokio::time::sleep(pace.mul_f64(random.f64() * 1.5)).await;
        gateway.child.kill().await.unwrap();
    }
    let (audit, seen) = (home.audit(), platform.asked(WRITE_ROUTE));
    let has_line = |asked: &Asked, event| {
        audit.iter().any(|line| {
            line["event"] == event
                && line["request_id"] == asked.header("x-request-id")
                && line["points"] == asked.body["points"]
        })
    };
    assert!(seen.iter().all(|asked| has_line(asked, "intent")));
    assert!(
        seen.iter().any(|asked| !has_line(asked, "sent")) && seen.len() < 4 * 200,
        "the kills must fall among the writes"
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_write_in_flight_finishes_and_is_audited_whoever_leaves() {
    let (home, platform) = writable("client", "").await;
    platform.say(Say::written().after(700));
    let (session, batch, mut writes) = (
        home.session("E1", &["--project", "demo", "--write"], "").await,
        write_of("LAB.1", 1),
        0,
    );
    for interruption in ["cancel", "end of input", "TERM"] {
        let mut gateway = home.stdio(OLD).await;
        gateway.begin_call(7, WRITE, &batch).await;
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

    let mut server = home.serve().await;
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
