//! The table and detail views.

use opsgate_domain::{
    records::{ReplyData, Scalar},
    tool::{AllowList, Field},
};
use serde::Serialize;

use super::{
    Pagination, Presented, ViewError, assemble, markdown,
    row::{Row, position_of},
};

#[derive(Serialize)]
struct TableContent<'a> {
    #[serde(flatten)]
    table: Table<'a>,
    pagination: Pagination,
}

#[derive(Serialize)]
struct DetailContent<'a> {
    summary: Vec<SummaryItem<'a>>,
    details: Table<'a>,
    pagination: Pagination,
}

#[derive(Serialize)]
struct SummaryItem<'a> {
    label: &'a str,
    value: &'a Scalar,
}

#[derive(Serialize)]
struct Table<'a> {
    #[serde(skip)]
    columns: Vec<&'a Field>,
    headers: Vec<&'a str>,
    rows: Vec<Vec<&'a Scalar>>,
}

pub(super) fn present_table(
    list: &AllowList,
    data: &ReplyData,
    pagination: Pagination,
    mut notes: Vec<String>,
) -> Result<Presented, ViewError> {
    let table = Table::read(list, data)?;
    let mut text = String::new();
    table.push_markdown(&mut text, pagination);
    notes.extend(pagination.note(data.records.is_empty()));
    assemble(TableContent { table, pagination }, text, notes)
}

pub(super) fn present_detail(
    summary_list: &AllowList,
    line_list: &AllowList,
    data: &ReplyData,
    pagination: Pagination,
    mut notes: Vec<String>,
) -> Result<Presented, ViewError> {
    let mut summary = Vec::new();
    let mut text = String::new();
    if !data.summary.is_empty() {
        let row = Row::read(summary_list, &data.summary, "the summary")?;
        for (position, field) in summary_list.fields().iter().enumerate() {
            if let Some(value) = row.get(position) {
                summary.push(SummaryItem {
                    label: &field.label,
                    value,
                });
                text.push_str("- ");
                markdown::push_named_value(&mut text, field, value);
            }
        }
        text.push('\n');
    }

    let details = Table::read(line_list, data)?;
    if !line_list.fields().is_empty() {
        details.push_markdown(&mut text, pagination);
    }
    // A plan without lines has still been found.
    let is_found_without_lines = !summary.is_empty() && pagination.is_first_page();
    notes.extend(pagination.note(data.records.is_empty() && !is_found_without_lines));
    assemble(
        DetailContent {
            summary,
            details,
            pagination,
        },
        text,
        notes,
    )
}

impl<'a> Table<'a> {
    fn read(list: &'a AllowList, data: &'a ReplyData) -> Result<Self, ViewError> {
        let rows = Row::read_all(list, &data.records)?;
        let positions = if data.columns.is_empty() {
            positions_in_use(list, &rows)
        } else {
            declared_positions(list, data)?
        };
        let columns: Vec<_> = positions
            .iter()
            .filter_map(|&position| list.fields().get(position))
            .collect();
        let cells_of = |row: &Row<'a>| positions.iter().map(|&position| row.value(position)).collect();
        Ok(Self {
            headers: columns.iter().map(|field| field.label.as_str()).collect(),
            columns,
            rows: rows.iter().map(cells_of).collect(),
        })
    }

    fn push_markdown(&self, text: &mut String, pagination: Pagination) {
        if !self.columns.is_empty() {
            markdown::push_table(text, &self.columns, &self.rows);
            text.push('\n');
        }
        text.push_str(&pagination.line());
    }
}

/// The listed fields that at least one record has, in the list's order.
fn positions_in_use(list: &AllowList, rows: &[Row<'_>]) -> Vec<usize> {
    let is_in_use = |&position: &usize| rows.iter().any(|row| row.get(position).is_some());
    (0..list.fields().len()).filter(is_in_use).collect()
}

/// The back end's columns select and order the fields. The labels stay ours.
fn declared_positions(list: &AllowList, data: &ReplyData) -> Result<Vec<usize>, ViewError> {
    let mut positions = Vec::new();
    for column in &data.columns {
        if let Some(position) = position_of(list, &column.key, "the column list")?
            && !positions.contains(&position)
        {
            positions.push(position);
        }
    }
    if positions.is_empty() {
        return Err(ViewError::malformed("the column list has no listed key"));
    }
    Ok(positions)
}
