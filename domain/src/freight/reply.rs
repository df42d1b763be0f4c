// Holds short text inline: a table has thousands of short keys and values.
use compact_str::CompactString;
use serde::Serialize;
use serde_json::Number;

use super::FreightError;

/// A well-formed 2xx reply, success or not.
#[derive(Debug, Clone, PartialEq)]
pub struct Envelope {
    /// As it came, but for the caller's token.
    pub text: String,
    pub data: Result<FreightData, FreightError>,
}

/// Which parts of a reply a tool reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Table,
    Detail,
    Options,
    Files,
}

/// The parts of a successful reply. Those outside the tool's [`Shape`] are empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct FreightData {
    pub columns: Vec<Column>,
    pub records: Vec<Record>,
    pub summary: Record,
    pub groups: Vec<OptionGroup>,
    pub files: Vec<Record>,
    pub page: Option<u64>,
    pub limit: Option<u64>,
    pub total: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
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
