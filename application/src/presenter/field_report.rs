//! For fitting the gateway to a back end: the key names of a reply, never its values.

use std::collections::BTreeSet;

use opsgate_domain::{
    records::Record,
    text::loggable_name,
    tool::{AllowList, Listing, View},
};

use super::{ViewError, backend_columns, json, present_records};
use crate::{Records, ToolOutput};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct FieldReport {
    /// For a `json` view, the dotted paths.
    pub came: BTreeSet<String>,
    /// Paths that came, and that a `json` view does not show.
    pub not_shown: BTreeSet<String>,
    /// Keys that came, and are neither listed nor ignored.
    pub unknown: BTreeSet<String>,
    /// Keys that are listed, and did not come.
    pub missing: BTreeSet<String>,
    /// Whether a table came without a record, so that none of its keys could come.
    pub is_empty: bool,
    /// Whether a table came without a total, which a wrong pointer causes silently.
    pub lacks_total: bool,
    /// Why the presenter would not show this reply.
    pub error: Option<ViewError>,
}

impl FieldReport {
    /// `None` for a reply that passes as it is.
    pub(crate) fn of(output: ToolOutput) -> Option<Self> {
        let ToolOutput::Records(records) = output else {
            return None;
        };
        let keys = Self::of_records(&records);
        Some(Self {
            error: present_records(*records).err(),
            ..keys
        })
    }

    fn of_records(records: &Records) -> Self {
        let data = &records.data;
        let mut report = Self {
            is_empty: records.view.columns().is_some() && data.records.is_empty(),
            lacks_total: records.view.columns().is_some() && records.paging.is_some() && data.total.is_none(),
            ..Self::default()
        };
        let mut table_keys = keys(&data.records);
        table_keys.extend(data.columns.iter().map(|column| column.key.as_str()));
        match &*records.view {
            View::Table(list) => report.compare(list, table_keys),
            View::BackendColumns(fallback) => {
                report.compare(&backend_columns::allow_list(fallback, data), keys(&data.records));
            }
            View::Detail { summary, lines } => {
                report.compare(summary, keys([&data.summary]));
                report.compare(lines, table_keys);
            }
            View::Options { groups, option, .. } => {
                report.compare(groups, data.groups.iter().map(|group| group.key.as_str()).collect());
                report.compare(option, keys(data.groups.iter().flat_map(|group| &group.options)));
            }
            View::Files(list) => report.compare(list, keys(&data.files)),
            View::Json(fields) => {
                report.came = json::paths_in(&data.json).unwrap_or_default();
                report.not_shown = report.came.iter().filter(|path| !fields.shows(path)).cloned().collect();
            }
        }
        report
    }

    fn compare(&mut self, list: &AllowList, came: BTreeSet<&str>) {
        for key in &came {
            self.came.insert(loggable_name(key).to_owned());
            if list.look_up(key) == Listing::Unknown {
                self.unknown.insert(loggable_name(key).to_owned());
            }
        }
        for field in list.fields() {
            if !came.contains(field.key.as_str()) {
                self.missing.insert(loggable_name(&field.key).to_owned());
            }
        }
    }
}

fn keys<'a>(records: impl IntoIterator<Item = &'a Record>) -> BTreeSet<&'a str> {
    records.into_iter().flatten().map(|(key, _)| key.as_str()).collect()
}
