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
}

/// The parts of a successful reply. Those that its [`ReplyKind`] lacks are empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReplyData {
    pub columns: Vec<DeclaredColumn>,
    pub records: Vec<Record>,
    pub summary: Record,
    pub groups: Vec<OptionGroup>,
    pub files: Vec<Record>,
    pub page: Option<u64>,
    pub limit: Option<u64>,
    pub total: Option<u64>,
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

/// The page of records that a call asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Paging {
    pub page: u32,
    pub limit: u32,
}
