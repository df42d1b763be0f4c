//! Gets a person's yes to a write, over one ticket mechanism for every transport.

use opsgate_domain::{
    call::Transport,
    plant::{Asker, ConfirmedBy, TICKET_LIFETIME, Ticket},
    store::StoreError,
};

use super::{Permit, WriteCall, WriteRefusal, question};
use crate::{Answer, Confirmation, Medium, Question, plant::approvals::ApprovalRecords};

const NO_PAGES: &str =
    "Approval in a browser would work for any client, but needs sign_in.enabled = true on this gateway.";

pub(super) enum Consenting<'a> {
    Given(Consent),
    MustAsk(Question),
    InBrowser(&'a ApprovalRecords),
}

pub(super) struct Consent {
    pub by: ConfirmedBy,
    /// That of the question, which says whether the person was told of an earlier, equal write.
    pub ticket: Option<Ticket>,
}

impl WriteCall<'_> {
    pub(super) async fn consent(
        &self,
        permit: &Permit,
        confirmation: Confirmation,
    ) -> Result<Consenting<'_>, WriteRefusal> {
        let unasked = |by| Ok(Consenting::Given(Consent { by, ticket: None }));
        match (confirmation, permit.policy.confirm) {
            (_, Asker::Browser) => self.in_browser_or(WriteRefusal::because(
                "the policy needs approval in a browser",
                NO_PAGES,
            )),
            (Confirmation::Answered { ticket, medium, answer }, _) => self
                .take_answer(permit, &ticket, medium, answer)
                .await
                .map(Consenting::Given),
            (Confirmation::GivenInAdvance, _) => unasked(ConfirmedBy::Flag),
            (_, Asker::Client) => unasked(ConfirmedBy::Nobody),
            (Confirmation::CanAsk(medium), Asker::Gateway) => self.ask(permit, medium).await,
            (Confirmation::CannotAsk { reason }, Asker::Gateway) => {
                let cause = "the policy needs a person's confirmation, and nobody can be asked";
                // A script that has forgotten --yes must fail, and not wait for a browser.
                if self.caller.transport == Transport::Cli {
                    return Err(WriteRefusal::new(&format!("{cause}: {reason}"), cause));
                }
                self.in_browser_or(WriteRefusal::new(&format!("{cause}: {reason} {NO_PAGES}"), cause))
            }
        }
    }

    fn in_browser_or(&self, refusal: WriteRefusal) -> Result<Consenting<'_>, WriteRefusal> {
        self.state.approvals.get().map(Consenting::InBrowser).ok_or(refusal)
    }

    async fn ask(&self, permit: &Permit, medium: Medium) -> Result<Consenting<'_>, WriteRefusal> {
        let recent = self.recent_writes_that_allow_asking(permit).await?;
        let Some(prompt) = question::prompt(&permit.project, self.batch, &recent, medium) else {
            return self.in_browser_or(question::too_large());
        };
        let ticket = match &recent.repeat {
            Some(repeat) => Ticket::generate_for_repeat(repeat),
            None => Ticket::generate(),
        };
        let key = ticket.bound_to(self.caller, &permit.project, self.batch);
        self.state
            .ports
            .tickets
            .put(&key, TICKET_LIFETIME)
            .await
            .map_err(tickets_failed)?;
        Ok(Consenting::MustAsk(Question { prompt, ticket }))
    }

    async fn take_answer(
        &self,
        permit: &Permit,
        ticket: &Ticket,
        medium: Medium,
        answer: Answer,
    ) -> Result<Consent, WriteRefusal> {
        // Taken first, so that a no cannot be turned into a yes later.
        let key = ticket.bound_to(self.caller, &permit.project, self.batch);
        let was_open = self.state.ports.tickets.take(&key).await.map_err(tickets_failed)?;
        check_answer(answer, was_open)?;
        let by = match medium {
            Medium::Elicitation => ConfirmedBy::Elicitation,
            Medium::Terminal => ConfirmedBy::Terminal,
        };
        Ok(Consent {
            by,
            ticket: Some(ticket.clone()),
        })
    }
}

fn check_answer(answer: Answer, was_open: bool) -> Result<(), WriteRefusal> {
    const ASK_AGAIN: &str = "If the user wants it, call again, and they will be asked again.";
    let (cause, next_step) = match answer {
        Answer::Yes if was_open => return Ok(()),
        Answer::Yes => (
            "the confirmation has expired, was used already, or belongs to another caller or batch",
            ASK_AGAIN,
        ),
        Answer::No => (
            "the person did not confirm it: they said no",
            "Do not call again unless they ask for it.",
        ),
        Answer::NotTicked => (
            "the person did not confirm it: the form came back without \"Send this write\" set to true",
            ASK_AGAIN,
        ),
        Answer::Dismissed => (
            "the person did not confirm it: the form was closed without a decision",
            "A client that runs unattended closes every form. Use it interactively, or have an operator set confirm = \"browser\".",
        ),
        Answer::TimedOut => ("the person did not confirm it within two minutes", ASK_AGAIN),
        Answer::Abandoned => (
            "the person did not confirm it before the call was cancelled or the client left",
            ASK_AGAIN,
        ),
        Answer::ClientFailed => (
            "the client failed to show the question",
            "Use another client, or `opsgate call` in a terminal.",
        ),
    };
    Err(WriteRefusal::because(cause, next_step))
}

fn tickets_failed(error: StoreError) -> WriteRefusal {
    WriteRefusal::store_failed("the confirmation cannot be kept", &error)
}
