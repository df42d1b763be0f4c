//! The json view: the reply's own structure, cut to the listed fields. Numbers keep their digits.

use std::collections::BTreeSet;

use opsgate_domain::{
    raw_json::RawJson,
    text::{MAX_TEXT_CHARS, first_chars, loggable_name},
    tool::{FieldTree, MAX_JSON_DEPTH, WHOLE_VALUE},
};
use serde_json::json;

use super::{MAX_RESULT_BYTES, Presented, ViewError};
use crate::Language;

const WITHHELD_FIELDS_NAMED: usize = 10;

/// Writes what may be shown, and remembers what the agent must not take for absent.
#[derive(Default)]
struct Cut {
    text: String,
    has_shown_a_value: bool,
    has_dropped_a_key: bool,
    /// Listed keys whose value has another shape than the fields allow.
    withheld: BTreeSet<String>,
}

pub(super) fn present(fields: &FieldTree, reply: &str, language: Language) -> Result<Presented, ViewError> {
    let mut cut = Cut::default();
    if !cut.push_value(fields, reply, WHOLE_VALUE, 0)? {
        cut.text.push_str("null");
    }
    if cut.text.len() > MAX_RESULT_BYTES {
        return Err(ViewError::TooLarge);
    }
    // The note is first, so that it survives a client that cuts the result.
    let text = match cut.note(fields, language) {
        Some(note) => format!("{{\"note\":{},\"data\":{}}}", json!(note), cut.text),
        None => ["{\"data\":", &cut.text, "}"].concat(),
    };
    Ok(Presented {
        structured: text.clone(),
        text,
    })
}

/// The dotted path of each plain value in a reply, as `fields` would name it.
pub(super) fn paths_in(reply: &str) -> Result<BTreeSet<String>, ViewError> {
    let mut paths = BTreeSet::new();
    add_paths(&mut paths, &mut String::new(), reply, 0)?;
    Ok(paths)
}

/// `path` has a dot before each key.
fn add_paths(paths: &mut BTreeSet<String>, path: &mut String, json: &str, depth: usize) -> Result<(), ViewError> {
    match read(json, depth)? {
        RawJson::Object(members) => {
            let length = path.len();
            for (key, value) in members {
                path.extend([".", first_chars(&key, MAX_TEXT_CHARS)]);
                add_paths(paths, path, value.get(), depth + 1)?;
                path.truncate(length);
            }
        }
        RawJson::List(items) if !items.is_empty() => {
            for item in items {
                add_paths(paths, path, item.get(), depth + 1)?;
            }
        }
        _ => drop(paths.insert(path.strip_prefix('.').unwrap_or(WHOLE_VALUE).to_owned())),
    }
    Ok(())
}

fn read(json: &str, depth: usize) -> Result<RawJson<'_>, ViewError> {
    if depth > MAX_JSON_DEPTH {
        return Err(ViewError::malformed(format!(
            "it is nested deeper than the limit of {MAX_JSON_DEPTH}"
        )));
    }
    RawJson::read(json).or(Err(ViewError::malformed("it is not JSON")))
}

impl Cut {
    /// Says whether it wrote anything. `key` is the listed key that the value is under.
    fn push_value(&mut self, fields: &FieldTree, json: &str, key: &str, depth: usize) -> Result<bool, ViewError> {
        match read(json, depth)? {
            RawJson::Null if !fields.shows_plain_values() => self.text.push_str("null"),
            RawJson::Null => self.push_plain("null"),
            RawJson::Plain(text) if fields.shows_plain_values() => self.push_plain(&text),
            RawJson::Object(members) if fields.shows_objects() => {
                self.text.push('{');
                let has_members = !members.is_empty();
                for (key, value) in members {
                    match fields.under(&key) {
                        Some(under) => self.push_member(under, &key, value.get(), depth + 1)?,
                        None => self.has_dropped_a_key = true,
                    }
                }
                if has_members && self.text.ends_with('{') {
                    self.withheld.insert(loggable_name(key).to_owned());
                }
                self.close('}');
            }
            RawJson::List(items) => {
                let start = self.text.len();
                let mut has_shown_an_item = items.is_empty();
                self.has_shown_a_value |= items.is_empty();
                self.text.push('[');
                for item in items {
                    if self.push_value(fields, item.get(), key, depth + 1)? {
                        has_shown_an_item = true;
                        self.text.push(',');
                    } else {
                        self.text.push_str("null,");
                    }
                }
                self.close(']');
                if !has_shown_an_item {
                    self.text.truncate(start);
                    return Ok(false);
                }
            }
            RawJson::Plain(_) | RawJson::Object(_) => {
                self.withheld.insert(loggable_name(key).to_owned());
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn push_member(&mut self, fields: &FieldTree, key: &str, json: &str, depth: usize) -> Result<(), ViewError> {
        let start = self.text.len();
        RawJson::push_string(&mut self.text, key);
        self.text.push(':');
        if self.push_value(fields, json, key, depth)? {
            self.text.push(',');
        } else {
            self.text.truncate(start);
        }
        Ok(())
    }

    fn push_plain(&mut self, json: &str) {
        self.has_shown_a_value = true;
        self.text.push_str(json);
    }

    fn close(&mut self, bracket: char) {
        if self.text.ends_with(',') {
            self.text.pop();
        }
        self.text.push(bracket);
    }

    fn note(&self, fields: &FieldTree, language: Language) -> Option<String> {
        let has_nothing_listed = self.has_dropped_a_key && !self.has_shown_a_value;
        let note = if fields.is_empty() {
            language
                .pick(
                    "This tool lists no fields yet, so it shows nothing of the reply. The operator can list them; \
                 `opsgate doctor --call` prints those that come.",
                    "此工具尚未配置 fields，因此不显示任何返回内容。请管理员用 `opsgate doctor --call` 查看并配置。",
                )
                .to_owned()
        } else if has_nothing_listed || self.withheld.contains(WHOLE_VALUE) {
            language.pick(
                "The reply had data outside this tool's fields, which is not shown. Do not take this for an empty result.",
                "返回内容中有数据不在此工具的 fields 之内，未予显示；请不要当作没有数据。",
            ).to_owned()
        } else if self.withheld.is_empty() {
            return None;
        } else {
            let keys = Vec::from_iter(self.withheld.iter().take(WITHHELD_FIELDS_NAMED).cloned()).join(", ");
            language.pick(
                format!("These keys had data outside this tool's fields, which is not shown: {keys}."),
                format!("这些字段中有数据不在此工具的 fields 之内，未予显示：{keys}。"),
            )
        };
        Some(note)
    }
}
