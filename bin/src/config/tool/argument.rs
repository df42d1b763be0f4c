//! An entry of `arguments`: `false`, the back end's name, or a table.

use std::{collections::BTreeMap, fmt, str::FromStr};

use heck::ToSnakeCase;
use opsgate_adapters::rest::{ArgumentWire, ListStyle, Place, one_of, text_of};
use opsgate_application::tool_settings::ArgumentSettings;
use opsgate_domain::{
    setting::are_distinct,
    tool::{Argument, ArgumentKind, Bounds, DayEdge},
};
use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::{Number, Value};
use serde_with::DeserializeFromStr;

/// A date with one of these in its name ends a range, so it stands for the end of its day.
const WORDS_FOR_AN_END: [&str; 6] = ["to", "end", "until", "till", "through", "lte"];

pub(super) enum ArgumentSection {
    Off,
    On(Box<ArgumentTable>),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ArgumentTable {
    name: Option<String>,
    #[serde(rename = "in")]
    place: Option<Place>,
    list: Option<ListStyle>,
    values: Option<Values>,
    format: Option<String>,
    check: Option<bool>,

    // These declare an argument.
    #[serde(rename = "type")]
    kind: Option<TypeName>,
    description: Option<String>,
    required: Option<bool>,
    default: Option<Value>,
    min: Option<Number>,
    max: Option<Number>,
    end_of_day: Option<bool>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "must be a list of values, or a table from ours to the back end's"
)]
enum Values {
    List(Vec<Value>),
    Table(BTreeMap<String, Value>),
}

#[derive(Clone, Copy, PartialEq, Eq, DeserializeFromStr)]
enum TypeName {
    Text,
    Integer,
    Decimal,
    Boolean,
    Date,
    Choice,
    List,
    Numbers,
}

/// What an entry means for the tool.
pub(super) enum Entry {
    Declares(Argument),
    Fits(ArgumentSettings),
}

impl ArgumentSection {
    pub(super) fn entry(&self, name: &str) -> Result<Entry, &'static str> {
        let Self::On(table) = self else {
            return Ok(Entry::Fits(ArgumentSettings::Off));
        };
        let is_nested = |value: &Value| value.is_array() || value.is_object();
        if table.values().iter().any(|(_, theirs)| is_nested(theirs)) {
            return Err("must have only text, numbers, true or false in values");
        }
        match table.kind {
            Some(kind) => table.declared(name, kind).map(Entry::Declares),
            None => table.settings().map(Entry::Fits),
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
            values: table.values().into_iter().collect(),
            date_format: table.format.clone(),
        }
    }
}

impl ArgumentTable {
    fn settings(&self) -> Result<ArgumentSettings, &'static str> {
        let has_bounds = self.min.is_some() || self.max.is_some();
        let is_described = self.description.is_some() || self.required.is_some() || self.default.is_some();
        if has_bounds || is_described || self.end_of_day.is_some() {
            return Err("needs a type, such as type = \"text\", which only a declared tool's own arguments take");
        }
        match (&self.values, self.check) {
            (Some(_), Some(false)) => Err("has values to be checked against, and check = false. Remove one of them"),
            (Some(_), _) => {
                let as_text = self.values().into_iter().map(|(ours, theirs)| (ours, text_of(&theirs)));
                Ok(ArgumentSettings::Values(as_text.collect()))
            }
            (None, Some(false)) => Ok(ArgumentSettings::Unchecked),
            (None, _) => Ok(ArgumentSettings::AsItIs),
        }
    }

    fn declared(&self, name: &str, type_name: TypeName) -> Result<Argument, &'static str> {
        self.refuse_keys_of_other_types(type_name)?;
        let bounds = Bounds {
            min: self.min.clone(),
            max: self.max.clone(),
        };
        let choices: Vec<_> = self.values().into_iter().map(|(ours, _)| ours).collect();
        let kind = match type_name {
            TypeName::Text => ArgumentKind::Text,
            TypeName::Integer => ArgumentKind::Integer(bounds),
            TypeName::Decimal => ArgumentKind::Decimal(bounds),
            TypeName::Boolean if self.values.is_none() || choices == ["false", "true"] => ArgumentKind::Boolean,
            TypeName::Boolean => return Err("needs both of its values, as in values = { true = 1, false = 0 }"),
            TypeName::Date => ArgumentKind::Date(self.day_edge(name)),
            TypeName::Choice if are_choices(&choices) => ArgumentKind::Choice(choices),
            TypeName::Choice => {
                return Err("needs its values, each once and none blank, as in values = [\"open\", \"closed\"]");
            }
            TypeName::List => ArgumentKind::List(Box::new(ArgumentKind::Text)),
            TypeName::Numbers => ArgumentKind::PastedList,
        };
        Ok(Argument {
            required: self.required == Some(true),
            default: self.default.clone(),
            ..Argument::optional(name, self.description.as_deref().unwrap_or_default(), kind)
        })
    }

    fn refuse_keys_of_other_types(&self, type_name: TypeName) -> Result<(), &'static str> {
        let is_number = matches!(type_name, TypeName::Integer | TypeName::Decimal);
        if (self.min.is_some() || self.max.is_some()) && !is_number {
            Err("takes min and max only as an integer or a decimal")
        } else if self.values.is_some() && !matches!(type_name, TypeName::Choice | TypeName::Boolean) {
            Err("takes values only as a choice or a boolean")
        } else if self.end_of_day.is_some() && type_name != TypeName::Date {
            Err("takes end_of_day only as a date")
        } else if self.check.is_some() {
            Err("takes no check, which is for the filters of built-in tools")
        } else {
            Ok(())
        }
    }

    fn day_edge(&self, name: &str) -> DayEdge {
        let words = format!("{name} {}", self.name.as_deref().unwrap_or_default()).to_snake_case();
        let ends_a_range = words.split('_').any(|word| WORDS_FOR_AN_END.contains(&word));
        if self.end_of_day.unwrap_or(ends_a_range) {
            DayEdge::End
        } else {
            DayEdge::Start
        }
    }

    /// Pairs of our text and the back end's value.
    fn values(&self) -> Vec<(String, Value)> {
        match &self.values {
            None => Vec::new(),
            Some(Values::List(values)) => values.iter().map(|value| (text_of(value), value.clone())).collect(),
            Some(Values::Table(values)) => values.clone().into_iter().collect(),
        }
    }
}

/// A call's choice is trimmed, so one with spaces around it could never be made.
fn are_choices(choices: &[String]) -> bool {
    let are_trimmed = choices.iter().all(|choice| choice == choice.trim());
    !choices.is_empty() && are_trimmed && are_distinct(choices.iter().map(String::as_str))
}

impl FromStr for TypeName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = [
            ("text", Self::Text),
            ("integer", Self::Integer),
            ("decimal", Self::Decimal),
            ("boolean", Self::Boolean),
            ("date", Self::Date),
            ("choice", Self::Choice),
            ("list", Self::List),
            ("numbers", Self::Numbers),
        ];
        one_of(text, &names)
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
            ArgumentSection::On(Box::default())
        } else {
            ArgumentSection::Off
        })
    }

    /// A variable's `false` is text.
    fn visit_str<E: Error>(self, text: &str) -> Result<ArgumentSection, E> {
        match text.trim().to_lowercase().parse() {
            Ok(is_on) => self.visit_bool(is_on),
            Err(_) => Ok(ArgumentSection::On(Box::new(ArgumentTable {
                name: Some(text.to_owned()),
                ..ArgumentTable::default()
            }))),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<ArgumentSection, A::Error> {
        Box::deserialize(MapAccessDeserializer::new(table)).map(ArgumentSection::On)
    }
}
