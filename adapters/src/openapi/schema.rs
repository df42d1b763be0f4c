//! What a schema says, with its references and its `allOf`, `oneOf` and `anyOf` followed.

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet, HashSet},
    ptr,
};

use serde_json::Value;

use super::{
    Document,
    document::{is_set, list_at, members_at, text_at},
};

/// References can make a small file describe an endless reply, so each operation gets only this much work.
const STEPS_PER_OPERATION: usize = 20_000;

/// Reads the schemas of one operation.
pub(super) struct Schemas<'a> {
    pub document: &'a Document,
    steps_left: Cell<usize>,
    has_dangling_reference: Cell<bool>,
}

/// The schema objects that together describe one value.
#[derive(Default)]
pub(super) struct Shape<'a> {
    parts: Vec<&'a Value>,
    /// Whether the value follows only some of the parts, so that none of their limits surely holds.
    pub has_alternatives: bool,
}

impl<'a> Schemas<'a> {
    pub(super) fn new(document: &'a Document) -> Self {
        Self {
            document,
            steps_left: Cell::new(STEPS_PER_OPERATION),
            has_dangling_reference: Cell::new(false),
        }
    }

    pub(super) fn shape(&self, schemas: &[&'a Value]) -> Shape<'a> {
        let mut shape = Shape::default();
        let (mut unread, mut seen) = (schemas.to_vec(), HashSet::new());
        while let Some(schema) = unread.pop() {
            if !seen.insert(ptr::from_ref(schema)) || !self.spend_on(schema) {
                continue;
            }
            shape.parts.push(schema);
            if let Some(reference) = schema.get("$ref").and_then(Value::as_str) {
                match self.document.target(reference) {
                    Some(target) => unread.push(target),
                    None => self.has_dangling_reference.set(true),
                }
            }
            unread.extend(list_at(schema, "allOf"));
            for keyword in ["oneOf", "anyOf"] {
                // This is how OpenAPI 3.1 says that a value may be null.
                let alternatives = list_at(schema, keyword)
                    .iter()
                    .filter(|one| text_at(one, "type") != "null");
                shape.has_alternatives |= alternatives.clone().count() > 1;
                unread.extend(alternatives);
            }
        }
        shape
    }

    /// Says whether there is work left for this schema.
    fn spend_on(&self, schema: &Value) -> bool {
        let lists = ["allOf", "oneOf", "anyOf", "required", "type", "items", "prefixItems"]
            .map(|key| list_at(schema, key).len());
        let properties = schema
            .get("properties")
            .and_then(Value::as_object)
            .map_or(0, |all| all.len());
        let cost = 1 + properties + lists.iter().sum::<usize>();
        self.steps_left.set(self.steps_left.get().saturating_sub(cost));
        !self.is_exhausted()
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.steps_left.get() == 0
    }

    pub(super) fn has_dangling_reference(&self) -> bool {
        self.has_dangling_reference.get()
    }
}

impl<'a> Shape<'a> {
    pub(super) fn add(&mut self, other: Self) {
        self.parts.extend(other.parts);
    }

    /// Without `null`. It is empty for a value that may be anything.
    pub(super) fn types(&self) -> BTreeSet<&'a str> {
        let mut types = BTreeSet::new();
        for part in &self.parts {
            types.insert(text_at(part, "type"));
            types.extend(list_at(part, "type").iter().filter_map(Value::as_str));
            for (keyword, implied) in [("properties", "object"), ("items", "array")] {
                if part.get(keyword).is_some() {
                    types.insert(implied);
                }
            }
        }
        types.retain(|name| !["", "null"].contains(name));
        types
    }

    pub(super) fn keyword(&self, name: &str) -> Option<&'a Value> {
        self.parts
            .iter()
            .find_map(|part| part.get(name).filter(|value| !value.is_null()))
    }

    pub(super) fn text(&self, name: &str) -> &'a str {
        self.keyword(name).and_then(Value::as_str).unwrap_or_default()
    }

    pub(super) fn is_set(&self, name: &str) -> bool {
        self.parts.iter().any(|part| is_set(part, name))
    }

    /// Each with the schemas that the parts have for it.
    pub(super) fn properties(&self) -> BTreeMap<&'a str, Vec<&'a Value>> {
        let mut properties = BTreeMap::<_, Vec<_>>::new();
        for (name, schema) in self.parts.iter().flat_map(|part| members_at(part, "properties")) {
            properties.entry(name.as_str()).or_default().push(schema);
        }
        properties
    }

    pub(super) fn required(&self) -> HashSet<&'a str> {
        let parts = self.parts.iter().filter(|_| !self.has_alternatives);
        parts
            .flat_map(|part| list_at(part, "required"))
            .filter_map(Value::as_str)
            .collect()
    }

    /// The schemas of a list's items, a tuple's included.
    pub(super) fn items(&self) -> Vec<&'a Value> {
        let mut items = self.schemas_at("items");
        for part in &self.parts {
            items.extend(list_at(part, "items").iter().chain(list_at(part, "prefixItems")));
        }
        items
    }

    pub(super) fn schemas_at(&self, keyword: &str) -> Vec<&'a Value> {
        self.parts
            .iter()
            .filter_map(|part| part.get(keyword))
            .filter(|schema| schema.is_object())
            .collect()
    }
}
