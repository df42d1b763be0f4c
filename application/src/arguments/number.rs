//! Numbers, which are refused rather than rounded.

use opsgate_domain::tool::Bounds;
use rust_decimal::Decimal;
use serde_json::{Number, Value};

use super::Problem;

/// From here on, a float cannot hold every integer. A JavaScript client has then rounded it already.
pub(super) const EXACT_FLOATS_END: f64 = (1_u64 << 53) as f64;

pub(super) fn integer(value: &Value, bounds: &Bounds) -> Result<Value, Problem> {
    let number = exact(value, bounds)?.filter(|number| !number.is_f64());
    number
        .map(Value::Number)
        .ok_or_else(|| Problem::NotAnIntegerIn(bounds.clone()))
}

pub(super) fn decimal(value: &Value, bounds: &Bounds) -> Result<Value, Problem> {
    exact(value, bounds)?
        .map(Value::Number)
        .ok_or_else(|| Problem::NotANumberIn(bounds.clone()))
}

/// `None` if it is no number within the bounds. A whole number comes back as an integer.
fn exact(value: &Value, bounds: &Bounds) -> Result<Option<Number>, Problem> {
    let text = match value {
        Value::String(text) => text.trim().to_owned(),
        other => other.to_string(),
    };
    let Some(given) = digits_of(&text) else {
        return Ok(None);
    };
    let Some(number) = given.to_string().parse().ok().filter(|number| bounds.contain(number)) else {
        return Ok(None);
    };
    if value.as_f64().is_some_and(|float| float.abs() >= EXACT_FLOATS_END) {
        return Err(Problem::LostDigits);
    }
    if digits_of(&number.to_string()) != Some(given) {
        return Err(Problem::TooManyDigits);
    }
    Ok(Some(number))
}

fn digits_of(text: &str) -> Option<Decimal> {
    let number = Decimal::from_str_exact(text).or_else(|_| Decimal::from_scientific(text));
    number.ok().map(|number| number.normalize())
}
