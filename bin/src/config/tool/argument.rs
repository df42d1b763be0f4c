//! An entry of `arguments`: `false`, the back end's name, or a table.

use std::{collections::BTreeMap, fmt};

use opsgate_adapters::rest::{ArgumentWire, ListStyle, Place, text_of};
use opsgate_application::freight::ArgumentSettings;
use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::Value;

pub(super) enum ArgumentSection {
    Off,
    On(ArgumentTable),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ArgumentTable {
    name: Option<String>,
    #[serde(rename = "in")]
    place: Option<Place>,
    list: Option<ListStyle>,
    values: Option<BTreeMap<String, Value>>,
    format: Option<String>,
    check: Option<bool>,
}

impl ArgumentSection {
    pub(super) fn settings(&self) -> Result<ArgumentSettings, &'static str> {
        let Self::On(table) = self else {
            return Ok(ArgumentSettings::Off);
        };
        match (&table.values, table.check) {
            (Some(_), Some(false)) => Err("has values to be checked against, and check = false. Remove one of them"),
            (Some(values), _) if values.values().any(|value| value.is_array() || value.is_object()) => {
                Err("must have only text, numbers, true or false in values")
            }
            (Some(values), _) => {
                let as_text = values.iter().map(|(ours, theirs)| (ours.clone(), text_of(theirs)));
                Ok(ArgumentSettings::Values(as_text.collect()))
            }
            (None, Some(false)) => Ok(ArgumentSettings::Unchecked),
            (None, _) => Ok(ArgumentSettings::AsItIs),
        }
    }

    pub(super) fn wire(&self) -> ArgumentWire {
        let Self::On(table) = self else {
            return ArgumentWire::default();
        };
        ArgumentWire {
            name: table.name.clone(),
            place: table.place,
            list: table.list,
            values: table.values.clone().unwrap_or_default(),
            date_format: table.format.clone(),
        }
    }
}

impl<'de> Deserialize<'de> for ArgumentSection {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ArgumentVisitor)
    }
}

struct ArgumentVisitor;

impl<'de> Visitor<'de> for ArgumentVisitor {
    type Value = ArgumentSection;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the back end's name for it, false, or a table")
    }

    fn visit_bool<E>(self, is_on: bool) -> Result<ArgumentSection, E> {
        Ok(if is_on {
            ArgumentSection::On(ArgumentTable::default())
        } else {
            ArgumentSection::Off
        })
    }

    /// A variable's `false` is text.
    fn visit_str<E: Error>(self, text: &str) -> Result<ArgumentSection, E> {
        match text.trim().to_lowercase().parse() {
            Ok(is_on) => self.visit_bool(is_on),
            Err(_) => Ok(ArgumentSection::On(ArgumentTable {
                name: Some(text.to_owned()),
                ..ArgumentTable::default()
            })),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<ArgumentSection, A::Error> {
        ArgumentTable::deserialize(MapAccessDeserializer::new(table)).map(ArgumentSection::On)
    }
}
