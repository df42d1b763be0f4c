//! The time of day.

use jiff::{Timestamp, tz::TimeZone};

/// Tells the time that is stored or shared with other processes.
pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;
    /// This machine's.
    fn time_zone(&self) -> TimeZone;
}
