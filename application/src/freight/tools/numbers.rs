//! The arguments that hold business numbers.

use opsgate_domain::freight::{BusinessNumber, NumberType, Numbers};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arguments::ArgumentError;

/// A list as staff paste it.
#[derive(Deserialize, JsonSchema)]
#[schemars(description = "", extend("kind" = "pasted_list"))]
pub(super) struct Pasted(Vec<String>);

/// One of several list arguments, each of which takes another kind of number: its name, what was pasted, the kind,
/// and the variant that says so.
pub(super) type NumberList<T> = (&'static str, Option<Pasted>, NumberType, fn(Numbers) -> T);

pub(super) fn read_numbers(
    argument: &str,
    pasted: Option<Pasted>,
    kind: NumberType,
) -> Result<Option<Numbers>, ArgumentError> {
    let items = pasted.map(|Pasted(items)| items).unwrap_or_default();
    BusinessNumber::list(&items, kind).map_err(|error| ArgumentError::new(argument, error))
}

pub(super) fn read_one_number(argument: &str, text: String, kind: NumberType) -> Result<BusinessNumber, ArgumentError> {
    BusinessNumber::single(text, kind).map_err(|error| ArgumentError::new(argument, error))
}

pub(super) fn read_exactly_one<T>(lists: Vec<NumberList<T>>) -> Result<T, ArgumentError> {
    let arguments: Vec<_> = lists.iter().map(|(argument, ..)| *argument).collect();
    let mut given = Vec::new();
    for (argument, pasted, kind, variant) in lists {
        given.extend(read_numbers(argument, pasted, kind)?.map(variant));
    }
    match <[T; 1]>::try_from(given) {
        Ok([only]) => Ok(only),
        Err(_) => Err(ArgumentError::new(
            &arguments.join(", "),
            "必须且只能提供其中一个列表；号码类型不明确时请先问用户",
        )),
    }
}
