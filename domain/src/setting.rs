//! A setting that reads well, but cannot work.

use std::collections::HashSet;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{setting}: {problem}")]
pub struct SettingError {
    /// Such as `tools.query_track.path`. It is empty for the enclosing table itself.
    pub setting: String,
    /// What is wrong, and how to mend it.
    pub problem: String,
}

impl SettingError {
    pub fn new(setting: impl Into<String>, problem: impl Into<String>) -> Self {
        Self {
            setting: setting.into(),
            problem: problem.into(),
        }
    }

    /// Puts the name of the enclosing table in front.
    pub fn inside(self, table: &str) -> Self {
        let dot = if self.setting.is_empty() { "" } else { "." };
        Self {
            setting: format!("{table}{dot}{}", self.setting),
            ..self
        }
    }
}

/// Whether each name is there once, and none is empty.
pub fn are_distinct<'a>(names: impl IntoIterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    names.into_iter().all(|name| !name.is_empty() && seen.insert(name))
}
