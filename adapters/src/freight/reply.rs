//! Reads an envelope by the layout. No error quotes the reply.

use opsgate_domain::{
    code::ErrorCode,
    freight::{Column, Envelope, FreightData, FreightError, MAX_REPLY_VALUES, OptionGroup, Record, Scalar, Shape},
};

use super::{
    Layout, Pointer, Wire,
    tree::{Found, Node},
};

type Read<T> = Result<T, FreightError>;

pub fn read_envelope(wire: &Wire, shape: Shape, status: u16, text: String) -> Read<Envelope> {
    let data = open(wire, status, &text)?.and_then(|root| read_data(&wire.layout, shape, root));
    Ok(Envelope { text, data })
}

pub(super) fn read_enabled_tools(wire: &Wire, status: u16, text: &str) -> Read<Vec<String>> {
    let mut root = open(wire, status, text)??;
    let Found::Node(tools) = root.find(&wire.layout.tools.0) else {
        return Err(missing("tools"));
    };
    items("tools", tools.take(), |name| match name.into_scalar() {
        Some(Scalar::Text(name)) => Ok(name.into()),
        _ => Err(malformed("a name in tools is not text")),
    })
}

/// The outer error says that this is no well-formed 2xx envelope, the inner that it reports a failure.
fn open(wire: &Wire, status: u16, text: &str) -> Read<Read<Node>> {
    // Each value follows one of these three, and counting them costs no memory.
    if text.len() > MAX_REPLY_VALUES
        && memchr::memchr3_iter(b',', b'[', b'{', text.as_bytes())
            .nth(MAX_REPLY_VALUES)
            .is_some()
    {
        return Err(FreightError::TooManyValues);
    }
    let mut root = serde_json::from_str::<Node>(text).ok();
    let code = root.as_mut().and_then(|root| root.text_at(&wire.layout.code.0));
    let meaning = code
        .as_ref()
        .and_then(|code| wire.codes.get(code).copied().or_else(|| ErrorCode::from_backend(code)));
    if !(200..300).contains(&status) {
        return Err(FreightError::Status { status, meaning });
    }
    let mut root = root.ok_or_else(|| malformed("it is not JSON, or is nested too deeply"))?;
    let code = code.ok_or_else(|| missing("code"))?;
    if code == wire.success_code {
        return Ok(Ok(root));
    }
    Ok(Err(FreightError::Business {
        code,
        meaning,
        msg: root.text_at(&wire.layout.msg.0).unwrap_or_default(),
    }))
}

fn read_data(layout: &Layout, shape: Shape, mut root: Node) -> Read<FreightData> {
    let root = &mut root;
    let mut data = FreightData::default();
    match shape {
        Shape::Options => data.groups = items("groups", required(root, "groups", &layout.groups)?, group)?,
        Shape::Files => data.files = records("files", required(root, "files", &layout.files)?)?,
        Shape::Table | Shape::Detail => {
            data.page = count(root, "page", &layout.page)?;
            data.limit = count(root, "limit", &layout.limit)?;
            data.total = count(root, "total", &layout.total)?;
            data.columns =
                optional(root, &layout.columns).map_or(Ok(Vec::new()), |columns| items("columns", columns, column))?;
            if shape == Shape::Detail {
                let summary = required(root, "summary", &layout.summary)?.into_record();
                data.summary = summary.ok_or_else(|| malformed("summary is not an object"))?;
            }
            data.records = records("records", required(root, "records", &layout.records)?)?;
        }
    }
    Ok(data)
}

fn required(root: &mut Node, part: &str, pointer: &Pointer) -> Read<Node> {
    match root.find(&pointer.0) {
        Found::Node(node) => Ok(node.take()),
        Found::Empty => Ok(Node::List(Vec::new())),
        Found::Nothing => Err(malformed(&format!("{part} is missing at /{}", pointer.0.join("/")))),
    }
}

fn optional(root: &mut Node, pointer: &Pointer) -> Option<Node> {
    match root.find(&pointer.0) {
        Found::Node(Node::Scalar(Scalar::Null)) | Found::Empty | Found::Nothing => None,
        Found::Node(Node::Scalar(Scalar::Text(text))) if text.is_empty() => None,
        Found::Node(node) => Some(node.take()),
    }
}

fn count(root: &mut Node, part: &str, pointer: &Pointer) -> Read<Option<u64>> {
    let read = |mut node: Node| node.text_at(&[] as &[&str]).and_then(|text| text.trim().parse().ok());
    optional(root, pointer)
        .map(|node| read(node).ok_or_else(|| malformed(&format!("{part} is not a count"))))
        .transpose()
}

fn items<T>(part: &str, node: Node, read: impl Fn(Node) -> Read<T>) -> Read<Vec<T>> {
    node.into_list()
        .ok_or_else(|| malformed(&format!("{part} is not a list")))?
        .into_iter()
        .map(read)
        .collect()
}

fn records(part: &str, node: Node) -> Read<Vec<Record>> {
    items(part, node, |item| {
        item.into_record()
            .ok_or_else(|| malformed(&format!("an item of {part} is not an object")))
    })
}

fn column(mut node: Node) -> Read<Column> {
    let key = node.text_at(&["key"]).ok_or_else(|| missing("a column's key"))?;
    Ok(Column {
        key,
        name: node.text_at(&["name"]),
    })
}

fn group(mut node: Node) -> Read<OptionGroup> {
    let key = node.text_at(&["key"]).ok_or_else(|| missing("a group's key"))?;
    let Found::Node(options) = node.find(&["options"]) else {
        return Err(missing("a group's options"));
    };
    Ok(OptionGroup {
        key,
        options: records("options", options.take())?,
    })
}

fn missing(part: &str) -> FreightError {
    malformed(&format!("{part} is missing"))
}

fn malformed(check: &str) -> FreightError {
    FreightError::Malformed(check.to_owned())
}
