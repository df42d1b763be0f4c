//! JSON as PHP writes it, in document order: `serde_json::Value` would sort the keys `2, 10` as `10, 2`.

use std::fmt;

use compact_str::CompactString;
use opsgate_domain::{
    json_text::{Token, with_tokens_changed},
    records::{Record, Scalar},
};
use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, SeqAccess, Visitor},
};
use serde_json::Number;

#[derive(Clone)]
pub(crate) enum Node {
    Scalar(Scalar),
    List(Vec<Node>),
    Object(Vec<(CompactString, Node)>),
}

pub(crate) enum Found<'a> {
    Node(&'a mut Node),
    /// The way ends early in `[]` or `{}`, which is how PHP writes a result with nothing in it.
    EmptyResult,
    /// The way ends early in `null`, as for a relation that a record does not have.
    NullOnTheWay,
    Nothing,
}

impl Node {
    pub(crate) fn find(&mut self, steps: &[impl AsRef<str>]) -> Found<'_> {
        let Some((step, rest)) = steps.split_first() else {
            return Found::Node(self);
        };
        if self.is_empty() {
            return Found::EmptyResult;
        }
        let child = match self {
            Self::Scalar(Scalar::Null) => return Found::NullOnTheWay,
            Self::Scalar(_) => None,
            Self::List(items) => step.as_ref().parse().ok().and_then(|index: usize| items.get_mut(index)),
            Self::Object(fields) => fields
                .iter_mut()
                .rfind(|(key, _)| key.as_str() == step.as_ref())
                .map(|(_, node)| node),
        };
        child.map_or(Found::Nothing, |child| child.find(rest))
    }

    pub(crate) fn text_at(&mut self, steps: &[impl AsRef<str>]) -> Option<String> {
        match self.find(steps) {
            Found::Node(node) => node.to_text(),
            _ => None,
        }
    }

    pub(crate) fn to_text(&self) -> Option<String> {
        match self {
            Self::Scalar(scalar) => scalar.to_text(),
            _ => None,
        }
    }

    pub(crate) fn take(&mut self) -> Self {
        std::mem::replace(self, Self::Scalar(Scalar::Null))
    }

    /// A PHP array whose keys have gaps is written as an object.
    pub(crate) fn is_list(&self) -> bool {
        match self {
            Self::Scalar(_) => false,
            Self::List(_) => true,
            Self::Object(fields) => fields.iter().all(|(key, _)| key.parse::<i64>().is_ok()),
        }
    }

    pub(crate) fn into_list(self) -> Option<Vec<Self>> {
        match self {
            Self::List(items) => Some(items),
            Self::Object(fields) if self.is_list() => Some(fields.into_iter().map(|(_, node)| node).collect()),
            _ => None,
        }
    }

    pub(crate) fn one_as_a_list(self) -> Self {
        if self.is_list() { self } else { Self::List(vec![self]) }
    }

    /// An empty PHP array is written as a list. A dotted key that the record lacks is taken as a path into it.
    pub(crate) fn into_record(mut self, dotted_keys: &[String]) -> Option<Record> {
        let mut nested_values = Record::new();
        let mut parents = Vec::new();
        for key in dotted_keys {
            if matches!(self.find(&[key]), Found::Nothing) {
                let steps: Vec<_> = key.split('.').collect();
                parents.extend(steps.first().copied());
                match self.find(&steps) {
                    Found::Node(node) => nested_values.push((key.into(), node.clone().into_scalar())),
                    Found::EmptyResult | Found::NullOnTheWay => nested_values.push((key.into(), Some(Scalar::Null))),
                    Found::Nothing => {}
                }
            }
        }
        let Self::Object(fields) = self else {
            return self.is_empty().then(Record::new);
        };
        let mut record: Record = fields
            .into_iter()
            .map(|(key, node)| (key, node.into_scalar()))
            .collect();
        for parent in parents {
            record.retain(|(key, value)| !(key == parent && matches!(value, None | Some(Scalar::Null))));
        }
        record.append(&mut nested_values);
        Some(record)
    }

    pub(crate) fn into_scalar(self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Scalar(_) => false,
            Self::List(items) => items.is_empty(),
            Self::Object(fields) => fields.is_empty(),
        }
    }
}

/// A `Node` refuses such a number rather than round it. Quoted, it keeps its digits.
pub(super) fn with_large_numbers_quoted(json: &str) -> String {
    let is_large = |number: Number| number.is_f64() && number.as_f64().is_some_and(may_have_lost_digits);
    with_tokens_changed(json, |token| match token {
        Token::Number(digits) if digits.parse().is_ok_and(is_large) => Some(format!("\"{digits}\"")),
        _ => None,
    })
}

/// From here up, a float cannot hold the cents.
fn may_have_lost_digits(number: f64) -> bool {
    number.abs() >= 1e13
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Scalar::Null))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Node, E> {
        Ok(Node::Scalar(Scalar::Bool(flag)))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Node, E> {
        Ok(Node::Scalar(Scalar::Number(number.into())))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Node, E> {
        Ok(Node::Scalar(Scalar::Number(number.into())))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Node, E> {
        if may_have_lost_digits(number) {
            return Err(E::custom("a number is too large to be exact"));
        }
        Ok(Node::Scalar(
            Number::from_f64(number).map_or(Scalar::Null, Scalar::Number),
        ))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Scalar(Scalar::Text(text.into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Node, A::Error> {
        let mut fields = Vec::new();
        while let Some(field) = object.next_entry()? {
            fields.push(field);
        }
        Ok(Node::Object(fields))
    }
}
