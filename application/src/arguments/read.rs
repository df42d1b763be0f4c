//! Brings what was sent into its declared form, or says what is wrong. Nothing is clamped.

use opsgate_domain::{
    JsonObject,
    date::typed_date,
    text::{MAX_LIST_ITEMS, MAX_TEXT_CHARS, trimmed},
    tool::{Argument, ArgumentKind},
};
use serde_json::Value;

use super::{
    ArgumentError, Problem,
    number::{self, EXACT_FLOATS_END},
};
use crate::closest_name;

/// Drops what clients add by themselves: n8n its call's id, and Cursor a filler for a tool without arguments.
pub(crate) fn without_clients_own(declared: &[Argument], mut sent: JsonObject) -> JsonObject {
    const CALL_ID: &str = "toolCallId";
    if !declared.iter().any(|argument| argument.is_named(CALL_ID)) {
        sent.remove(CALL_ID);
    }
    if declared.is_empty() {
        sent.remove("random_string");
    }
    sent
}

pub(crate) fn read(declared: &[Argument], mut sent: JsonObject) -> Result<JsonObject, ArgumentError> {
    refuse_undeclared(declared, &sent)?;
    let mut clean = JsonObject::new();
    for argument in declared {
        let value = take(argument, &mut sent).map_err(|error| error.of_argument(argument))?;
        if let Some(value) = value {
            clean.insert(argument.name.clone(), value);
        }
    }
    Ok(clean)
}

/// This stops identity overrides, and misspelt filters, which would otherwise return everything.
fn refuse_undeclared(declared: &[Argument], sent: &JsonObject) -> Result<(), Problem> {
    let is_declared = |name: &str| declared.iter().any(|argument| argument.is_named(name));
    let Some(name) = sent.keys().find(|name| !is_declared(name)) else {
        return Ok(());
    };
    let names: Vec<_> = declared.iter().map(|argument| argument.name.as_str()).collect();
    Err(Problem::Undeclared {
        name: name.clone(),
        declared: names.join(", "),
        meant: closest_name(name, names).map(str::to_owned),
    })
}

/// The argument's value, else its default, else nothing.
fn take(argument: &Argument, sent: &mut JsonObject) -> Result<Option<Value>, ArgumentError> {
    let kind = &argument.kind;
    let by_name = given(kind, sent.remove(&argument.name));
    let by_alias = given(kind, argument.alias.as_ref().and_then(|alias| sent.remove(alias)));
    if by_name.is_some() && by_alias.is_some() {
        return Err(Problem::GivenTwice.into());
    }
    let value = by_name.or(by_alias).map(|value| read_value(kind, value)).transpose()?;
    // Once more, because a list of blanks is blank only once it has been read.
    match given(kind, value) {
        Some(value) => Ok(Some(value)),
        None if argument.required => Err(Problem::Missing.into()),
        None => Ok(argument.default.clone()),
    }
}

/// A blank value counts as absent. A point's does not: it goes on to the policy, which lists and audits it.
fn given(kind: &ArgumentKind, value: Option<Value>) -> Option<Value> {
    value.filter(|value| matches!(kind, ArgumentKind::PointValue) || !is_blank(value))
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => trimmed(text).is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

fn read_value(kind: &ArgumentKind, value: Value) -> Result<Value, ArgumentError> {
    Ok(match kind {
        ArgumentKind::Text => within_limit(text(value)?)?,
        ArgumentKind::PointValue => within_limit(point_value(value)?)?,
        ArgumentKind::Choice(choices) => choice(choices, &text(value)?)?,
        ArgumentKind::Integer(bounds) => number::integer(&value, bounds)?,
        ArgumentKind::Decimal(bounds) => number::decimal(&value, bounds)?,
        ArgumentKind::Boolean => boolean(&value)?,
        ArgumentKind::Date(_) => typed_date(&text(value)?).map_err(Problem::from)?.to_string().into(),
        ArgumentKind::List(item_kind) => list(item_kind, items(value)?)?,
        ArgumentKind::PastedList => pasted_list(items(value)?)?,
        ArgumentKind::Object(members) => match unpack_json_text(value, '{', '}')? {
            Value::Object(sent) => read(members, sent)?.into(),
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
    match value.as_f64().filter(|_| value.is_f64()) {
        // A float displays as its shortest decimal text, and never with an exponent.
        Some(float) if float.abs() < EXACT_FLOATS_END => Ok(float.to_string()),
        Some(_) => Err(Problem::LostDigits),
        // What is not text either becomes blank, which the policy refuses.
        None => Ok(text(value).unwrap_or_default()),
    }
}

fn within_limit(text: String) -> Result<Value, Problem> {
    if text.chars().count() > MAX_TEXT_CHARS {
        return Err(Problem::TooLong);
    }
    Ok(text.into())
}

fn choice(choices: &[String], sent: &str) -> Result<Value, Problem> {
    let sent = sent.trim();
    if choices.iter().any(|choice| choice == sent) {
        return Ok(sent.into());
    }
    // Choices may differ in nothing but their letter case, as `m` for minutes and `M` for months do.
    let in_any_case: Vec<_> = choices
        .iter()
        .filter(|choice| choice.eq_ignore_ascii_case(sent))
        .collect();
    match in_any_case.as_slice() {
        [only] => Ok(only.as_str().into()),
        _ => Err(Problem::NotAChoice(choices.join(", "))),
    }
}

fn boolean(value: &Value) -> Result<Value, Problem> {
    let flag = match value {
        Value::String(text) => text.trim().to_lowercase().parse().ok(),
        other => other.as_bool(),
    };
    flag.map(Value::Bool).ok_or(Problem::NotABoolean)
}

fn list(item_kind: &ArgumentKind, items: Vec<Value>) -> Result<Value, ArgumentError> {
    // A blank among texts is an empty row. A blank among points is a batch that is not as meant.
    let is_empty_row = |item: &Value| matches!(item_kind, ArgumentKind::Text) && is_blank(item);
    if items.iter().filter(|item| !is_empty_row(item)).count() > MAX_LIST_ITEMS {
        return Err(Problem::TooManyItems.into());
    }
    let mut clean = Vec::new();
    for (index, item) in items.into_iter().enumerate() {
        if !is_empty_row(&item) {
            clean.push(read_value(item_kind, item).map_err(|error| error.inside(&format!("[{index}]")))?);
        }
    }
    Ok(clean.into())
}

fn pasted_list(items: Vec<Value>) -> Result<Value, Problem> {
    items.into_iter().filter(|item| !is_blank(item)).map(text).collect()
}

/// One value stands for a list of one.
fn items(value: Value) -> Result<Vec<Value>, Problem> {
    match unpack_json_text(value, '[', ']')? {
        Value::Array(items) => Ok(items),
        single => Ok(vec![single]),
    }
}

/// Some agents send a list or an object as a JSON string.
fn unpack_json_text(value: Value, open: char, close: char) -> Result<Value, Problem> {
    let text = value.as_str().unwrap_or_default().trim();
    if !text.starts_with(open) {
        return Ok(value);
    }
    match serde_json::from_str(text) {
        Ok(unpacked) => Ok(unpacked),
        Err(_) if text.find(close) == Some(text.len() - 1) => Err(Problem::BrokenJson),
        // A number such as `[急]PO-1` only starts like a list.
        Err(_) => Ok(value),
    }
}
