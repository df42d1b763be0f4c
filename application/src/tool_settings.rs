//! A REST tool's settings, as far as agents and their users notice them. The wire is the REST adapter's matter.

use std::{collections::BTreeMap, time::Duration};

use opsgate_domain::{
    setting::{SettingError, are_distinct},
    tool::{AllowList, Field, View},
};

use crate::declared::Declaration;

/// Each replaces what the tool has by default.
#[derive(Debug, Clone, Default)]
pub struct ToolSettings {
    /// `None` for a built-in tool.
    pub declaration: Option<Declaration>,
    /// A freight tool's name in the enabled list.
    pub permission: Option<String>,
    pub timeout: Option<Duration>,
    /// For the arguments that the tool has without a declaration of their own.
    pub arguments: BTreeMap<String, ArgumentSettings>,
    pub columns: Option<Vec<Field>>,
    pub summary: Option<Vec<Field>>,
    /// The option groups that the back end has.
    pub groups: Option<Vec<String>>,
    /// Besides those of all tools.
    pub ignored_fields: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ArgumentSettings {
    AsItIs,
    /// The route lacks it.
    Off,
    /// From a choice, or a filter's label, to the back end's value.
    Values(BTreeMap<String, String>),
    /// A filter whose text is sent as it is given.
    Unchecked,
}

/// `ignored_by_all` are the keys that the back end's other tools drop too.
pub(crate) fn fit_view(view: &mut View, own: &ToolSettings, ignored_by_all: &[String]) -> Result<(), SettingError> {
    let ignored = &[ignored_by_all, &own.ignored_fields].concat();
    let has_groups = matches!(view, View::Options { .. });
    for (setting, is_set, is_taken) in [
        ("columns", own.columns.is_some(), view.columns().is_some()),
        ("summary", own.summary.is_some(), view.summary().is_some()),
        ("groups", own.groups.is_some(), has_groups),
        (
            "ignored_fields",
            !own.ignored_fields.is_empty(),
            !matches!(view, View::Json(_)),
        ),
    ] {
        if is_set && !is_taken {
            return Err(SettingError::new(setting, format!("this tool takes no {setting}")));
        }
    }
    match view {
        View::Table(list) | View::BackendColumns(list) => replace_fields(list, "columns", &own.columns, ignored)?,
        View::Detail { summary, lines } => {
            replace_fields(summary, "summary", &own.summary, ignored)?;
            replace_fields(lines, "columns", &own.columns, ignored)?;
        }
        // These need all that they list: ignoring a `status` column must not take away the status filter.
        View::Options { groups, option, .. } => {
            if let Some(kept) = &own.groups {
                keep_groups(groups, kept)?;
            }
            groups.ignore_unlisted(ignored);
            option.ignore_unlisted(ignored);
        }
        View::Files(file) => file.ignore_unlisted(ignored),
        View::Json(_) => {}
    }
    Ok(())
}

fn replace_fields(
    list: &mut AllowList,
    setting: &str,
    replacement: &Option<Vec<Field>>,
    ignored: &[String],
) -> Result<(), SettingError> {
    if let Some(fields) = replacement
        && (fields.is_empty() || !are_distinct(fields.iter().map(|field| field.key.as_str())))
    {
        return Err(SettingError::new(
            setting,
            "must list at least one key, and each key once",
        ));
    }
    *list = AllowList::new(replacement.as_deref().unwrap_or(list.fields()).to_vec(), ignored);
    Ok(())
}

fn keep_groups(groups: &mut AllowList, kept: &[String]) -> Result<(), SettingError> {
    let mut fields = groups.fields().to_vec();
    let ours = Vec::from_iter(fields.iter().map(|field| field.key.as_str())).join(", ");
    fields.retain(|field| kept.contains(&field.key));
    if fields.is_empty() || fields.len() < kept.len() {
        return Err(SettingError::new(
            "groups",
            format!("must map one or more of [{ours}] to the back end's keys"),
        ));
    }
    *groups = AllowList::new(fields, &[]);
    Ok(())
}
