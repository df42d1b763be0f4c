//! Turns each filter's text into one of the employee's own options, or refuses the call.

use opsgate_domain::{
    JsonObject,
    freight::{FilterOption, looks_like_a_value, options_named},
    records::ReplyData,
    text::{FullWidth, cleaned, first_chars},
};
use serde_json::Value;

use super::{
    CheckedOptions, Employee, FreightConnector, FreightTool, LANGUAGE, failure,
    tool::{Filter, OptionSource},
    tools::DATE_FILTERS,
};
use crate::{
    Failure,
    arguments::{ArgumentError, Problem},
    presenter::{self, markdown},
    similar_names::closest_first,
};

const SUGGESTIONS: usize = 8;
const QUOTED_CHARS: usize = 64;

/// The filters of one call.
pub(super) struct FilterCheck<'a> {
    tool: &'a FreightTool,
    employee: &'a Employee<'a>,
    /// `None` if the employee lacks it.
    option_tool: Option<&'a FreightTool>,
    checked: &'a CheckedOptions,
    /// Its reply without a keyword, which serves all the filters.
    all_options: Option<ReplyData>,
}

/// What is sent for a filter, and what staff call that.
struct Chosen {
    value: String,
    label: String,
    is_unchecked: bool,
}

impl<'a> FilterCheck<'a> {
    pub(super) fn new(connector: &'a FreightConnector, tool: &'a FreightTool, employee: &'a Employee<'a>) -> Self {
        let option_tool = tool.option_tool.and_then(|name| connector.tool(name));
        Self {
            tool,
            employee,
            option_tool: option_tool.filter(|tool| employee.may_use(tool)),
            checked: &connector.checked_options,
            all_options: None,
        }
    }

    /// Replaces the filters' texts, and gives the notes that state them.
    pub(super) async fn apply(mut self, arguments: &mut JsonObject) -> Result<Vec<String>, Failure> {
        let (mut stated, mut unchecked) = (Vec::new(), Vec::new());
        for filter in &self.tool.filters {
            let Some(Value::String(text)) = arguments.get_mut(filter.argument) else {
                continue;
            };
            let chosen = self.choose(filter, text).await?;
            stated.push(format!(
                "{}为“{}”",
                filter.label,
                first_chars(&chosen.label, QUOTED_CHARS)
            ));
            if chosen.is_unchecked {
                unchecked.push(filter.label);
            }
            *text = chosen.value;
        }
        for (argument, label) in DATE_FILTERS {
            if let Some(Value::String(date)) = arguments.get(argument) {
                stated.push(format!("{label}为 {date}"));
            }
        }

        let mut notes = Vec::new();
        if !stated.is_empty() {
            notes.push(format!("筛选条件：{}。", stated.join("，")));
        }
        if !unchecked.is_empty() {
            notes.push(format!(
                "{}未经核对：没有可用的选项，无法确认它就是用户要的那一项，请向用户说明。",
                unchecked.join("、")
            ));
        }
        Ok(notes)
    }

    /// The values that the back end takes for a filter, as far as they are known.
    pub(super) async fn values_of(&mut self, filter: &Filter) -> Result<Vec<String>, Failure> {
        if let OptionSource::Settings(options) = &filter.source {
            return Ok(options.iter().map(|option| option.label.clone()).collect());
        }
        let options = self.options(filter).await?.unwrap_or_default();
        Ok(options.into_iter().map(|option| option.value).collect())
    }

    async fn choose(&mut self, filter: &Filter, text: &str) -> Result<Chosen, Failure> {
        match &filter.source {
            OptionSource::None => Ok(Chosen::as_given(text)),
            // The mapping turns the label into the back end's value.
            OptionSource::Settings(options) => Ok(Chosen::as_given(&the_one_named(filter, text, options)?.label)),
            OptionSource::OptionTool => match self.look_up(filter, text).await? {
                Some(FilterOption { value, label, .. }) => Ok(Chosen {
                    value,
                    label,
                    is_unchecked: false,
                }),
                None => unchecked(filter, text),
            },
        }
    }

    /// `None` if there are no options to check it against.
    async fn look_up(&mut self, filter: &Filter, text: &str) -> Result<Option<FilterOption>, Failure> {
        let Some(option_tool) = self.option_tool else {
            return Ok(None);
        };
        let key = CheckedOptions::key(self.employee, option_tool, filter.argument, text);
        if let Some(option) = self.checked.get(&key).await {
            return Ok(Some(option));
        }

        let listed = self.options(filter).await?;
        let has_group = listed.is_some();
        let mut options = listed.unwrap_or_default();
        // The list may be only the first of many.
        if options_named(text, &options).is_empty() && has_keyword_for(option_tool, filter) {
            let keyword =
                JsonObject::from_iter([("keyword".to_owned(), cleaned(text, FullWidth::LettersAndDigits).into())]);
            let found = match self.employee.ask(option_tool, keyword).await {
                Ok(reply) => reply.data,
                Err(failure) if failure.is_about_the_query() => ReplyData::default(),
                Err(failure) => return Err(failure),
            };
            options.extend(group_in(option_tool, &found, filter)?.unwrap_or_default());
        }
        if !has_group && options_named(text, &options).is_empty() {
            return Ok(None);
        }
        let option = the_one_named(filter, text, &options)?;
        self.checked.keep(key, option.clone()).await;
        Ok(Some(option.clone()))
    }

    async fn options(&mut self, filter: &Filter) -> Result<Option<Vec<FilterOption>>, Failure> {
        let Some(option_tool) = self.option_tool.filter(|tool| tool.has_group(filter.argument)) else {
            return Ok(None);
        };
        let reply = match &mut self.all_options {
            Some(reply) => reply,
            unasked => {
                let reply = self.employee.ask(option_tool, JsonObject::new()).await;
                unasked.insert(reply.map_err(failure::of_option_list)?.data)
            }
        };
        group_in(option_tool, reply, filter)
    }
}

impl Chosen {
    fn as_given(text: &str) -> Self {
        Self {
            value: text.to_owned(),
            label: text.to_owned(),
            is_unchecked: false,
        }
    }
}

fn has_keyword_for(option_tool: &FreightTool, filter: &Filter) -> bool {
    option_tool.has_group(filter.argument) && option_tool.definition().argument("keyword").is_some()
}

fn group_in(
    option_tool: &FreightTool,
    reply: &ReplyData,
    filter: &Filter,
) -> Result<Option<Vec<FilterOption>>, Failure> {
    presenter::options_in_group(&option_tool.view, reply, filter.argument).map_err(|error| error.into_failure(LANGUAGE))
}

fn unchecked(filter: &Filter, text: &str) -> Result<Chosen, Failure> {
    let text = cleaned(text, FullWidth::All);
    if !looks_like_a_value(&text) {
        let reason = format!(
            "没有可用的{}选项，无法把{}换成系统内的值；请管理员开通对应的筛选项工具",
            filter.label,
            in_quotes(&text)
        );
        return Err(refusal(filter, reason));
    }
    Ok(Chosen {
        is_unchecked: true,
        ..Chosen::as_given(&text)
    })
}

fn the_one_named<'a>(filter: &Filter, text: &str, options: &'a [FilterOption]) -> Result<&'a FilterOption, Failure> {
    let (name, given) = (filter.label, in_quotes(text));
    let reason = match options_named(text, options).as_slice() {
        [only] => return Ok(only),
        [] => {
            let labels = closest_first(text, options.iter().map(|option| option.label.as_str()), SUGGESTIONS);
            let close: Vec<_> = labels.into_iter().map(in_quotes).collect();
            format!("{name}中没有{given}。相近的选项：[{}]", close.join("、"))
        }
        several => {
            let describe = |option: &&FilterOption| {
                let code = option.code.as_deref().map(in_quotes).unwrap_or_default();
                format!(
                    "{}{code}（value {}）",
                    in_quotes(&option.label),
                    in_quotes(&option.value)
                )
            };
            let listed: Vec<_> = several.iter().take(SUGGESTIONS).map(describe).collect();
            format!("{name}中有 {} 个选项都是{given}：{}", several.len(), listed.join("、"))
        }
    };
    Err(refusal(filter, reason))
}

fn refusal(filter: &Filter, reason: String) -> Failure {
    failure::of_argument(ArgumentError::new(filter.argument, Problem::Rule(reason)).for_the_user())
}

fn in_quotes(text: &str) -> String {
    let mut quoted = "“".to_owned();
    markdown::push_text(&mut quoted, first_chars(text, QUOTED_CHARS));
    quoted + "”"
}
