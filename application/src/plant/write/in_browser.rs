//! Puts a write before a person in a browser, and tells the agent how it stands.

use std::time::Duration;

use opsgate_domain::{
    access::SessionId,
    code::ErrorCode,
    plant::{
        Approval, ApprovalId, ApprovalState, AuditEvent, ConfirmedBy, Decision, MAX_WAITING_PER_PERSON, Outcome,
        Requester, Round, Shown, Ticket,
    },
    store::StoreError,
    text::printable,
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
            && self.caller.origin.way != Some(way)
        {
            let advice = format!(
                "Connect the client to the deployed gateway, and sign in there by {}.",
                way.as_str()
            );
            return Err(WriteRefusal::because(
                "the policy needs a second person, and so a session that was made in a browser",
                &advice,
            ));
        }
        let id = ApprovalId::new(self.caller, &permit.project, self.batch);
        let before = records.current(self.state, &id.key()).await.map_err(approvals_failed)?;
        let is_known = before
            .as_ref()
            .is_some_and(|found| found.value.answers_the_same_batch(self.state.ports.clock.now()));
        let is_new = !is_known && self.begin_round(records, permit, &id, before.as_ref()).await?;
        let approval = self.approval_now(records, &id).await?;

        match records.pages.show(&approval.id).await {
            Ok(Shown::At(address)) => Ok(Err(self.standing_of(&approval, Some(address)).await)),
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
            _ => Ok(Err(self.standing_of(&approval, None).await)),
        }
    }

    /// For a person who reopens an approval. It says whether they were the first.
    pub(in crate::plant) async fn ask_again(
        &self,
        records: &ApprovalRecords,
        found: &Found<Approval>,
    ) -> Result<bool, Failure> {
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
            _ => Err(self.standing_of(&approval, None).await),
        })
    }

    async fn standing_of(&self, approval: &Approval, address: Option<String>) -> Failure {
        let page = address
            .as_ref()
            .map_or("the page that has opened in their browser".to_owned(), |address| {
                format!("this page: {address}")
            });
        let again = format!("Do not retry. If the user wants it sent now, they can reopen it on {page}");
        let who = |Decision { by, at }: &Decision| format!("by {} at {at:.0}", printable(by));
        let request = approval.round.request_id.as_str();
        let (code, cause, reason) = match &approval.state {
            ApprovalState::Waiting => (
                ErrorCode::WritePending,
                "the write waits for approval",
                format!(
                    "nothing was sent yet. A person must approve this write by {:.0}, and it is then sent at once. Do not call \
                     again: get_write_history shows the outcome, as request {request}. Ask the user to decide, or to pass it to \
                     whoever must, on {page}",
                    approval.expires_at()
                ),
            ),
            ApprovalState::Expired(_) => (
                ErrorCode::WriteRefused,
                "the approval expired",
                "nothing was sent, because the approval has expired. Call again, if the user still wants it."
                    .to_owned(),
            ),
            ApprovalState::Denied(decision) => (
                ErrorCode::WriteRefused,
                "a person denied it",
                format!(
                    "nothing was sent, because this same batch was denied {}. {again}",
                    who(decision)
                ),
            ),
            ApprovalState::Allowed(decision, None) => (
                ErrorCode::WriteUnknown,
                "the same batch was allowed, and has no outcome yet",
                format!(
                    "this same batch was allowed {}, and may have been applied. Do not retry: see get_write_history, for request {request}.",
                    who(decision)
                ),
            ),
            ApprovalState::Allowed(decision, Some(Outcome::Sent(_))) => (
                ErrorCode::WriteAlreadySent,
                "the same batch was approved and sent",
                format!(
                    "nothing was sent now, because this same batch was allowed {}, sent and accepted, as request {request}. {} {again}",
                    who(decision),
                    self.what_came_since(approval).await
                ),
            ),
            ApprovalState::Allowed(decision, Some(Outcome::Failed(code, message))) => (
                *code,
                "the same batch was approved, and failed",
                format!(
                    "nothing was sent now. This same batch was allowed {}, with this result:\n{message}\n{again}",
                    who(decision)
                ),
            ),
        };
        Failure {
            approval_url: address.map(String::into_boxed_str),
            ..Failure::english(code, &reason, cause)
        }
    }

    async fn what_came_since(&self, approval: &Approval) -> &'static str {
        let round = &approval.round;
        let ledger = ledger_of(self.state, approval).await;
        if ledger.is_ok_and(|ledger| !ledger.is_written_since(round.ledger_time, round.request_id.as_str())) {
            "Nobody has written these points through the gateway since."
        } else {
            "These points may have been written since, so they may no longer have these values."
        }
    }
}

fn approvals_failed(error: StoreError) -> WriteRefusal {
    WriteRefusal::store_failed("the approval cannot be kept", &error)
}
