use tokio::time::advance;

use super::*;

const FORM: Medium = Medium::Elicitation;

fn many_points(count: usize, value: &str) -> Value {
    let ids: Vec<_> = (1..=count).map(|number| format!("LAB.{number}")).collect();
    batch(&ids.iter().map(|id| (id.as_str(), value)).collect::<Vec<_>>())
}

#[tokio::test]
async fn a_form_gets_one_line_in_which_no_value_can_pose_as_another_point() {
    let (harness, _) = writable(Asker::Gateway);
    let mut arguments = batch(&[("CH1.SP", "7.5"), ("LAB.1", "0; LAB.2 = 1")]);
    assert_eq!(
        question(&harness, &arguments, FORM).await.prompt,
        r#"Write 2 point(s) to Plant a (a)? This moves real equipment. CH1.SP = 7.5; LAB.1 = "0; LAB.2 = 1""#
    );
    arguments["from"] = json!("HMI\n");
    let prompt = question(&harness, &arguments, FORM).await.prompt;
    assert!(
        prompt.starts_with(r#"Write 2 point(s) to Plant a (a) as from = "HMI\n"? This"#),
        "{prompt}"
    );
    assert_eq!(harness.log()[0], "set_multi_values CONFIRMATION_ASKED -");
}

#[tokio::test]
async fn a_batch_that_a_form_cannot_show_whole_is_only_for_a_terminal() {
    let (harness, _) = writable(Asker::Gateway);
    assert!(
        question(&harness, &many_points(10, "1"), FORM)
            .await
            .prompt
            .ends_with("LAB.9 = 1; LAB.10 = 1")
    );
    // The first line holds the question and `LAB.1 =`, and these fill the next two.
    let ending_in = |last: &str| batch(&[("LAB.1", &"7".repeat(73)), ("LAB.2", &"7".repeat(65)), ("LAB.3", last)]);
    for last in ["7".repeat(66), "冷".repeat(33)] {
        assert!(
            question(&harness, &ending_in(&last), FORM)
                .await
                .prompt
                .ends_with(&last)
        );
    }

    for too_large in [
        many_points(11, "1"),
        ending_in(&"7".repeat(67)),
        ending_in(&"冷".repeat(34)),
    ] {
        assert_fails(
            write(&harness, &too_large, Confirmation::CanAsk(FORM)).await,
            "WRITE_REFUSED",
            "browser",
        );
    }
    let prompt = question(&harness, &many_points(500, "1"), Medium::Terminal)
        .await
        .prompt;
    assert_eq!(
        (prompt.lines().count(), prompt.lines().last()),
        (501, Some("  LAB.500 = 1"))
    );
}

#[tokio::test]
async fn anything_but_a_yes_is_refused_with_its_own_cause_and_uses_the_ticket_up() {
    let (harness, platform) = writable(Asker::Gateway);
    for (answer, words) in [
        (Answer::No, "they said no"),
        (Answer::NotTicked, "came back without"),
        (Answer::Dismissed, "closed without a decision"),
        (Answer::TimedOut, "within two minutes"),
        (Answer::Abandoned, "the call was cancelled"),
        (Answer::ClientFailed, "failed to show"),
    ] {
        let asked = question(&harness, &example(WRITE), FORM).await;
        assert_fails(
            write(&harness, &example(WRITE), answered(&asked, answer)).await,
            "WRITE_REFUSED",
            words,
        );
        assert_fails(
            write(&harness, &example(WRITE), answered(&asked, Answer::Yes)).await,
            "WRITE_REFUSED",
            "used already",
        );
    }
    let mute = Confirmation::CannotAsk { reason: "it is mute." };
    assert_fails(
        write(&harness, &example(WRITE), mute).await,
        "WRITE_REFUSED",
        "nobody can be asked: it is mute.",
    );
    assert!(platform.content().writes.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_ticket_is_good_for_two_minutes_for_its_own_caller_and_batch() {
    let (mut harness, platform) = writable(Asker::Gateway);
    let (on, off) = (batch(&[("LAB.1", "on")]), batch(&[("LAB.1", "off")]));
    let yes = answered(&question(&harness, &on, FORM).await, Answer::Yes);
    advance(seconds(120)).await;
    assert_fails(write(&harness, &on, yes).await, "WRITE_REFUSED", "has expired");

    let yes = answered(&question(&harness, &on, FORM).await, Answer::Yes);
    assert_fails(
        write(&harness, &off, yes.clone()).await,
        "WRITE_REFUSED",
        "another caller or batch",
    );
    harness.become_writer("E2");
    assert_fails(
        write(&harness, &on, yes.clone()).await,
        "WRITE_REFUSED",
        "another caller or batch",
    );
    harness.become_writer("E1");
    write(&harness, &on, yes).await.unwrap();
    assert_eq!(platform.content().writes.len(), 1);
}

#[tokio::test]
async fn the_audit_says_how_the_yes_was_given() {
    let (harness, _) = writable(Asker::Gateway);
    for (value, medium) in [("1", FORM), ("2", Medium::Terminal)] {
        let arguments = batch(&[("LAB.1", value)]);
        let ticket = question(&harness, &arguments, medium).await.ticket;
        write(
            &harness,
            &arguments,
            Confirmation::Answered {
                ticket,
                medium,
                answer: Answer::Yes,
            },
        )
        .await
        .unwrap();
    }
    write(&harness, &batch(&[("LAB.1", "3")]), Confirmation::GivenInAdvance)
        .await
        .unwrap();
    let ways: Vec<_> = harness
        .stores
        .audit
        .content()
        .iter()
        .step_by(2)
        .map(|line| line.confirmed_by.clone())
        .collect();
    assert_eq!(json!(ways), json!(["elicitation", "terminal", "flag"]));
}

#[tokio::test(start_paused = true)]
async fn only_a_yes_to_a_question_that_says_so_sends_a_batch_again() {
    let (mut harness, platform) = writable(Asker::Gateway);
    let arguments = batch(&[("CH1.SP", "7")]);
    let (first, second) = (
        question(&harness, &arguments, FORM).await,
        question(&harness, &arguments, FORM).await,
    );
    write(&harness, &arguments, answered(&first, Answer::Yes))
        .await
        .unwrap();

    let told = question(&harness, &arguments, FORM).await;
    assert!(
        told.prompt
            .starts_with("You already sent this 0 s ago. Write 1 point(s)"),
        "{}",
        told.prompt
    );
    let forged = Question {
        ticket: Ticket(format!(
            "{}.{}",
            second.ticket.0,
            told.ticket.0.split_once('.').unwrap().1
        )),
        ..told.clone()
    };
    for confirmation in [
        answered(&first, Answer::Yes),
        answered(&forged, Answer::Yes),
        answered(&second, Answer::Yes),
        answered(&told, Answer::Dismissed),
        Confirmation::GivenInAdvance,
        Confirmation::CannotAsk { reason: "it is mute." },
    ] {
        assert_fails(
            write(&harness, &arguments, confirmation).await,
            "WRITE_ALREADY_SENT",
            "nothing was sent now",
        );
    }

    harness.become_writer("E2");
    write(&harness, &batch(&[("CH1.SP", "9")]), Confirmation::GivenInAdvance)
        .await
        .unwrap();
    harness.become_writer("E1");
    advance(seconds(12)).await;
    let (told, told_twice) = (
        question(&harness, &arguments, FORM).await,
        question(&harness, &arguments, FORM).await,
    );
    assert!(
        told.prompt
            .starts_with("You already sent this 12 s ago, and someone else has written"),
        "{}",
        told.prompt
    );
    write(&harness, &arguments, answered(&told, Answer::Yes)).await.unwrap();
    assert_fails(
        write(&harness, &arguments, answered(&told_twice, Answer::Yes)).await,
        "WRITE_ALREADY_SENT",
        "",
    );
    assert_eq!(platform.content().writes.len(), 3);
}

#[tokio::test]
async fn nobody_is_asked_about_a_batch_that_would_be_refused() {
    let (harness, platform) = writable(Asker::Gateway);
    platform.content().deliveries = vec![Delivery::Unknown(platform_refusal())];
    for (arguments, code) in [
        (example(WRITE), "WRITE_REFUSED"),
        (batch(&[("PUMP", "1")]), "WRITE_ALREADY_SENT"),
        (many_points(11, "1"), "WRITE_ALREADY_SENT"),
    ] {
        write(&harness, &arguments, Confirmation::GivenInAdvance).await.ok();
        assert_fails(write(&harness, &arguments, Confirmation::CanAsk(FORM)).await, code, "");
    }
}

#[tokio::test]
async fn without_its_stores_nobody_is_asked_and_no_answer_counts() {
    let (harness, platform) = writable(Asker::Gateway);
    let asked = question(&harness, &example(WRITE), FORM).await;
    harness.stores.tickets.go_down();
    for confirmation in [Confirmation::CanAsk(FORM), answered(&asked, Answer::Yes)] {
        assert_fails(
            write(&harness, &example(WRITE), confirmation).await,
            "WRITE_REFUSED",
            "confirmation cannot be kept",
        );
    }
    harness.stores.tickets.come_back();
    harness.stores.ledger.go_down();
    assert_fails(
        write(&harness, &example(WRITE), Confirmation::CanAsk(FORM)).await,
        "WRITE_REFUSED",
        "ruled out",
    );
    assert_fails(
        write(&harness, &example(WRITE), answered(&asked, Answer::No)).await,
        "WRITE_REFUSED",
        "said no",
    );
    assert!(platform.content().writes.is_empty());
}
