//! An amount of something, of which one session can hold at most a quarter.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use compact_str::CompactString;
use opsgate_domain::backend::MAX_WAITING;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// The start of a session's hash. `None` is the local caller or the gateway itself, who may take everything.
pub(crate) type Owner = Option<CompactString>;

pub(crate) struct FairPool {
    size: u32,
    all: Arc<Semaphore>,
    /// A session's share lives as long as the session holds or waits for any of it.
    shares: Mutex<HashMap<CompactString, Weak<Semaphore>>>,
    /// Those who wait for their own share take no room here.
    queue: Semaphore,
}

/// Dropping it gives the amount back.
pub(crate) struct Taken {
    _of_share: Option<OwnedSemaphorePermit>,
    of_all: OwnedSemaphorePermit,
}

impl FairPool {
    pub(crate) fn new(size: u32) -> Self {
        Self {
            size,
            all: Arc::new(Semaphore::new(size as usize)),
            shares: Mutex::default(),
            queue: Semaphore::new(MAX_WAITING),
        }
    }

    pub(crate) fn most_for(&self, owner: &Owner) -> u32 {
        if owner.is_some() {
            self.size.div_ceil(4)
        } else {
            self.size
        }
    }

    /// Waits in turn. `None` if too many wait already. More than the owner may have counts as all of that.
    pub(crate) async fn take(&self, owner: &Owner, amount: u32) -> Option<Taken> {
        let amount = amount.min(self.most_for(owner));
        let of_share = match owner {
            Some(session) => Some(
                self.share_of(session, self.most_for(owner))
                    .acquire_many_owned(amount)
                    .await
                    .ok()?,
            ),
            None => None,
        };
        let of_all = match self.all.clone().try_acquire_many_owned(amount) {
            Ok(permit) => permit,
            Err(_) => {
                let _in_queue = self.queue.try_acquire().ok()?;
                self.all.clone().acquire_many_owned(amount).await.ok()?
            }
        };
        Some(Taken {
            _of_share: of_share,
            of_all,
        })
    }

    fn share_of(&self, session: &CompactString, size: u32) -> Arc<Semaphore> {
        let mut shares = self.shares.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(share) = shares.get(session).and_then(Weak::upgrade) {
            return share;
        }
        if shares.len() == shares.capacity() {
            shares.retain(|_, share| share.strong_count() > 0);
            // Or the next sweep might come at once.
            let live = shares.len();
            shares.reserve(live);
        }
        let share = Arc::new(Semaphore::new(size as usize));
        shares.insert(session.clone(), Arc::downgrade(&share));
        share
    }
}

impl Taken {
    pub(crate) fn amount(&self) -> u32 {
        self.of_all.num_permits() as u32
    }
}
