//! Finds the arguments that a route ignores, by repeating a read with each changed in turn.

use opsgate_domain::{
    JsonObject,
    paging::Paging,
    records::ReplyData,
    tool::{Argument, ArgumentKind, DayEdge, ToolDefinition},
};
use serde_json::{Value, json};

use crate::Failure;

/// Several, because all the records may happen to have the first.
const VALUES_TRIED: usize = 3;
/// After a real number, so that a route that reads only the start of it is found out too.
const IMPOSSIBLE_ENDING: &str = "-0PROBE0";
const IMPOSSIBLE_VALUE: u32 = 987_654_321;

#[derive(Debug)]
pub enum Probe {
    /// An empty result stays empty, whatever is changed.
    NothingToCompare,
    Effects(Vec<(String, ArgumentEffect)>),
}

#[derive(Debug)]
pub enum ArgumentEffect {
    ChangesTheResult,
    NoneSeen,
    /// This query cannot show it.
    NotTried,
    Failed(Failure),
}

/// A connector's read, which the caller may make.
pub(crate) trait Repeatable {
    /// Each repeat has the tool's whole time-out.
    async fn repeat(&mut self, arguments: JsonObject) -> Result<ReplyData, Failure>;

    /// The values that a filter takes, as far as they are known. `None` for an argument that is no filter.
    async fn options_of(&self, argument: &str) -> Result<Option<Vec<String>>, Failure>;
}

/// The unchanged query, and what it gives.
struct Baseline<'a> {
    tool: &'a ToolDefinition,
    arguments: &'a JsonObject,
    data: ReplyData,
    /// If not, as with signed links, only the size can be compared.
    is_repeatable: bool,
}

pub(crate) async fn run(
    mut query: impl Repeatable,
    tool: &ToolDefinition,
    arguments: &JsonObject,
) -> Result<Probe, Failure> {
    let data = query.repeat(arguments.clone()).await?;
    if size_of(&data) == 0 {
        return Ok(Probe::NothingToCompare);
    }
    let baseline = Baseline {
        tool,
        arguments,
        is_repeatable: query.repeat(arguments.clone()).await? == data,
        data,
    };
    let mut effects = Vec::new();
    for argument in tool.arguments() {
        let changed = baseline.changed_queries(argument, query.options_of(&argument.name).await?);
        effects.push((argument.name.clone(), effect_of(&mut query, changed, &baseline).await));
    }
    Ok(Probe::Effects(effects))
}

async fn effect_of(query: &mut impl Repeatable, changed: Vec<JsonObject>, baseline: &Baseline<'_>) -> ArgumentEffect {
    if changed.is_empty() {
        return ArgumentEffect::NotTried;
    }
    for arguments in changed {
        match query.repeat(arguments).await {
            Ok(data) if baseline.is_like(&data) => {}
            Err(failure) if !failure.is_about_the_query() => return ArgumentEffect::Failed(failure),
            _ => return ArgumentEffect::ChangesTheResult,
        }
    }
    ArgumentEffect::NoneSeen
}

impl Baseline<'_> {
    /// Each should change the result. There are none if this query cannot show the argument's effect.
    fn changed_queries(&self, argument: &Argument, options: Option<Vec<String>>) -> Vec<JsonObject> {
        let given = self.arguments.get(&argument.name);
        let mut values = match options {
            Some(options) if options.is_empty() => vec![json!(IMPOSSIBLE_VALUE.to_string())],
            Some(options) => options.into_iter().map(Value::from).collect(),
            None => self.other_values(argument, given),
        };
        values.retain(|value| Some(value) != given);
        values.truncate(VALUES_TRIED);

        let with_value = |value| {
            let mut arguments = self.arguments.clone();
            arguments.insert(argument.name.clone(), value);
            // Numbers never travel without their type.
            let number_type = self.tool.argument("number_type").map(|argument| &argument.kind);
            if let (Some(ArgumentKind::Choice(types)), None, "numbers") = (number_type, given, argument.name.as_str()) {
                arguments.insert("number_type".to_owned(), json!(types.first()));
            }
            arguments
        };
        values.into_iter().map(with_value).collect()
    }

    fn other_values(&self, argument: &Argument, given: Option<&Value>) -> Vec<Value> {
        let impossible =
            |start: Option<&Value>| [start.and_then(Value::as_str).unwrap_or("X"), IMPOSSIBLE_ENDING].concat();
        match (&argument.kind, given, argument.name.as_str()) {
            (ArgumentKind::Date(DayEdge::Start), ..) => vec![json!("2037-12-31")],
            (ArgumentKind::Date(DayEdge::End), ..) => vec![json!("1980-01-01")],
            (ArgumentKind::Choice(_), None, "number_type") => Vec::new(),
            (ArgumentKind::Choice(choices), ..) => choices.iter().map(|choice| json!(choice)).collect(),
            (ArgumentKind::Boolean, ..) => vec![json!(true), json!(false)],
            (ArgumentKind::Integer(_), Some(page), Paging::PAGE) => vec![json!(page.as_u64().map(|page| page + 1))],
            (ArgumentKind::Integer(_), _, Paging::LIMIT) if self.data.records.len() == 1 => Vec::new(),
            (ArgumentKind::Integer(bounds) | ArgumentKind::Decimal(bounds), ..) => {
                let least = bounds.min.clone().unwrap_or(1.into());
                let greatest = bounds.max.clone().unwrap_or(IMPOSSIBLE_VALUE.into());
                vec![least.into(), greatest.into()]
            }
            (ArgumentKind::Text, ..) => vec![json!(impossible(given))],
            (ArgumentKind::PastedList, Some(_), _)
            | (ArgumentKind::PastedList, None, "numbers")
            | (ArgumentKind::List(_), ..) => {
                vec![json!([impossible(given.and_then(|list| list.get(0)))])]
            }
            _ => Vec::new(),
        }
    }

    /// The page and the limit are left out, because a reply may only echo them.
    fn is_like(&self, other: &ReplyData) -> bool {
        let own = &self.data;
        if self.is_repeatable {
            (
                &own.records,
                &own.summary,
                &own.groups,
                &own.files,
                &own.json,
                own.total,
            ) == (
                &other.records,
                &other.summary,
                &other.groups,
                &other.files,
                &other.json,
                other.total,
            )
        } else {
            (size_of(own), own.total) == (size_of(other), other.total)
        }
    }
}

fn size_of(data: &ReplyData) -> usize {
    let options: usize = data.groups.iter().map(|group| group.options.len()).sum();
    let is_empty = data
        .json
        .chars()
        .all(|character| "[]{}".contains(character) || character.is_whitespace())
        || data.json == "null";
    let json_values = data.json.matches([':', ',']).count() + usize::from(!is_empty);
    data.records.len() + data.summary.len() + data.files.len() + options + json_values
}
