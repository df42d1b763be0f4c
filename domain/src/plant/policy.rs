use std::{collections::HashSet, fmt, ops::Deref};

use rust_decimal::Decimal;

use wildmatch::WildMatchPattern;

use super::{Batch, PointWrite, plain_decimal};
use crate::{
    backend::BaseUrl,
    non_empty::NonEmpty,
    text::{is_unprintable, printable},
};

/// `*` is the only wildcard: the one for single characters is NUL, which no rule may hold.
type Pattern = WildMatchPattern<'*', '\0'>;

/// What a security review allowed to be written to one project.
#[derive(Debug, Clone)]
pub struct WritePolicy {
    /// Another application edits the projects row, and an approval must not follow it elsewhere.
    pub base_url: BaseUrl,
    pub review: String,
    pub confirm: Confirm,
    pub rules: NonEmpty<PointRule>,
}

/// Who asks the person before a write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Confirm {
    Gateway,
    Client,
}

#[derive(Debug, Clone)]
pub struct PointRule {
    id: String,
    exact: Pattern,
    any_case: Pattern,
    limit: Limit,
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
            let is_repeat = !seen.insert(point.point_id.to_lowercase());
            let reason = if is_repeat {
                Some("the point is named twice".to_owned())
            } else {
                self.objection(point)
            };
            violations.extend(reason.map(|reason| Violation {
                point: point.clone(),
                reason,
            }));
        }
        if violations.is_empty() {
            Ok(ApprovedBatch(batch.clone()))
        } else {
            Err(violations)
        }
    }

    fn objection(&self, PointWrite { point_id, value }: &PointWrite) -> Option<String> {
        if !is_point_name(point_id) {
            return Some("the point id is empty, padded with spaces or holds invisible characters".to_owned());
        }
        if value.trim().is_empty() || value.contains(is_unprintable) {
            return Some("the value is empty, is neither text nor a number, or holds invisible characters".to_owned());
        }
        if !self.rules.iter().any(|rule| rule.exact.matches(point_id)) {
            return Some("no rule allows this point".to_owned());
        }

        let broken: Vec<_> = self
            .rules
            .iter()
            .filter(|rule| rule.concerns(point_id) && !rule.limit.allows(value))
            .map(|rule| format!("rule {} allows {}", rule.id, rule.limit))
            .collect();
        (!broken.is_empty()).then(|| broken.join("; "))
    }
}

impl PointRule {
    /// `None` if `id` could name no point.
    pub fn new(id: &str, limit: Limit) -> Option<Self> {
        is_point_name(id).then(|| Self {
            id: id.to_owned(),
            exact: Pattern::new(id),
            any_case: Pattern::new_case_insensitive(id),
            limit,
        })
    }

    /// A platform may ignore letter case, so another spelling must not slip past a limit.
    pub fn concerns(&self, point_id: &str) -> bool {
        self.any_case.matches(point_id)
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn limit(&self) -> &Limit {
        &self.limit
    }
}

fn is_point_name(id: &str) -> bool {
    !id.is_empty() && id.trim() == id && !id.contains(is_unprintable)
}

impl Limit {
    fn allows(&self, value: &str) -> bool {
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
            Self::Values(values) => write!(formatter, "only {:?}", &**values),
            Self::AnyValue => formatter.write_str("any value"),
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let PointWrite { point_id, value } = &self.point;
        write!(
            formatter,
            "{} = {}: {}",
            printable(point_id),
            printable(value),
            self.reason
        )
    }
}

impl Deref for ApprovedBatch {
    type Target = Batch;

    fn deref(&self) -> &Batch {
        &self.0
    }
}
