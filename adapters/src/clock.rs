//! The machine's clock, and its time zones.

use jiff::{
    Timestamp,
    fmt::temporal::DateTimeParser,
    tz::{Offset, TimeZone},
};
use opsgate_domain::clock::Clock;

pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn time_zone(&self) -> TimeZone {
        TimeZone::system()
    }
}

/// Reads `Asia/Shanghai`, `+08:00` or `UTC+8`. The last means eight hours east, as people intend it.
pub fn read_time_zone(text: &str) -> Option<TimeZone> {
    let text = text.trim().to_uppercase();
    let offset = text.trim_start_matches("UTC").trim_start_matches("GMT");
    if !offset.starts_with(['+', '-']) {
        return TimeZone::get(&text).ok();
    }
    match offset.parse::<i8>() {
        Ok(hours) => Some(TimeZone::fixed(Offset::from_hours(hours).ok()?)),
        Err(_) => DateTimeParser::new().parse_time_zone(offset).ok(),
    }
}
