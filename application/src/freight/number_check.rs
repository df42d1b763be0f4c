//! Holds a reply against the numbers that were searched for.

use foldhash::HashSet;
use opsgate_domain::{
    freight::{FreightQuery, NumberType, numbers_in_cell},
    paging::{More, PagePlace, Paging},
    records::{ReplyData, Scalar, value_in},
    rest::{RestError, RestErrorKind, RestReply},
    text::folded,
    tool::{AllowList, Field, View},
};

use super::failure;
use crate::Failure;

/// Gives a note if the plan that came has another number than the one that was asked for.
pub(super) fn check_plan(query: &FreightQuery, view: &View, reply: &RestReply) -> Result<Option<String>, Failure> {
    let (FreightQuery::OutboundPlan(plan), Some(summary)) = (query, view.summary()) else {
        return Ok(None);
    };
    let column = column_of(NumberType::OutboundNo, summary);
    let came = column.and_then(|column| value_in(&reply.data.summary, &column.key)?.to_text());
    let (asked, came) = (folded(plan.outbound_number.as_str()), folded(&came.unwrap_or_default()));
    if came.is_empty() || asked == came {
        return Ok(None);
    }
    // A ThinkPHP route reads a path segment only up to its first `-`, and so answers `PC1-2` with the plan `PC1`.
    if asked.starts_with(&came) {
        return Err(failure::of_request(RestError {
            kind: RestErrorKind::Malformed(
                "it is another plan, as the route has read only the start of the number".to_owned(),
            ),
            raw_reply: Some(reply.raw.clone()),
        }));
    }
    Ok(Some(
        "货运系统返回的排舱单号与所查的不同，请向用户说明并核对。".to_owned(),
    ))
}

/// Names the numbers that no row holds, and counts the rows that hold none of them.
pub(super) fn notes(query: &FreightQuery, view: &View, data: &ReplyData, paging: Option<Paging>) -> Vec<String> {
    let (Some((kind, numbers)), Some(columns)) = (query.searched_numbers(), view.columns()) else {
        return Vec::new();
    };
    let Some(cells) = cells_of(kind, columns, data) else {
        return Vec::new();
    };
    let wanted: HashSet<_> = numbers.iter().map(|number| folded(number.as_str())).collect();
    let mut found = HashSet::default();
    let mut other_rows = 0;
    for cell in &cells {
        let held: Vec<_> = numbers_in_cell(cell, kind)
            .filter(|number| wanted.contains(*number))
            .collect();
        other_rows += usize::from(held.is_empty());
        found.extend(held);
    }

    let (label, place) = (kind.label(), PagePlace::of(data, paging));
    let mut notes = Vec::new();
    if found.len() < wanted.len() && (place.page, place.more) == (1, More::No) {
        let numbers = numbers.iter().map(|number| number.as_str());
        let missing: Vec<_> = numbers
            .filter(|number| !found.contains(folded(number).as_str()))
            .collect();
        notes.push(format!(
            "这 {} 个{label}没有查到：{}。",
            missing.len(),
            missing.join("、")
        ));
    }
    if other_rows > 0 {
        notes.push(format!(
            "有 {other_rows} 行的{label}不是所查的号码，货运系统可能没有按号码筛选，请向用户说明。"
        ));
    }
    notes
}

/// Each row's cell, folded. `None` if the rows do not have these numbers.
fn cells_of(kind: NumberType, columns: &AllowList, data: &ReplyData) -> Option<Vec<String>> {
    let key = &column_of(kind, columns)?.key;
    let values: Vec<_> = data.records.iter().map(|record| value_in(record, key)).collect();
    if !values.is_empty() && values.iter().all(Option::is_none) {
        return None;
    }
    let cell = |value: Option<&Scalar>| folded(&value.and_then(Scalar::to_text).unwrap_or_default());
    Some(values.into_iter().map(cell).collect())
}

/// The label goes first, because a back end may use our key for another kind of number.
fn column_of(kind: NumberType, list: &AllowList) -> Option<&Field> {
    let could_be_it = |field: &&Field| field.key == kind.key() || field.label.contains('号');
    let kind_of = |field: &Field| NumberType::named(&field.label).or_else(|| NumberType::named(&field.key));
    let mut candidates = list.fields().iter().filter(could_be_it);
    candidates.find(|field| kind_of(field) == Some(kind))
}
