//! Puts `structuredContent` into a reply as the JSON text that it already is.
//!
//! rmcp takes it only as a `serde_json::Value`. Building and printing that tree would be most of the cost and the memory
//! of a large call, and would round its numbers. So rmcp encodes `{}`, which is replaced here.

use std::io;

use rmcp::model::{ServerJsonRpcMessage, ServerResult};
use serde_json::Value;

const WRAPPER_KEY: &str = "json";

/// Its quotes are unescaped, so it cannot occur inside a JSON string.
const PLACEHOLDER: &[u8] = br#""structuredContent":{}"#;

/// `None` if the message has no placeholder.
pub(super) fn with_structured_content(message: &[u8], json: &str) -> Option<Vec<u8>> {
    let end = memchr::memmem::rfind(message, PLACEHOLDER)? + PLACEHOLDER.len();
    Some([message.get(..end - "{}".len())?, json.as_bytes(), message.get(end..)?].concat())
}

/// For stdio, the text travels inside the result. rmcp would rewrite anything but an object.
pub(super) fn wrapped(json: String) -> Value {
    Value::from_iter([(WRAPPER_KEY, json)])
}
pub(super) fn as_a_line(mut message: ServerJsonRpcMessage) -> io::Result<Vec<u8>> {
    let mut structured = None;
    if let ServerJsonRpcMessage::Response(response) = &mut message
        && let ServerResult::CallToolResult(result) = &mut response.result
    {
        structured = result
            .structured_content
            .as_mut()
            .and_then(|wrapper| wrapper.as_object_mut()?.remove(WRAPPER_KEY));
    }
    let mut line = serde_json::to_vec(&message)?;
    drop(message);
    line.push(b'\n');
    let Some(Value::String(mut json)) = structured else {
        return Ok(line);
    };
    // In JSON, a line break can only stand between values.
    if memchr::memchr2(b'\n', b'\r', json.as_bytes()).is_some() {
        json = json.replace(['\n', '\r'], " ");
    }
    with_structured_content(&line, &json).ok_or_else(|| io::Error::other("the result cannot be encoded"))
}
