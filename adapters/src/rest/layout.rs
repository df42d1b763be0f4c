//! Where the parts of a reply are.

use std::str::FromStr;

use serde::Deserialize;
use serde_with::DeserializeFromStr;

/// The pointers that the settings state. The others are those of the default contract.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layout {
    pub code: Option<Pointer>,
    pub msg: Option<Pointer>,
    /// What a `json` view is cut from.
    pub data: Option<Pointer>,
    pub tools: Option<Pointer>,
    /// Into an item of `tools`.
    pub tool_name: Option<Pointer>,
    pub tool_flag: Option<Pointer>,
    pub records: Option<Pointer>,
    pub columns: Option<Pointer>,
    pub summary: Option<Pointer>,
    pub groups: Option<Pointer>,
    pub files: Option<Pointer>,
    pub page: Option<Pointer>,
    pub limit: Option<Pointer>,
    pub total: Option<Pointer>,
}

/// A JSON pointer, as its steps.
#[derive(Clone, DeserializeFromStr)]
pub struct Pointer(Vec<String>);

impl Layout {
    /// A route's own pointer for a part, else its back end's, else the default.
    pub(crate) fn pointer(&self, shared: &Self, part: fn(&Self) -> &Option<Pointer>, default: &str) -> Pointer {
        self.stated(shared, part).unwrap_or_else(|| Pointer::of(default))
    }

    pub(crate) fn stated(&self, shared: &Self, part: fn(&Self) -> &Option<Pointer>) -> Option<Pointer> {
        part(self).as_ref().or(part(shared).as_ref()).cloned()
    }

    pub(crate) fn is_about_the_enabled_list(&self) -> bool {
        self.tools.is_some() || self.tool_name.is_some() || self.tool_flag.is_some()
    }
}

impl Pointer {
    pub(crate) fn steps(&self) -> &[String] {
        &self.0
    }

    /// From its text, which is empty or starts with `/`.
    pub(crate) fn of(text: &str) -> Self {
        let steps = text.split('/').skip(1);
        Self(steps.map(|step| step.replace("~1", "/").replace("~0", "~")).collect())
    }
}

impl FromStr for Pointer {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim() {
            // Strictly, `/` is a member without a name, but people mean the whole reply.
            "" | "/" => Ok(Self::of("")),
            text if text.starts_with('/') => Ok(Self::of(text)),
            _ => Err("must be a JSON pointer, such as /data/records, or / for the whole reply"),
        }
    }
}
