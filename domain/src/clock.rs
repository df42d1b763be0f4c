//! The time of day.

use jiff::Timestamp;

/// Tells the time that is stored or shared with other processes.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;
}
