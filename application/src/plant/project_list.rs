//! `project_list`, whose result is the gateway's own.

use jiff::SignedDuration;
use opsgate_domain::{
    JsonObject,
    access::Caller,
    plant::{Limit, PointRule, Project, ProjectZone, StrategySearch},
};
use serde::Serialize;
use serde_json::{Number, json};

use super::PlantConnector;
use crate::{Failure, ToolOutput};

#[derive(Serialize)]
struct ListedProject<'a> {
    project_key: &'a str,
    project_name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    now: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    writable_points: Option<Vec<JsonObject>>,
}

impl PlantConnector {
    pub(super) async fn list_projects(&self, caller: &Caller) -> Result<ToolOutput, Failure> {
        let projects = self.state.directory.projects().await?;
        let policies = self.policies_for(caller);
        let grant = caller.projects();
        let mut listed = Vec::new();
        for project in projects.usable(&grant) {
            let policy = policies.of(project).ok().filter(|_| caller.may_write_to(&project.key));
            listed.push(ListedProject {
                project_key: &project.key,
                project_name: &project.name,
                now: self.local_time(project),
                writable_points: policy.map(|policy| policy.rules.iter().map(describe).collect()),
            });
        }
        Ok(ToolOutput::json(json!({"projects": listed}).to_string()))
    }

    /// A model knows neither the time nor the plant's zone, and needs both for a strategy search.
    fn local_time(&self, project: &Project) -> Option<String> {
        let clock = &self.state.ports.clock;
        let zone = match (&project.time_zone, &self.settings.time_zone) {
            (ProjectZone::Own(zone), _) | (ProjectZone::NotStated, Some(zone)) => zone.clone(),
            (ProjectZone::NotStated, None) => clock.time_zone(),
            (ProjectZone::Unreadable, _) => return None,
        };
        Some(StrategySearch::end_at(clock.now(), zone))
    }
}

fn describe(rule: &PointRule) -> JsonObject {
    let mut described = JsonObject::new();
    let mut add = |key: &str, value| described.insert(key.to_owned(), value);
    add("id", json!(rule.points.to_string()));
    match &rule.limit {
        Limit::Range { min, max } => {
            add("min", json!(as_number(min)));
            add("max", json!(as_number(max)))
        }
        Limit::Values(values) => add("values", json!(values)),
        Limit::AnyValue => add("any_value", json!(true)),
    };
    if !rule.min_interval.is_zero() {
        let min_interval = SignedDuration::try_from(rule.min_interval).unwrap_or_default();
        add("min_interval", json!(format!("{min_interval:#}")));
        add("safe_values", json!(rule.safe_values));
    }
    described
}

fn as_number(limit: impl ToString) -> Option<Number> {
    limit.to_string().parse().ok()
}
