//! Arguments as JSON Schema. Model providers reject anything but the plainest, so there is one `type` per
//! property, and no `$ref`, `anyOf` or `null`.

use serde_json::{Value, json};

use super::{Argument, ArgumentKind, Bounds};
use crate::{
    JsonObject,
    text::{MAX_LIST_ITEMS, MAX_TEXT_CHARS},
};

pub(super) fn of_object(arguments: &[Argument]) -> JsonObject {
    let mut properties = JsonObject::new();
    let mut required = Vec::new();
    for argument in arguments {
        properties.insert(argument.name.clone(), of_argument(argument).into());
        if argument.required {
            required.push(&argument.name);
        }
    }

    let mut schema = of_type("object");
    schema.insert("properties".into(), properties.into());
    schema.insert("additionalProperties".into(), json!(false));
    if !required.is_empty() {
        schema.insert("required".into(), json!(required));
    }
    schema
}

fn of_argument(argument: &Argument) -> JsonObject {
    let mut schema = of_kind(&argument.kind);
    if !argument.description.is_empty() {
        schema.insert("description".into(), json!(argument.description));
    }
    if let Some(default) = &argument.default {
        schema.insert("default".into(), default.clone());
    }
    if argument.required && matches!(argument.kind, ArgumentKind::List(_)) {
        schema.insert("minItems".into(), json!(1));
    }
    schema
}

fn of_kind(kind: &ArgumentKind) -> JsonObject {
    let (type_name, keywords) = match kind {
        ArgumentKind::Text | ArgumentKind::PointValue | ArgumentKind::Date(_) => {
            ("string", vec![("maxLength", json!(MAX_TEXT_CHARS))])
        }
        ArgumentKind::Choice(choices) => ("string", vec![("enum", json!(choices))]),
        ArgumentKind::Integer(bounds) => ("integer", of_bounds(bounds)),
        ArgumentKind::Decimal(bounds) => ("number", of_bounds(bounds)),
        ArgumentKind::Boolean => ("boolean", vec![]),
        ArgumentKind::List(item) => (
            "array",
            vec![("items", of_kind(item).into()), ("maxItems", json!(MAX_LIST_ITEMS))],
        ),
        ArgumentKind::PastedList => ("array", vec![("items", of_type("string").into())]),
        ArgumentKind::Object(members) => return of_object(members),
    };
    let mut schema = of_type(type_name);
    for (keyword, value) in keywords {
        schema.insert(keyword.into(), value);
    }
    schema
}

fn of_bounds(Bounds { min, max }: &Bounds) -> Vec<(&'static str, Value)> {
    let mut keywords = vec![("minimum", json!(min)), ("maximum", json!(max))];
    keywords.retain(|(_, bound)| !bound.is_null());
    keywords
}

fn of_type(name: &str) -> JsonObject {
    JsonObject::from_iter([("type".to_owned(), json!(name))])
}
