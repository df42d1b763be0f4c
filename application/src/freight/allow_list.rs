//! The keys that may reach a client. Every presented value passes through here.

use foldhash::HashMap;
use opsgate_domain::{
    freight::{FreightError, Record, Scalar},
    text::loggable_name,
};
use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Label {
    pub key: String,
    pub label: String,
}

impl Label {
    pub(super) fn is_link(&self) -> bool {
        self.key.ends_with("url")
    }
}

#[derive(Default)]
pub(super) struct AllowList {
    labels: Vec<Label>,
    positions: HashMap<String, usize>,
    ignored: Vec<String>,
}

/// A record's values in the order of the list; `None` where the record lacks the key.
pub(super) type Row<'a> = Vec<Option<&'a Scalar>>;

impl AllowList {
    pub(super) fn of(labels: &[(&str, &str)]) -> Self {
        let label = |&(key, label): &(&str, &str)| Label {
            key: key.to_owned(),
            label: label.to_owned(),
        };
        Self::new(labels.iter().map(label).collect(), Vec::new())
    }

    /// A key that is ignored by name is dropped even if it is listed.
    pub(super) fn new(mut labels: Vec<Label>, ignored: Vec<String>) -> Self {
        labels.retain(|label| !ignored.contains(&label.key));
        let positions = labels
            .iter()
            .enumerate()
            .map(|(position, label)| (label.key.clone(), position))
            .collect();
        Self {
            labels,
            positions,
            ignored,
        }
    }

    pub(super) fn fit(&mut self, replacement: Option<Vec<Label>>, ignored: &[String]) {
        *self = Self::new(
            replacement.unwrap_or(std::mem::take(&mut self.labels)),
            ignored.to_vec(),
        );
    }

    /// For groups, options and files, which need all that is listed: ignoring a `status` column
    /// must not take away the status filter.
    pub(super) fn ignore_unlisted(&mut self, ignored: &[String]) {
        self.ignored = ignored.to_vec();
    }

    /// The same ignored names around other labels, with every unlisted key dropped.
    pub(super) fn cutting_to(&self, labels: Vec<Label>) -> Self {
        Self::new(labels, [self.ignored.as_slice(), &["*".to_owned()]].concat())
    }

    pub(super) fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// The key's place on the list, or `None` if it is to be dropped. An unknown key fails.
    pub(super) fn position(&self, place: &'static str, key: &str) -> Result<Option<usize>, FreightError> {
        match self.positions.get(key) {
            Some(&position) => Ok(Some(position)),
            None if self.ignored.iter().any(|ignored| ignored == "*" || ignored == key) => Ok(None),
            None => Err(FreightError::UnknownKey {
                place,
                key: key.to_owned(),
            }),
        }
    }

    pub(super) fn row<'a>(&self, place: &'static str, record: &'a Record) -> Result<Row<'a>, FreightError> {
        let mut row = vec![None; self.labels.len()];
        for (key, value) in record {
            if let Some(cell) = self.position(place, key)?.and_then(|position| row.get_mut(position)) {
                let nested =
                    || FreightError::Malformed(format!("{place} has a list or object under {}", loggable_name(key)));
                *cell = Some(value.as_ref().ok_or_else(nested)?);
            }
        }
        if row.iter().all(Option::is_none) {
            return Err(FreightError::Malformed(format!("{place} has no listed key")));
        }
        Ok(row)
    }
}
