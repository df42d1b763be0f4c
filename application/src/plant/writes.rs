//! A point write: policy → confirmation → claim → audit → send once → audit.

use std::{sync::Arc, time::Duration};

use opsgate_domain::{
    access::Caller,
    backend::CallContext,
    code::ErrorCode,
    digest::Digest,
    plant::{ApprovedBatch, AuditEntry, AuditEvent, Batch, Project, REPEAT_PAUSE, Violation},
    store::StoreError,
};
use serde_json::json;

use super::{PlantConnector, PlantPorts, confirmation::Consent, delivery::WriteOutcome};
use crate::{Confirmation, Failure, Progress, ToolOutput};

/// Anyone with the project can be refused, and a full disk would stop all writes.
const REFUSED_POINTS_KEPT: usize = 20;

pub(super) struct WriteCall<'a> {
    pub connector: &'a PlantConnector,
    pub ports: &'a PlantPorts,
    pub context: &'a CallContext,
    pub caller: &'a Caller,
    pub project_key: &'a str,
    pub batch: &'a Batch,
}

/// The gateway's own no, before anything was sent.
pub(super) struct WriteRefusal(Failure);

impl WriteCall<'_> {
    pub(super) async fn run(&self, dry_run: bool, confirmation: Confirmation) -> Result<Progress<ToolOutput>, Failure> {
        match self.attempt(dry_run, confirmation).await {
            Ok(Progress::Done(outcome)) => outcome.map(|json| Progress::Done(ToolOutput::json(json))),
            Ok(Progress::MustAsk(question)) => Ok(Progress::MustAsk(question)),
            Err(WriteRefusal(failure)) => {
                if !dry_run {
                    let detail = format!("{}, in a batch of {}", failure.cause, self.batch.points.len());
                    self.audit_or_log(AuditEvent::Refused, Some(detail)).await;
                }
                Err(failure)
            }
        }
    }

    async fn attempt(
        &self,
        dry_run: bool,
        confirmation: Confirmation,
    ) -> Result<Progress<Result<String, Failure>>, WriteRefusal> {
        let directory = &self.connector.state.directory;
        let project = directory
            .find(self.project_key, self.caller)
            .await
            .map_err(WriteRefusal)?;
        let policy = self
            .connector
            .write_policy(self.caller, &project)
            .map_err(WriteRefusal::because)?;
        let approved = policy.check(self.batch).map_err(WriteRefusal::outside_policy)?;
        if dry_run {
            let note = "The policy allows this batch. Nothing was sent.";
            let result =
                json!({"dry_run": true, "project_key": project.key, "would_send": self.batch, "mcp_note": note});
            return Ok(Progress::Done(Ok(result.to_string())));
        }
        match self.consent(&project, policy, confirmation).await? {
            Consent::Given => Ok(Progress::Done(self.send_once(&project, &approved).await?.reply)),
            Consent::MustAsk(question) => Ok(Progress::MustAsk(question)),
        }
    }

    async fn send_once(&self, project: &Arc<Project>, batch: &ApprovedBatch) -> Result<WriteOutcome, WriteRefusal> {
        let effect = batch.effect_on(&project.base_url);
        // Long enough to cover the pause even if this process dies in flight.
        let lifetime = self.connector.settings.timeout + REPEAT_PAUSE;
        let was_free = self
            .ports
            .repeats
            .claim(&effect, lifetime)
            .await
            .map_err(guard_unavailable)?;
        if !was_free {
            return Err(repeat());
        }
        if let Err(error) = self.audit(AuditEvent::Intent, None).await {
            self.release(&effect, AuditEvent::NotSent).await;
            return Err(WriteRefusal::store_failed("the audit file cannot be written", &error));
        }

        let outcome = self.deliver(project, batch).await;
        let detail = outcome.reply.as_ref().err().map(|failure| failure.cause.to_string());
        self.audit_or_log(outcome.event, detail).await;
        self.release(&effect, outcome.event).await;
        Ok(outcome)
    }

    pub(super) async fn refuse_a_repeat(&self, project: &Project) -> Result<(), WriteRefusal> {
        let effect = self.batch.effect_on(&project.base_url);
        if self
            .ports
            .repeats
            .is_claimed(&effect)
            .await
            .map_err(guard_unavailable)?
        {
            return Err(repeat());
        }
        Ok(())
    }

    async fn release(&self, effect: &Digest, event: AuditEvent) {
        let delay = if event == AuditEvent::Unknown {
            REPEAT_PAUSE
        } else {
            Duration::ZERO
        };
        // If this fails the claim runs out by itself, which only refuses a repeat for longer.
        self.ports.repeats.release_after(effect, delay).await.ok();
    }

    async fn audit(&self, event: AuditEvent, detail: Option<String>) -> Result<(), StoreError> {
        let kept = if event == AuditEvent::Refused {
            REFUSED_POINTS_KEPT
        } else {
            usize::MAX
        };
        let policy = self.connector.settings.policies.get(self.project_key);
        let entry = AuditEntry {
            time: self.ports.clock.now(),
            request_id: self.context.request_id.as_str().to_owned(),
            event,
            caller: self.caller.grants.subject.clone(),
            session: self.caller.session.as_ref().map(|digest| digest.short().to_owned()),
            project: self.project_key.to_owned(),
            review: policy.map(|policy| policy.review.clone()),
            from: self.batch.from.clone(),
            points: self.batch.points.iter().take(kept).cloned().collect(),
            detail,
        };
        self.ports.audit.append(&entry).await
    }

    /// For what has happened already: the caller must hear of it whatever the audit file does.
    async fn audit_or_log(&self, event: AuditEvent, detail: Option<String>) {
        if let Err(error) = self.audit(event, detail).await {
            let (request_id, cause) = (self.context.request_id.as_str(), error.to_string());
            tracing::error!(request_id, ?event, cause, "an audit line is lost");
        }
    }
}

fn repeat() -> WriteRefusal {
    WriteRefusal::because(
        "the same batch is in flight, or its outcome was unknown less than 60 s ago. Check the equipment first",
    )
}

fn guard_unavailable(error: StoreError) -> WriteRefusal {
    WriteRefusal::store_failed("a repeat cannot be ruled out", &error)
}

impl WriteRefusal {
    fn new(reason: &str, cause: String) -> Self {
        let reason = format!("the write was refused and nothing was sent, because {reason}");
        Self(Failure::english(ErrorCode::WriteRefused, &reason, cause))
    }

    pub(super) fn because(reason: &str) -> Self {
        Self::new(&format!("{reason}."), reason.to_owned())
    }

    pub(super) fn store_failed(reason: &str, error: &StoreError) -> Self {
        Self::new(&format!("{reason}."), format!("{reason}: {error}"))
    }

    fn outside_policy(violations: Vec<Violation>) -> Self {
        let mut reason = "the write policy does not allow it:".to_owned();
        for violation in &violations {
            reason.push_str(&format!("\n- {violation}"));
        }
        Self::new(&reason, format!("{} point(s) outside the policy", violations.len()))
    }
}
