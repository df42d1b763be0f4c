//! The result of `project_list`, which is the gateway's own.

use opsgate_domain::plant::{Limit, PointRule, Project, WritePolicy};
use serde::Serialize;
use serde_json::{Number, Value, json};

#[derive(Serialize)]
pub(super) struct ListedProject<'a> {
    project_key: &'a str,
    project_name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    writable_points: Option<Vec<Value>>,
}

/// `policy` is given where the caller may write.
pub(super) fn entry<'a>(project: &'a Project, policy: Option<&WritePolicy>) -> ListedProject<'a> {
    ListedProject {
        project_key: &project.key,
        project_name: &project.name,
        writable_points: policy.map(|policy| policy.rules.iter().map(describe).collect()),
    }
}

fn describe(rule: &PointRule) -> Value {
    let id = rule.points.to_string();
    match &rule.limit {
        Limit::Range { min, max } => json!({"id": id, "min": as_number(min), "max": as_number(max)}),
        Limit::Values(values) => json!({"id": id, "values": values}),
        Limit::AnyValue => json!({"id": id, "any_value": true}),
    }
}

fn as_number(limit: impl ToString) -> Option<Number> {
    limit.to_string().parse().ok()
}
