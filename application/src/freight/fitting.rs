//! Applies a tool's settings to what agents are offered and shown, or says which of them cannot work.

use std::{collections::BTreeMap, sync::Arc};

use opsgate_domain::{
    freight::FilterOption,
    paging::Paging,
    setting::SettingError,
    tool::{Argument, ArgumentKind},
};

use super::{FreightSettings, FreightTool, tool::OptionSource};
use crate::tool_settings::{ArgumentSettings, ToolSettings, fit_view};

/// Without the first, the second means nothing.
const DEPENDENT_ARGUMENTS: [(&str, &str); 2] = [(Paging::PAGE, Paging::LIMIT), ("numbers", "number_type")];
/// More labels than this would crowd out the rest of a tool's description.
const LABELS_DESCRIBED: usize = 30;

impl FreightTool {
    pub(super) fn fit(&mut self, shared: &FreightSettings, own: &ToolSettings) -> Result<(), SettingError> {
        self.timeout = own.timeout.unwrap_or(shared.timeout);
        if let Some(permission) = &own.permission {
            self.permission.clone_from(permission);
        }
        if own.declaration.is_none() && !own.arguments.is_empty() {
            self.fit_arguments(&own.arguments)?;
        }
        fit_view(Arc::make_mut(&mut self.view), own, &shared.ignored_fields)
    }

    fn fit_arguments(&mut self, settings: &BTreeMap<String, ArgumentSettings>) -> Result<(), SettingError> {
        let definition = self.definition().clone();
        if let Some(name) = settings.keys().find(|name| definition.argument(name).is_none()) {
            let ours = Vec::from_iter(definition.argument_names()).join(", ");
            return Err(SettingError::new(
                "arguments",
                format!("names {name}, but the tool takes [{ours}]"),
            ));
        }
        let mut offered = Vec::new();
        for argument in definition.arguments() {
            let fitted = self.fit_argument(argument.clone(), settings);
            offered
                .extend(fitted.map_err(|problem| SettingError::new(format!("arguments.{}", argument.name), problem))?);
        }
        let has_lists = |arguments: &[Argument]| arguments.iter().any(|argument| argument.kind.is_list());
        if has_lists(definition.arguments()) && !has_lists(&offered) && !self.has_a_filter_in(&offered) {
            return Err(SettingError::new(
                "arguments",
                "leaves nothing to search by. Keep one list or filter",
            ));
        }
        self.typed.definition = Arc::new(definition.with_arguments(offered));
        Ok(())
    }

    fn has_a_filter_in(&self, arguments: &[Argument]) -> bool {
        let is_filter = |argument: &Argument| self.filters.iter().any(|filter| filter.argument == argument.name);
        arguments
            .iter()
            .any(|argument| is_filter(argument) || matches!(argument.kind, ArgumentKind::Date(_)))
    }

    /// `None` if it is not offered.
    fn fit_argument(
        &mut self,
        mut argument: Argument,
        all: &BTreeMap<String, ArgumentSettings>,
    ) -> Result<Option<Argument>, String> {
        let is_off = |name: &str| all.get(name) == Some(&ArgumentSettings::Off);
        if DEPENDENT_ARGUMENTS
            .iter()
            .any(|&(first, second)| second == argument.name && is_off(first))
        {
            return Ok(None);
        }
        let filter = self.filters.iter_mut().find(|filter| filter.argument == argument.name);
        match (all.get(&argument.name).unwrap_or(&ArgumentSettings::AsItIs), filter) {
            (ArgumentSettings::AsItIs, _) => {}
            (ArgumentSettings::Off, _) if argument.is_users_choice => {
                return Err(
                    "cannot be switched off, because the user must choose it. Narrow it with values".to_owned(),
                );
            }
            (ArgumentSettings::Off, _) if argument.required => {
                return Err("cannot be switched off, because the tool searches by it".to_owned());
            }
            (ArgumentSettings::Off, _) => return Ok(None),
            (ArgumentSettings::Unchecked, Some(filter)) => filter.source = OptionSource::None,
            (ArgumentSettings::Unchecked, None) => return Err("is no filter, so it takes no check".to_owned()),
            (ArgumentSettings::Values(values), _) if values.is_empty() => {
                return Err("needs at least one entry in values".to_owned());
            }
            (ArgumentSettings::Values(values), Some(filter)) => {
                argument.description = describe_filter(filter.label, values);
                filter.source = OptionSource::Settings(values.iter().map(option).collect());
            }
            (ArgumentSettings::Values(values), None) => narrow_choices(&mut argument, values)?,
        }
        Ok(Some(argument))
    }
}

fn option((label, value): (&String, &String)) -> FilterOption {
    FilterOption {
        value: value.clone(),
        label: label.clone(),
        code: None,
    }
}

fn describe_filter(name: &str, values: &BTreeMap<String, String>) -> String {
    let labels: Vec<_> = values.keys().take(LABELS_DESCRIBED).map(String::as_str).collect();
    format!("{name}：完整的名称，如 {}。", labels.join("、"))
}

fn narrow_choices(argument: &mut Argument, values: &BTreeMap<String, String>) -> Result<(), String> {
    let ArgumentKind::Choice(choices) = &mut argument.kind else {
        return Err("takes no values, because it is neither a choice nor a filter".to_owned());
    };
    if let Some(unknown) = values.keys().find(|ours| !choices.contains(ours)) {
        return Err(format!(
            "has {unknown} in values, but our choices are [{}]",
            choices.join(", ")
        ));
    }
    if values.len() < choices.len() {
        choices.retain(|choice| values.contains_key(choice));
        argument.description += &format!("此系统只支持 {}。", choices.join("、"));
    }
    Ok(())
}
