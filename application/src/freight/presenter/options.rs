//! The options view: the values that filters take.

use opsgate_domain::freight::{FreightData, FreightError, Record, Scalar};
use serde::Serialize;

use super::{malformed, presented, values};
use crate::{
    Presented,
    freight::{allow_list::AllowList, markdown},
};

const HOW_TO_CHOOSE: &str = "只有恰好一个选项匹配时才传入它的 value；有多个匹配或没有匹配时，请用户选择。向用户只说中文名称，不要说出参数名、value 或代码。";

#[derive(Serialize)]
struct Content<'a> {
    groups: Vec<Group<'a>>,
}

#[derive(Serialize)]
struct Group<'a> {
    label: &'a str,
    argument: &'a str,
    options: Vec<Choice<'a>>,
}

#[derive(Serialize)]
struct Choice<'a> {
    value: Scalar,
    label: &'a Scalar,
    code: &'a Scalar,
}

pub(super) fn options(
    group_list: &AllowList,
    option_list: &AllowList,
    needs_every_group: bool,
    data: &FreightData,
) -> Result<Presented, FreightError> {
    for group in &data.groups {
        group_list.position("the group list", &group.key)?;
    }
    let mut groups = Vec::new();
    for listed in group_list.labels() {
        let mut sent = data.groups.iter().filter(|group| group.key == listed.key);
        match (sent.next(), sent.next()) {
            (Some(group), None) => {
                let options = group
                    .options
                    .iter()
                    .map(|option| choice(option_list, option))
                    .collect::<Result<_, _>>()?;
                groups.push(Group {
                    label: &listed.label,
                    argument: &listed.key,
                    options,
                });
            }
            (Some(_), Some(_)) => return Err(malformed(&format!("the group {} is there twice", listed.key))),
            (None, _) if needs_every_group => return Err(malformed(&format!("the group {} is missing", listed.key))),
            (None, _) => {}
        }
    }
    let sections: Vec<_> = groups.iter().map(Group::markdown).collect();
    let text = if sections.is_empty() {
        "没有可用的选项。".to_owned()
    } else {
        sections.join("\n\n")
    };
    presented(Content { groups }, text, Some(HOW_TO_CHOOSE.to_owned()))
}

fn choice<'a>(list: &AllowList, option: &'a Record) -> Result<Choice<'a>, FreightError> {
    let [value, label, code] = values(list, "an option", option, ["value", "label", "code"])?;
    // A filter takes text, so the agent is shown the very thing that it must send.
    let value = match (value, label) {
        (_, Scalar::Null) | (Scalar::Null | Scalar::Bool(_), _) => {
            return Err(malformed("an option lacks its value or its label"));
        }
        (Scalar::Number(number), _) => number.to_string().into(),
        (Scalar::Text(text), _) => text.clone(),
    };
    Ok(Choice {
        value: Scalar::Text(value),
        label,
        code,
    })
}

impl Group<'_> {
    fn markdown(&self) -> String {
        let mut text = format!("### {}（参数 {}）\n\n", self.label, self.argument);
        let rows = self
            .options
            .iter()
            .map(|option| [option.label, &option.value, option.code].map(Some).into_iter());
        markdown::push_table(&mut text, &[("名称", false), ("value", false), ("代码", false)], rows);
        text.trim_end().to_owned()
    }
}
