//! Keeps a batch from racing with, repeating or following too soon on another write to its points.

use std::time::Duration;

use jiff::Timestamp;
use opsgate_domain::{
    code::ErrorCode,
    plant::{Arrival, BatchRecords, Obstacle, ObstacleKind, PointKeys, RETRY_WINDOW, Repeat, StoredRecords, Ticket},
    store::StoreError,
};
use tokio::time::Instant;

use super::{Consent, Permit, Standing, WriteCall, WriteRefusal};

/// How often a change starts over when another write got in between.
const ATTEMPTS: usize = 10;

/// What the ledger says about a batch.
pub(super) struct RecentWrites {
    pub now: Timestamp,
    pub repeat: Option<Repeat>,
    obstacle: Option<Obstacle>,
}

impl WriteCall<'_> {
    pub(super) async fn recent_writes(&self, permit: &Permit) -> Result<RecentWrites, WriteRefusal> {
        let (_, records) = self.read_records(&self.keys(permit)).await.map_err(ledger_failed)?;
        Ok(RecentWrites::of(&records, permit))
    }

    /// Nobody should be asked about a batch that will be refused anyway.
    pub(super) async fn recent_writes_that_allow_asking(&self, permit: &Permit) -> Result<RecentWrites, WriteRefusal> {
        let recent = self.recent_writes(permit).await?;
        if recent.obstacle.is_some() {
            recent.allow(None)?;
        }
        Ok(recent)
    }

    /// To a client that retries, a plain "nothing was sent" would hide that its first try has left.
    pub(super) async fn refusal_of_a_retry(&self, standing: &Standing, refusal: &WriteRefusal) -> Option<WriteRefusal> {
        if refusal.failure().code == ErrorCode::WriteAlreadySent {
            return None;
        }
        let subject = standing.caller.writer_name(self.project_key)?;
        let keys = PointKeys::of(&standing.project.base_url, self.batch);
        let (_, records) = self.read_records(&keys).await.ok()?;
        if let Some(repeat) = records.repeat_by(subject) {
            let recent = RecentWrites {
                now: records.now(),
                repeat: None,
                obstacle: None,
            };
            return Some(recent.already_sent(&repeat));
        }
        let earlier = records.doubtful_repeat_by(subject)?;
        Some(refusal.with_remark(&format!(
            "But this same batch may have left moments ago, as request {earlier}, which is in flight or in doubt. See \
             get_write_history before you call again."
        )))
    }

    /// Claims all the points, or none.
    pub(super) async fn claim(&self, permit: &Permit, consent: &Consent) -> Result<(), WriteRefusal> {
        let (ledger, keys) = (&self.state.ports.ledger, self.keys(permit));
        for _ in 0..ATTEMPTS {
            // Taken before the store's time, so that the claim cannot end before the call does.
            let time_left = Instant::from(self.context.deadline).saturating_duration_since(Instant::now());
            let (stored, mut records) = self.read_records(&keys).await.map_err(ledger_failed)?;
            let asked = self
                .approved
                .as_ref()
                .map(|approved| approved.approval.round.ledger_time);
            if asked.is_some_and(|asked| records.is_written_since(asked, "")) {
                let cause = "one of its points was written while it waited for approval";
                return Err(WriteRefusal::because(cause, "See what was sent, and ask again."));
            }
            RecentWrites::of(&records, permit).allow(consent.ticket.as_ref())?;
            records.claim(
                self.context.request_id.as_str(),
                &permit.subject,
                self.project_key,
                time_left,
            );
            match ledger.swap(&keys, &stored, &records.to_texts()).await {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                Err(error) => {
                    // Only the answer may have been lost.
                    self.settle(permit, Arrival::Impossible).await;
                    return Err(ledger_failed(error));
                }
            }
        }
        Err(ledger_failed(keeps_changing()))
    }

    /// If this fails, the claim runs out by itself and then counts as doubtful, which is the safe side.
    pub(super) async fn settle(&self, permit: &Permit, arrival: Arrival) {
        if let Err(error) = self.try_to_settle(permit, arrival).await {
            let (request_id, cause) = (self.context.request_id.as_str(), error.to_string());
            tracing::warn!(request_id, cause, "a write's points stay claimed until its time-out");
        }
    }

    async fn try_to_settle(&self, permit: &Permit, arrival: Arrival) -> Result<(), StoreError> {
        let (ledger, keys) = (&self.state.ports.ledger, self.keys(permit));
        for _ in 0..ATTEMPTS {
            let (stored, mut records) = self.read_records(&keys).await?;
            records.settle(self.context.request_id.as_str(), arrival);
            if ledger.swap(&keys, &stored, &records.to_texts()).await? {
                return Ok(());
            }
        }
        Err(keeps_changing())
    }

    /// With the texts as they are stored, which a swap must name.
    async fn read_records(&self, keys: &PointKeys) -> Result<(StoredRecords, BatchRecords<'_>), StoreError> {
        let stored = self.state.ports.ledger.read(keys).await?;
        let records = BatchRecords::read(self.batch, &stored)?;
        Ok((stored, records))
    }

    fn keys(&self, permit: &Permit) -> PointKeys {
        PointKeys::of(&permit.project.base_url, self.batch)
    }
}

impl RecentWrites {
    fn of(records: &BatchRecords<'_>, permit: &Permit) -> Self {
        Self {
            now: records.now(),
            repeat: records.repeat_by(&permit.subject),
            obstacle: records.obstacle(&permit.policy),
        }
    }

    /// A repeat needs the ticket of a question that told the person how things stand now.
    pub(super) fn allow(&self, ticket: Option<&Ticket>) -> Result<(), WriteRefusal> {
        if let Some(repeat) = &self.repeat
            && !ticket.is_some_and(|ticket| ticket.has_told_of(repeat))
        {
            return Err(self.already_sent(repeat));
        }
        match &self.obstacle {
            Some(obstacle) => Err(self.blocked_by(obstacle)),
            None => Ok(()),
        }
    }

    fn already_sent(&self, repeat: &Repeat) -> WriteRefusal {
        let since = if repeat.is_overwritten {
            "Someone else has written these points since, and sending it again would undo that."
        } else {
            "Nobody has written these points through the gateway since."
        };
        let mut free_at = repeat.sent_at + RETRY_WINDOW;
        if let Some(obstacle) = &self.obstacle {
            free_at = free_at.max(obstacle.until);
        }
        WriteRefusal::already_sent(&format!(
            "nothing was sent now, because this same batch was sent and accepted at {:.0}, as request {}. {since} \
             Do not retry. If the user wants it sent again, that is possible {}.",
            repeat.sent_at,
            repeat.request_id,
            self.when(free_at),
        ))
    }

    fn blocked_by(&self, Obstacle { point, kind, until }: &Obstacle) -> WriteRefusal {
        let when = self.when(*until);
        match kind {
            ObstacleKind::InFlight => WriteRefusal::new(
                &format!("another write to one of its points is in flight ({point}). See get_write_history first."),
                "a point is in flight",
            ),
            ObstacleKind::Doubtful => WriteRefusal::new(
                &format!(
                    "{point} may have been applied moments ago, by a write whose outcome is in doubt. See \
                     get_write_history, and have the equipment checked. That value can be sent again {when}."
                ),
                "a point's last outcome is in doubt",
            ),
            ObstacleKind::TooSoon { min_interval } => WriteRefusal::new(
                &format!(
                    "{point} comes too soon: its rule has a min_interval of {min_interval:?}. It is possible {when}."
                ),
                "a point's min_interval has not passed",
            ),
        }
    }

    /// Such as `in 42 s (2026-01-05T08:01:00Z)`.
    fn when(&self, time: Timestamp) -> String {
        let seconds = time.duration_since(self.now).as_secs_f64().ceil();
        let rounded_up = time + Duration::from_nanos(999_999_999);
        format!("in {seconds} s ({rounded_up:.0})")
    }
}

fn ledger_failed(error: StoreError) -> WriteRefusal {
    WriteRefusal::store_failed("a repeat cannot be ruled out", &error)
}

fn keeps_changing() -> StoreError {
    StoreError::new("the points' records keep changing")
}
