//! `[plant]`, with the write policies.

use std::{collections::HashMap, num::NonZeroU16, sync::Arc};

use opsgate_adapters::{plant::LoginFields, upstream::DEFAULT_MAX_IN_FLIGHT};
use opsgate_application::plant::PlantSettings;
use opsgate_domain::{
    access::Way,
    backend::BaseUrl,
    non_empty::NonEmpty,
    plant::{Asker, Limit, PointRule, Policies, RECORD_LIFETIME, WritePolicy, plain_decimal},
};
use serde::Deserialize;
use serde_json::Value;
use serde_with::{DisplayFromStr, serde_as};

use super::values::{List, Period, Zone};

#[serde_as]
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PlantSection {
    pub timeout: Period,
    #[serde_as(as = "DisplayFromStr")]
    pub max_in_flight: NonZeroU16,
    pub token_ttl: Period,
    pub expired_token_codes: List<i64>,
    pub login_fields: CheckedLoginFields,
    pub timezone: Option<Zone>,
    writes: HashMap<String, Policy>,
}

#[derive(Default, Deserialize)]
#[serde(try_from = "LoginFields")]
pub(crate) struct CheckedLoginFields(pub LoginFields);

#[derive(Deserialize)]
#[serde(try_from = "PolicyText")]
struct Policy {
    /// As yet without its second person, whose way is in another section.
    policy: WritePolicy,
    needs_second_person: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PolicyText {
    base_url: BaseUrl,
    review: String,
    #[serde(default)]
    confirm: String,
    #[serde(default)]
    second_person: bool,
    points: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(try_from = "RuleText")]
struct Rule(PointRule);

/// Limits are read as text: a TOML number arrives as its shortest decimal spelling.
#[serde_as]
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleText {
    id: String,
    min: Option<String>,
    max: Option<String>,
    values: Option<Vec<Value>>,
    #[serde_as(as = "DisplayFromStr")]
    #[serde(default)]
    any_value: bool,
    min_interval: Option<Period>,
    #[serde(default)]
    safe_values: Vec<Value>,
}

impl PlantSection {
    pub(crate) fn settings(&self) -> PlantSettings {
        PlantSettings {
            timeout: self.timeout.0,
            time_zone: self.timezone.clone().map(|zone| zone.0),
        }
    }

    /// The key of a project whose policy needs one.
    pub(super) fn needs_second_person(&self) -> Option<&String> {
        self.writes
            .iter()
            .find(|(_, stated)| stated.needs_second_person)
            .map(|(key, _)| key)
    }

    pub(super) fn policies(&self, approvers_from: Option<Way>) -> Policies {
        let by_project = self.writes.iter().map(|(key, stated)| {
            let second_person = approvers_from.filter(|_| stated.needs_second_person);
            (
                key.clone(),
                WritePolicy {
                    second_person,
                    ..stated.policy.clone()
                },
            )
        });
        Policies {
            by_project: Arc::new(by_project.collect()),
            problem: None,
        }
    }
}

impl Default for PlantSection {
    fn default() -> Self {
        Self {
            timeout: Period::seconds(15),
            max_in_flight: DEFAULT_MAX_IN_FLIGHT,
            token_ttl: Period::seconds(30 * 60),
            expired_token_codes: List(vec![401]),
            login_fields: CheckedLoginFields::default(),
            timezone: None,
            writes: HashMap::new(),
        }
    }
}

impl TryFrom<LoginFields> for CheckedLoginFields {
    type Error = &'static str;

    fn try_from(keys: LoginFields) -> Result<Self, Self::Error> {
        if keys.username.is_empty() || keys.password.is_empty() || keys.username == keys.password {
            return Err("username and password must name two different keys");
        }
        Ok(Self(keys))
    }
}

impl TryFrom<PolicyText> for Policy {
    type Error = &'static str;

    fn try_from(
        PolicyText {
            base_url,
            review,
            confirm,
            second_person,
            points,
        }: PolicyText,
    ) -> Result<Self, Self::Error> {
        if review.trim().is_empty() {
            return Err("review must name the security review that approved this policy");
        }
        let confirm = match confirm.trim().to_lowercase().as_str() {
            "gateway" => Asker::Gateway,
            "client" => Asker::Client,
            "browser" => Asker::Browser,
            _ => return Err("confirm must be \"gateway\", \"browser\" or \"client\""),
        };
        if second_person && confirm != Asker::Browser {
            return Err("second_person needs confirm = \"browser\"");
        }
        let rules = NonEmpty::new(points.into_iter().map(|rule| rule.0).collect())
            .ok_or("points must hold at least one rule")?;
        let policy = WritePolicy {
            base_url,
            review,
            confirm,
            second_person: None,
            rules,
        };
        Ok(Self {
            policy,
            needs_second_person: second_person,
        })
    }
}

impl TryFrom<RuleText> for Rule {
    type Error = String;

    fn try_from(rule: RuleText) -> Result<Self, Self::Error> {
        let limit = match (rule.min, rule.max, rule.values, rule.any_value) {
            (Some(min), Some(max), None, false) => range(&min, &max)?,
            (None, None, Some(values), false) => {
                Limit::Values(NonEmpty::new(texts(values)?).ok_or("values must not be empty")?)
            }
            (None, None, None, true) => Limit::AnyValue,
            _ => {
                return Err(
                    "a rule takes exactly one of: min together with max, values, or any_value = true".to_owned(),
                );
            }
        };
        let points = rule.id.parse().map_err(|error| format!("id {error}"))?;
        let min_interval = rule.min_interval.map(|interval| interval.0).unwrap_or_default();
        let rule = PointRule {
            points,
            limit,
            min_interval,
            safe_values: texts(rule.safe_values)?,
        };
        check_interval(&rule)?;
        Ok(Self(rule))
    }
}

fn check_interval(rule: &PointRule) -> Result<(), &'static str> {
    if rule.min_interval > RECORD_LIFETIME {
        return Err("min_interval must be at most 30d");
    }
    if rule.min_interval.is_zero() && !rule.safe_values.is_empty() {
        return Err("safe_values are only exempt from min_interval, which this rule lacks");
    }
    if !rule.safe_values.iter().all(|value| rule.limit.allows(value)) {
        return Err("safe_values must be values that the rule allows");
    }
    Ok(())
}

fn range(min: &str, max: &str) -> Result<Limit, &'static str> {
    let (Some(min), Some(max)) = (plain_decimal(min), plain_decimal(max)) else {
        return Err("min and max must be plain decimal numbers");
    };
    if min > max {
        return Err("min is greater than max");
    }
    Ok(Limit::Range { min, max })
}

fn texts(values: Vec<Value>) -> Result<Vec<String>, &'static str> {
    let mut texts = Vec::new();
    for value in values {
        match value {
            Value::String(text) => texts.push(text),
            Value::Number(number) if number.is_i64() => texts.push(number.to_string()),
            // TOML has forgotten whether a float was written 1.0 or 1.00, and values are compared as text.
            _ => return Err("values must be in quotes"),
        }
    }
    Ok(texts)
}
