//! Builds each result from an allow-list, so that nothing else can get through.

mod files;
mod legacy;
mod options;
mod pagination;
mod table;

pub(super) use legacy::columns as legacy_columns;
use opsgate_domain::freight::{FreightData, FreightError, Paging, Record, Scalar};
use pagination::Pagination;
use serde::Serialize;

use super::{FreightTool, View, allow_list::AllowList};
use crate::Presented;

pub(super) fn present(
    tool: &FreightTool,
    data: &FreightData,
    paging: Option<Paging>,
) -> Result<Presented, FreightError> {
    let pagination = Pagination::new(data, paging);
    match &tool.view {
        View::Table(list) => table::table(list, data, pagination),
        View::Detail { summary, lines } => table::detail(summary, lines, data, pagination),
        View::Options {
            groups,
            option,
            needs_every_group,
        } => options::options(groups, option, *needs_every_group, data),
        View::Files(list) => files::files(list, data),
        View::Legacy(fallback) => legacy::legacy(fallback, data, pagination),
    }
}

/// Joins a view's content, its Markdown and its note into a result.
fn presented(content: impl Serialize, mut text: String, note: Option<String>) -> Result<Presented, FreightError> {
    #[derive(Serialize)]
    struct Noted<'a, T> {
        #[serde(flatten)]
        content: T,
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<&'a str>,
    }

    let structured = serde_json::to_string(&Noted {
        content,
        note: note.as_deref(),
    });
    text.extend(note.iter().flat_map(|note| ["\n\n", note]));
    structured
        .map(|structured| Presented { text, structured })
        .or(Err(malformed("the result is not JSON")))
}

/// The values of some keys of an option or a file, once the record has passed its list.
fn values<'a, const N: usize>(
    list: &AllowList,
    place: &'static str,
    record: &'a Record,
    keys: [&str; N],
) -> Result<[&'a Scalar; N], FreightError> {
    let row = list.row(place, record)?;
    let value = |key| {
        list.labels()
            .iter()
            .zip(&row)
            .find(|(label, _)| label.key == key)
            .and_then(|(_, value)| *value)
    };
    Ok(keys.map(|key| value(key).unwrap_or(&Scalar::Null)))
}

fn malformed(check: &str) -> FreightError {
    FreightError::Malformed(check.to_owned())
}
