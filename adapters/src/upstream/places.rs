//! Keeps the requests to a back end within `max_in_flight`, and meters them.

use std::{num::NonZeroU16, sync::Arc, time::Instant};

use opsgate_domain::backend::{MAX_WAITING, UpstreamError};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout_at,
};

use crate::telemetry::BackendMeters;

pub(super) struct Places {
    in_flight: Arc<Semaphore>,
    waiting: Semaphore,
    meters: Arc<BackendMeters>,
}

/// The right to have one request in flight. It meters the request even if that is cancelled.
pub(super) struct Place {
    _permit: OwnedSemaphorePermit,
    meters: Arc<BackendMeters>,
    taken: Instant,
}

impl Places {
    pub(super) fn new(max_in_flight: NonZeroU16, meters: BackendMeters) -> Self {
        Self {
            in_flight: Arc::new(Semaphore::new(max_in_flight.get().into())),
            waiting: Semaphore::new(MAX_WAITING),
            meters: Arc::new(meters),
        }
    }

    pub(super) async fn take(&self, deadline: Instant) -> Result<Place, UpstreamError> {
        let permit = match self.in_flight.clone().try_acquire_owned() {
            Ok(permit) => Some(permit),
            Err(_) => self.wait(deadline).await?,
        };
        let taken = Instant::now();
        let permit = permit
            .filter(|_| taken < deadline)
            .ok_or(UpstreamError::TimedOutWaiting)?;
        self.meters.in_flight.inc();
        Ok(Place {
            _permit: permit,
            meters: self.meters.clone(),
            taken,
        })
    }

    /// `None` if the deadline came first.
    async fn wait(&self, deadline: Instant) -> Result<Option<OwnedSemaphorePermit>, UpstreamError> {
        let _in_queue = self.waiting.try_acquire().or(Err(UpstreamError::Overloaded))?;
        match timeout_at(deadline.into(), self.in_flight.clone().acquire_owned()).await {
            Ok(permit) => Ok(permit.ok()),
            Err(_) => Ok(None),
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.meters.in_flight.dec();
        self.meters.seconds.observe(self.taken.elapsed().as_secs_f64());
    }
}
