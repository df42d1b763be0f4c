//! In-memory stores for the ports that keep state. They work unless a test takes them down, they follow tokio's
//! clock, and they pass the same contract suites as the real adapters.

mod access;
mod plant;

use std::sync::{
    Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, Ordering},
};

pub use access::*;
use jiff::{Timestamp, tz::TimeZone};
use opsgate_domain::{
    call::{CallLog, CallRecord},
    clock::Clock,
    store::StoreError,
};
pub use plant::*;
use tokio::time::Instant;

/// A store whose whole content is a `T`.
#[derive(Default)]
pub struct Fake<T> {
    content: Mutex<T>,
    is_down: AtomicBool,
    is_read_only: AtomicBool,
}

impl<T> Fake<T> {
    /// For a test to prepare or to look at, even while the store is down.
    pub fn content(&self) -> MutexGuard<'_, T> {
        self.content.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn go_down(&self) {
        self.is_down.store(true, Ordering::Relaxed);
    }

    pub fn come_back(&self) {
        self.is_down.store(false, Ordering::Relaxed);
    }

    /// Like a replica. The sessions, the tickets and the quota do not heed it.
    pub fn become_read_only(&self) {
        self.is_read_only.store(true, Ordering::Relaxed);
    }

    fn reach_to_change(&self) -> Result<MutexGuard<'_, T>, StoreError> {
        if self.is_read_only.load(Ordering::Relaxed) {
            return Err(StoreError::new("the fake store is read-only"));
        }
        self.reach()
    }

    fn reach(&self) -> Result<MutexGuard<'_, T>, StoreError> {
        if self.is_down.load(Ordering::Relaxed) {
            return Err(StoreError::new("the fake store is down"));
        }
        Ok(self.content())
    }
}

/// `tool outcome cause` for each record.
pub type FakeCallLog = Fake<Vec<String>>;

impl CallLog for FakeCallLog {
    fn record(&self, record: &CallRecord<'_>) {
        let cause = record.cause.unwrap_or("-");
        self.content()
            .push(format!("{} {} {cause}", record.tool, record.outcome));
    }
}

/// It runs with tokio's clock, which a test can pause and advance.
pub struct FakeClock {
    start: Timestamp,
    started: Instant,
}

impl Default for FakeClock {
    fn default() -> Self {
        Self::starting_at(Timestamp::now())
    }
}

impl FakeClock {
    pub fn starting_at(start: Timestamp) -> Self {
        Self {
            start,
            started: Instant::now(),
        }
    }
}

impl Clock for FakeClock {
    fn now(&self) -> Timestamp {
        self.start + self.started.elapsed()
    }

    fn time_zone(&self) -> TimeZone {
        TimeZone::UTC
    }
}
