use jiff::Timestamp;
use opsgate_domain::{
    access::Caller,
    call::{RequestId, Transport},
    plant::{AuditEntry, AuditEvent, AuditEvent::*, ConfirmedBy, History, HistoryQuery, HistorySearch, PointWrite},
};
use proptest::prelude::*;
use serde_json::json;

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn line(second: i64, request_id: &str, event: AuditEvent) -> AuditEntry {
    let caller = Caller::local(Transport::Cli, "Ops", None);
    let entry = AuditEntry::new(at(second), &RequestId::new(Transport::Cli), event, &caller, "a");
    AuditEntry {
        request_id: request_id.into(),
        ..entry
    }
}

/// With the number of lines that had to be read.
fn search(query: HistoryQuery) -> (History, usize) {
    let lines = [
        line(0, "rotated away", Sent),
        line(1, "early", Intent),
        line(2, "early", Sent),
        line(3, "slow", Intent),
        line(4, "lost", Intent),
        line(5, "pause", Paused),
        line(6, "refused", Refused),
        line(6, "refused", Refused),
        line(9, "slow", NotSent),
    ];
    let mut search = HistorySearch::new(query);
    let mut read = 0;
    for line in lines.iter().rev() {
        if !search.is_done() {
            search.take_line("file", json!(line).to_string().as_bytes());
            read += 1;
        }
    }
    (search.finish(), read)
}

fn names(query: HistoryQuery) -> Vec<String> {
    search(query)
        .0
        .writes
        .into_iter()
        .map(|write| write.request_id)
        .collect()
}

#[test]
fn each_write_shows_once_with_its_outcome_and_the_time_at_which_it_began() {
    let (history, _) = search(HistoryQuery::default());
    let found: Vec<_> = history
        .writes
        .iter()
        .map(|write| (write.time.as_second(), write.event))
        .collect();
    assert_eq!(
        found,
        [
            (6, Refused),
            (5, Paused),
            (4, Unknown),
            (3, NotSent),
            (1, Sent),
            (0, Sent)
        ]
    );
    assert!(!history.has_more);
}

#[test]
fn filters_go_by_the_start_of_a_write() {
    let all = HistoryQuery::default;
    assert_eq!(
        names(HistoryQuery {
            since: Some(at(2)),
            until: Some(at(4)),
            ..all()
        }),
        ["lost", "slow"]
    );
    assert_eq!(
        names(HistoryQuery {
            since: Some(at(5)),
            only_writes: true,
            ..all()
        }),
        ["refused"]
    );
    assert_eq!(
        names(HistoryQuery {
            caller: Some("local:ops".into()),
            ..all()
        })
        .len(),
        6
    );
    assert!(
        names(HistoryQuery {
            caller: Some("E1".into()),
            ..all()
        })
        .is_empty()
    );
    assert!(
        names(HistoryQuery {
            projects: Some(vec!["b".into()]),
            ..all()
        })
        .is_empty()
    );
}

#[test]
fn a_search_stops_as_soon_as_it_has_what_was_asked_for() {
    let (newest, read) = search(HistoryQuery {
        limit: Some(2),
        ..HistoryQuery::default()
    });
    assert_eq!((newest.writes.len(), newest.has_more, read), (2, true, 5));
    let (one, read) = search(HistoryQuery {
        request_id: Some("slow".into()),
        ..HistoryQuery::default()
    });
    assert_eq!((one.writes[0].event, one.writes.len(), read), (NotSent, 1, 6));
}

#[test]
fn lines_that_a_slow_store_has_swapped_or_lost_still_show_in_their_place() {
    let lines = [
        line(1, "old", Refused),
        line(4, "swapped", NotSent),
        line(2, "swapped", Intent),
        line(3, "other", Refused),
        line(5, "without intent", NotSent),
    ];
    let found = |query: HistoryQuery| {
        let mut search = HistorySearch::new(query);
        for line in lines.iter().rev() {
            if !search.is_done() {
                search.take_line("table", json!(line).to_string().as_bytes());
            }
        }
        let history = search.finish();
        let writes = history.writes.iter().map(|write| (write.time.as_second(), write.event));
        (writes.collect::<Vec<_>>(), history.has_more)
    };
    let all = HistoryQuery::default;
    assert_eq!(
        found(HistoryQuery {
            limit: Some(3),
            ..all()
        }),
        (vec![(5, NotSent), (3, Refused), (2, NotSent)], true)
    );
    assert_eq!(
        found(HistoryQuery {
            request_id: Some("swapped".into()),
            ..all()
        }),
        (vec![(2, NotSent)], false)
    );
}

#[test]
fn unreadable_lines_are_counted_and_blank_ones_are_not() {
    let mut search = HistorySearch::new(HistoryQuery::default());
    for line in [&b"{\"time\":"[..], b" \r", b"\xff"] {
        search.take_line("file", line);
    }
    assert_eq!(search.finish().unreadable, [("file".to_owned(), 2)].into());
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_refusals_line_is_under_2_kb_and_keeps_its_first_point(text in "[a\u{1}\"号😀]{0,256}", count in 1_usize..40) {
        let some = Some(text.clone());
        let entry = AuditEntry {
            caller: some.clone(),
            client: some.clone(),
            review: some.clone(),
            detail: some,
            project: text.clone(),
            from: text.clone(),
            points: vec![PointWrite { point_id: text.clone(), value: text.clone() }; count],
            ..line(0, RequestId::new(Transport::Stdio).as_str(), Refused)
        };
        let short = entry.shortened();
        prop_assert!(json!(short).to_string().len() < 2000);
        prop_assert!(text.starts_with(&short.points[0].value) && (text.len() > 30 || short.from == text));
    }
}

#[test]
fn a_write_that_waited_shows_once_and_expires_even_if_no_process_noted_it() {
    let approved = |second, event| AuditEntry {
        confirmed_by: Some(ConfirmedBy::Browser("E2".into())),
        ..line(second, "approved", event)
    };
    let lines = [
        line(0, "forgotten", Pending),
        line(1, "approved", Pending),
        line(2, "denied", Pending),
        line(3, "waiting", Pending),
        approved(4, Intent),
        approved(5, Sent),
        line(6, "denied", Denied),
    ];
    let events = |query| {
        let mut search = HistorySearch::new(query);
        lines
            .iter()
            .rev()
            .for_each(|line| search.take_line("file", json!(line).to_string().as_bytes()));
        let mut history = search.finish();
        history.expire_old_questions(at(600));
        Vec::from_iter(history.writes.iter().map(|write| write.event))
    };
    assert_eq!(events(HistoryQuery::default()), [Denied, Sent, Pending, Expired]);
    assert_eq!(
        events(HistoryQuery {
            until: Some(at(3)),
            ..HistoryQuery::default()
        }),
        [Pending, Expired]
    );
}

proptest! {
    #![proptest_config(crate::seeded())]

    /// A space before the first key keeps a line from being ruled out unread.
    #[test]
    fn ruling_lines_out_unread_changes_no_result(
        (own_point, own_caller, own_project) in ("[aAÄä点.\"]{1,3}", "[eEÉ\"]{1,2}", "[aÄ]"),
        (point, caller, project) in (prop::option::of("[aAÄä点*\"]{1,3}"), prop::option::of("[eEÉ\"]{1,2}"), prop::option::of("[aÄ]")),
        (second, since, until) in (0..9000_i64, prop::option::of(0..9000_i64), prop::option::of(0..9000_i64)),
    ) {
        let entry = AuditEntry {
            points: vec![PointWrite { point_id: own_point, value: "1".into() }],
            caller: Some(own_caller),
            project: own_project,
            ..line(second, "id", Refused)
        };
        let query = HistoryQuery {
            point: point.map(|point| point.parse().unwrap()),
            caller,
            projects: project.map(|project| vec![project]),
            since: since.map(at),
            until: until.map(at),
            ..HistoryQuery::default()
        };
        let found = |line: &str| {
            let mut search = HistorySearch::new(query.clone());
            search.take_line("file", line.as_bytes());
            search.finish().writes.len()
        };
        let text = serde_json::to_string(&entry).unwrap();
        prop_assert_eq!(found(&text), found(&text.replacen('{', "{ ", 1)));
    }
}
