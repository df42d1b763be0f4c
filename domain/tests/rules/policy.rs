use std::time::Duration;

use opsgate_domain::{
    access::{Caller, SessionId},
    call::Transport,
    non_empty::NonEmpty,
    plant::{
        Asker, Batch, Limit, PointKeys, PointPattern, PointRule, PointWrite, Project, Ticket, WritePolicy,
        plain_decimal,
    },
};
use proptest::prelude::*;

fn range(min: &str, max: &str) -> Limit {
    Limit::Range {
        min: plain_decimal(min).unwrap(),
        max: plain_decimal(max).unwrap(),
    }
}

pub(crate) fn policy(rules: Vec<(&str, Limit)>) -> WritePolicy {
    let rules = rules
        .into_iter()
        .map(|(id, limit)| PointRule::new(id.parse().unwrap(), limit));
    let rules = NonEmpty::new(rules.collect()).unwrap();
    WritePolicy {
        second_person: None,
        base_url: "http://plant".parse().unwrap(),
        review: "R".into(),
        confirm: Asker::Client,
        rules,
    }
}

pub(crate) fn batch(points: &[(&str, &str)]) -> Batch {
    let points = points.iter().map(|&(point_id, value)| PointWrite {
        point_id: point_id.into(),
        value: value.into(),
    });
    Batch {
        points: NonEmpty::new(points.collect()).unwrap(),
        from: "TEST".into(),
    }
}

fn objections(policy: &WritePolicy, points: &[(&str, &str)]) -> Vec<String> {
    policy
        .check(&batch(points))
        .err()
        .unwrap_or_default()
        .iter()
        .map(ToString::to_string)
        .collect()
}

#[test]
fn a_range_compares_plain_decimals_exactly() {
    let policy = policy(vec![("SP", range("-7.5", "12"))]);
    for value in ["-7.50", "12", "12.000", "0", "-0", "0.5", "11.9999999999999999999999"] {
        assert_eq!(objections(&policy, &[("SP", value)]), [""; 0]);
    }
    let too_fine = format!("12.{}1", "0".repeat(40));
    for value in [
        "12.0000000000000000000001",
        &too_fine,
        "-7.51",
        "1e1",
        "+7",
        ".5",
        "5.",
        "7,5",
        " 7",
        "010",
        "1_0",
        "NaN",
        "７",
        "--1",
        "0x5",
        "1.2.3",
    ] {
        assert_eq!(
            objections(&policy, &[("SP", value)]),
            [format!(
                "SP = {value}: rule SP allows a plain decimal number from -7.5 to 12"
            )]
        );
    }
}

#[test]
fn a_point_must_satisfy_every_rule_that_it_matches_in_any_letter_case() {
    let modes = Limit::Values(NonEmpty::new(vec!["0".into(), "1".into()]).unwrap());
    let policy = policy(vec![
        ("*", Limit::AnyValue),
        ("CH*.SP", range("5", "12")),
        ("CH1.*", range("6", "8")),
        ("MODE", modes),
    ]);
    assert_eq!(
        objections(
            &policy,
            &[("CH1.SP", "7"), ("CH2.SP", "12"), ("MODE", "1"), ("LAB", "on")]
        ),
        [""; 0]
    );
    assert_eq!(
        objections(
            &policy,
            &[("CH1.SP", "99"), ("LAB", "on"), ("ch2.sp", "99"), ("MODE", "1.0")]
        ),
        [
            "CH1.SP = 99: rule CH*.SP allows a plain decimal number from 5 to 12; rule CH1.* allows a plain decimal number from 6 to 8",
            "ch2.sp = 99: rule CH*.SP allows a plain decimal number from 5 to 12",
            r#"MODE = 1.0: rule MODE allows only ["0", "1"]"#,
        ]
    );
    assert_eq!(policy.rules[0].limit.to_string(), "any value");
}

#[test]
fn the_star_is_the_only_wildcard() {
    let policy = policy(vec![("A?.[1]*", Limit::AnyValue)]);
    assert_eq!(objections(&policy, &[("A?.[1]", "1"), ("A?.[1].X", "1")]), [""; 0]);
    for id in ["AB.[1]", "A?.1", "a?.[1]", "XA?.[1]"] {
        assert_eq!(
            objections(&policy, &[(id, "1")]),
            [format!("{id} = 1: no rule allows this point")]
        );
    }
}

#[test]
fn even_a_pass_through_refuses_repeats_blanks_and_disguised_ids() {
    let policy = policy(vec![("*", Limit::AnyValue)]);
    assert_eq!(
        objections(&policy, &[("A", "1"), ("a", "1")]),
        ["a = 1: the point is named twice"]
    );
    for value in [" ", "1\n2"] {
        assert!(
            objections(&policy, &[("A", value)])
                .concat()
                .contains(": the value is empty, is neither")
        );
    }
    for id in ["", "A ", "A\nB", "A\u{202e}"] {
        let objection = objections(&policy, &[(id, "1")]).concat();
        assert!(
            objection.contains("the point id is empty, padded") && !objection.contains(['\n', '\u{202e}']),
            "{objection}"
        );
        assert!(id.parse::<PointPattern>().is_err());
    }
}

#[test]
fn a_retry_is_the_same_batch_however_it_is_ordered_or_spelt() {
    let effect = |points: &[(&str, &str)]| batch(points).effect();
    let first = effect(&[("A", "7.50"), ("B", "on")]);
    assert_eq!(first, effect(&[("B", "on"), ("a", "7.5")]));
    assert_ne!(first, effect(&[("A", "7.51"), ("B", "on")]));
    assert_ne!(first, effect(&[("A", "7.50"), ("B", "off")]));

    let keys = |url: &str, id| PointKeys::of(&url.parse().unwrap(), &batch(&[(id, "1")])).points;
    assert_eq!(keys("http://a", "A"), keys("HTTP://a/", "a"));
    assert_ne!(keys("http://a", "A"), keys("http://b", "A"));
}

#[test]
fn the_longest_interval_counts_and_a_value_is_safe_only_for_its_own_rule() {
    let rule = |id: &str, seconds, safe_value: &str| PointRule {
        min_interval: Duration::from_secs(seconds),
        safe_values: vec![safe_value.into()],
        ..PointRule::new(id.parse().unwrap(), Limit::AnyValue)
    };
    let rules = NonEmpty::new(vec![rule("P*", 10, "off"), rule("P1", 300, "0")]).unwrap();
    let policy = WritePolicy {
        rules,
        ..policy(vec![("*", Limit::AnyValue)])
    };
    let points = batch(&[("p1", "1"), ("P1", "0.0"), ("P1", "off"), ("P2", "off"), ("Q", "1")]).points;
    let intervals: Vec<_> = points
        .iter()
        .map(|point| policy.min_interval(point).as_secs())
        .collect();
    assert_eq!(intervals, [300, 10, 300, 0, 0]);
}

#[test]
fn a_ticket_is_bound_to_its_caller_project_and_batch() {
    let project = |key: &str, url: &str| Project {
        key: key.into(),
        name: "N".into(),
        base_url: url.parse().unwrap(),
        username: "u".into(),
        password: "p".into(),
        time_zone: Default::default(),
    };
    let (ticket, caller, own, points) = (
        Ticket::generate(),
        Caller::local(Transport::Cli, "a", None),
        project("p", "http://a"),
        batch(&[("A", "1")]),
    );
    let key = ticket.bound_to(&caller, &own, &points);
    assert_eq!(key, ticket.bound_to(&caller, &own, &points));
    for other in [
        Ticket::generate().bound_to(&caller, &own, &points),
        ticket.bound_to(&Caller::local(Transport::Cli, "b", None), &own, &points),
        ticket.bound_to(
            &Caller {
                session: Some(SessionId::generate()),
                ..caller.clone()
            },
            &own,
            &points,
        ),
        ticket.bound_to(&caller, &project("q", "http://a"), &points),
        ticket.bound_to(&caller, &project("p", "http://b"), &points),
        ticket.bound_to(&caller, &own, &batch(&[("A", "1.0")])),
        ticket.bound_to(
            &caller,
            &own,
            &Batch {
                from: "OTHER".into(),
                ..points.clone()
            },
        ),
    ] {
        assert_ne!(key, other);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_range_agrees_with_integer_arithmetic(min in -2000_i64..2000, width in 0_i64..2000, offset in -3_i64..3, at_top: bool) {
        let text = |hundredths: i64| format!("{}{}.{:02}", if hundredths < 0 { "-" } else { "" }, hundredths.abs() / 100, hundredths.abs() % 100);
        let value = min + offset + if at_top { width } else { 0 };
        let batch = batch(&[("P", &text(value))]);
        let approved = policy(vec![("P", range(&text(min), &text(min + width)))]).check(&batch).ok();
        prop_assert_eq!(approved.as_deref(), (min..=min + width).contains(&value).then_some(&batch));
    }
}
