//! Keeps the requests to each platform within `max_in_flight`, and meters them.

use std::{
    collections::HashMap,
    num::NonZeroU16,
    sync::{Arc, Mutex, PoisonError},
    time::Instant,
};

use compact_str::CompactString;
use opsgate_domain::backend::UpstreamError;
use tokio::time::timeout_at;

use super::{Errand, Trip};
use crate::{
    fairness::{FairPool, Tab, Taken},
    telemetry::BackendMeters,
};

pub(super) struct Places {
    max_in_flight: NonZeroU16,
    by_platform: Mutex<HashMap<CompactString, Arc<Lanes>>>,
    meters: Arc<BackendMeters>,
}

struct Lanes {
    usual: FairPool,
    urgent: FairPool,
}

/// The right to have one request in flight. It meters the request even if that is cancelled.
pub(super) struct Place {
    _taken: Taken,
    meters: Arc<BackendMeters>,
    since: Instant,
}

impl Places {
    pub(super) fn new(max_in_flight: NonZeroU16, meters: BackendMeters) -> Self {
        Self {
            max_in_flight,
            by_platform: Mutex::default(),
            meters: Arc::new(meters),
        }
    }

    pub(super) async fn take(&self, trip: Trip<'_>) -> Result<Place, UpstreamError> {
        let (lanes, owner) = (self.lanes_of(trip.platform), Tab::current_owner());
        let lane = if trip.errand == Errand::Urgent {
            &lanes.urgent
        } else {
            &lanes.usual
        };
        let taken = timeout_at(trip.deadline.into(), lane.take(&owner, 1)).await;
        let since = Instant::now();
        let taken = taken
            .ok()
            .filter(|_| since < trip.deadline)
            .ok_or(UpstreamError::TimedOutWaiting)?;
        let place = Place {
            _taken: taken.ok_or(UpstreamError::Overloaded)?,
            meters: self.meters.clone(),
            since,
        };
        self.meters.in_flight.inc();
        Ok(place)
    }

    fn lanes_of(&self, platform: &str) -> Arc<Lanes> {
        let mut by_platform = self.by_platform.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(lanes) = by_platform.get(platform) {
            return lanes.clone();
        }
        let lane = || FairPool::new(self.max_in_flight.get().into());
        let lanes = Arc::new(Lanes {
            usual: lane(),
            urgent: lane(),
        });
        by_platform.insert(platform.into(), lanes.clone());
        lanes
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.meters.in_flight.dec();
        self.meters.seconds.observe(self.since.elapsed().as_secs_f64());
    }
}
