//! Sends an approved batch once, and says honestly what became of it.

use std::sync::Arc;

use opsgate_domain::{
    code::ErrorCode,
    plant::{ApprovedBatch, AuditEvent, Delivery, PlantAccess, PlantError, Project},
};
use tokio::time::Instant;

use super::{logins::TokenSource, writes::WriteCall};
use crate::Failure;

/// What the audit and the caller learn of a write.
pub(super) struct WriteOutcome {
    pub event: AuditEvent,
    /// The platform's reply, if it accepted the batch.
    pub reply: Result<String, Failure>,
}

impl WriteCall<'_> {
    pub(super) async fn deliver(&self, project: &Arc<Project>, batch: &ApprovedBatch) -> WriteOutcome {
        match self.log_in_and_send(project, batch).await {
            Ok(delivery) => WriteOutcome::of(delivery),
            Err(before_sending) => {
                let message = format!("The write was not sent. {}", before_sending.message);
                let failure = Failure {
                    code: ErrorCode::WriteNotSent,
                    message,
                    ..before_sending
                };
                WriteOutcome {
                    event: AuditEvent::NotSent,
                    reply: Err(failure),
                }
            }
        }
    }

    async fn log_in_and_send(&self, project: &Arc<Project>, batch: &ApprovedBatch) -> Result<Delivery, Failure> {
        let account = self.connector.state.logins.account(project);
        let lease = account.lease(self.context).await?;
        let delivery = self.send(&account.access(self.context, &lease), batch).await?;
        match &delivery {
            Delivery::Unauthorized(_) => {
                let lease = account.renew(self.context, &lease, TokenSource::Login).await?;
                self.send(&account.access(self.context, &lease), batch).await
            }
            // The platform may have looked at the batch, so the new token is only for the next call.
            Delivery::Refused(error) if error.is_token_expired => {
                account.renew(self.context, &lease, TokenSource::Login).await.ok();
                Ok(delivery)
            }
            _ => Ok(delivery),
        }
    }

    async fn send(&self, access: &PlantAccess, batch: &ApprovedBatch) -> Result<Delivery, Failure> {
        // A write with no time left for its reply would only end as unknown.
        if Instant::now() + self.connector.settings.timeout / 4 > self.context.deadline.into() {
            let reason = "too little of plant.timeout was left after the login.";
            return Err(Failure::english(ErrorCode::TimedOut, reason, reason));
        }
        Ok(self.ports.api.write(access, batch).await)
    }
}

impl WriteOutcome {
    fn of(delivery: Delivery) -> Self {
        match delivery {
            Delivery::Accepted(json) => Self {
                event: AuditEvent::Sent,
                reply: Ok(json),
            },
            Delivery::NotSent(error) => Self::failed(
                AuditEvent::NotSent,
                ErrorCode::WriteNotSent,
                "the write was not sent, and nothing has changed.",
                error,
            ),
            Delivery::Unauthorized(error) | Delivery::Refused(error) => Self::failed(
                AuditEvent::RefusedByPlatform,
                ErrorCode::WriteRejected,
                "refused by the platform, and possibly applied in part. Check the equipment.",
                error,
            ),
            Delivery::Unknown(error) => Self::failed(
                AuditEvent::Unknown,
                ErrorCode::WriteUnknown,
                "outcome unknown. The write may have been applied: check the equipment before trying again.",
                error,
            ),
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
