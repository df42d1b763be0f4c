//! A back end's records, as they go from an adapter to the presenter.

// Holds short text inline: a table has thousands of short keys and values.
use compact_str::CompactString;
use serde::Serialize;
use serde_json::Number;

/// Which parts of a reply a tool reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReplyKind {
    Table,
    Detail,
    Options,
    Files,
    Json,
}

/// The parts of a successful reply. Those that its [`ReplyKind`] lacks are empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReplyData {
    pub columns: Vec<DeclaredColumn>,
    pub records: Vec<Record>,
    pub summary: Record,
    pub groups: Vec<OptionGroup>,
    pub files: Vec<Record>,
    /// Well-formed JSON, as the back end wrote it.
    pub json: String,
    pub page: Option<u64>,
    pub limit: Option<u64>,
    pub total: Option<u64>,
    /// Whether the next page has been asked for, and was empty.
    pub is_known_to_be_last: bool,
}

/// A column as the back end declares it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DeclaredColumn {
    pub key: String,
    pub name: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct OptionGroup {
    pub key: String,
    pub options: Vec<Record>,
}

/// Keys with their values, in document order. `None` stands for a list or an object, whose
/// content never gets this far.
pub type Record = Vec<(CompactString, Option<Scalar>)>;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Scalar {
    Null,
    Bool(bool),
    Number(Number),
    Text(CompactString),
}

impl Scalar {
    /// Text, or a number as text: PHP sends either for the other.
    pub fn to_text(&self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.to_string()),
            // As an `f64`, 3.0 is spelt 3.
            Self::Number(number) if number.is_f64() => number.as_f64().map(|float| float.to_string()),
            Self::Number(number) => Some(number.to_string()),
            Self::Null | Self::Bool(_) => None,
        }
    }
}

/// The plain value that a record has under a key. Of two, the last counts.
pub fn value_in<'a>(record: &'a Record, key: &str) -> Option<&'a Scalar> {
    record.iter().rfind(|(own, _)| own == key)?.1.as_ref()
}
