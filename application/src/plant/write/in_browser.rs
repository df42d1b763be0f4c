//! Puts a write before a person in a browser.

use std::time::Duration;

use opsgate_domain::{
    access::SessionId,
    plant::{
        Approval, ApprovalId, ApprovalState, AuditEvent, ConfirmedBy, MAX_ROUNDS, MAX_WAITING_PER_PERSON, Outcome,
        Requester, Round, Shown, Ticket,
    },
    store::StoreError,
};

use super::{Permit, WriteCall, WriteRefusal};
use crate::{
    Failure, ToolOutput,
    expiring::Found,
    plant::approvals::{ApprovalRecords, ledger_of},
};

const LOOK_EVERY: Duration = Duration::from_millis(100);

/// What the agent gets. It is not audited again: the approval has its own lines.
type Reply = Result<ToolOutput, Failure>;

impl WriteCall<'_> {
    pub(super) async fn in_browser(&self, records: &ApprovalRecords, permit: &Permit) -> Result<Reply, WriteRefusal> {
        if let Some(way) = permit.policy.second_person
            && !self.caller.origin.is_vouched_for_by(way)
        {
            let advice = format!(
                "Connect the client to the deployed gateway, and sign in there by {}. An invitation from the admin page does not count.",
                way.as_str()
            );
            return Err(WriteRefusal::because(
                "the policy needs a second person, and so a session that was made in a browser",
                &advice,
            ));
        }
        let id = ApprovalId::new(self.caller, &permit.project, self.batch);
        let before = records.current(self.state, &id.key()).await.map_err(approvals_failed)?;
        let is_known = match &before {
            Some(found) => self.is_answered_by(&found.value).await.map_err(approvals_failed)?,
            None => false,
        };
        let is_new = !is_known && self.begin_round(records, permit, &id, before.as_ref()).await?;
        let approval = self.approval_now(records, &id).await?;

        match records.pages.show(&approval.id).await {
            Ok(Shown::At(address)) => Ok(Err(self.report_on(&approval, Some(address)).await)),
            Ok(Shown::Opened) if approval.state == ApprovalState::Waiting => {
                self.wait_for_decision(records, approval).await
            }
            Err(reason) if is_new => {
                records.take_back(before.as_ref(), &approval).await;
                Err(WriteRefusal::new(
                    &format!("a person must approve it in a browser, and {reason}"),
                    "no browser could be opened",
                ))
            }
            _ => Ok(Err(self.report_on(&approval, None).await)),
        }
    }

    /// Off, on, off is three writes here too.
    async fn is_answered_by(&self, approval: &Approval) -> Result<bool, StoreError> {
        if let ApprovalState::Allowed(_, Some(Outcome::Sent(_))) = approval.state {
            let ledger = ledger_of(self.state, approval).await?;
            if ledger.has_moved_on(&approval.requester.subject, approval.round.request_id.as_str()) {
                return Ok(false);
            }
        }
        Ok(approval.answers_the_same_batch(self.state.ports.clock.now()))
    }

    /// For a person who reopens an approval. It says whether they were the first.
    pub(in crate::plant) async fn ask_again(
        &self,
        records: &ApprovalRecords,
        found: &Found<Approval>,
    ) -> Result<bool, Failure> {
        if found.value.round.number >= MAX_ROUNDS {
            return Err(WriteRefusal::because(
                "it has been reopened too often",
                "Have the agent ask again in ten minutes.",
            )
            .into());
        }
        let permit = self.permit(&self.standing().await?).await?;
        Ok(self.begin_round(records, &permit, &found.value.id, Some(found)).await?)
    }

    /// Says whether this call began it, and not another at the same moment.
    async fn begin_round(
        &self,
        records: &ApprovalRecords,
        permit: &Permit,
        id: &ApprovalId,
        before: Option<&Found<Approval>>,
    ) -> Result<bool, WriteRefusal> {
        let recent = self.recent_writes_that_allow_asking(permit).await?;
        let reopened = before.map(|found| &found.value).filter(|earlier| earlier.id == *id);
        let approval = Approval {
            id: id.clone(),
            requester: Requester {
                subject: permit.subject.clone(),
                session: self.caller.session.as_ref().map(SessionId::digest).cloned(),
                origin: self.caller.origin.clone(),
            },
            client: self.client.clone().or(self.caller.origin.client.clone()),
            project_key: permit.project.key.clone(),
            base_url: permit.project.base_url.clone(),
            batch: self.batch.clone(),
            round: Round {
                request_id: self.context.request_id.clone(),
                asked_at: self.state.ports.clock.now(),
                ledger_time: recent.now,
                repeat: recent.repeat.as_ref().map(Ticket::generate_for_repeat),
                number: reopened.map_or(1, |earlier| earlier.round.number + 1),
                allowed_before: reopened.and_then(Approval::last_yes_with_effect).cloned(),
            },
            state: ApprovalState::Waiting,
        };
        if !records.put(before, &approval).await.map_err(approvals_failed)? {
            return Ok(false);
        }
        if let Err(refusal) = self.count_and_audit(records, permit).await {
            records.take_back(before, &approval).await;
            return Err(refusal);
        }
        Ok(true)
    }

    /// It counts after the approval is stored, so that calls at the same moment count each other.
    async fn count_and_audit(&self, records: &ApprovalRecords, permit: &Permit) -> Result<(), WriteRefusal> {
        let own = records
            .waiting(self.state, |approval| approval.requester.subject == permit.subject)
            .await;
        if own.map_err(approvals_failed)?.len() > MAX_WAITING_PER_PERSON {
            let cause = format!("the limit of {MAX_WAITING_PER_PERSON} writes that wait for approval is reached");
            return Err(WriteRefusal::because(&cause, "Ask the user to decide those first."));
        }
        let line = self.audit_line(AuditEvent::Pending, Some(&permit.policy), ConfirmedBy::Nobody);
        let appended = self.state.ports.audit.append(&line).await;
        appended.map_err(|error| WriteRefusal::store_failed("the audit cannot be written", &error))
    }

    async fn approval_now(&self, records: &ApprovalRecords, id: &ApprovalId) -> Result<Approval, WriteRefusal> {
        let found = records.current(self.state, &id.key()).await;
        let found = found.and_then(|found| found.ok_or(StoreError::new("an approval has gone")));
        Ok(found.map_err(approvals_failed)?.value)
    }

    async fn wait_for_decision(
        &self,
        records: &ApprovalRecords,
        mut approval: Approval,
    ) -> Result<Reply, WriteRefusal> {
        let mut time_is_up = records.pages.time_is_up();
        while matches!(approval.state, ApprovalState::Waiting | ApprovalState::Allowed(_, None)) {
            // A write that is being sent is waited for in any case. Its own time-out bounds that.
            let is_waiting = approval.state == ApprovalState::Waiting;
            let is_last_look = tokio::select! {
                () = &mut time_is_up, if is_waiting => true,
                () = tokio::time::sleep(LOOK_EVERY) => false,
            };
            // Once the person has the page, no failure here may say that nothing was sent.
            approval = self.approval_now(records, &approval.id).await.unwrap_or(approval);
            if is_last_look {
                break;
            }
        }
        Ok(match approval.state {
            ApprovalState::Allowed(_, Some(Outcome::Sent(reply))) => Ok(ToolOutput::json(reply)),
            ApprovalState::Allowed(_, Some(Outcome::Failed(code, message))) => {
                Err(Failure::new(code, message, "the approved write failed"))
            }
            _ => Err(self.report_on(&approval, None).await),
        })
    }
}

fn approvals_failed(error: StoreError) -> WriteRefusal {
    WriteRefusal::store_failed("the approval cannot be kept", &error)
}
