//! The options view: the values that filters take.

use opsgate_domain::{
    freight::FilterOption,
    records::{OptionGroup, Record, ReplyData, Scalar},
    tool::{AllowList, Field, View},
};
use serde::Serialize;

use super::{
    Presented, ViewError, assemble, markdown,
    row::{Row, position_of},
};

pub(crate) const MAX_OPTIONS_SHOWN: usize = 200;

const HOW_TO_CHOOSE: &str = "只有恰好一个选项匹配时才传入它的完整名称，名称重复时传 value；有多个匹配或没有匹配时，请用户选择。\
    向用户只说中文名称，不要说出参数名、value 或代码。";

#[derive(Serialize)]
struct Content<'a> {
    groups: Vec<Group<'a>>,
}

#[derive(Serialize)]
struct Group<'a> {
    label: &'a str,
    argument: &'a str,
    options: Vec<ShownOption<'a>>,
}

#[derive(Serialize)]
struct ShownOption<'a> {
    value: Scalar,
    label: &'a Scalar,
    code: &'a Scalar,
}

pub(super) fn present(
    group_list: &AllowList,
    option_list: &AllowList,
    needs_every_group: bool,
    data: &ReplyData,
) -> Result<Presented, ViewError> {
    let mut groups = Vec::new();
    let mut notes = Vec::new();
    refuse_unknown_groups(group_list, data)?;
    for field in group_list.fields() {
        match find_group(data, &field.key)? {
            Some(group) => {
                let mut options = read_options(option_list, group)?;
                if options.len() > MAX_OPTIONS_SHOWN {
                    notes.push(format!(
                        "{}只列出了前 {MAX_OPTIONS_SHOWN} 个，还有 {} 个；可把完整的名称直接作为筛选条件，此工具有 keyword 参数时也可用它缩小范围。",
                        field.label,
                        options.len() - MAX_OPTIONS_SHOWN
                    ));
                    options.truncate(MAX_OPTIONS_SHOWN);
                }
                groups.push(Group {
                    label: &field.label,
                    argument: &field.key,
                    options,
                });
            }
            None if needs_every_group => {
                return Err(ViewError::malformed(format!("the group {} is missing", field.key)));
            }
            None => {}
        }
    }

    let sections: Vec<_> = groups.iter().map(Group::markdown).collect();
    let text = if sections.is_empty() {
        "没有可用的选项。".to_owned()
    } else {
        sections.join("\n\n")
    };
    notes.push(HOW_TO_CHOOSE.to_owned());
    assemble(Content { groups }, text, notes)
}

/// All the options of one group, held to the view's allow-lists. `None` if the reply lacks the group.
pub(crate) fn options_in_group(
    view: &View,
    data: &ReplyData,
    key: &str,
) -> Result<Option<Vec<FilterOption>>, ViewError> {
    let (View::Options { groups, option, .. }, Some(group)) = (view, find_group(data, key)?) else {
        return Ok(None);
    };
    refuse_unknown_groups(groups, data)?;
    let as_text = |option: ShownOption<'_>| FilterOption {
        value: option.value.to_text().unwrap_or_default(),
        label: option.label.to_text().unwrap_or_default(),
        code: option.code.to_text(),
    };
    Ok(Some(read_options(option, group)?.into_iter().map(as_text).collect()))
}

fn refuse_unknown_groups(list: &AllowList, data: &ReplyData) -> Result<(), ViewError> {
    for group in &data.groups {
        position_of(list, &group.key, "the group list")?;
    }
    Ok(())
}

fn read_options<'a>(list: &AllowList, group: &'a OptionGroup) -> Result<Vec<ShownOption<'a>>, ViewError> {
    group
        .options
        .iter()
        .map(|record| ShownOption::read(list, record))
        .collect()
}

fn find_group<'a>(data: &'a ReplyData, key: &str) -> Result<Option<&'a OptionGroup>, ViewError> {
    let mut matching = data.groups.iter().filter(|group| group.key == key);
    let first = matching.next();
    if matching.next().is_some() {
        return Err(ViewError::malformed(format!("the group {key} is there twice")));
    }
    Ok(first)
}

impl Group<'_> {
    fn markdown(&self) -> String {
        let columns = [
            Field::new("label", "名称"),
            Field::new("value", "value"),
            Field::new("code", "代码"),
        ];
        let rows = self
            .options
            .iter()
            .map(|option| [option.label, &option.value, option.code]);
        let mut text = format!("### {}（参数 {}）\n\n", self.label, self.argument);
        markdown::push_table(&mut text, &columns.each_ref(), rows);
        text.trim_end().to_owned()
    }
}

impl<'a> ShownOption<'a> {
    fn read(list: &AllowList, record: &'a Record) -> Result<Self, ViewError> {
        let row = Row::read(list, record, "an option")?;
        let label = row.value_of(list, "label");
        // A filter takes text, so the agent is shown the very thing that it must send.
        let (Some(value), false) = (row.value_of(list, "value").to_text(), *label == Scalar::Null) else {
            return Err(ViewError::malformed("an option lacks its value or its label"));
        };
        Ok(Self {
            value: Scalar::Text(value.into()),
            label,
            code: row.value_of(list, "code"),
        })
    }
}
