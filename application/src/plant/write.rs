//! A point write, from top to bottom:
//! permit → a person's consent → claim → audit → login → connect → last check → send once → audit → settle.

mod audit;
mod claims;
mod consent;
mod delivery;
mod permit;
mod question;
mod refusal;

use std::time::Duration;

use consent::Consent;
use opsgate_domain::{
    access::Caller,
    backend::CallContext,
    plant::{Arrival, AuditEvent, Batch, ConfirmedBy},
};
use permit::{Permit, Standing};
use refusal::WriteRefusal;
use serde_json::json;

use super::PlantState;
use crate::{Confirmation, Failure, Progress, ToolOutput, presenter::with_note_first};

pub(super) struct WriteCall<'a> {
    pub state: &'a PlantState,
    pub timeout: Duration,
    pub context: &'a CallContext,
    /// As it was when the request began.
    pub caller: &'a Caller,
    pub client: Option<String>,
    pub project_key: &'a str,
    pub batch: &'a Batch,
}

impl WriteCall<'_> {
    pub(super) async fn run(&self, dry_run: bool, confirmation: Confirmation) -> Result<Progress<ToolOutput>, Failure> {
        // A caller who fails here leaves no line in the audit.
        let standing = self.standing().await?;
        if dry_run {
            return Ok(Progress::Done(self.dry_run(&standing).await?));
        }
        match self.decide(&standing, confirmation).await {
            Ok(Progress::Done((permit, consent))) => self.send_once(&permit, &consent).await.map(Progress::Done),
            Ok(Progress::MustAsk(question)) => Ok(Progress::MustAsk(question)),
            Err(refusal) => {
                let refusal = self.refusal_of_a_retry(&standing, &refusal).await.unwrap_or(refusal);
                self.audit_refusal(&standing, &refusal).await;
                Err(refusal.into())
            }
        }
    }

    async fn dry_run(&self, standing: &Standing) -> Result<ToolOutput, WriteRefusal> {
        let permit = self.permit(standing).await?;
        self.recent_writes(&permit).await?.allow(None)?;
        let result = json!({"dry_run": true, "project_key": permit.project.key, "would_send": self.batch});
        let note = "The policy allows this batch. Nothing was sent.";
        Ok(ToolOutput::json(with_note_first(&result.to_string(), note)))
    }

    /// If it is done, the batch's points are claimed.
    async fn decide(
        &self,
        standing: &Standing,
        confirmation: Confirmation,
    ) -> Result<Progress<(Permit, Consent)>, WriteRefusal> {
        let permit = self.permit(standing).await?;
        match self.consent(&permit, confirmation).await? {
            Progress::MustAsk(question) => Ok(Progress::MustAsk(question)),
            Progress::Done(consent) => {
                self.claim(&permit, &consent).await?;
                Ok(Progress::Done((permit, consent)))
            }
        }
    }

    async fn send_once(&self, permit: &Permit, consent: &Consent) -> Result<ToolOutput, Failure> {
        let line = |event| self.audit_line(event, Some(&permit.policy), consent.by);
        if let Err(error) = self.state.ports.audit.append(&line(AuditEvent::Intent)).await {
            let refusal = WriteRefusal::store_failed("the audit cannot be written", &error);
            self.settle(permit, Arrival::Impossible).await;
            // A store that was only slow may yet keep the intent, which must not read as unknown.
            self.audit_outcome(line(AuditEvent::NotSent), Some(refusal.failure()))
                .await;
            return Err(refusal.into());
        }

        let outcome = self.deliver(permit).await;
        self.audit_outcome(line(outcome.event), outcome.reply.as_ref().err())
            .await;
        self.settle(permit, outcome.arrival()).await;
        outcome.reply.map(ToolOutput::json)
    }

    async fn audit_refusal(&self, standing: &Standing, refusal: &WriteRefusal) {
        let policy = standing.policies.by_project.get(self.project_key);
        let mut line = self.audit_line(AuditEvent::Refused, policy, ConfirmedBy::Nobody);
        line.detail = Some(format!(
            "{}, in a batch of {}",
            refusal.failure().cause,
            self.batch.points.len()
        ));
        self.append_or_log(&line.shortened()).await;
    }
}
