//! The file as a tree, and its references.

use opsgate_domain::text::{first_chars, printable};
use percent_encoding::percent_decode_str;
use serde_json::Value;

/// A longer chain of references is a circle.
const MAX_REFERENCE_STEPS: usize = 32;
/// A reference is followed again for each operation that leads to it.
const MAX_REFERENCE_BYTES: usize = 2000;
/// More than a file within the size limit has without aliases.
const MAX_YAML_NODES: usize = 8_000_000;

pub struct Document {
    root: Value,
}

/// It names the line, where there is one.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnreadableDocument(String);

impl Document {
    pub fn parse(text: &str) -> Result<Self, UnreadableDocument> {
        let root = if text.trim_start().starts_with('{') {
            serde_json::from_str(text).map_err(|error| unreadable("JSON", &error.to_string()))?
        } else {
            parse_yaml(text).map_err(|error| unreadable("YAML", &error.to_string()))?
        };
        let document = Self { root };
        // Unquoted, YAML's `swagger: 2.0` is a number.
        let version = |key| {
            document
                .root
                .get(key)
                .map(|version| version.to_string().replace('"', ""))
        };
        let is_supported = version("swagger").is_some_and(|version| version.starts_with('2'))
            || version("openapi").is_some_and(|version| version.starts_with('3'));
        if !is_supported {
            return Err(UnreadableDocument(
                "it is not Swagger 2.0 or OpenAPI 3: it has neither `swagger: \"2.0\"` nor `openapi: 3.x` at its top"
                    .to_owned(),
            ));
        }
        Ok(document)
    }

    pub(super) fn top(&self, key: &str) -> Option<&Value> {
        self.root.get(key)
    }

    /// What a `$ref` points to, if that is in this file.
    pub(super) fn target(&self, reference: &str) -> Option<&Value> {
        let pointer = reference
            .strip_prefix('#')
            .filter(|pointer| pointer.len() <= MAX_REFERENCE_BYTES)?;
        // Many tools write names such as `Page«订单»` without encoding them.
        let decoded = || self.root.pointer(&percent_decode_str(pointer).decode_utf8().ok()?);
        self.root.pointer(pointer).or_else(decoded)
    }

    /// The node itself, or the end of its references. `None` if they dangle or go round.
    pub(super) fn resolved<'a>(&'a self, mut node: &'a Value) -> Option<&'a Value> {
        for _ in 0..MAX_REFERENCE_STEPS {
            match node.get("$ref").and_then(Value::as_str) {
                Some(reference) => node = self.target(reference)?,
                None => return Some(node),
            }
        }
        None
    }
}

fn parse_yaml(text: &str) -> Result<Value, serde_saphyr::Error> {
    let options = serde_saphyr::options! {
        // In OpenAPI's YAML, `no` and `on` are words, and `007` keeps its zeros.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_nodes: MAX_YAML_NODES,
            max_events: 2 * MAX_YAML_NODES,
            // One anchor for a common error reply may well have hundreds of aliases.
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_str_with_options(text, options)
}

fn unreadable(format: &str, cause: &str) -> UnreadableDocument {
    // The library's advice is for programmers.
    let cause = cause.replace(", set DuplicateKeyPolicy in Options if acceptable", "");
    UnreadableDocument(format!(
        "it cannot be read as {format}: {}",
        printable(first_chars(&cause, 400))
    ))
}

/// The items of a list that a node has under a key. Anything else counts as none.
pub(super) fn list_at<'a>(node: &'a Value, key: &str) -> &'a [Value] {
    node.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// The members of an object that a node has under a key. Anything else counts as none.
pub(super) fn members_at<'a>(node: &'a Value, key: &str) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    node.get(key).and_then(Value::as_object).into_iter().flatten()
}

/// Empty unless it is text.
pub(super) fn text_at<'a>(node: &'a Value, key: &str) -> &'a str {
    node.get(key).and_then(Value::as_str).unwrap_or_default()
}

pub(super) fn is_set(node: &Value, key: &str) -> bool {
    node.get(key) == Some(&Value::Bool(true))
}
