//! Pauses logins after a refusal, so that an eager agent does not lock the account.

use std::{sync::Arc, time::Duration};

use opsgate_domain::{
    digest::Digest,
    login::{LoginRefusals, SHORT_PAUSE, pause_after},
};
use tokio::time::{Instant, timeout};

use super::{Login, NoToken};
use crate::Failure;

/// Kept in memory, which always works, and in a store, where the next `opsgate call` and other instances find it.
/// The store gets a `time_limit` each time, and a login goes on without it.
pub(super) struct LoginPause {
    credentials: Digest,
    shared: Arc<dyn LoginRefusals>,
    refusals_in_a_row: u32,
    current: Option<Pause>,
}

struct Pause {
    until: Instant,
    /// What calls are told until then.
    failure: Failure,
}

impl LoginPause {
    pub(super) fn new(credentials: Digest, shared: Arc<dyn LoginRefusals>) -> Self {
        Self {
            credentials,
            shared,
            refusals_in_a_row: 0,
            current: None,
        }
    }

    /// It fails while the pause lasts.
    pub(super) async fn check(&self, login: &impl Login, time_limit: Duration) -> Result<(), Failure> {
        if let Some(pause) = &self.current
            && Instant::now() < pause.until
        {
            return Err(pause.failure.clone());
        }
        if let Ok(Ok(true)) = timeout(time_limit, self.shared.is_paused(&self.credentials)).await {
            return Err(login.failure(NoToken::Resting));
        }
        Ok(())
    }

    /// After a refused login. It gives what the caller is told.
    pub(super) async fn begin<L: Login>(&mut self, login: &L, reason: L::Reason, time_limit: Duration) -> Failure {
        self.refusals_in_a_row = match timeout(time_limit, self.shared.count(&self.credentials)).await {
            Ok(Ok(in_all_processes)) => in_all_processes,
            _ => self.refusals_in_a_row + 1,
        };
        let duration = pause_after(self.refusals_in_a_row);
        timeout(time_limit, self.shared.pause(&self.credentials, duration))
            .await
            .ok();

        let failure = login.failure(NoToken::Refused {
            reason,
            pause: duration,
        });
        self.current = Some(Pause {
            until: Instant::now() + duration,
            failure: failure.clone(),
        });
        failure
    }

    /// After an answer that was no refusal. It neither counts nor reaches other processes.
    pub(super) fn begin_short(&mut self, failure: Failure) -> Failure {
        self.current = Some(Pause {
            until: Instant::now() + SHORT_PAUSE,
            failure: failure.clone(),
        });
        failure
    }

    /// After a successful login.
    pub(super) async fn end(&mut self, time_limit: Duration) {
        self.refusals_in_a_row = 0;
        timeout(time_limit, self.shared.forget(&self.credentials)).await.ok();
    }
}
