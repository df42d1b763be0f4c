//! One login at a time per project, whose token or failure all waiting calls share.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use jiff::Timestamp;
use opsgate_domain::{
    backend::CallContext,
    code::ErrorCode,
    plant::{IssuedToken, PlantError, Project, pause_after},
    secret::Token,
};
use tokio::time::{Instant, timeout_at};

use super::{PlantPorts, result::platform_failure};
use crate::Failure;

pub(super) struct Logins {
    ports: PlantPorts,
    token_ttl: Duration,
    accounts: Mutex<HashMap<String, Arc<Account>>>,
}

#[derive(Clone)]
pub(super) struct Lease {
    pub token: Token,
    /// Whether the token came from the cache rather than from a login of this process.
    pub is_shared: bool,
    expire_at: Timestamp,
    /// Tells leases apart even if the platform issues the same token again.
    attempt: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Renewal {
    SharedOrLogin,
    Login,
}

struct Account {
    project: Arc<Project>,
    /// Counts finished attempts to get a token, so that a call knows whether it waited for one.
    attempts: AtomicU64,
    state: tokio::sync::Mutex<State>,
}

#[derive(Default)]
struct State {
    last: Option<Result<Lease, Failure>>,
    refusals: u32,
    paused_until: Option<Instant>,
}

impl Logins {
    pub(super) fn new(ports: PlantPorts, token_ttl: Duration) -> Self {
        Self { ports, token_ttl, accounts: Mutex::default() }
    }

    pub(super) async fn token(&self, context: &CallContext, project: &Arc<Project>) -> Result<Lease, Failure> {
        self.lease(context, project, None, Renewal::SharedOrLogin).await
    }

    pub(super) async fn renew(
        &self,
        context: &CallContext,
        project: &Arc<Project>,
        rejected: &Lease,
        way: Renewal,
    ) -> Result<Lease, Failure> {
        self.lease(context, project, Some(rejected), way).await
    }

    async fn lease(
        &self,
        context: &CallContext,
        project: &Arc<Project>,
        rejected: Option<&Lease>,
        way: Renewal,
    ) -> Result<Lease, Failure> {
        let account = self.account(project);
        let attempts_on_arrival = account.attempts.load(Ordering::Relaxed);
        let mut state = timeout_at(context.deadline.into(), account.state.lock()).await.map_err(|_| {
            Failure::english(
                ErrorCode::TimedOut,
                "timed out while waiting for the login.",
                "timed out waiting for a login",
            )
        })?;
        let attempts = account.attempts.load(Ordering::Relaxed);
        let is_rejected = |lease: &Lease| rejected.is_some_and(|rejected| rejected.attempt == lease.attempt);
        let is_paused = state.paused_until.is_some_and(|until| Instant::now() < until);
        match &state.last {
            Some(Ok(lease)) if self.ports.clock.now() < lease.expire_at && !is_rejected(lease) => {
                return Ok(lease.clone());
            }
            Some(Err(failure)) if is_paused || attempts != attempts_on_arrival => return Err(failure.clone()),
            _ => {}
        }
        let obtained = Box::pin(self.obtain(context, project, rejected, way)).await;
        let outcome = match obtained {
            Ok((IssuedToken { token, expire_at }, is_shared)) => {
                // Only a login proves the password; a shared token may predate it.
                state.refusals *= u32::from(is_shared);
                Ok(Lease { token, is_shared, expire_at, attempt: attempts })
            }
            Err(error) => Err(state.failed(error)),
        };
        account.attempts.store(attempts + 1, Ordering::Relaxed);
        state.last.insert(outcome).clone()
    }

    /// Gives a token, and whether it came from the cache. A cache that fails only costs a login.
    async fn obtain(
        &self,
        context: &CallContext,
        project: &Project,
        rejected: Option<&Lease>,
        way: Renewal,
    ) -> Result<(IssuedToken, bool), PlantError> {
        if way == Renewal::SharedOrLogin
            && let Ok(Ok(Some(shared))) = timeout_at(context.deadline.into(), self.ports.tokens.load(project)).await
            && self.ports.clock.now() < shared.expire_at
            && rejected.is_none_or(|rejected| rejected.token != shared.token)
        {
            return Ok((shared, true));
        }
        let token = self.ports.auth.login(context, project).await?;
        let issued = IssuedToken::new(token, self.ports.clock.now(), self.token_ttl);
        // The call still needs time for its own request.
        let patience = Instant::from(context.deadline).saturating_duration_since(Instant::now()) / 2;
        if let Ok(Err(error)) = tokio::time::timeout(patience, self.ports.tokens.save(project, &issued)).await {
            let cause = error.to_string();
            tracing::warn!(cause, "the token row cannot be written, so each process logs in by itself");
        }
        Ok((issued, false))
    }

    /// Changed credentials start afresh: without the old token, and without the old pause.
    fn account(&self, project: &Arc<Project>) -> Arc<Account> {
        let mut accounts = self.accounts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(account) = accounts.get(&project.key).filter(|account| account.project.has_credentials_of(project))
        {
            return account.clone();
        }
        let account =
            Arc::new(Account { project: project.clone(), attempts: AtomicU64::new(0), state: Default::default() });
        accounts.insert(project.key.clone(), account.clone());
        account
    }
}

impl State {
    fn failed(&mut self, error: PlantError) -> Failure {
        if !error.is_refusal() {
            return platform_failure("the login did not succeed. ", error);
        }
        self.refusals += 1;
        let pause = pause_after(self.refusals);
        self.paused_until = Some(Instant::now() + pause);
        let lead = format!(
            "the platform refused the login, so these credentials rest for {} s to keep the account from being locked. \
             Check the project's base_url, username and password. ",
            pause.as_secs()
        );
        platform_failure(&lead, error)
    }
}
