//! Gets a person's yes to a write, over one ticket mechanism for every transport.

use opsgate_domain::{
    plant::{Asker, Project, TICKET_LIFETIME, Ticket, WritePolicy},
    store::StoreError,
    text::printable,
};

use super::writes::{WriteCall, WriteRefusal};
use crate::{Confirmation, Question};

pub(super) enum Consent {
    Given,
    MustAsk(Question),
}

impl WriteCall<'_> {
    pub(super) async fn consent(
        &self,
        project: &Project,
        policy: &WritePolicy,
        confirmation: Confirmation,
    ) -> Result<Consent, WriteRefusal> {
        match (confirmation, policy.confirm) {
            (Confirmation::Answered { ticket, confirmed }, _) => self.take_answer(project, &ticket, confirmed).await,
            (_, Asker::Client) => Ok(Consent::Given),
            (Confirmation::CanAsk, Asker::Gateway) => self.ask(project).await,
            (Confirmation::CannotAsk { reason }, Asker::Gateway) => Err(WriteRefusal::because(&format!(
                "the policy needs a person's confirmation, but {reason}"
            ))),
        }
    }

    async fn ask(&self, project: &Project) -> Result<Consent, WriteRefusal> {
        // Nobody should be asked about a batch that will be refused as a repeat.
        self.refuse_a_repeat(project).await?;
        let ticket = Ticket::generate();
        let key = ticket.bound_to(self.caller, project, self.batch);
        self.ports
            .tickets
            .put(&key, TICKET_LIFETIME)
            .await
            .map_err(tickets_unavailable)?;
        Ok(Consent::MustAsk(Question {
            prompt: self.prompt(project),
            ticket,
        }))
    }

    async fn take_answer(&self, project: &Project, ticket: &Ticket, confirmed: bool) -> Result<Consent, WriteRefusal> {
        // Taken first, so that a no cannot be turned into a yes later.
        let key = ticket.bound_to(self.caller, project, self.batch);
        let was_open = self.ports.tickets.take(&key).await.map_err(tickets_unavailable)?;
        if !confirmed {
            return Err(WriteRefusal::because("the person did not confirm it"));
        }
        if !was_open {
            return Err(WriteRefusal::because(
                "the confirmation has expired, was used already, or belongs to another caller or batch",
            ));
        }
        Ok(Consent::Given)
    }

    fn prompt(&self, project: &Project) -> String {
        let (name, key) = (printable(&project.name), printable(&project.key));
        let count = self.batch.points.len();
        let mut prompt = format!("Write {count} point(s) to {name} ({key})? This moves real equipment.");
        for point in self.batch.points.iter() {
            prompt.push_str(&format!("\n  {point}"));
        }
        prompt
    }
}

fn tickets_unavailable(error: StoreError) -> WriteRefusal {
    WriteRefusal::store_failed("the confirmation cannot be kept", &error)
}
