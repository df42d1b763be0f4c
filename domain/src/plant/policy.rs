use std::{
    collections::{HashMap, HashSet},
    fmt,
    ops::Deref,
    sync::Arc,
    time::Duration,
};

use rust_decimal::Decimal;

use super::{
    Batch, PointPattern, PointWrite, Project, batch::normalised_value, plain_decimal, point_pattern::check_point_id,
};
use crate::{access::Way, backend::BaseUrl, non_empty::NonEmpty, text::is_unprintable};

/// Gives the policies as the settings have them at this moment.
pub trait PolicySource: Send + Sync {
    fn current(&self) -> Policies;
}

#[derive(Debug, Clone, Default)]
pub struct Policies {
    /// By project key. Writes are off for every other project.
    pub by_project: Arc<HashMap<String, WritePolicy>>,
    /// Why the settings cannot be read now. `by_project` is then the last that could, and is good only for listing.
    pub problem: Option<String>,
}

/// Why a project has no policy in force.
#[derive(Debug, PartialEq)]
pub enum WritesOff<'a> {
    NoPolicy,
    ReviewedForAnotherAddress(&'a BaseUrl),
}

impl Policies {
    pub fn of(&self, project: &Project) -> Result<&WritePolicy, WritesOff<'_>> {
        let policy = self.by_project.get(&project.key).ok_or(WritesOff::NoPolicy)?;
        if policy.base_url != project.base_url {
            return Err(WritesOff::ReviewedForAnotherAddress(&policy.base_url));
        }
        Ok(policy)
    }
}

/// What a security review allowed to be written to one project.
#[derive(Debug, Clone, PartialEq)]
pub struct WritePolicy {
    /// Another application edits the projects row, and an approval must not follow it elsewhere.
    pub base_url: BaseUrl,
    pub review: String,
    pub confirm: Asker,
    /// If set, the yes must come from another person, and both must have signed in this way.
    pub second_person: Option<Way>,
    pub rules: NonEmpty<PointRule>,
}

/// Who asks the person before a write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    /// In the client's own form if it has one, else in a browser.
    Gateway,
    Browser,
    Client,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PointRule {
    pub points: PointPattern,
    pub limit: Limit,
    /// How long a point is left alone after anyone has written it. It may be zero.
    pub min_interval: Duration,
    /// Values, such as off, that need not wait for the interval.
    pub safe_values: Vec<String>,
}

impl PointRule {
    /// With no interval.
    pub fn new(points: PointPattern, limit: Limit) -> Self {
        Self {
            points,
            limit,
            min_interval: Duration::ZERO,
            safe_values: Vec::new(),
        }
    }

    fn is_safe(&self, value: &str) -> bool {
        self.safe_values
            .iter()
            .any(|safe| normalised_value(safe) == normalised_value(value))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Limit {
    Range { min: Decimal, max: Decimal },
    Values(NonEmpty<String>),
    AnyValue,
}

/// A batch that a policy has passed. Only this can be sent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ApprovedBatch(Batch);

/// Why one point stops its batch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Violation {
    pub point: PointWrite,
    pub reason: String,
}

impl WritePolicy {
    /// Passes the batch as it is, or lists every offending point.
    pub fn check(&self, batch: &Batch) -> Result<ApprovedBatch, Vec<Violation>> {
        let mut seen = HashSet::new();
        let mut violations = Vec::new();
        for point in batch.points.iter() {
            let checked = if seen.insert(point.normalised_id()) {
                self.check_point(point)
            } else {
                Err("the point is named twice".to_owned())
            };
            if let Err(reason) = checked {
                violations.push(Violation {
                    point: point.clone(),
                    reason,
                });
            }
        }
        if violations.is_empty() {
            Ok(ApprovedBatch(batch.clone()))
        } else {
            Err(violations)
        }
    }

    /// The longest interval that a rule sets for this point and value.
    pub fn min_interval(&self, point: &PointWrite) -> Duration {
        let rules = self
            .rules_that_bind(&point.point_id)
            .filter(|rule| !rule.is_safe(&point.value));
        rules.map(|rule| rule.min_interval).max().unwrap_or_default()
    }

    /// All that a value of this point must satisfy.
    pub fn limits_of(&self, point_id: &str) -> Vec<Limit> {
        self.rules_that_bind(point_id).map(|rule| rule.limit.clone()).collect()
    }

    fn check_point(&self, PointWrite { point_id, value }: &PointWrite) -> Result<(), String> {
        check_point_id(point_id).map_err(|error| format!("the point id {error}"))?;
        if value.trim().is_empty() || value.contains(is_unprintable) {
            return Err("the value is empty, is neither text nor a number, or holds invisible characters".to_owned());
        }
        if !self.rules.iter().any(|rule| rule.points.matches_exactly(point_id)) {
            return Err("no rule allows this point".to_owned());
        }

        let broken_rules: Vec<_> = self
            .rules_that_bind(point_id)
            .filter(|rule| !rule.limit.allows(value))
            .map(|rule| format!("rule {} allows {}", rule.points, rule.limit))
            .collect();
        if broken_rules.is_empty() {
            Ok(())
        } else {
            Err(broken_rules.join("; "))
        }
    }

    /// In any letter case, so that another spelling of a point cannot slip past its limit.
    fn rules_that_bind(&self, point_id: &str) -> impl Iterator<Item = &PointRule> {
        self.rules
            .iter()
            .filter(|rule| rule.points.matches_in_any_case(point_id))
    }
}

impl Limit {
    pub fn allows(&self, value: &str) -> bool {
        match self {
            Self::Range { min, max } => plain_decimal(value).is_some_and(|number| (*min..=*max).contains(&number)),
            Self::Values(values) => values.iter().any(|allowed| allowed == value),
            Self::AnyValue => true,
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Range { min, max } => write!(formatter, "a plain decimal number from {min} to {max}"),
            Self::Values(values) => write!(formatter, "only {:?}", values.as_slice()),
            Self::AnyValue => formatter.write_str("any value"),
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.point, self.reason)
    }
}

impl Deref for ApprovedBatch {
    type Target = Batch;

    fn deref(&self) -> &Batch {
        &self.0
    }
}
