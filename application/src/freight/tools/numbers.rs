//! The arguments that hold business numbers.

use opsgate_domain::freight::{BusinessNumber, Numbers, Spelling};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arguments::ArgumentError;

/// A list as staff paste it.
#[derive(Deserialize, JsonSchema)]
#[schemars(description = "", extend("kind" = "pasted_list"))]
pub(super) struct Pasted(Vec<String>);

/// One of several list arguments, each of which takes another kind of number.
pub(super) struct NumberList<Kind> {
    argument: &'static str,
    pasted: Option<Pasted>,
    kind: fn(Numbers) -> Kind,
}

impl<Kind> NumberList<Kind> {
    pub(super) fn new(argument: &'static str, pasted: Option<Pasted>, kind: fn(Numbers) -> Kind) -> Self {
        Self { argument, pasted, kind }
    }
}

pub(super) fn read_numbers(
    argument: &str,
    pasted: Option<Pasted>,
    spelling: Spelling,
) -> Result<Option<Numbers>, ArgumentError> {
    let items = pasted.map(|Pasted(items)| items).unwrap_or_default();
    BusinessNumber::list(&items, spelling).map_err(|error| ArgumentError::new(argument, error))
}

pub(super) fn read_one_number(argument: &str, text: String) -> Result<BusinessNumber, ArgumentError> {
    BusinessNumber::single(text).map_err(|error| ArgumentError::new(argument, error))
}

pub(super) fn read_exactly_one<Kind>(lists: Vec<NumberList<Kind>>) -> Result<Kind, ArgumentError> {
    let arguments: Vec<_> = lists.iter().map(|list| list.argument).collect();
    let mut given = Vec::new();
    for list in lists {
        if let Some(numbers) = read_numbers(list.argument, list.pasted, Spelling::Strict)? {
            given.push((list.kind)(numbers));
        }
    }
    match <[Kind; 1]>::try_from(given) {
        Ok([only]) => Ok(only),
        Err(_) => Err(ArgumentError::new(
            &arguments.join(", "),
            "必须且只能提供其中一个列表；号码类型不明确时请先问用户",
        )),
    }
}
