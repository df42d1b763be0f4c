//! The one view without an allow-list of ours: the back end's columns, and the records cut to them.

use std::collections::HashSet;

use opsgate_domain::freight::{Column, FreightData, FreightError, Scalar};
use serde::{Serialize, Serializer};

use super::{Pagination, malformed, presented};
use crate::{
    Presented,
    freight::{
        allow_list::{AllowList, Label, Row},
        markdown,
    },
};

/// Every record is filled up to the columns, so without a bound a small reply could ask for a huge result.
const MAX_CELLS: usize = 1_000_000;

#[derive(Serialize)]
struct Content<'a> {
    columns: Vec<Heading<'a>>,
    records: Vec<CutRecord<'a>>,
    pagination: Pagination,
}

#[derive(Serialize)]
struct Heading<'a> {
    key: &'a str,
    name: &'a str,
}

struct CutRecord<'a> {
    labels: &'a [Label],
    row: Row<'a>,
}

/// The columns that the back end declared, or else those of the settings.
pub(in crate::freight) fn columns(fallback: &AllowList, data: &FreightData) -> AllowList {
    let mut seen = HashSet::new();
    let label = |Column { key, name }: &Column| Label {
        key: key.clone(),
        label: name.as_ref().unwrap_or(key).clone(),
    };
    let declared: Vec<_> = data
        .columns
        .iter()
        .filter(|column| seen.insert(&column.key))
        .map(label)
        .collect();
    fallback.cutting_to(if declared.is_empty() {
        fallback.labels().to_vec()
    } else {
        declared
    })
}

pub(super) fn legacy(
    fallback: &AllowList,
    data: &FreightData,
    pagination: Pagination,
) -> Result<Presented, FreightError> {
    let list = columns(fallback, data);
    let labels = list.labels();
    if labels.len().saturating_mul(data.records.len()) > MAX_CELLS {
        return Err(malformed("columns times records is over the limit of a million"));
    }
    let cut = |record| list.row("a record", record).map(|row| CutRecord { labels, row });
    let records = data.records.iter().map(cut).collect::<Result<Vec<_>, _>>()?;

    let mut text = String::new();
    for record in &records {
        for (label, value) in record.cells() {
            markdown::push_named_value(&mut text, label, value);
        }
        text.push('\n');
    }
    let columns = labels
        .iter()
        .map(|Label { key, label }| Heading { key, name: label })
        .collect();
    let note = pagination.note(records.is_empty());
    presented(
        Content {
            columns,
            records,
            pagination,
        },
        text + &pagination.line(),
        note,
    )
}

impl CutRecord<'_> {
    fn cells(&self) -> impl Iterator<Item = (&Label, &Scalar)> {
        self.labels
            .iter()
            .zip(self.row.iter().map(|value| value.unwrap_or(&Scalar::Null)))
    }
}

impl Serialize for CutRecord<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.cells().map(|(label, value)| (&label.key, value)))
    }
}
