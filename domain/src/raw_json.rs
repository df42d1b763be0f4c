//! JSON that is read one level at a time. What lies below stays text, so numbers keep their digits and no tree is built.

use std::borrow::Cow;

use compact_str::CompactString;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_with::{Map, Same, serde_as};

pub enum RawJson<'a> {
    Null,
    /// A number, a flag or a string, as JSON. A string has only the escapes that it needs.
    Plain(Cow<'a, str>),
    List(Vec<&'a RawValue>),
    /// In document order.
    Object(Vec<(CompactString, &'a RawValue)>),
}

#[serde_as]
#[derive(Deserialize)]
struct Members<'a>(
    #[serde(borrow)]
    #[serde_as(as = "Map<Same, Same>")]
    Vec<(CompactString, &'a RawValue)>,
);

impl<'a> RawJson<'a> {
    /// `json` is one well-formed value, without spaces around it.
    pub fn read(json: &'a str) -> serde_json::Result<Self> {
        Ok(match json.as_bytes().first() {
            None | Some(b'n') => Self::Null,
            Some(b'{') => Self::Object(serde_json::from_str::<Members<'a>>(json)?.0),
            Some(b'[') => Self::List(serde_json::from_str(json)?),
            // PHP and Python escape every Chinese character, which a model can hardly read.
            _ if json.contains('\\') => {
                Self::Plain(serde_json::from_str::<serde_json::Value>(json)?.to_string().into())
            }
            _ => Self::Plain(json.into()),
        })
    }

    /// The value at the end of a JSON pointer's steps. Of two members with one key, the last counts.
    pub fn find(mut json: &'a str, steps: &[String]) -> Option<&'a str> {
        for step in steps {
            json = match Self::read(json).ok()? {
                Self::Object(members) => members.into_iter().rfind(|(key, _)| key == step)?.1.get(),
                Self::List(items) => items.get(step.parse::<usize>().ok()?)?.get(),
                Self::Null | Self::Plain(_) => return None,
            };
        }
        Some(json)
    }

    pub fn push_string(out: &mut String, text: &str) {
        if text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
            out.push_str(&serde_json::Value::from(text).to_string());
        } else {
            out.extend(["\"", text, "\""]);
        }
    }
}
