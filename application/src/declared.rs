//! A tool that the settings declare, for the freight back end or for a service. It only reads.

mod cleaning;

pub(crate) use cleaning::clean_arguments;
use opsgate_domain::{
    JsonObject,
    paging::Paging,
    setting::SettingError,
    tool::{
        AllowList, Argument, ArgumentKind, Effect, FieldTree, MAX_NAME_CHARS, ToolDefinition, ToolText, View,
        is_portable_name,
    },
};

use crate::{
    Language,
    arguments::{self, paging_arguments},
    tool_settings::{ArgumentSettings, ToolSettings},
};

#[derive(Debug, Clone)]
pub struct Declaration {
    pub title: Option<String>,
    pub description: String,
    /// Their defaults are as the settings spell them.
    pub arguments: Vec<Argument>,
    pub is_paged: bool,
    pub view: ViewName,
    /// What a `json` view shows.
    pub fields: Option<Vec<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ViewName {
    Table,
    Detail,
    Files,
    Json,
}

impl Declaration {
    /// The view's columns are still to be fitted, as a built-in tool's are.
    pub(crate) fn tool(
        &self,
        name: &str,
        own: &ToolSettings,
        language: Language,
    ) -> Result<(ToolDefinition, View), SettingError> {
        if !is_portable_name(name) {
            return Err(SettingError::new("", name_problem()));
        }
        if self.description.trim().is_empty() {
            return Err(SettingError::new(
                "description",
                "must tell the agent what the tool does",
            ));
        }
        let text = ToolText {
            name,
            title: self.title.as_deref().unwrap_or(name),
            description: self.description.trim(),
        };
        let definition = ToolDefinition::new(text, Effect::Read, self.offered_arguments(own, language)?);
        Ok((definition, self.view(own)?))
    }

    fn offered_arguments(&self, own: &ToolSettings, language: Language) -> Result<Vec<Argument>, SettingError> {
        let mut offered = Vec::new();
        for argument in &self.arguments {
            let checked = self.checked(argument.clone());
            offered
                .push(checked.map_err(|problem| SettingError::new(format!("arguments.{}", argument.name), problem))?);
        }
        if self.is_paged {
            offered.extend(paging_arguments(language));
        }
        for (name, settings) in &own.arguments {
            match (self.is_paged, name.as_str(), settings) {
                (true, Paging::PAGE | Paging::LIMIT, ArgumentSettings::AsItIs) => {}
                (true, Paging::LIMIT, ArgumentSettings::Off) => offered.retain(|argument| argument.name != *name),
                _ => {
                    let problem = "needs a type, such as type = \"text\". Only page and limit come without one, with \
                                   paged = true, and only limit can be false";
                    return Err(SettingError::new(format!("arguments.{name}"), problem));
                }
            }
        }
        offered.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(offered)
    }

    fn checked(&self, mut argument: Argument) -> Result<Argument, String> {
        if !is_portable_name(&argument.name) {
            return Err(format!(
                "{}, and give the back end's name for it as name",
                name_problem()
            ));
        }
        let is_page = argument.name == Paging::PAGE;
        if self.is_paged && (is_page || argument.name == Paging::LIMIT) {
            return Err("comes with paged = true, so it takes no type. Remove that".to_owned());
        }
        if is_page && matches!(self.view, ViewName::Table | ViewName::Detail) {
            return Err(
                "would make one page pass for the whole table. Remove its type, and set paged = true".to_owned(),
            );
        }
        if let ArgumentKind::Integer(bounds) | ArgumentKind::Decimal(bounds) = &argument.kind
            && bounds.min.as_ref().is_some_and(|min| !bounds.contain(min))
        {
            return Err("has a min above its max".to_owned());
        }

        if let Some(default) = argument.default.take() {
            if argument.required {
                return Err("is required, so its default would never be used. Remove one of them".to_owned());
            }
            let declared = [argument.clone()];
            let as_a_call = JsonObject::from_iter([(argument.name.clone(), default)]);
            let read = arguments::read(&declared, as_a_call).and_then(|mut read| {
                clean_arguments(&declared, &mut read, None)?;
                Ok(read)
            });
            let mut read =
                read.map_err(|error| format!("has a default that no call could send: it {}", error.in_english()))?;
            argument.default = read.remove(&argument.name);
        }
        Ok(argument)
    }

    fn view(&self, own: &ToolSettings) -> Result<View, SettingError> {
        let needed = |setting: &str, is_set: bool| {
            if is_set {
                Ok(AllowList::default())
            } else {
                let problem = "must list what this view may show, such as [{ key = \"sku\", label = \"SKU\" }]";
                Err(SettingError::new(setting, problem))
            }
        };
        match (self.view, &self.fields) {
            (ViewName::Json, Some(fields)) => field_tree(fields).map(View::Json),
            (ViewName::Json, None) => Err(SettingError::new(
                "fields",
                "must list what the json view may show. Start with [], and `opsgate doctor --call` prints the paths",
            )),
            (_, Some(_)) => Err(SettingError::new("fields", "is only for view = \"json\"")),
            (ViewName::Table, None) => needed("columns", own.columns.is_some()).map(View::Table),
            (ViewName::Detail, None) => Ok(View::Detail {
                summary: needed("summary", own.summary.is_some())?,
                lines: AllowList::default(),
            }),
            (ViewName::Files, None) => Ok(View::files()),
        }
    }
}

fn field_tree(fields: &[String]) -> Result<FieldTree, SettingError> {
    let mut tree = FieldTree::default();
    for (index, field) in fields.iter().enumerate() {
        tree.add(field)
            .map_err(|error| SettingError::new(format!("fields[{index}]"), error.to_string()))?;
    }
    Ok(tree)
}

fn name_problem() -> String {
    format!("has a name that clients refuse. Use 1 to {MAX_NAME_CHARS} ASCII letters, digits, _ and -")
}
