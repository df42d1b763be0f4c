use tokio::time::advance;

use super::*;

async fn send(harness: &Harness, points: &[(&str, &str)]) -> Result<Presented, Failure> {
    harness.call(WRITE, batch(points)).await
}

#[tokio::test(start_paused = true)]
async fn while_a_point_is_in_flight_every_other_batch_that_names_it_is_refused() {
    let (harness, platform) = writable(Asker::Client);
    allow_everything(&harness.stores);
    platform.content().delay = seconds(5);
    let (first, overlapping, apart) = tokio::join!(
        send(&harness, &[("P1", "1"), ("P2", "0")]),
        send(&harness, &[("P3", "1"), ("p1", "0")]),
        send(&harness, &[("P3", "0")]),
    );
    assert_fails(overlapping, "WRITE_REFUSED", "in flight (p1 = 0)");
    assert!(first.is_ok() && apart.is_ok());
    send(&harness, &[("P3", "1"), ("p1", "0")]).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn after_a_doubtful_outcome_that_point_with_that_value_waits_a_minute_in_any_batch() {
    for doubtful in [
        Delivery::Unknown(platform_refusal()),
        Delivery::Refused(platform_refusal()),
    ] {
        let (mut harness, platform) = writable(Asker::Client);
        platform.content().deliveries = vec![doubtful];
        send(&harness, &[("LAB.A", "7"), ("LAB.B", "1")]).await.unwrap_err();
        assert_fails(
            send(&harness, &[("LAB.A", "7"), ("LAB.B", "1")]).await,
            "WRITE_REFUSED",
            "in doubt",
        );

        harness.become_writer("E2");
        send(&harness, &[("LAB.A", "off")]).await.unwrap();
        advance(seconds(59)).await;
        let refused = send(&harness, &[("LAB.C", "1"), ("LAB.a", "7.0")]).await;
        assert_fails(
            refused,
            "WRITE_REFUSED",
            "LAB.a = 7.0 may have been applied moments ago",
        );
        advance(seconds(1)).await;
        send(&harness, &[("LAB.A", "7")]).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_retry_after_a_success_is_not_a_second_write() {
    let (mut harness, platform) = writable(Asker::Client);
    send(&harness, &[("CH1.SP", "7"), ("CH2.SP", "8")]).await.unwrap();
    let retry = [("CH2.SP", "8.0"), ("CH1.SP", "7")];
    assert_fails(
        send(&harness, &retry).await,
        "WRITE_ALREADY_SENT",
        "Nobody has written these points",
    );

    harness.become_writer("E2");
    send(&harness, &[("CH1.SP", "9")]).await.unwrap();
    harness.become_writer("E1");
    advance(seconds(59)).await;
    let failure = assert_fails(
        send(&harness, &retry).await,
        "WRITE_ALREADY_SENT",
        "Someone else has written",
    );
    assert!(
        failure.message.contains("possible in 1 s") && !failure.code.is_retryable(),
        "{failure:?}"
    );
    assert_eq!(platform.content().writes.len(), 2);
    advance(seconds(1)).await;
    send(&harness, &retry).await.unwrap();
}

#[tokio::test]
async fn going_back_to_an_earlier_value_or_a_colleagues_is_a_new_write() {
    let (mut harness, platform) = writable(Asker::Client);
    for value in ["7", "9", "7"] {
        send(&harness, &[("CH1.SP", value)]).await.unwrap();
    }
    harness.become_writer("E2");
    send(&harness, &[("CH1.SP", "7")]).await.unwrap();
    assert_eq!(platform.content().writes.len(), 4);
}

#[tokio::test(start_paused = true)]
async fn min_interval_counts_from_anyones_last_write_that_may_have_arrived_and_spares_safe_values() {
    let (mut harness, platform) = writable(Asker::Client);
    platform.content().deliveries = vec![Delivery::Unknown(platform_refusal())];
    send(&harness, &[("PUMP", "1")]).await.unwrap_err();
    harness.become_writer("E2");
    advance(seconds(100)).await;
    assert_fails(
        send(&harness, &[("PUMP", "1")]).await,
        "WRITE_REFUSED",
        "min_interval of 300s. It is possible in 200 s",
    );

    send(&harness, &[("PUMP", "0")]).await.unwrap();
    advance(seconds(299)).await;
    let mut dry_run = batch(&[("PUMP", "1")]);
    dry_run["dry_run"] = json!(true);
    assert_fails(harness.call(WRITE, dry_run).await, "WRITE_REFUSED", "too soon");
    advance(seconds(1)).await;
    send(&harness, &[("PUMP", "1")]).await.unwrap();
    assert_fails(
        send(&harness, &[("PUMP", "1")]).await,
        "WRITE_ALREADY_SENT",
        "possible in 300 s",
    );
}

#[tokio::test(start_paused = true)]
async fn a_claim_that_was_never_settled_holds_until_its_deadline_and_then_counts_as_doubtful() {
    let failures: [fn(&Stores); 2] = [
        |stores| stores.ledger.go_down(),
        |stores| stores.ledger.content().lost_races = 10,
    ];
    for failure in failures {
        let (harness, platform) = writable(Asker::Client);
        platform.content().while_connecting = Some(failure);
        send(&harness, &[("CH1.SP", "7")]).await.unwrap();
        harness.stores.ledger.come_back();

        advance(seconds(14)).await;
        assert_fails(send(&harness, &[("CH1.SP", "8")]).await, "WRITE_REFUSED", "in flight");
        advance(seconds(1)).await;
        send(&harness, &[("CH1.SP", "8")]).await.unwrap();
        advance(seconds(59)).await;
        assert_fails(send(&harness, &[("CH1.SP", "7")]).await, "WRITE_REFUSED", "in doubt");
    }
}

#[tokio::test]
async fn a_claim_that_loses_a_race_looks_again_and_an_unreadable_record_closes_its_point() {
    let (harness, _) = writable(Asker::Client);
    harness.stores.ledger.content().lost_races = 3;
    send(&harness, &[("CH1.SP", "7")]).await.unwrap();
    harness
        .stores
        .ledger
        .content()
        .records
        .values_mut()
        .for_each(|record| record.push('x'));
    assert_fails(
        send(&harness, &[("CH1.SP", "8")]).await,
        "WRITE_REFUSED",
        "repeat cannot be ruled out",
    );
    send(&harness, &[("CH2.SP", "8")]).await.unwrap();
}
