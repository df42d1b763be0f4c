//! One login at a time per account, whose token or failure all waiting calls share.
//!
//! A lock does this rather than a cache: a renewal must replace exactly the token that was
//! rejected, and only once however many calls met it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use opsgate_domain::{
    backend::CallContext,
    call::SPANS,
    clock::Clock,
    login::{IssuedToken, LoginError, LoginRefusals},
    secret::Token,
};
use tokio::{
    sync::{Mutex, OwnedMutexGuard},
    time::{Instant, timeout, timeout_at},
};

use tracing::Instrument;

use super::{Login, NoToken, pause::LoginPause};
use crate::{Failure, connector::call_context};

/// What an account needs besides its login.
pub(crate) struct AccountPorts {
    pub refusals: Arc<dyn LoginRefusals>,
    pub clock: Arc<dyn Clock>,
}

/// One set of credentials, and the token that they last got.
pub(crate) struct Account<L> {
    pub login: L,
    clock: Arc<dyn Clock>,
    token_ttl: Duration,
    /// Goes up by one each time that an attempt to get a token ends.
    generation: AtomicU64,
    /// Locked for as long as an attempt runs.
    state: Arc<Mutex<LoginState>>,
}

struct LoginState {
    last_outcome: Option<Result<Lease, Failure>>,
    pause: LoginPause,
}

/// A token that a call may use.
#[derive(Clone)]
pub(crate) struct Lease {
    issued: IssuedToken,
    /// When this process logged in for it. `None` if it came from the cache.
    pub logged_in_at: Option<Instant>,
    /// Tells leases apart even if the back end issues the same token again.
    generation: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TokenSource {
    CacheOrLogin,
    Login,
}

impl<L: Login> Account<L> {
    pub(crate) fn new(login: L, ports: AccountPorts, token_ttl: Duration) -> Arc<Self> {
        let state = LoginState {
            last_outcome: None,
            pause: LoginPause::new(login.credentials(), ports.refusals),
        };
        Arc::new(Self {
            login,
            clock: ports.clock,
            token_ttl,
            generation: AtomicU64::new(0),
            state: Arc::new(state.into()),
        })
    }

    /// Makes a read, and makes it again with a new token if it met an expired one.
    pub(crate) async fn read<Reply, Reading: Future<Output = Reply>>(
        self: &Arc<Self>,
        context: &CallContext,
        read_with: impl Fn(Token) -> Reading,
        met_expired_token: fn(&Reply) -> bool,
    ) -> Result<Reply, Failure> {
        let mut lease = self.lease(context).await?;
        let mut reply = read_with(lease.token()).await;

        // Another process may have logged in already, and a second login could end its token.
        if met_expired_token(&reply) {
            lease = self.renew(context, &lease, TokenSource::CacheOrLogin).await?;
            reply = read_with(lease.token()).await;

            // That process's token was just as stale. A login of our own is the last try.
            if met_expired_token(&reply) && lease.logged_in_at.is_none() {
                lease = self.renew(context, &lease, TokenSource::Login).await?;
                reply = read_with(lease.token()).await;
            }
        }
        Ok(reply)
    }

    pub(crate) async fn lease(self: &Arc<Self>, context: &CallContext) -> Result<Lease, Failure> {
        self.obtain(context, None, TokenSource::CacheOrLogin).await
    }

    /// Another lease than the one that the back end has rejected.
    pub(crate) async fn renew(
        self: &Arc<Self>,
        context: &CallContext,
        rejected: &Lease,
        source: TokenSource,
    ) -> Result<Lease, Failure> {
        self.obtain(context, Some(rejected), source).await
    }

    async fn obtain(
        self: &Arc<Self>,
        context: &CallContext,
        rejected: Option<&Lease>,
        source: TokenSource,
    ) -> Result<Lease, Failure> {
        let generation_on_arrival = self.generation.load(Ordering::Relaxed);
        let Ok(state) = timeout_at(context.deadline.into(), self.state.clone().lock_owned()).await else {
            return Err(self.login.failure(NoToken::TimedOutWaiting));
        };
        let ended_while_waiting = self.generation.load(Ordering::Relaxed) != generation_on_arrival;
        match &state.last_outcome {
            // A token serves everyone until it expires, except the call that has just seen it rejected.
            Some(Ok(lease)) if self.is_live(&lease.issued) && !lease.is_same_as(rejected) => return Ok(lease.clone()),
            // A failure is shared only with the calls that waited for it. A later call tries again.
            Some(Err(failure)) if ended_while_waiting => return Err(failure.clone()),
            _ => {}
        }

        // In a task and with a time-out of its own: other calls share it, and a refusal must count even if this one ends.
        let (own_context, rejected_token) = (
            call_context(&context.request_id, context.timeout),
            rejected.map(Lease::token),
        );
        let fetching = self.clone().fetch_token(state, own_context, rejected_token, source);
        let fetching = tokio::spawn(fetching.instrument(tracing::info_span!(target: SPANS, "login")));
        match timeout_at(context.deadline.into(), fetching).await {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(_panic)) => Err(self.login.failure(NoToken::Panicked)),
            Err(_) => Err(self.login.failure(NoToken::TimedOutWaiting)),
        }
    }

    async fn fetch_token(
        self: Arc<Self>,
        mut state: OwnedMutexGuard<LoginState>,
        context: CallContext,
        rejected: Option<Token>,
        source: TokenSource,
    ) -> Result<Lease, Failure> {
        let generation = self.generation.load(Ordering::Relaxed);
        let cached = match source {
            TokenSource::CacheOrLogin => self.cached_token(&context).await,
            TokenSource::Login => None,
        };
        let outcome = match cached {
            Some(issued) if Some(&issued.token) != rejected.as_ref() => Ok(Lease {
                issued,
                logged_in_at: None,
                generation,
            }),
            _ => {
                let issued = self.log_in(&context, &mut state.pause).await;
                issued.map(|issued| Lease {
                    issued,
                    logged_in_at: Some(Instant::now()),
                    generation,
                })
            }
        };
        state.last_outcome = Some(outcome.clone());
        self.generation.store(generation + 1, Ordering::Relaxed);
        outcome
    }

    /// A cache that fails only costs a login.
    async fn cached_token(&self, context: &CallContext) -> Option<IssuedToken> {
        match timeout(store_time_limit(context), self.login.load_token()).await {
            Ok(Ok(Some(issued))) if self.is_live(&issued) => Some(issued),
            _ => None,
        }
    }

    async fn log_in(&self, context: &CallContext, pause: &mut LoginPause) -> Result<IssuedToken, Failure> {
        let time_limit = store_time_limit(context);
        pause.check(&self.login, time_limit).await?;
        let token = match self.login.log_in(context).await {
            Ok(token) => token,
            Err(LoginError::Refused(reason)) => return Err(pause.begin(&self.login, reason, time_limit).await),
            Err(LoginError::Deferred(reason)) => {
                return Err(pause.begin_short(self.login.failure(NoToken::Failed(reason))));
            }
            Err(LoginError::Failed(reason)) => return Err(self.login.failure(NoToken::Failed(reason))),
        };
        pause.end(store_time_limit(context)).await;

        let issued = IssuedToken::new(token, self.clock.now(), self.token_ttl);
        let saved = timeout(store_time_limit(context), self.login.save_token(&issued)).await;
        if let Ok(Err(error)) = saved {
            let (request_id, cause) = (context.request_id.as_str(), error.to_string());
            tracing::warn!(
                request_id,
                cause,
                "the token row cannot be written, so each process logs in by itself"
            );
        }
        Ok(issued)
    }

    fn is_live(&self, issued: &IssuedToken) -> bool {
        self.clock.now() < issued.expire_at
    }
}

impl Lease {
    pub(crate) fn token(&self) -> Token {
        self.issued.token.clone()
    }
    fn is_same_as(&self, other: Option<&Self>) -> bool {
        other.is_some_and(|other| other.generation == self.generation)
    }
}

/// A quarter of what is left, so that a slow store leaves the call time for its own request.
fn store_time_limit(context: &CallContext) -> Duration {
    Instant::from(context.deadline).saturating_duration_since(Instant::now()) / 4
}
