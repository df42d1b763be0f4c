//! Pages, filters and the formats of columns.

use jiff::tz::{TimeZone, offset};
use opsgate_domain::{
    freight::{FilterOption, options_named},
    paging::{More, PagePlace, Paging},
    records::{ReplyData, Scalar},
    tool::ValueFormat,
};
use proptest::prelude::*;
use serde_json::{Value, json};

#[test]
fn a_value_or_label_goes_before_a_code_and_a_value_counts_once() {
    let option = |value: &str, label: &str, code: &str| FilterOption {
        value: value.into(),
        label: label.into(),
        code: Some(code.into()),
    };
    let options = [
        option("1", "甲", "2"),
        option("2", "乙", "B"),
        option("2", "乙", "B"),
        option("3", "1", "b"),
    ];
    for (text, values) in [
        ("2", &["2"][..]),
        ("乙", &["2"]),
        ("１", &["1", "3"]),
        ("B", &["2", "3"]),
        ("甲乙", &[]),
    ] {
        assert_eq!(
            Vec::from_iter(options_named(text, &options).iter().map(|option| &option.value)),
            values
        );
    }
}

#[test]
fn a_format_changes_only_the_values_that_fit_it() {
    let zone = TimeZone::fixed(offset(8));
    let labels = ValueFormat::Labels([("1".into(), "海运".into()), ("true".into(), "是".into())].into());
    for (format, values, shown) in [
        (
            labels,
            json!([1, "1", 1.0, true, 2, null]),
            json!(["海运", "海运", "海运", "是", 2, null]),
        ),
        (
            ValueFormat::Date(zone.clone()),
            json!([1_767_542_400, "1767542399"]),
            json!(["2026-01-05", "2026-01-04"]),
        ),
        (
            ValueFormat::DateTime(zone),
            json!([1_767_574_800, 0, "0", "2026-01-05 09:00", 1_767_574_800_000_u64]),
            json!([
                "2026-01-05 09:00:00",
                null,
                null,
                "2026-01-05 09:00",
                1_767_574_800_000_u64
            ]),
        ),
        (
            ValueFormat::Decimals(2),
            json!([
                5.999999999999998,
                0.30000000000000004,
                1.005,
                -2.675,
                "12.345",
                "007",
                "约 3",
                7
            ]),
            json!([6, 0.3, 1.01, -2.68, "12.35", "007", "约 3", 7]),
        ),
    ] {
        let show = |value: &Value| {
            let scalar = match value.clone() {
                Value::Number(number) => Scalar::Number(number),
                Value::String(text) => Scalar::Text(text.into()),
                other => other.as_bool().map_or(Scalar::Null, Scalar::Bool),
            };
            json!(format.apply(&scalar).unwrap_or(scalar))
        };
        assert_eq!(values.as_array().unwrap().iter().map(show).collect::<Value>(), shown);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..crate::seeded() })]

    /// The back end caps its pages, and states any of its figures or none.
    #[test]
    fn no_page_says_that_it_is_the_last_while_rows_are_unseen(
        total in 0_u64..40,
        cap in 1_u64..8,
        asked in prop::option::of(1_u64..8),
        (states_total, states_limit, states_page) in any::<(bool, bool, bool)>(),
    ) {
        let size = asked.unwrap_or(cap).min(cap);
        for page in 1..=total / size + 2 {
            let count = total.saturating_sub((page - 1) * size).min(size);
            let data = ReplyData {
                records: vec![Vec::new(); count as usize],
                page: states_page.then_some(page.min(total.div_ceil(size))),
                limit: states_limit.then_some(size),
                total: states_total.then_some(total),
                ..ReplyData::default()
            };
            let place = PagePlace::of(&data, Some(Paging { page, limit: asked }));
            let is_last = page * size >= total;
            prop_assert_eq!(place.page, page);
            prop_assert_ne!(place.more, if is_last { More::Yes } else { More::No });
            let is_settled = [More::No, More::OnlyIfPagesAreSmaller].contains(&place.more);
            prop_assert!(is_settled || !is_last || (count > 0 && !(states_total && states_limit)));
        }
    }
}

#[test]
fn a_limit_that_only_echoes_the_request_hides_no_rows() {
    let data = ReplyData {
        records: vec![Vec::new(); 20],
        limit: Some(100),
        total: Some(120),
        ..ReplyData::default()
    };
    let more = |page| PagePlace::of(&data, Some(Paging { page, limit: Some(100) })).more;
    assert_eq!(
        [1, 2, 3, 6, 7].map(more),
        [
            More::Yes,
            More::OnlyIfPagesAreSmaller,
            More::Perhaps,
            More::No,
            More::FiguresDisagree
        ]
    );
}
