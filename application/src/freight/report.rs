//! For fitting the gateway to a back end: the key names of a reply, never its values.

use std::collections::BTreeSet;

use opsgate_domain::{
    freight::{FreightData, FreightError, Paging, Record},
    text::loggable_name,
};

use super::{FreightTool, View, allow_list::AllowList, presenter};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct FieldReport {
    pub came: BTreeSet<String>,
    pub unknown: BTreeSet<String>,
    pub missing: BTreeSet<String>,
    /// Whether a table came without a total, which a wrong pointer causes silently.
    pub lacks_total: bool,
    /// Why the presenter would not show this reply.
    pub refusal: Option<FreightError>,
}

impl FieldReport {
    pub(super) fn new(tool: &FreightTool, data: &FreightData, paging: Option<Paging>) -> Self {
        let lacks_total = paging.is_some() && data.total.is_none();
        let mut report = Self {
            refusal: presenter::present(tool, data, paging).err(),
            lacks_total,
            ..Self::default()
        };
        let table = || keys(&data.records).chain(data.columns.iter().map(|column| column.key.as_str()));
        match &tool.view {
            View::Table(list) => report.compare(list, table()),
            View::Legacy(fallback) => report.compare(&presenter::legacy_columns(fallback, data), keys(&data.records)),
            View::Detail { summary, lines } => {
                report.compare(summary, keys([&data.summary]));
                report.compare(lines, table());
            }
            View::Options { groups, option, .. } => {
                report.compare(groups, data.groups.iter().map(|group| group.key.as_str()));
                report.compare(option, keys(data.groups.iter().flat_map(|group| &group.options)));
            }
            View::Files(list) => report.compare(list, keys(&data.files)),
        }
        report
    }

    fn compare<'a>(&mut self, list: &AllowList, keys: impl Iterator<Item = &'a str>) {
        let came: BTreeSet<_> = keys.collect();
        let name = |key: &&str| loggable_name(key).to_owned();
        self.came.extend(came.iter().map(name));
        self.unknown
            .extend(came.iter().filter(|key| list.position("", key).is_err()).map(name));
        self.missing.extend(
            list.labels()
                .iter()
                .map(|label| label.key.as_str())
                .filter(|key| !came.contains(key))
                .map(|key| name(&key)),
        );
    }
}

fn keys<'a>(records: impl IntoIterator<Item = &'a Record>) -> impl Iterator<Item = &'a str> {
    records.into_iter().flatten().map(|(key, _)| key.as_str())
}
