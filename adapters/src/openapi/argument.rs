//! A parameter's type and description, as the keys of an argument.

use opsgate_domain::text::trimmed;
use serde_json::{Value, json};

use super::{
    parameters::{ListSpelling, Parameter},
    schema::{Schemas, Shape},
    words::one_line,
};
use crate::rest::text_of;

const DESCRIPTION_CHARS: usize = 200;
const MAX_CHOICES: usize = 200;
/// A bound beyond this only restates the size of a machine's number.
const LARGEST_BOUND: f64 = 1e15;

/// In the order in which they are printed.
pub(super) type Keys = Vec<(&'static str, Value)>;

/// `None` for a parameter that is an object, a file, or a list of them.
pub(super) fn keys_of<'a>(parameter: &Parameter<'a>, schemas: &Schemas<'a>) -> Option<Keys> {
    let shape = &parameter.shape;
    let mut hints = Vec::new();
    let mut keys = if shape.types().contains("array") {
        list_keys(&schemas.shape(&shape.items()), parameter.list, &mut hints)?
    } else if is_plain(shape) {
        plain_keys(shape, &mut hints)
    } else {
        return None;
    };
    if parameter.is_json_text {
        hints.push("It is JSON, written as a text.".to_owned());
    }
    if parameter.is_required {
        keys.push(("required", json!(true)));
    }
    // It is only told: an argument that the agent leaves out is not sent.
    if let Some(default) = shape
        .keyword("default")
        .filter(|default| !default.is_object() && **default != json!(""))
    {
        hints.push(format!("Default: {}.", one_line(&text_of(default), 40)));
    }

    let mut description = one_line(parameter.description, DESCRIPTION_CHARS);
    if !hints.is_empty() && description.ends_with(char::is_alphanumeric) {
        description.push('.');
    }
    let description = [description, hints.join(" ")].join(" ");
    if !description.trim().is_empty() {
        keys.push(("description", json!(description.trim())));
    }
    Some(keys)
}

fn is_plain(shape: &Shape<'_>) -> bool {
    let types = shape.types();
    let has_a_plain_type = types.iter().any(|name| !["object", "array", "file"].contains(name));
    (types.is_empty() || has_a_plain_type) && shape.text("format") != "binary"
}

fn list_keys(item: &Shape<'_>, spelling: ListSpelling, hints: &mut Vec<String>) -> Option<Keys> {
    if !is_plain(item) {
        return None;
    }
    if let Some(choices) = choices_of(item) {
        let choices = Vec::from_iter(choices.iter().map(text_of)).join(", ");
        hints.push(format!("Each is one of: {}.", one_line(&choices, DESCRIPTION_CHARS)));
    }
    Some(match spelling {
        ListSpelling::Usual => vec![("type", json!("list"))],
        ListSpelling::JoinedBy(',') => vec![("type", json!("list")), ("list", json!("comma"))],
        ListSpelling::JoinedBy(separator) => {
            hints.push(format!("Several are joined by {}.", json!(separator)));
            vec![("type", json!("text"))]
        }
    })
}

fn plain_keys(shape: &Shape<'_>, hints: &mut Vec<String>) -> Keys {
    let types = Vec::from_iter(shape.types());
    let lists_values = shape.keyword("enum").or(shape.keyword("const")).is_some();
    let type_name = match (types.as_slice(), shape.text("format"), choices_of(shape)) {
        // Such as a number, or the word `all`.
        _ if shape.has_alternatives && lists_values => "text",
        (["boolean"], ..) => "boolean",
        (_, _, Some(choices)) => return vec![("type", json!("choice")), ("values", choices.into())],
        (["integer"], ..) => "integer",
        (["number"] | ["integer", "number"], ..) => "decimal",
        (["string"], "date", _) if !shape.has_alternatives => "date",
        (["string"], "date-time", _) => {
            hints.push("A time such as 2026-01-05T08:30:00Z.".to_owned());
            "text"
        }
        _ => "text",
    };
    let mut keys = vec![("type", json!(type_name))];
    if matches!(type_name, "integer" | "decimal") && !shape.has_alternatives {
        for (ours, theirs) in [("min", "minimum"), ("max", "maximum")] {
            if let Some(bound) = shape
                .keyword(theirs)
                .and_then(Value::as_f64)
                .filter(|bound| bound.abs() < LARGEST_BOUND)
            {
                // FastAPI writes an integer's bound as 1.0.
                keys.push((
                    ours,
                    if bound.fract() == 0.0 {
                        json!(bound as i64)
                    } else {
                        json!(bound)
                    },
                ));
            }
        }
    }
    keys
}

/// Without null and blank text, which an agent gives by leaving the argument out.
fn choices_of(shape: &Shape<'_>) -> Option<Vec<Value>> {
    let listed = shape.keyword("enum").and_then(Value::as_array).map(Vec::as_slice);
    let values = listed.or(shape.keyword("const").map(std::slice::from_ref))?;
    if shape.has_alternatives || values.len() > MAX_CHOICES {
        return None;
    }
    let mut choices: Vec<Value> = Vec::new();
    for value in values.iter().filter(|value| !value.is_null() && **value != json!("")) {
        let text = text_of(value);
        if !(value.is_i64()
            || value
                .as_str()
                .is_some_and(|text| text == one_line(trimmed(text), DESCRIPTION_CHARS)))
        {
            return None;
        }
        if choices.iter().all(|choice| text_of(choice) != text) {
            choices.push(value.clone());
        }
    }
    Some(choices).filter(|choices| !choices.is_empty())
}
