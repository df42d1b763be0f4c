//! Gets a built-in tool's arguments from its Rust type, by way of the schema that schemars derives.
//!
//! A field's doc comment is its description. These marks go in `#[schemars(extend(…))]`: `"default"`, `"alias"`,
//! `"users_choice"`, and a `"kind"` of `"pasted_list"`, `"point_value"`, `"first_day"` or `"last_day"`. A number must be
//! a `u32` with a `range`. The snapshot of each tool's schema shows what was derived.

use opsgate_domain::tool::{Argument, ArgumentKind, Bounds, DayEdge};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

pub(crate) fn declared_by<A: JsonSchema>() -> Vec<Argument> {
    let mut settings = SchemaSettings::draft2020_12();
    settings.inline_subschemas = true;
    members_of(settings.into_generator().into_root_schema_for::<A>().as_value())
}

fn members_of(object: &Value) -> Vec<Argument> {
    let required = texts(object, "required");
    let properties = keyword(object, "properties").as_object().cloned().unwrap_or_default();
    let mut members = Vec::new();
    for (name, schema) in &properties {
        let default = schema.get("default").cloned();
        members.push(Argument {
            name: name.clone(),
            alias: texts(schema, "alias").pop(),
            description: texts(schema, "description").concat().replace('\n', " "),
            kind: kind_of(schema),
            required: default.is_none() && required.contains(name),
            default,
            is_users_choice: schema.get("users_choice").is_some(),
        });
    }
    members
}

fn kind_of(schema: &Value) -> ArgumentKind {
    let bound = |name| keyword(schema, name).as_u64().unwrap_or(u32::MAX.into());
    let choices = texts(schema, "enum");
    // An optional argument has "null" as a second type.
    let types = texts(schema, "type");
    let own_type = types.first().map(String::as_str);
    match keyword(schema, "kind").as_str().or(own_type) {
        Some("pasted_list") => ArgumentKind::PastedList,
        Some("point_value") => ArgumentKind::PointValue,
        Some("first_day") => ArgumentKind::Date(DayEdge::Start),
        Some("last_day") => ArgumentKind::Date(DayEdge::End),
        Some("integer") => ArgumentKind::Integer(Bounds::between(bound("minimum"), bound("maximum"))),
        Some("boolean") => ArgumentKind::Boolean,
        Some("array") => ArgumentKind::List(Box::new(kind_of(keyword(schema, "items")))),
        Some("object") => ArgumentKind::Object(members_of(schema)),
        _ if choices.is_empty() => ArgumentKind::Text,
        _ => ArgumentKind::Choice(choices),
    }
}

fn keyword<'a>(schema: &'a Value, name: &str) -> &'a Value {
    schema.get(name).unwrap_or(&Value::Null)
}

/// The text that a keyword holds, or the texts of its list.
fn texts(schema: &Value, name: &str) -> Vec<String> {
    match keyword(schema, name) {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
        _ => Vec::new(),
    }
}
