//! What a built-in tool's own type does to its arguments, done for a declared tool's.

use opsgate_domain::{
    JsonObject,
    freight::{BusinessNumber, NumberType, Numbers},
    text::trimmed,
    tool::{Argument, ArgumentKind},
};
use serde_json::{Value, json};

use crate::arguments::{ArgumentError, Problem};

/// Trims texts, and splits pasted numbers. It gives the last list of those.
pub(crate) fn clean_arguments(
    declared: &[Argument],
    given: &mut JsonObject,
    kind_of_numbers: Option<NumberType>,
) -> Result<Option<Numbers>, ArgumentError> {
    let mut last_list = None;
    for argument in declared {
        let name = &argument.name;
        match (&argument.kind, given.get_mut(name)) {
            (ArgumentKind::Text, Some(text)) => trim(text),
            (ArgumentKind::List(_), Some(Value::Array(items))) => items.iter_mut().for_each(trim),
            (ArgumentKind::PastedList, Some(Value::Array(items))) => {
                let pasted: Vec<_> = items.iter().filter_map(Value::as_str).map(str::to_owned).collect();
                let numbers = BusinessNumber::list_of_any_kind(&pasted, kind_of_numbers);
                // A paste of only a heading must not turn into a search without numbers.
                let numbers = numbers
                    .map_err(|error| ArgumentError::new(name, error))?
                    .ok_or_else(|| ArgumentError::new(name, Problem::NoNumber))?;
                given.insert(name.clone(), json!(numbers));
                last_list = Some(numbers);
            }
            _ => {}
        }
    }
    Ok(last_list)
}

fn trim(text: &mut Value) {
    *text = trimmed(text.as_str().unwrap_or_default()).into();
}
