//! A point write: policy → confirmation → audit → send once → audit.

use std::sync::Arc;

use opsgate_domain::{
    access::Caller,
    backend::CallContext,
    code::ErrorCode,
    digest::Digest,
    plant::{ApprovedBatch, AuditEntry, AuditEvent, Batch, Project, REPEAT_PAUSE, WritePolicy},
    store::StoreError,
};
use serde_json::json;

use super::{Executed, Plant};
use crate::{Answer, Confirmation, Failure};

/// Anyone with the project can be refused, and a full disk would stop all writes.
const REFUSED_POINTS_KEPT: usize = 20;

pub(super) struct Write<'a> {
    pub plant: &'a Plant,
    pub context: &'a CallContext,
    pub caller: &'a Caller,
    pub project_key: &'a str,
    pub batch: &'a Batch,
}

/// The gateway's own no, before anything was sent.
pub(super) struct Refusal(Failure);

impl Write<'_> {
    pub(super) async fn run(&self, dry_run: bool, confirmation: Confirmation) -> Result<Answer<Executed>, Failure> {
        match self.attempt(dry_run, confirmation).await {
            Ok(answer) => Ok(answer),
            Err(Refusal(failure)) if dry_run => Err(failure),
            Err(Refusal(failure)) => {
                let detail = format!("{}, in a batch of {}", failure.cause, self.batch.points.len());
                self.record_or_log(AuditEvent::Refused, Some(detail)).await;
                Err(failure)
            }
        }
    }

    async fn attempt(&self, dry_run: bool, confirmation: Confirmation) -> Result<Answer<Executed>, Refusal> {
        let (project, policy, approved) = self.authorise().await?;
        if dry_run {
            let note = "The policy allows this batch. Nothing was sent.";
            let result =
                json!({"dry_run": true, "project_key": project.key, "would_send": self.batch, "mcp_note": note});
            return Ok(Answer::Done(Executed::own(&result)));
        }
        match self.open_question(&project, policy, confirmation).await? {
            Some(question) => Ok(Answer::Ask(question)),
            None => self.send_once(&project, &approved).await.map(Answer::Done),
        }
    }

    async fn authorise(&self) -> Result<(Arc<Project>, &WritePolicy, ApprovedBatch), Refusal> {
        let project = self
            .plant
            .directory
            .find(self.project_key, self.caller)
            .await
            .map_err(Refusal)?;
        let policy = self.plant.policy(self.caller, &project)?;
        let approved = policy.check(self.batch).map_err(|violations| {
            let lines: String = violations.iter().map(|violation| format!("\n- {violation}")).collect();
            let cause = format!("{} point(s) outside the policy", violations.len());
            Refusal::new(&format!("the write policy does not allow it:{lines}"), cause)
        })?;
        Ok((project, policy, approved))
    }

    async fn send_once(&self, project: &Arc<Project>, batch: &ApprovedBatch) -> Result<Executed, Refusal> {
        let effect = batch.effect_on(&project.base_url);
        // Long enough to cover the pause even if this process dies in flight.
        let claimed = self
            .plant
            .ports
            .repeats
            .claim(&effect, self.plant.settings.timeout + REPEAT_PAUSE)
            .await;
        self.refuse_repeat(claimed.map(|was_free| !was_free))?;
        if let Err(error) = self.record(AuditEvent::Intent, None).await {
            self.release(&effect, AuditEvent::NotSent).await;
            return Err(Refusal::store("the audit file cannot be written", &error));
        }
        let (event, executed) = self.deliver(project, batch).await;
        let detail = match &executed {
            Executed::Replied(_) => None,
            Executed::Failed { failure, .. } => Some(failure.cause.to_string()),
        };
        self.record_or_log(event, detail).await;
        self.release(&effect, event).await;
        Ok(executed)
    }

    pub(super) fn refuse_repeat(&self, is_claimed: Result<bool, StoreError>) -> Result<(), Refusal> {
        match is_claimed {
            Ok(false) => Ok(()),
            Ok(true) => Err(
                "the same batch is in flight, or its outcome was unknown less than 60 s ago. Check the equipment first"
                    .into(),
            ),
            Err(error) => Err(Refusal::store("a repeat cannot be ruled out", &error)),
        }
    }

    async fn release(&self, effect: &Digest, event: AuditEvent) {
        let delay = if event == AuditEvent::Unknown {
            REPEAT_PAUSE
        } else {
            Default::default()
        };
        // If this fails the claim runs out by itself, which only refuses a repeat for longer.
        self.plant.ports.repeats.release_after(effect, delay).await.ok();
    }

    async fn record(&self, event: AuditEvent, detail: Option<String>) -> Result<(), StoreError> {
        let kept = if event == AuditEvent::Refused {
            REFUSED_POINTS_KEPT
        } else {
            usize::MAX
        };
        let entry = AuditEntry {
            time: self.plant.ports.clock.now(),
            request_id: self.context.request_id.as_str().to_owned(),
            event,
            caller: self.caller.grants.subject.clone(),
            session: self.caller.session.as_ref().map(|digest| digest.short().to_owned()),
            project: self.project_key.to_owned(),
            review: self
                .plant
                .settings
                .policies
                .get(self.project_key)
                .map(|policy| policy.review.clone()),
            from: self.batch.from.clone(),
            points: self.batch.points.iter().take(kept).cloned().collect(),
            detail,
        };
        self.plant.ports.audit.append(&entry).await
    }

    /// For what has happened already: the caller must hear of it whatever the audit file does.
    async fn record_or_log(&self, event: AuditEvent, detail: Option<String>) {
        if let Err(error) = self.record(event, detail).await {
            let (request_id, cause) = (self.context.request_id.as_str(), error.to_string());
            tracing::error!(request_id, ?event, cause, "an audit line is lost");
        }
    }
}

impl Refusal {
    fn new(reason: &str, cause: String) -> Self {
        Self(Failure::english(
            ErrorCode::WriteRefused,
            &format!("the write was refused and nothing was sent, because {reason}"),
            cause,
        ))
    }

    pub(super) fn store(reason: &str, error: &StoreError) -> Self {
        Self::new(&format!("{reason}."), format!("{reason}: {error}"))
    }
}

impl From<&str> for Refusal {
    fn from(reason: &str) -> Self {
        Self::new(&format!("{reason}."), reason.to_owned())
    }
}
