//! Sends an approved batch once, and says honestly what became of it.

use std::sync::Arc;

use opsgate_domain::{
    code::ErrorCode,
    plant::{ApprovedBatch, AuditEvent, PlantError, PlantErrorKind, PlantReply, Project},
};
use tokio::time::Instant;

use super::{
    Executed,
    logins::{Lease, Renewal},
    writes::Write,
};
use crate::{Cause, Failure};

type Answered = Result<PlantReply, PlantError>;

impl Write<'_> {
    pub(super) async fn deliver(&self, project: &Arc<Project>, batch: &ApprovedBatch) -> (AuditEvent, Executed) {
        match self.exchange(project, batch).await {
            Ok(Ok(reply)) => (AuditEvent::Sent, Executed::Replied(reply)),
            Ok(Err(error)) => judged(error),
            Err(before_sending) => {
                let message = format!("The write was not sent. {}", before_sending.message);
                let failure = Failure {
                    code: ErrorCode::WriteNotSent,
                    message,
                    ..before_sending
                };
                (
                    AuditEvent::NotSent,
                    Executed::Failed {
                        failure,
                        envelope: None,
                    },
                )
            }
        }
    }

    async fn exchange(&self, project: &Arc<Project>, batch: &ApprovedBatch) -> Result<Answered, Failure> {
        let logins = &self.plant.logins;
        let lease = logins.token(self.context, project).await?;
        match self.send(project, &lease, batch).await? {
            Err(error) if error.is_token_expired() => {
                let renewed = logins.renew(self.context, project, &lease, Renewal::Login).await;
                // Only HTTP 401 proves that the platform did not look at the batch.
                if error.is_unauthorized() {
                    self.send(project, &renewed?, batch).await
                } else {
                    Ok(Err(error))
                }
            }
            answered => Ok(answered),
        }
    }

    async fn send(&self, project: &Project, lease: &Lease, batch: &ApprovedBatch) -> Result<Answered, Failure> {
        // A write with no time left for its reply would only end as unknown.
        if Instant::now() + self.plant.settings.timeout / 4 > self.context.deadline.into() {
            let reason = "too little of plant.timeout was left after the login.";
            return Err(Failure::english(ErrorCode::TimedOut, reason, reason));
        }
        Ok(self
            .plant
            .ports
            .api
            .write(self.context, project, lease.token(), batch)
            .await)
    }
}

fn judged(mut error: PlantError) -> (AuditEvent, Executed) {
    let (event, code, advice) = match &error.kind {
        PlantErrorKind::Transport(transport) if transport.was_not_sent() => (
            AuditEvent::NotSent,
            ErrorCode::WriteNotSent,
            "the write was not sent, and nothing has changed.",
        ),
        // Any other code than the write's own `state` may be that of a proxy that gave up waiting.
        PlantErrorKind::Code {
            field: "errcode",
            token_expired: false,
            ..
        } => UNKNOWN,
        _ if error.is_refusal() => (
            AuditEvent::RefusedByPlatform,
            ErrorCode::WriteRejected,
            "refused by the platform, and possibly applied in part. Check the equipment.",
        ),
        _ => UNKNOWN,
    };
    let envelope = error.envelope.take();
    let failure = Failure::english(
        code,
        &format!("{advice} {}", error.with_quotation()),
        Cause::Plant(error),
    );
    (event, Executed::Failed { failure, envelope })
}

const UNKNOWN: (AuditEvent, ErrorCode, &str) = (
    AuditEvent::Unknown,
    ErrorCode::WriteUnknown,
    "outcome unknown. The write may have been applied: check the equipment before trying again.",
);
