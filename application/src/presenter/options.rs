//! The options view: the values that filters take.

use opsgate_domain::{
    records::{OptionGroup, Record, ReplyData, Scalar},
    tool::{AllowList, Field},
};
use serde::Serialize;

use super::{
    Presented, ViewError, assemble, markdown,
    row::{Row, position_of},
};

const HOW_TO_CHOOSE: &str = "只有恰好一个选项匹配时才传入它的 value；有多个匹配或没有匹配时，请用户选择。\
    向用户只说中文名称，不要说出参数名、value 或代码。";

#[derive(Serialize)]
struct Content<'a> {
    groups: Vec<Group<'a>>,
}

#[derive(Serialize)]
struct Group<'a> {
    label: &'a str,
    argument: &'a str,
    options: Vec<FilterOption<'a>>,
}

#[derive(Serialize)]
struct FilterOption<'a> {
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
    for group in &data.groups {
        position_of(group_list, &group.key, "the group list")?;
    }
    let mut groups = Vec::new();
    for field in group_list.fields() {
        match find_group(data, &field.key)? {
            Some(group) => groups.push(Group::read(field, option_list, group)?),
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
    assemble(Content { groups }, text, Some(HOW_TO_CHOOSE.to_owned()))
}

fn find_group<'a>(data: &'a ReplyData, key: &str) -> Result<Option<&'a OptionGroup>, ViewError> {
    let mut matching = data.groups.iter().filter(|group| group.key == key);
    let first = matching.next();
    if matching.next().is_some() {
        return Err(ViewError::malformed(format!("the group {key} is there twice")));
    }
    Ok(first)
}

impl<'a> Group<'a> {
    fn read(field: &'a Field, option_list: &AllowList, group: &'a OptionGroup) -> Result<Self, ViewError> {
        let mut options = Vec::new();
        for record in &group.options {
            options.push(FilterOption::read(option_list, record)?);
        }
        Ok(Self {
            label: &field.label,
            argument: &field.key,
            options,
        })
    }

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

impl<'a> FilterOption<'a> {
    fn read(list: &AllowList, record: &'a Record) -> Result<Self, ViewError> {
        let row = Row::read(list, record, "an option")?;
        let label = row.value_of(list, "label");
        // A filter takes text, so the agent is shown the very thing that it must send.
        let value = match (row.value_of(list, "value"), label) {
            (Scalar::Null | Scalar::Bool(_), _) | (_, Scalar::Null) => {
                return Err(ViewError::malformed("an option lacks its value or its label"));
            }
            (Scalar::Number(number), _) => number.to_string().into(),
            (Scalar::Text(text), _) => text.clone(),
        };
        Ok(Self {
            value: Scalar::Text(value),
            label,
            code: row.value_of(list, "code"),
        })
    }
}
