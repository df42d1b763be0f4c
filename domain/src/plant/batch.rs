use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{backend::BaseUrl, digest::Digest, non_empty::NonEmpty};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PointWrite {
    pub point_id: String,
    pub value: String,
}

/// Points that are sent together or not at all. It serialises to the platform's request body.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Batch {
    pub points: NonEmpty<PointWrite>,
    pub from: String,
}

impl Batch {
    /// The same for batches with the same effect on a platform, however a retry orders or spells them.
    pub fn effect_on(&self, platform: &BaseUrl) -> Digest {
        let effect = |point: &PointWrite| {
            let number = plain_decimal(&point.value).map(|number| number.normalize().to_string());
            (
                point.point_id.to_lowercase(),
                number.unwrap_or_else(|| point.value.clone()),
            )
        };
        let mut effects: Vec<_> = self.points.iter().map(effect).collect();
        effects.sort();
        Digest::of(json!([platform, effects]).to_string())
    }
}

/// Reads `-7.50`, exactly. Other spellings (`1e1`, `+7`, `.5`, `010`) mean different things to
/// different parsers, and the platform's is unknown.
pub fn plain_decimal(text: &str) -> Option<Decimal> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_plain = is_digits(whole) && is_digits(fraction) && (whole == "0" || !whole.starts_with('0'));
    Decimal::from_str_exact(text).ok().filter(|_| is_plain)
}
