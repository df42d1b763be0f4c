//! The dotted `fields` of a `json` view: which parts of a reply may be shown.

use foldhash::HashMap;

use crate::text::{MAX_TEXT_CHARS, is_unprintable};

/// No reply is read deeper than this, so no field may go deeper.
pub const MAX_JSON_DEPTH: usize = 64;
/// The field for a reply that is itself a plain value, or a list of them.
pub const WHOLE_VALUE: &str = ".";
const ANY_KEY: &str = "*";

/// What may be shown at one place in a reply, and under it. A list is the same place as its items.
#[derive(Debug, Clone, Default)]
pub struct FieldTree {
    shows_plain_values: bool,
    shows_everything: bool,
    by_key: HashMap<String, FieldTree>,
    /// For the keys that `by_key` lacks.
    any_key: Option<Box<FieldTree>>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("must be keys joined by dots, such as customer.name or customer.*, and at most {MAX_JSON_DEPTH} of them")]
pub struct InvalidField;

/// Whether a field can name this key, and names nothing else by it.
pub fn is_literal_key(key: &str) -> bool {
    let is_step = |step: &str| !step.is_empty() && !step.ends_with("[]") && !step.contains('*');
    key.len() <= MAX_TEXT_CHARS && key == key.trim() && !key.contains(is_unprintable) && key.split('.').all(is_step)
}

impl FieldTree {
    /// `a.*` shows everything under `a`. In `a.*.b`, the star stands for any one key.
    pub fn add(&mut self, field: &str) -> Result<(), InvalidField> {
        let steps: Vec<_> = match field.trim() {
            WHOLE_VALUE => Vec::new(),
            path => path.split('.').collect(),
        };
        // `items[].name` and `items[*].name` would silently show nothing.
        let is_step = |step: &&str| *step == ANY_KEY || is_literal_key(step);
        if steps.len() > MAX_JSON_DEPTH || !steps.iter().all(is_step) {
            return Err(InvalidField);
        }
        self.add_steps(&steps);
        Ok(())
    }

    fn add_steps(&mut self, steps: &[&str]) {
        match steps {
            [] => self.shows_plain_values = true,
            [ANY_KEY] => self.shows_everything = true,
            [ANY_KEY, rest @ ..] => {
                self.any_key.get_or_insert_default().add_steps(rest);
                for named in self.by_key.values_mut() {
                    named.add_steps(rest);
                }
            }
            [key, rest @ ..] => {
                let inherited = || self.any_key.as_deref().cloned().unwrap_or_default();
                let named = self.by_key.entry((*key).to_owned()).or_insert_with(inherited);
                named.add_steps(rest);
            }
        }
    }

    /// `None` if nothing under this key of an object may be shown. A key's own dots count as steps.
    pub fn under(&self, key: &str) -> Option<&Self> {
        if self.shows_everything {
            return Some(self);
        }
        let by_its_dots = || {
            let (first, rest) = key.split_once('.')?;
            rest.split('.')
                .try_fold(self.by_key.get(first)?, |tree, step| tree.one_step(step))
        };
        self.by_key.get(key).or_else(by_its_dots).or(self.any_key.as_deref())
    }

    fn one_step(&self, step: &str) -> Option<&Self> {
        if self.shows_everything {
            Some(self)
        } else {
            self.by_key.get(step)
        }
    }

    /// Whether a plain value at this dotted path is shown.
    pub fn shows(&self, path: &str) -> bool {
        let mut steps = path.split('.').filter(|_| path != WHOLE_VALUE);
        steps.try_fold(self, Self::under).is_some_and(Self::shows_plain_values)
    }

    pub fn shows_plain_values(&self) -> bool {
        self.shows_plain_values || self.shows_everything
    }

    pub fn shows_objects(&self) -> bool {
        self.shows_everything || self.any_key.is_some() || !self.by_key.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.shows_plain_values && !self.shows_objects()
    }
}
