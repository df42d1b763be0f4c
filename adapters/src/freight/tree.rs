//! JSON as PHP writes it, in document order: `serde_json::Value` would sort the keys `2, 10` as `10, 2`.

use std::fmt;

use compact_str::CompactString;
use opsgate_domain::freight::{Record, Scalar};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::Number;

pub(super) enum Node {
    Scalar(Scalar),
    List(Vec<Node>),
    Object(Vec<(CompactString, Node)>),
}

pub(super) enum Found<'a> {
    Node(&'a mut Node),
    /// The way ends in `[]` or `{}`: an empty result.
    Empty,
    Nothing,
}

impl Node {
    pub(super) fn find(&mut self, steps: &[impl AsRef<str>]) -> Found<'_> {
        let Some((step, rest)) = steps.split_first() else {
            return Found::Node(self);
        };
        if self.is_empty() {
            return Found::Empty;
        }
        let child = match self {
            Self::Scalar(_) => None,
            Self::List(items) => step.as_ref().parse().ok().and_then(|index: usize| items.get_mut(index)),
            Self::Object(fields) => fields
                .iter_mut()
                .rfind(|(key, _)| key.as_str() == step.as_ref())
                .map(|(_, node)| node),
        };
        child.map_or(Found::Nothing, |child| child.find(rest))
    }

    /// The text or number at a place. PHP sends either for the other.
    pub(super) fn text_at(&mut self, steps: &[impl AsRef<str>]) -> Option<String> {
        match self.find(steps) {
            Found::Node(Self::Scalar(Scalar::Text(text))) => Some(text.to_string()),
            Found::Node(Self::Scalar(Scalar::Number(number))) => number
                .as_f64()
                .filter(|_| number.is_f64())
                .map(|float| float.to_string())
                .or_else(|| Some(number.to_string())),
            _ => None,
        }
    }

    pub(super) fn take(&mut self) -> Self {
        std::mem::replace(self, Self::Scalar(Scalar::Null))
    }

    /// A PHP array whose keys have gaps is written as an object.
    pub(super) fn into_list(self) -> Option<Vec<Self>> {
        match self {
            Self::Scalar(_) => None,
            Self::List(items) => Some(items),
            Self::Object(fields) => fields
                .into_iter()
                .map(|(key, node)| key.parse::<i64>().ok().map(|_| node))
                .collect(),
        }
    }

    /// An empty PHP array is written as a list.
    pub(super) fn into_record(self) -> Option<Record> {
        match self {
            Self::Object(fields) => Some(
                fields
                    .into_iter()
                    .map(|(key, node)| (key, node.into_scalar()))
                    .collect(),
            ),
            other => other.is_empty().then(Record::new),
        }
    }

    pub(super) fn into_scalar(self) -> Option<Scalar> {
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

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

macro_rules! scalars {
    ($($visit:ident($($value:ident: $kind:ty)?) => $scalar:expr,)+) => {
        $(fn $visit<E>(self $(, $value: $kind)?) -> Result<Node, E> { Ok(Node::Scalar($scalar)) })+
    };
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any value")
    }

    scalars! {
        visit_unit() => Scalar::Null,
        visit_bool(flag: bool) => Scalar::Bool(flag),
        visit_i64(number: i64) => Scalar::Number(number.into()),
        visit_u64(number: u64) => Scalar::Number(number.into()),
        visit_f64(number: f64) => Number::from_f64(number).map_or(Scalar::Null, Scalar::Number),
        visit_str(text: &str) => Scalar::Text(text.into()),
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| fields.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Node::Object)
    }
}
