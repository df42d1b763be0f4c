//! One login at a time per project, whose token or failure all waiting calls share.
//!
//! A lock does this rather than a cache: a renewal must replace exactly the token that was
//! rejected, and only once however many calls met it.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use opsgate_domain::{
    backend::CallContext,
    code::ErrorCode,
    plant::{IssuedToken, Project},
    secret::Token,
};
use tokio::time::{Instant, timeout, timeout_at};

use super::{PlantPorts, login_pause::LoginPause};
use crate::Failure;

pub(super) struct Logins {
    ports: PlantPorts,
    token_ttl: Duration,
    accounts: Mutex<HashMap<String, Arc<Account>>>,
}

#[derive(Clone)]
pub(super) struct Lease {
    issued: IssuedToken,
    /// Whether the token came from the cache rather than from a login of this process.
    pub is_shared: bool,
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
    ports: PlantPorts,
    token_ttl: Duration,
    /// Counts finished attempts to get a token, so that a call knows whether it waited for one.
    attempts: AtomicU64,
    state: Arc<tokio::sync::Mutex<State>>,
}

struct State {
    last: Option<Result<Lease, Failure>>,
    pause: LoginPause,
}

impl Logins {
    pub(super) fn new(ports: PlantPorts, token_ttl: Duration) -> Self {
        Self {
            ports,
            token_ttl,
            accounts: Mutex::default(),
        }
    }

    pub(super) async fn token(&self, context: &CallContext, project: &Arc<Project>) -> Result<Lease, Failure> {
        self.account(project).lease(context, None, Renewal::SharedOrLogin).await
    }

    pub(super) async fn renew(
        &self,
        context: &CallContext,
        project: &Arc<Project>,
        rejected: &Lease,
        way: Renewal,
    ) -> Result<Lease, Failure> {
        self.account(project).lease(context, Some(rejected), way).await
    }

    /// Changed credentials start afresh: without the old token, and without the old pause.
    fn account(&self, project: &Arc<Project>) -> Arc<Account> {
        let mut accounts = self.accounts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(account) = accounts
            .get(&project.key)
            .filter(|account| account.project.has_credentials_of(project))
        {
            return account.clone();
        }
        let state = State {
            last: None,
            pause: LoginPause::new(project, self.ports.repeats.clone()),
        };
        let account = Arc::new(Account {
            project: project.clone(),
            ports: self.ports.clone(),
            token_ttl: self.token_ttl,
            attempts: AtomicU64::new(0),
            state: Arc::new(state.into()),
        });
        accounts.insert(project.key.clone(), account.clone());
        account
    }
}

impl Account {
    async fn lease(
        self: Arc<Self>,
        context: &CallContext,
        rejected: Option<&Lease>,
        way: Renewal,
    ) -> Result<Lease, Failure> {
        let attempts_on_arrival = self.attempts.load(Ordering::Relaxed);
        let mut state = timeout_at(context.deadline.into(), self.state.clone().lock_owned())
            .await
            .map_err(|_| {
                Failure::english(
                    ErrorCode::TimedOut,
                    "timed out while waiting for the login.",
                    "timed out waiting for a login",
                )
            })?;
        let attempt = self.attempts.load(Ordering::Relaxed);
        let is_rejected = |lease: &Lease| rejected.is_some_and(|rejected| rejected.attempt == lease.attempt);
        match &state.last {
            Some(Ok(lease)) if self.is_live(&lease.issued) && !is_rejected(lease) => return Ok(lease.clone()),
            Some(Err(failure)) if attempt != attempts_on_arrival => return Err(failure.clone()),
            _ => {}
        }
        let (context, rejected) = (context.clone(), rejected.map(|lease| lease.token().clone()));
        // In a task of its own: a refusal must count even if this call is cancelled.
        let obtaining = tokio::spawn(async move {
            let outcome = match self
                .shared_token(&context, way)
                .await
                .filter(|shared| Some(&shared.token) != rejected.as_ref())
            {
                Some(issued) => Ok(Lease {
                    issued,
                    is_shared: true,
                    attempt,
                }),
                None => self.log_in(&context, &mut state.pause).await.map(|issued| Lease {
                    issued,
                    is_shared: false,
                    attempt,
                }),
            };
            self.attempts.store(attempt + 1, Ordering::Relaxed);
            state.last.insert(outcome).clone()
        });
        obtaining.await.unwrap_or_else(|_| {
            Err(Failure::english(
                ErrorCode::Other,
                "an internal error in the login.",
                "panic",
            ))
        })
    }

    /// A cache that fails only costs a login.
    async fn shared_token(&self, context: &CallContext, way: Renewal) -> Option<IssuedToken> {
        if way == Renewal::Login {
            return None;
        }
        let loaded = timeout(patience(context), self.ports.tokens.load(&self.project)).await;
        loaded
            .ok()
            .and_then(Result::ok)
            .flatten()
            .filter(|shared| self.is_live(shared))
    }

    async fn log_in(&self, context: &CallContext, pause: &mut LoginPause) -> Result<IssuedToken, Failure> {
        let token = pause
            .guard(patience(context), || self.ports.auth.login(context, &self.project))
            .await?;
        let issued = IssuedToken::new(token, self.ports.clock.now(), self.token_ttl);
        if let Ok(Err(error)) = timeout(patience(context), self.ports.tokens.save(&self.project, &issued)).await {
            let cause = error.to_string();
            tracing::warn!(
                cause,
                "the token row cannot be written, so each process logs in by itself"
            );
        }
        Ok(issued)
    }

    fn is_live(&self, issued: &IssuedToken) -> bool {
        self.ports.clock.now() < issued.expire_at
    }
}

impl Lease {
    pub(super) fn token(&self) -> &Token {
        &self.issued.token
    }
}

/// How long a store may take, so that the call still has time for its own request.
fn patience(context: &CallContext) -> Duration {
    Instant::from(context.deadline).saturating_duration_since(Instant::now()) / 4
}
