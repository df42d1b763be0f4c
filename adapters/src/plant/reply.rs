//! Reads the few fields of a plant reply that the gateway acts on, and builds no tree of the rest.

use std::fmt;

use opsgate_domain::plant::ReplyPage;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;

#[derive(Default)]
pub(super) struct Head {
    pub errcode: Option<f64>,
    pub msg: Option<String>,
    pub state: Option<f64>,
    pub state_info: Option<String>,
    pub token: Option<String>,
    page: Option<f64>,
    total_pages: Option<f64>,
    has_results: bool,
}

impl Head {
    /// `None` unless the text is a JSON object that any client can parse.
    pub(super) fn read(text: &str) -> Option<Self> {
        let mut deserializer = serde_json::Deserializer::from_str(text);
        let head = deserializer.deserialize_map(Self::default()).ok()?;
        deserializer.end().ok().map(|()| head)
    }

    pub(super) fn page(&self) -> Option<ReplyPage> {
        Some(ReplyPage {
            number: self.page? as u64,
            total_pages: self.total_pages? as u64,
            is_empty: !self.has_results,
        })
    }
}

impl<'de> Visitor<'de> for Head {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        let text = |value: Value| match value {
            Value::Null => None,
            Value::String(text) => Some(text),
            other => Some(other.to_string()),
        };
        let number = |value: Value| {
            value
                .as_f64()
                .or_else(|| value.as_str()?.parse::<i32>().ok().map(f64::from))
        };
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "errcode" => self.errcode = number(map.next_value()?),
                "state" => self.state = number(map.next_value()?),
                "page" => self.page = number(map.next_value()?),
                "total_pages" => self.total_pages = number(map.next_value()?),
                "msg" => self.msg = text(map.next_value()?),
                "state_info" => self.state_info = text(map.next_value()?),
                "token" => self.token = map.next_value::<Value>()?.as_str().map(str::to_owned),
                "results" => self.has_results = map.next_value::<Checked>()?.has_items,
                _ => _ = map.next_value::<Checked>()?,
            }
        }
        Ok(self)
    }
}

/// A value that is parsed and forgotten. Unlike `IgnoredAny`, it meets serde_json's limits on
/// depth, numbers and escapes, so a reply that passes here passes on every transport.
#[derive(Default)]
struct Checked {
    has_items: bool,
}

impl<'de> Deserialize<'de> for Checked {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! accept {
    ($($visit:ident($($kind:ty)?)),+) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<Self, E> { Ok(self) })+
    };
}

impl<'de> Visitor<'de> for Checked {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any value")
    }

    accept!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {
            self.has_items = true;
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while entries.next_entry::<Self, Self>()?.is_some() {
            self.has_items = true;
        }
        Ok(self)
    }
}
