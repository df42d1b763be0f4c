//! The one view without an allow-list of ours: the back end's columns, and the records cut to them.

use std::collections::HashSet;

use opsgate_domain::{
    records::{ReplyData, Scalar},
    tool::{AllowList, Field},
};
use serde::{Serialize, Serializer};

use super::{MAX_RESULT_BYTES, Pagination, Presented, ViewError, assemble, markdown, row::Row};

/// What a cell takes besides its key, label and value.
const CELL_BYTES: usize = 8;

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

/// It serialises to an object with exactly the columns' keys.
struct CutRecord<'a> {
    fields: &'a [Field],
    row: Row<'a>,
}

/// The columns that the back end declared, or else those of the settings. Every other key is dropped.
pub(super) fn allow_list(fallback: &AllowList, data: &ReplyData) -> AllowList {
    let mut seen = HashSet::new();
    let mut fields = Vec::new();
    for column in &data.columns {
        if seen.insert(&column.key) {
            fields.push(Field::new(&column.key, column.name.as_ref().unwrap_or(&column.key)));
        }
    }
    if fields.is_empty() {
        fields = fallback.fields().to_vec();
    }
    let mut ignored = fallback.ignored().to_vec();
    ignored.push("*".to_owned());
    AllowList::new(fields, &ignored)
}

pub(super) fn present(
    fallback: &AllowList,
    data: &ReplyData,
    pagination: Pagination,
    mut notes: Vec<String>,
) -> Result<Presented, ViewError> {
    let list = allow_list(fallback, data);
    let fields = list.fields();
    // Every record repeats every column's key and label, so a small reply could ask for a huge result.
    let record_bytes: usize = fields
        .iter()
        .map(|field| field.key.len() + field.label.len() + CELL_BYTES)
        .sum();
    if record_bytes.saturating_mul(data.records.len()) > MAX_RESULT_BYTES {
        return Err(ViewError::TooLarge);
    }
    let rows = Row::read_all(&list, &data.records)?;
    let records: Vec<_> = rows.into_iter().map(|row| CutRecord { fields, row }).collect();

    let mut text = String::new();
    for record in &records {
        for (field, value) in record.cells() {
            markdown::push_named_value(&mut text, field, value);
        }
        text.push('\n');
    }
    text.push_str(&pagination.line());

    let columns = fields
        .iter()
        .map(|field| Heading {
            key: &field.key,
            name: &field.label,
        })
        .collect();
    notes.extend(pagination.note(records.is_empty()));
    assemble(
        Content {
            columns,
            records,
            pagination,
        },
        text,
        notes,
    )
}

impl CutRecord<'_> {
    fn cells(&self) -> impl Iterator<Item = (&Field, &Scalar)> {
        let fields = self.fields.iter().enumerate();
        fields.map(|(position, field)| (field, self.row.value(position)))
    }
}

impl Serialize for CutRecord<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.cells().map(|(field, value)| (&field.key, value)))
    }
}
