//! The time of day.

use jiff::Timestamp;

/// Tells the time that is stored or shared with other processes.
pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;
}
