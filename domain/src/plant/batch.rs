use std::fmt;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{digest::Digest, non_empty::NonEmpty, text::printable};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PointWrite {
    pub point_id: String,
    pub value: String,
}

/// Points that are sent in one request. It serialises to the platform's request body.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch {
    pub points: NonEmpty<PointWrite>,
    pub from: String,
}

impl PointWrite {
    /// The same for every spelling of the id that a platform may take for the same point.
    pub fn normalised_id(&self) -> String {
        self.point_id.to_lowercase()
    }
}

/// The same for values with the same effect: `7.0` becomes `7`.
pub(super) fn normalised_value(value: &str) -> String {
    match plain_decimal(value) {
        Some(number) => number.normalize().to_string(),
        None => value.to_owned(),
    }
}

impl fmt::Display for PointWrite {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} = {}", printable(&self.point_id), printable(&self.value))
    }
}

impl Batch {
    /// What `from` is unless the caller says otherwise.
    pub const DEFAULT_FROM: &str = "M2_BACKEND";

    /// The same for batches with the same effect, however a retry orders or spells them.
    pub fn effect(&self) -> Digest {
        let normalised = |point: &PointWrite| (point.normalised_id(), normalised_value(&point.value));
        let mut points: Vec<_> = self.points.iter().map(normalised).collect();
        points.sort();
        Digest::of(json!(points).to_string())
    }
}

/// Reads `-7.50`, exactly. Other spellings (`1e1`, `+7`, `.5`, `010`) mean different things to
/// different parsers, and the platform's is unknown.
pub fn plain_decimal(text: &str) -> Option<Decimal> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let has_leading_zero = whole.len() > 1 && whole.starts_with('0');
    if !is_digits(whole) || !is_digits(fraction) || has_leading_zero {
        return None;
    }
    Decimal::from_str_exact(text).ok()
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
