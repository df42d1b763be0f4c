//! Brings what was sent into its declared shape, or says what is wrong. Nothing is clamped.

use opsgate_domain::text::{MAX_LIST_ITEMS, MAX_TEXT_CHARS, trimmed};
use serde_json::Value;

use super::{ArgumentError, Field, Problem, Shape};
use crate::{JsonObject, closest_name};

pub(super) fn object(fields: &[Field], mut sent: JsonObject) -> Result<JsonObject, ArgumentError> {
    // This stops identity overrides, and misspelt filters, which would otherwise return everything.
    let is_declared = |name: &String| {
        fields
            .iter()
            .any(|field| field.name == *name || field.alias.as_ref() == Some(name))
    };
    if let Some(name) = sent.keys().find(|name| !is_declared(name)) {
        let names = || fields.iter().map(|field| field.name.as_str());
        let meant = closest_name(name, names()).map(str::to_owned);
        let problem = Problem::Undeclared {
            name: name.clone(),
            meant,
            declared: names().collect::<Vec<_>>().join(", "),
        };
        return Err(problem.into());
    }
    let mut clean = JsonObject::new();
    for field in fields {
        let value = take(field, &mut sent).map_err(|error| error.inside(&field.name))?;
        clean.extend(value.map(|value| (field.name.clone(), value)));
    }
    Ok(clean)
}

fn take(field: &Field, sent: &mut JsonObject) -> Result<Option<Value>, ArgumentError> {
    let names = [Some(&field.name), field.alias.as_ref()];
    // A point's blank value goes on to the policy, which lists and audits every offending point.
    let is_given = |value: &Value| matches!(field.shape, Shape::PointValue) || !is_absent(value);
    let mut given = names
        .into_iter()
        .flatten()
        .filter_map(|name| sent.remove(name))
        .filter(is_given);
    let value = given.next().map(|value| read(&field.shape, value)).transpose()?;
    if given.next().is_some() {
        return Err(Problem::GivenTwice.into());
    }
    match value.filter(is_given) {
        None if field.required => Err(Problem::Missing.into()),
        value => Ok(value.or_else(|| field.default.clone())),
    }
}

fn is_absent(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => trimmed(text).is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

fn read(shape: &Shape, value: Value) -> Result<Value, ArgumentError> {
    Ok(match shape {
        Shape::Text => within_limit(text(value)?)?,
        Shape::PointValue => within_limit(point_value(value)?)?,
        Shape::Choice(choices) => choice(choices, &text(value)?)?,
        Shape::Integer { min, max } => integer(&value, *min, *max)?,
        Shape::Boolean => boolean(&value)?,
        Shape::List(item) => list(item, items(value)?)?,
        Shape::Pasted => {
            let pieces = items(value)?.into_iter().filter(|item| !is_absent(item));
            pieces.map(text).collect::<Result<_, _>>()?
        }
        Shape::Object(fields) => match decoded(value, '{', '}')? {
            Value::Object(sent) => object(fields, sent)?.into(),
            _ => return Err(Problem::NotAnObject.into()),
        },
    })
}

fn text(value: Value) -> Result<String, Problem> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(number) if number.is_f64() => Err(Problem::LostDigits),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(Problem::NotText),
    }
}

fn point_value(value: Value) -> Result<String, Problem> {
    const EXACT_BELOW: f64 = (1_u64 << 53) as f64;
    match value.as_f64().filter(|_| value.is_f64()) {
        // A float displays as its shortest decimal text, and never with an exponent.
        Some(number) if number.abs() < EXACT_BELOW => Ok(number.to_string()),
        Some(_) => Err(Problem::LostDigits),
        None => Ok(text(value).unwrap_or_default()),
    }
}

fn within_limit(text: String) -> Result<Value, Problem> {
    if text.chars().nth(MAX_TEXT_CHARS).is_some() {
        Err(Problem::TooLong)
    } else {
        Ok(text.into())
    }
}

fn choice(choices: &[String], sent: &str) -> Result<Value, Problem> {
    let chosen = choices.iter().find(|choice| choice.eq_ignore_ascii_case(sent.trim()));
    chosen
        .map(|choice| choice.as_str().into())
        .ok_or_else(|| Problem::NotAChoice(choices.join(", ")))
}

fn integer(value: &Value, min: u64, max: u64) -> Result<Value, Problem> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    let fitting = number.filter(|number| number.fract() == 0.0 && (min as f64..=max as f64).contains(number));
    fitting
        .map(|number| (number as u64).into())
        .ok_or(Problem::NotAnIntegerIn { min, max })
}

fn boolean(value: &Value) -> Result<Value, Problem> {
    let flag = value
        .as_bool()
        .or_else(|| value.as_str()?.trim().to_lowercase().parse().ok());
    flag.map(Value::Bool).ok_or(Problem::NotABoolean)
}

fn list(shape: &Shape, items: Vec<Value>) -> Result<Value, ArgumentError> {
    // A blank among texts is an empty row. A blank among points is a batch that is not as meant.
    let is_blank = |item: &Value| matches!(shape, Shape::Text) && is_absent(item);
    let items: Vec<_> = items
        .into_iter()
        .enumerate()
        .filter(|(_, item)| !is_blank(item))
        .collect();
    if items.len() > MAX_LIST_ITEMS {
        return Err(Problem::TooManyItems.into());
    }
    items
        .into_iter()
        .map(|(index, item)| read(shape, item).map_err(|error| error.inside(&format!("[{index}]"))))
        .collect()
}

fn items(value: Value) -> Result<Vec<Value>, Problem> {
    Ok(match decoded(value, '[', ']')? {
        Value::Array(items) => items,
        single => vec![single],
    })
}

/// Unpacks a list or an object that was sent as a JSON string.
fn decoded(value: Value, open: char, close: char) -> Result<Value, Problem> {
    let Some(text) = value.as_str().map(str::trim).filter(|text| text.starts_with(open)) else {
        return Ok(value);
    };
    match serde_json::from_str(text) {
        Ok(decoded) => Ok(decoded),
        Err(_) if text.find(close) == Some(text.len() - 1) => Err(Problem::BrokenJson),
        // A number such as `[急]PO-1` only starts like a list.
        Err(_) => Ok(value),
    }
}
