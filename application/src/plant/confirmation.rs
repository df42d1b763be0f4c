//! Gets a person's yes to a write, over one ticket mechanism for every transport.

use opsgate_domain::{
    plant::{Confirm, Project, TICKET_LIFETIME, Ticket, WritePolicy},
    store::StoreError,
    text::printable,
};

use super::writes::{Refusal, Write};
use crate::{Confirmation, Question};

impl Write<'_> {
    /// `None` means that the write may go ahead.
    pub(super) async fn open_question(
        &self,
        project: &Project,
        policy: &WritePolicy,
        confirmation: Confirmation,
    ) -> Result<Option<Question>, Refusal> {
        let tickets = &self.plant.ports.tickets;
        let key = |ticket: &Ticket| ticket.bound_to(self.caller, project, self.batch);
        let unavailable = |error: StoreError| Refusal::store("the confirmation cannot be kept", &error);
        match (confirmation, policy.confirm) {
            (Confirmation::Answered { ticket, confirmed }, _) => {
                // Taken first, so that a no cannot be turned into a yes later.
                let is_valid = tickets.take(&key(&ticket)).await.map_err(unavailable)?;
                match (confirmed, is_valid) {
                    (true, true) => Ok(None),
                    (true, false) => Err(
                        "the confirmation has expired, was used already, or belongs to another caller or batch".into(),
                    ),
                    (false, _) => Err("the person did not confirm it".into()),
                }
            }
            (_, Confirm::Client) => Ok(None),
            (Confirmation::CannotAsk { reason }, Confirm::Gateway) => {
                Err(format!("the policy needs a person's confirmation, but {reason}")
                    .as_str()
                    .into())
            }
            (Confirmation::CanAsk, Confirm::Gateway) => {
                // Nobody should be asked about a batch that will be refused as a repeat.
                self.refuse_repeat(
                    self.plant
                        .ports
                        .repeats
                        .is_claimed(&self.batch.effect_on(&project.base_url))
                        .await,
                )?;
                let ticket = Ticket::generate();
                tickets.put(&key(&ticket), TICKET_LIFETIME).await.map_err(unavailable)?;
                Ok(Some(Question {
                    prompt: self.prompt(project),
                    ticket,
                }))
            }
        }
    }

    fn prompt(&self, project: &Project) -> String {
        let (name, key, count) = (
            printable(&project.name),
            printable(&project.key),
            self.batch.points.len(),
        );
        let points = self
            .batch
            .points
            .iter()
            .map(|point| format!("\n  {} = {}", printable(&point.point_id), printable(&point.value)));
        format!(
            "Write {count} point(s) to {name} ({key})? This moves real equipment.{}",
            points.collect::<String>()
        )
    }
}
