//! Finds the parts of a successful reply by the layout. No error quotes the reply.

use opsgate_domain::{
    freight::{FreightError, FreightErrorKind, FreightReply},
    records::{DeclaredColumn, OptionGroup, Record, ReplyData, ReplyKind, Scalar},
};

use super::{
    Layout, Pointer, Wire,
    envelope::{self, Envelope, malformed},
    tree::{Found, Node},
};

pub fn read_reply(wire: &Wire, kind: ReplyKind, status: u16, text: String) -> Result<FreightReply, FreightError> {
    let data = match envelope::open(wire, status, &text)? {
        Envelope::Success(mut root) => read_data(&wire.layout, kind, &mut root),
        Envelope::Refusal(refusal) => Err(refusal),
    };
    match data {
        Ok(data) => Ok(FreightReply { raw: text, data }),
        Err(kind) => Err(FreightError {
            kind,
            raw_reply: Some(text),
        }),
    }
}

pub(super) fn read_enabled_tools(wire: &Wire, status: u16, text: &str) -> Result<Vec<String>, FreightErrorKind> {
    let mut root = match envelope::open(wire, status, text)? {
        Envelope::Success(root) => root,
        Envelope::Refusal(refusal) => return Err(refusal),
    };
    let Found::Node(tools) = root.find(wire.layout.tools.steps()) else {
        return Err(malformed("tools is missing"));
    };
    read_list("tools", tools.take(), |name| match name.into_scalar() {
        Some(Scalar::Text(name)) => Ok(name.into()),
        _ => Err(malformed("a name in tools is not text")),
    })
}

fn read_data(layout: &Layout, kind: ReplyKind, root: &mut Node) -> Result<ReplyData, FreightErrorKind> {
    let mut data = ReplyData::default();
    match kind {
        ReplyKind::Options => {
            data.groups = read_list("groups", required(root, "groups", &layout.groups)?, read_group)?;
        }
        ReplyKind::Files => data.files = read_records("files", required(root, "files", &layout.files)?)?,
        ReplyKind::Table | ReplyKind::Detail => {
            data.page = read_count(root, "page", &layout.page)?;
            data.limit = read_count(root, "limit", &layout.limit)?;
            data.total = read_count(root, "total", &layout.total)?;
            if let Some(columns) = optional(root, &layout.columns) {
                data.columns = read_list("columns", columns, read_column)?;
            }
            if kind == ReplyKind::Detail {
                let summary = required(root, "summary", &layout.summary)?.into_record();
                data.summary = summary.ok_or_else(|| malformed("summary is not an object"))?;
            }
            data.records = read_records("records", required(root, "records", &layout.records)?)?;
        }
    }
    Ok(data)
}

fn required(root: &mut Node, part: &str, pointer: &Pointer) -> Result<Node, FreightErrorKind> {
    match root.find(pointer.steps()) {
        Found::Node(node) => Ok(node.take()),
        Found::EmptyResult => Ok(Node::List(Vec::new())),
        Found::Nothing => Err(malformed(format!(
            "{part} is missing at /{}",
            pointer.steps().join("/")
        ))),
    }
}

fn optional(root: &mut Node, pointer: &Pointer) -> Option<Node> {
    match root.find(pointer.steps()) {
        Found::Node(Node::Scalar(Scalar::Null)) | Found::EmptyResult | Found::Nothing => None,
        Found::Node(Node::Scalar(Scalar::Text(text))) if text.is_empty() => None,
        Found::Node(node) => Some(node.take()),
    }
}

fn read_count(root: &mut Node, part: &str, pointer: &Pointer) -> Result<Option<u64>, FreightErrorKind> {
    let Some(node) = optional(root, pointer) else {
        return Ok(None);
    };
    match node.to_text().unwrap_or_default().trim().parse() {
        Ok(count) => Ok(Some(count)),
        Err(_) => Err(malformed(format!("{part} is not a count"))),
    }
}

fn read_list<T>(
    part: &str,
    node: Node,
    read_item: impl Fn(Node) -> Result<T, FreightErrorKind>,
) -> Result<Vec<T>, FreightErrorKind> {
    let items = node
        .into_list()
        .ok_or_else(|| malformed(format!("{part} is not a list")))?;
    items.into_iter().map(read_item).collect()
}

fn read_records(part: &str, node: Node) -> Result<Vec<Record>, FreightErrorKind> {
    read_list(part, node, |item| {
        item.into_record()
            .ok_or_else(|| malformed(format!("an item of {part} is not an object")))
    })
}

fn read_column(mut node: Node) -> Result<DeclaredColumn, FreightErrorKind> {
    let key = node
        .text_at(&["key"])
        .ok_or_else(|| malformed("a column's key is missing"))?;
    Ok(DeclaredColumn {
        key,
        name: node.text_at(&["name"]),
    })
}

fn read_group(mut node: Node) -> Result<OptionGroup, FreightErrorKind> {
    let key = node
        .text_at(&["key"])
        .ok_or_else(|| malformed("a group's key is missing"))?;
    let Found::Node(options) = node.find(&["options"]) else {
        return Err(malformed("a group's options is missing"));
    };
    Ok(OptionGroup {
        key,
        options: read_records("options", options.take())?,
    })
}
