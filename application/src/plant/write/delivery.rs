//! Sends a claimed batch once, and says honestly what became of it.

use std::sync::Arc;

use opsgate_domain::{
    backend::CallContext,
    code::ErrorCode,
    plant::{Arrival, AuditEvent, Delivery, PlantError, SystemSearch},
};
use tokio::time::Instant;

use super::{Permit, WriteCall};
use crate::{
    Failure,
    login::{Lease, TokenSource},
    plant::{logins::PlantAccount, platform_failure},
};

/// What the audit and the caller learn of a write.
pub(super) struct WriteOutcome {
    pub event: AuditEvent,
    /// The platform's reply, if it accepted the batch.
    pub reply: Result<String, Failure>,
}

impl WriteCall<'_> {
    pub(super) async fn deliver(&self, permit: &Permit) -> WriteOutcome {
        match self.log_in_and_send(permit).await {
            Ok(delivery) => WriteOutcome::of(delivery),
            Err(before_sending) => WriteOutcome::not_sent(before_sending),
        }
    }

    async fn log_in_and_send(&self, permit: &Permit) -> Result<Delivery, Failure> {
        let account = self.state.logins.account(&permit.project);
        let lease = self.proven_lease(&account).await?;
        match self.send(permit, &account, &lease).await? {
            Delivery::Unauthorized(_) => {
                let lease = account.renew(self.context, &lease, TokenSource::Login).await?;
                self.send(permit, &account, &lease).await
            }
            delivery => Ok(delivery),
        }
    }

    /// A write that meets an expired token may be answered just like one that was applied in part. So a small read
    /// meets it first, unless the token was issued during this very call.
    async fn proven_lease(&self, account: &Arc<PlantAccount>) -> Result<Lease, Failure> {
        let started = Instant::now();
        let lease = account.lease(self.context).await?;
        if lease.logged_in_at.is_some_and(|time| time >= started) {
            return Ok(lease);
        }
        let deadline = (Instant::now() + self.context.timeout / 4)
            .into_std()
            .min(self.context.deadline);
        let access = account.login.access(
            &CallContext {
                deadline,
                ..self.context.clone()
            },
            lease.token(),
        );
        match self.state.ports.api.systems(&access, &SystemSearch::any_one()).await {
            Ok(_) => Ok(lease),
            Err(error) if error.is_token_expired => account.renew(self.context, &lease, TokenSource::Login).await,
            // A search that is broken or slow says nothing about the token, so a new one is safer. If the login is
            // broken too, that must not stop an urgent write.
            Err(_) => Ok(account
                .renew(self.context, &lease, TokenSource::Login)
                .await
                .unwrap_or(lease)),
        }
    }

    async fn send(&self, permit: &Permit, account: &PlantAccount, lease: &Lease) -> Result<Delivery, Failure> {
        self.check_time_left()?;
        let access = account.login.access(self.context, lease.token());
        let preparing = self
            .state
            .ports
            .api
            .prepare_write(&access, &permit.batch, self.latest_start().into_std());
        let ready = preparing.await.map_err(|error| platform_failure("", error))?;

        // All waiting is over, and no byte has left.
        self.last_check(permit).await?;
        self.check_time_left()?;
        Ok(ready.send().await)
    }

    /// A write with less than a quarter of its time left for the reply would too often end as unknown.
    fn latest_start(&self) -> Instant {
        Instant::from(self.context.deadline) - self.context.timeout / 4
    }

    fn check_time_left(&self) -> Result<(), Failure> {
        if Instant::now() > self.latest_start() {
            let reason = "less than a quarter of plant.timeout was left.";
            return Err(Failure::english(ErrorCode::TimedOut, reason, reason));
        }
        Ok(())
    }
}

impl WriteOutcome {
    pub(super) fn arrival(&self) -> Arrival {
        match self.event {
            AuditEvent::Sent => Arrival::Certain,
            AuditEvent::NotSent => Arrival::Impossible,
            _ => Arrival::Possible,
        }
    }

    fn of(delivery: Delivery) -> Self {
        match delivery {
            Delivery::Accepted(json) => Self {
                event: AuditEvent::Sent,
                reply: Ok(json),
            },
            Delivery::Unauthorized(error) => {
                Self::not_sent(platform_failure("even a new token was turned away. ", error))
            }
            Delivery::Refused(error) => Self::failed(
                AuditEvent::RefusedByPlatform,
                ErrorCode::WriteRejected,
                "refused by the platform, and possibly applied in part. Check the equipment.",
                error,
            ),
            Delivery::Unknown(error) => Self::failed(
                AuditEvent::Unknown,
                ErrorCode::WriteUnknown,
                "outcome unknown. The write may have been applied: check the equipment before trying again. \
                 get_write_history shows what was sent to these points.",
                error,
            ),
        }
    }

    fn not_sent(mut failure: Failure) -> Self {
        // The last check's refusal says so itself, and trying again would not help.
        if failure.code != ErrorCode::WriteRefused {
            failure.code = ErrorCode::WriteNotSent;
            failure
                .message
                .insert_str(0, "The write was not sent, and nothing has changed. ");
        }
        Self {
            event: AuditEvent::NotSent,
            reply: Err(failure),
        }
    }

    fn failed(event: AuditEvent, code: ErrorCode, advice: &str, error: PlantError) -> Self {
        let reason = format!("{advice} {}", error.with_quotation());
        let failure = Failure {
            raw_reply: error.raw_reply,
            ..Failure::english(code, &reason, error.summary)
        };
        Self {
            event,
            reply: Err(failure),
        }
    }
}
