use std::collections::BTreeMap;

use jiff::{Timestamp, tz::TimeZone};
use rust_decimal::{Decimal, RoundingStrategy};

use crate::records::Scalar;

/// A key of a reply that may be shown, and what people call it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    pub key: String,
    pub label: String,
    /// `None` if its values are shown as they come.
    pub format: Option<ValueFormat>,
}

/// How a stored value is made readable. A value that does not fit is shown as it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ValueFormat {
    /// From code to label.
    Labels(BTreeMap<String, String>),
    /// From Unix seconds.
    Date(TimeZone),
    DateTime(TimeZone),
    Decimals(u32),
}

impl Field {
    pub fn new(key: &str, label: &str) -> Self {
        Self {
            key: key.to_owned(),
            label: label.to_owned(),
            format: None,
        }
    }

    pub fn is_link(&self) -> bool {
        self.key.ends_with("url")
    }
}

impl ValueFormat {
    /// `None` if the value stays as it is.
    pub fn apply(&self, value: &Scalar) -> Option<Scalar> {
        let text = match value {
            Scalar::Bool(flag) => flag.to_string(),
            other => other.to_text()?,
        };
        match self {
            Self::Labels(labels) => labels.get(&text).map(|label| Scalar::Text(label.into())),
            Self::Date(zone) => time(&text, zone, "%F"),
            Self::DateTime(zone) => time(&text, zone, "%F %T"),
            Self::Decimals(places) => {
                let rounded = rounded(&text, *places)?;
                match value {
                    Scalar::Text(_) => Some(Scalar::Text(rounded.to_string().into())),
                    _ => rounded.normalize().to_string().parse().ok().map(Scalar::Number),
                }
            }
        }
    }
}

/// PHP stores 0 for "not yet".
fn time(seconds: &str, zone: &TimeZone, pattern: &str) -> Option<Scalar> {
    let seconds = seconds.parse().ok()?;
    if seconds == 0 {
        return Some(Scalar::Null);
    }
    let local = zone.to_datetime(Timestamp::from_second(seconds).ok()?);
    Some(Scalar::Text(local.strftime(pattern).to_string().into()))
}

/// `None` if there is nothing to round.
fn rounded(text: &str, places: u32) -> Option<Decimal> {
    let number = text.parse::<Decimal>().ok().filter(|number| number.scale() > places)?;
    Some(number.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero))
}
