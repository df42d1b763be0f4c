//! Finds the arguments that a route ignores, by repeating a read with each changed in turn.

use opsgate_domain::{
    JsonObject,
    access::Caller,
    call::RequestId,
    paging::Paging,
    records::ReplyData,
    tool::{Argument, ArgumentKind, DayEdge},
};
use serde_json::{Value, json};

use super::{FreightConnector, FreightTool, failure, filter_check::FilterCheck, query::ReadyQuery};
use crate::{Failure, arguments, connector::call_context};

/// Several, because all the records may happen to have the first.
const VALUES_TRIED: usize = 3;
/// After a real number, so that a route that reads only the start of it is found out too.
const IMPOSSIBLE_ENDING: &str = "-0PROBE0";
const IMPOSSIBLE_VALUE: &str = "987654321";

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

/// What the unchanged query gives.
struct Baseline {
    data: ReplyData,
    /// If not, as with signed links, only the number of records can be compared.
    is_repeatable: bool,
}

impl FreightConnector {
    /// The tool must be a read.
    pub(crate) async fn probe(
        &self,
        tool: &FreightTool,
        arguments: JsonObject,
        caller: &Caller,
    ) -> Result<Probe, Failure> {
        let definition = tool.definition();
        let arguments = arguments::read(definition.arguments(), arguments).map_err(failure::of_argument)?;
        let mut query = self
            .prepare(tool, arguments, caller, &RequestId::new(caller.transport))
            .await?;
        let data = query.repeat_with(JsonObject::new()).await?;
        if size_of(&data) == 0 {
            return Ok(Probe::NothingToCompare);
        }
        let is_repeatable = query.repeat_with(JsonObject::new()).await? == data;
        let baseline = Baseline { data, is_repeatable };

        let mut effects = Vec::new();
        for argument in definition.arguments() {
            let changes = self.changes_of(argument, &query, &baseline).await?;
            effects.push((argument.name.clone(), query.effect_of(changes, &baseline).await));
        }
        Ok(Probe::Effects(effects))
    }

    /// Each should change the result. There are none if this query cannot show the argument's effect.
    async fn changes_of(
        &self,
        argument: &Argument,
        query: &ReadyQuery<'_>,
        baseline: &Baseline,
    ) -> Result<Vec<JsonObject>, Failure> {
        let given = query.arguments.get(&argument.name);
        let filter = query
            .tool
            .filters
            .iter()
            .find(|filter| filter.argument == argument.name);
        let mut values = match filter {
            Some(filter) => {
                let known = FilterCheck::new(self, query.tool, &query.employee)
                    .values_of(filter)
                    .await?;
                let mut values: Vec<_> = known.into_iter().map(Value::from).collect();
                if values.is_empty() {
                    values.push(json!(IMPOSSIBLE_VALUE));
                }
                values
            }
            None => other_values(argument, given, baseline),
        };
        values.retain(|value| Some(value) != given);
        values.truncate(VALUES_TRIED);

        let change = |value| {
            let mut change = JsonObject::from_iter([(argument.name.clone(), value)]);
            // Numbers never travel without their type.
            if let (Some(ArgumentKind::Choice(types)), None, "numbers") = (
                query
                    .tool
                    .definition()
                    .argument("number_type")
                    .map(|argument| &argument.kind),
                given,
                argument.name.as_str(),
            ) {
                change.insert("number_type".to_owned(), json!(types.first()));
            }
            change
        };
        Ok(values.into_iter().map(change).collect())
    }
}

fn other_values(argument: &Argument, given: Option<&Value>, baseline: &Baseline) -> Vec<Value> {
    let impossible = |start: Option<&Value>| [start.and_then(Value::as_str).unwrap_or("X"), IMPOSSIBLE_ENDING].concat();
    match (&argument.kind, given) {
        (ArgumentKind::Date(DayEdge::Start), _) => vec![json!("2037-12-31")],
        (ArgumentKind::Date(DayEdge::End), _) => vec![json!("1980-01-01")],
        (ArgumentKind::Choice(choices), Some(_)) => choices.iter().map(|choice| json!(choice)).collect(),
        (ArgumentKind::Integer { .. }, Some(page)) if argument.name == Paging::PAGE => {
            vec![json!(page.as_u64().map(|page| page + 1))]
        }
        (ArgumentKind::Integer { .. }, _) if baseline.data.records.len() > 1 => vec![json!(1)],
        (ArgumentKind::Text, _) => vec![json!(impossible(given))],
        (ArgumentKind::PastedList, Some(list)) => vec![json!([impossible(list.get(0))])],
        (ArgumentKind::PastedList, None) if argument.name == "numbers" => vec![json!([impossible(None)])],
        _ => Vec::new(),
    }
}

impl ReadyQuery<'_> {
    async fn effect_of(&mut self, changes: Vec<JsonObject>, baseline: &Baseline) -> ArgumentEffect {
        if changes.is_empty() {
            return ArgumentEffect::NotTried;
        }
        for change in changes {
            match self.repeat_with(change).await {
                Ok(data) if baseline.is_like(&data) => {}
                Err(failure) if !failure.is_about_the_query() => {
                    return ArgumentEffect::Failed(failure);
                }
                _ => return ArgumentEffect::ChangesTheResult,
            }
        }
        ArgumentEffect::NoneSeen
    }

    /// Each repeat has the tool's whole time-out.
    async fn repeat_with(&mut self, change: JsonObject) -> Result<ReplyData, Failure> {
        self.employee.context = call_context(&self.employee.context.request_id, self.tool.timeout);
        let mut arguments = self.arguments.clone();
        arguments.extend(change);
        Ok(self.employee.ask(self.tool, arguments).await?.data)
    }
}

impl Baseline {
    /// The page and the limit are left out, because a reply may only echo them.
    fn is_like(&self, other: &ReplyData) -> bool {
        let own = &self.data;
        if self.is_repeatable {
            (&own.records, &own.summary, &own.groups, own.total)
                == (&other.records, &other.summary, &other.groups, other.total)
        } else {
            (size_of(own), own.total) == (size_of(other), other.total)
        }
    }
}

fn size_of(data: &ReplyData) -> usize {
    let options: usize = data.groups.iter().map(|group| group.options.len()).sum();
    data.records.len() + data.summary.len() + options
}
