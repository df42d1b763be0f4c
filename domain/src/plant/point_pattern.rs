use std::{fmt, str::FromStr};

use wildmatch::WildMatchPattern;

use crate::text::is_unprintable;

/// `*` is the only wildcard: the one for single characters is NUL, which no pattern may hold.
type Glob = WildMatchPattern<'*', '\0'>;

/// A point id in which `*` stands for any text.
#[derive(Debug, Clone)]
pub struct PointPattern {
    text: String,
    exact: Glob,
    any_case: Glob,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("is empty, padded with spaces or holds invisible characters")]
pub struct InvalidPointId;

impl PointPattern {
    pub fn matches_exactly(&self, point_id: &str) -> bool {
        self.exact.matches(point_id)
    }

    /// A platform may ignore letter case, so another spelling may be the same point.
    pub fn matches_in_any_case(&self, point_id: &str) -> bool {
        self.any_case.matches(point_id)
    }
}

impl PartialEq for PointPattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl FromStr for PointPattern {
    type Err = InvalidPointId;

    fn from_str(text: &str) -> Result<Self, InvalidPointId> {
        check_point_id(text)?;
        Ok(Self {
            text: text.to_owned(),
            exact: Glob::new(text),
            any_case: Glob::new_case_insensitive(text),
        })
    }
}

impl fmt::Display for PointPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

pub(super) fn check_point_id(id: &str) -> Result<(), InvalidPointId> {
    if id.is_empty() || id.trim() != id || id.contains(is_unprintable) {
        return Err(InvalidPointId);
    }
    Ok(())
}
