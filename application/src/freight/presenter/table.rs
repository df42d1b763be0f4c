//! The table and detail views.

use opsgate_domain::freight::{FreightData, FreightError, Scalar};
use serde::{Serialize, Serializer};

use super::{Pagination, malformed, presented};
use crate::{
    Presented,
    freight::{
        allow_list::{AllowList, Label, Row},
        markdown,
    },
};

#[derive(Serialize)]
struct Table<'a> {
    #[serde(serialize_with = "labels_only")]
    headers: Vec<&'a Label>,
    rows: Vec<Row<'a>>,
}

pub(super) fn table(list: &AllowList, data: &FreightData, pagination: Pagination) -> Result<Presented, FreightError> {
    #[derive(Serialize)]
    struct Content<'a> {
        #[serde(flatten)]
        table: Table<'a>,
        pagination: Pagination,
    }

    let table = Table::new(list, data)?;
    let text = table.markdown(String::new(), pagination);
    presented(
        Content { table, pagination },
        text,
        pagination.note(data.records.is_empty()),
    )
}

pub(super) fn detail(
    summary_list: &AllowList,
    line_list: &AllowList,
    data: &FreightData,
    pagination: Pagination,
) -> Result<Presented, FreightError> {
    #[derive(Serialize)]
    struct Fact<'a> {
        #[serde(serialize_with = "label_only")]
        label: &'a Label,
        value: &'a Scalar,
    }

    #[derive(Serialize)]
    struct Content<'a> {
        summary: Vec<Fact<'a>>,
        details: Table<'a>,
        pagination: Pagination,
    }

    let values = if data.summary.is_empty() {
        Vec::new()
    } else {
        summary_list.row("the summary", &data.summary)?
    };
    let facts = summary_list.labels().iter().zip(values);
    let summary: Vec<_> = facts
        .filter_map(|(label, value)| Some(Fact { label, value: value? }))
        .collect();
    let details = Table::new(line_list, data)?;

    let mut text = String::new();
    for Fact { label, value } in &summary {
        text.push_str("- ");
        markdown::push_named_value(&mut text, label, value);
    }
    text.extend(summary.first().map(|_| '\n'));
    let text = details.markdown(text, pagination);
    let note = pagination.note(summary.is_empty() && data.records.is_empty());
    presented(
        Content {
            summary,
            details,
            pagination,
        },
        text,
        note,
    )
}

fn label_only<S: Serializer>(label: &Label, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&label.label)
}

fn labels_only<S: Serializer>(headers: &[&Label], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(headers.iter().map(|header| &header.label))
}

impl<'a> Table<'a> {
    fn new(list: &'a AllowList, data: &'a FreightData) -> Result<Self, FreightError> {
        let rows = data
            .records
            .iter()
            .map(|record| list.row("a record", record))
            .collect::<Result<Vec<_>, _>>()?;
        let cell = |row: &Row<'a>, position: usize| row.get(position).copied().flatten();
        let mut shown = Vec::new();
        for column in &data.columns {
            shown.extend(
                list.position("the column list", &column.key)?
                    .filter(|position| !shown.contains(position)),
            );
        }
        if data.columns.is_empty() {
            shown.extend(
                (0..list.labels().len()).filter(|&position| rows.iter().any(|row| cell(row, position).is_some())),
            );
        } else if shown.is_empty() {
            return Err(malformed("the column list has no listed key"));
        }
        Ok(Self {
            headers: shown
                .iter()
                .filter_map(|&position| list.labels().get(position))
                .collect(),
            rows: rows
                .iter()
                .map(|row| shown.iter().map(|&position| cell(row, position)).collect())
                .collect(),
        })
    }

    fn markdown(&self, mut text: String, pagination: Pagination) -> String {
        if !self.headers.is_empty() {
            let columns: Vec<_> = self
                .headers
                .iter()
                .map(|header| (header.label.as_str(), header.is_link()))
                .collect();
            markdown::push_table(&mut text, &columns, self.rows.iter().map(|row| row.iter().copied()));
            text.push('\n');
        }
        text + &pagination.line()
    }
}
