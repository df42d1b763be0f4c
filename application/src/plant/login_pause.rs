//! Lets refused credentials rest, so that an eager agent does not lock the account.

use std::{sync::Arc, time::Duration};

use opsgate_domain::{
    code::ErrorCode,
    digest::Digest,
    plant::{LONGEST_PAUSE, PlantError, Project, RepeatGuard, pause_after},
    secret::Token,
};
use tokio::time::{Instant, timeout};

use super::result::platform_failure;
use crate::Failure;

const ADVICE: &str = "Check the project's base_url, username and password.";

/// Kept in memory, which always works, and in the guard, where the next `opsgate call` and other
/// instances find it.
pub(super) struct LoginPause {
    credentials: Digest,
    guard: Arc<dyn RepeatGuard>,
    refusals: u32,
    current: Option<(Instant, Failure)>,
}

impl LoginPause {
    pub(super) fn new(project: &Project, guard: Arc<dyn RepeatGuard>) -> Self {
        Self {
            credentials: project.credentials(),
            guard,
            refusals: 0,
            current: None,
        }
    }

    /// Logs in, unless the credentials rest.
    pub(super) async fn guard<F>(&mut self, patience: Duration, log_in: impl FnOnce() -> F) -> Result<Token, Failure>
    where
        F: Future<Output = Result<Token, PlantError>>,
    {
        if let Some((_, refusal)) = self.current.as_ref().filter(|(until, _)| Instant::now() < *until) {
            return Err(refusal.clone());
        }
        if timeout(patience, self.guard.is_claimed(&self.credentials)).await == Ok(Ok(true)) {
            let reason = format!(
                "the platform has just refused the login, so these credentials rest. {ADVICE} `opsgate doctor` tries them at once."
            );
            return Err(Failure::english(
                ErrorCode::Rejected,
                &reason,
                "the credentials rest after a refused login",
            ));
        }
        match log_in().await {
            Ok(token) => {
                self.refusals = 0;
                Ok(token)
            }
            Err(error) if error.is_refusal() => Err(self.begin(error, patience).await),
            Err(error) => Err(platform_failure("the login did not succeed. ", error)),
        }
    }

    async fn begin(&mut self, refusal: PlantError, patience: Duration) -> Failure {
        self.refusals = timeout(patience, self.count_refusal())
            .await
            .unwrap_or(0)
            .max(self.refusals + 1);
        let pause = pause_after(self.refusals);
        timeout(patience, self.guard.release_after(&self.credentials, pause))
            .await
            .ok();
        let lead = format!(
            "the platform refused the login, so these credentials rest for {} s to keep the account from being locked. {ADVICE} ",
            pause.as_secs()
        );
        self.current
            .insert((Instant::now() + pause, platform_failure(&lead, refusal)))
            .1
            .clone()
    }

    /// Counts across processes: the n-th recent refusal is the first to claim the number n.
    async fn count_refusal(&self) -> u32 {
        let number = |count: u32| Digest::of(format!("{} {count}", self.credentials.as_str()));
        let mut count = 1;
        while pause_after(count) < LONGEST_PAUSE
            && self.guard.claim(&number(count), LONGEST_PAUSE * 4).await == Ok(false)
        {
            count += 1;
        }
        count
    }
}
