use super::{Field, FieldTree};
use crate::records::ReplyKind;
use foldhash::HashMap;

/// How a tool's reply is shown, and which of its keys may be.
#[derive(Debug, Clone)]
pub enum View {
    Table(AllowList),
    /// One thing's summary, above a table of its lines.
    Detail {
        summary: AllowList,
        lines: AllowList,
    },
    /// The values that filters take, in one group per filter.
    Options {
        groups: AllowList,
        option: AllowList,
        needs_every_group: bool,
    },
    Files(AllowList),
    /// A table whose columns the back end declares. The list serves only when it declares none.
    BackendColumns(AllowList),
    /// The reply's own structure, cut to these fields.
    Json(FieldTree),
}

impl View {
    pub fn options(groups: &[(&str, &str)], needs_every_group: bool) -> Self {
        Self::Options {
            groups: AllowList::of(groups),
            option: AllowList::of(&[("value", "值"), ("label", "名称"), ("code", "代码")]),
            needs_every_group,
        }
    }

    pub fn files() -> Self {
        Self::Files(AllowList::of(&[("label", "文件"), ("url", "链接")]))
    }

    /// The list for a table's rows, or a detail's lines.
    pub fn columns(&self) -> Option<&AllowList> {
        match self {
            Self::Table(list) | Self::BackendColumns(list) | Self::Detail { lines: list, .. } => Some(list),
            Self::Options { .. } | Self::Files(_) | Self::Json(_) => None,
        }
    }

    pub fn summary(&self) -> Option<&AllowList> {
        match self {
            Self::Detail { summary, .. } => Some(summary),
            _ => None,
        }
    }

    pub fn reply_kind(&self) -> ReplyKind {
        match self {
            Self::Table(_) | Self::BackendColumns(_) => ReplyKind::Table,
            Self::Detail { .. } => ReplyKind::Detail,
            Self::Options { .. } => ReplyKind::Options,
            Self::Files(_) => ReplyKind::Files,
            Self::Json(_) => ReplyKind::Json,
        }
    }
}

/// The keys that may reach a client, in the order in which they are shown.
#[derive(Debug, Clone, Default)]
pub struct AllowList {
    fields: Vec<Field>,
    positions: HashMap<String, usize>,
    /// Keys that are dropped without complaint. `*` stands for every unlisted one.
    ignored: Vec<String>,
}

/// What an allow-list says about a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    ShownAt(usize),
    Ignored,
    Unknown,
}

impl AllowList {
    /// From pairs of key and label.
    pub fn of(fields: &[(&str, &str)]) -> Self {
        let fields = fields.iter().map(|(key, label)| Field::new(key, label));
        Self::new(fields.collect(), &[])
    }

    /// A field that is ignored by name is dropped, although it is listed.
    pub fn new(mut fields: Vec<Field>, ignored: &[String]) -> Self {
        fields.retain(|field| !ignored.contains(&field.key));
        let mut positions = HashMap::default();
        for (position, field) in fields.iter().enumerate() {
            positions.insert(field.key.clone(), position);
        }
        Self {
            fields,
            positions,
            ignored: ignored.to_vec(),
        }
    }

    /// Drops these keys only where they are not listed.
    pub fn ignore_unlisted(&mut self, ignored: &[String]) {
        self.ignored = ignored.to_vec();
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    pub fn ignored(&self) -> &[String] {
        &self.ignored
    }

    pub fn look_up(&self, key: &str) -> Listing {
        if let Some(&position) = self.positions.get(key) {
            Listing::ShownAt(position)
        } else if self.ignored.iter().any(|ignored| ignored == "*" || ignored == key) {
            Listing::Ignored
        } else {
            Listing::Unknown
        }
    }
}
