//! A freight tool that the settings declare.

use opsgate_domain::{
    JsonObject,
    freight::{BusinessNumber, DeclaredQuery, FreightQuery, NumberType, Numbers},
    non_empty::NonEmpty,
    setting::SettingError,
    tool::View,
};
use serde_json::{Value, json};

use super::{FreightTool, LANGUAGE};
use crate::{
    arguments::ArgumentError,
    declared::{Declaration, clean_arguments},
    tool_settings::ToolSettings,
};

/// As in the built-in tools, this argument says which kind of number `number` or `numbers` holds.
const NUMBER_TYPE: &str = "number_type";

impl FreightTool {
    pub(super) fn declared(name: &str, declaration: &Declaration, own: &ToolSettings) -> Result<Self, SettingError> {
        let (mut definition, view) = declaration.tool(name, own, LANGUAGE)?;
        if matches!(view, View::Json(_)) {
            return Err(SettingError::new(
                "view",
                "must be table, detail or files for a freight tool",
            ));
        }
        let mut arguments = definition.arguments().to_vec();
        for argument in &mut arguments {
            argument.is_users_choice = argument.name == NUMBER_TYPE;
        }
        definition = definition.with_arguments(arguments.clone());

        let to_query = move |mut given: JsonObject| {
            let kind = given
                .get(NUMBER_TYPE)
                .and_then(Value::as_str)
                .and_then(NumberType::named);
            let lists = clean_arguments(&arguments, &mut given, kind)?;
            let numbers = match kind {
                Some(kind) => one_number(&mut given, kind)?.or(lists).map(|numbers| (kind, numbers)),
                None => None,
            };
            Ok(FreightQuery::Declared(DeclaredQuery {
                arguments: given,
                numbers,
            }))
        };
        Ok(Self::new(definition, view, to_query))
    }
}

fn one_number(given: &mut JsonObject, kind: NumberType) -> Result<Option<Numbers>, ArgumentError> {
    let Some(Value::String(text)) = given.get("number") else {
        return Ok(None);
    };
    let number = BusinessNumber::single(text.clone(), kind).map_err(|error| ArgumentError::new("number", error))?;
    given.insert("number".to_owned(), json!(number));
    Ok(Some(NonEmpty::one(number)))
}
