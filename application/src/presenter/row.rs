//! Takes a record through an allow-list. Every presented value passes through here.

use opsgate_domain::{
    records::{Record, Scalar},
    text::loggable_name,
    tool::{AllowList, Listing},
};

use super::ViewError;

/// A record's values in the order of its allow-list.
pub(super) struct Row<'a>(Vec<Option<&'a Scalar>>);

/// The key's position on the list, or `None` if it is to be dropped. `place` says where the key is, for the log.
pub(super) fn position_of(list: &AllowList, key: &str, place: &'static str) -> Result<Option<usize>, ViewError> {
    match list.look_up(key) {
        Listing::ShownAt(position) => Ok(Some(position)),
        Listing::Ignored => Ok(None),
        Listing::Unknown => Err(ViewError::UnknownKey {
            place,
            key: key.to_owned(),
        }),
    }
}

impl<'a> Row<'a> {
    pub(super) fn read(list: &AllowList, record: &'a Record, place: &'static str) -> Result<Self, ViewError> {
        let mut cells = vec![None; list.fields().len()];
        for (key, value) in record {
            let position = position_of(list, key, place)?;
            let Some(cell) = position.and_then(|position| cells.get_mut(position)) else {
                continue;
            };
            let Some(value) = value else {
                let key = loggable_name(key);
                return Err(ViewError::malformed(format!(
                    "{place} has a list or object under {key}"
                )));
            };
            *cell = Some(value);
        }
        if cells.iter().all(Option::is_none) {
            return Err(ViewError::malformed(format!("{place} has no listed key")));
        }
        Ok(Self(cells))
    }

    pub(super) fn read_all(list: &AllowList, records: &'a [Record]) -> Result<Vec<Self>, ViewError> {
        records
            .iter()
            .map(|record| Self::read(list, record, "a record"))
            .collect()
    }

    /// `None` where the record lacks the key.
    pub(super) fn get(&self, position: usize) -> Option<&'a Scalar> {
        self.0.get(position).copied().flatten()
    }

    /// Null where the record lacks the key.
    pub(super) fn value(&self, position: usize) -> &'a Scalar {
        self.get(position).unwrap_or(&Scalar::Null)
    }

    pub(super) fn value_of(&self, list: &AllowList, key: &str) -> &'a Scalar {
        let position = list.fields().iter().position(|field| field.key == key);
        position.map_or(&Scalar::Null, |position| self.value(position))
    }
}
