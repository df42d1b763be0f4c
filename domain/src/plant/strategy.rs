//! A strategy is one set of values that an AI system recommended at one time.

use jiff::{Timestamp, tz::TimeZone};
use serde::Serialize;

use super::{Control, PageRequest, SystemCode};
use crate::non_empty::NonEmpty;

/// What the gateway knows of a strategy.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Strategy {
    /// Whether the system carried it out by itself.
    pub control: Control,
}

/// It serialises to the platform's request body.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct StrategySearch {
    pub codes: NonEmpty<SystemCode>,
    /// The latest creation time, in the plant's local time. The platform has no earliest one.
    pub end: String,
    #[serde(flatten)]
    pub page: PageRequest,
    pub order: String,
}

impl StrategySearch {
    pub const NEWEST_FIRST: &str = "-create_time";

    /// A time in the form that `end` takes.
    pub fn end_at(time: Timestamp, zone: TimeZone) -> String {
        zone.to_datetime(time).strftime("%F %T").to_string()
    }
}
