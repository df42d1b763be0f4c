//! What each point has lately been sent, and what that forbids now.
//!
//! The ledger has one record per point of a platform. A write adds itself to the records of all its points in one
//! step before it is sent, which is its claim. Afterwards it notes its outcome there.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Batch, PointWrite, WritePolicy, batch::normalised_value};
use crate::{backend::BaseUrl, digest::Digest, store::StoreError};

/// For this long, the same write again is taken for a client's or an agent's retry.
pub const RETRY_WINDOW: Duration = Duration::from_secs(60);
/// How long a record outlives its last change, and so the longest `min_interval`.
pub const RECORD_LIFETIME: Duration = Duration::from_hours(30 * 24);

/// Keeps the records, as text.
///
/// An adapter keeps them when the process dies, and for [`RECORD_LIFETIME`] after their last change.
#[async_trait]
pub trait PointLedger: Send + Sync {
    async fn read(&self, keys: &PointKeys) -> Result<StoredRecords, StoreError>;

    /// Replaces all the records in one step, if all are still as in `before`. It says whether they were.
    async fn swap(&self, keys: &PointKeys, before: &StoredRecords, after: &[String]) -> Result<bool, StoreError>;
}

/// Names the records of a batch's points, in the batch's order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PointKeys {
    /// The address, not the project: two projects may be one platform.
    pub platform: Digest,
    pub points: Vec<Digest>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredRecords {
    /// By the store's clock, so that instances need not agree on the time.
    pub now: Timestamp,
    /// One per key.
    pub records: Vec<Option<String>>,
}

impl PointKeys {
    pub fn of(platform: &BaseUrl, batch: &Batch) -> Self {
        let key = |point: &PointWrite| Digest::of(json!([platform, point.normalised_id()]).to_string());
        Self {
            platform: Digest::of(platform.to_string()),
            points: batch.points.iter().map(key).collect(),
        }
    }
}

/// One write to one point that may have arrived.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Entry {
    request_id: String,
    subject: String,
    /// Two companies' projects may be one platform, and neither may see the other's writes.
    #[serde(default)]
    project: String,
    /// The [`Batch::effect`] of the whole batch.
    batch: String,
    value: String,
    state: EntryState,
    /// When the outcome became known. While there is none, when the request will have ended at the latest.
    ended: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum EntryState {
    /// In flight until `ended`. If it is still so afterwards, its process died, and it counts as doubtful.
    Claimed,
    Sent,
    Doubtful,
}

/// What became of a claimed write, as far as later writes care.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    Certain,
    /// The outcome is unknown, or the platform may have applied a part.
    Possible,
    Impossible,
}

/// A subject's batch is the same as its own latest one for those points, which was sent moments ago.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repeat {
    pub request_id: String,
    pub sent_at: Timestamp,
    /// Whether anyone else has written one of the points since, which sending it again would undo.
    pub is_overwritten: bool,
}

/// What the gateway last sent to a point.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LastWrite {
    pub value: String,
    pub subject: String,
    pub project: String,
    pub at: Timestamp,
    /// If not, it is in flight or in doubt.
    pub has_arrived: bool,
}

/// Why a point cannot be written now.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Obstacle {
    pub point: PointWrite,
    pub kind: ObstacleKind,
    pub until: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ObstacleKind {
    InFlight,
    /// The same value may have arrived moments ago. Another value may go: someone may have to switch the equipment off.
    Doubtful,
    TooSoon {
        min_interval: Duration,
    },
}

/// The records of one batch's points, as they were at one moment.
pub struct BatchRecords<'a> {
    batch: &'a Batch,
    now: Timestamp,
    /// Per point, oldest first.
    records: Vec<Vec<Entry>>,
}

impl<'a> BatchRecords<'a> {
    pub fn read(batch: &'a Batch, stored: &StoredRecords) -> Result<Self, StoreError> {
        let mut records = Vec::new();
        for text in &stored.records {
            let entries = serde_json::from_str(text.as_deref().unwrap_or("[]"));
            records.push(entries.map_err(|_| StoreError::bad_content("a point's record cannot be read"))?);
        }
        Ok(Self {
            batch,
            now: stored.now,
            records,
        })
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// One per point.
    pub fn last_writes(&self) -> Vec<Option<LastWrite>> {
        let last_write = |entry: &Entry| LastWrite {
            value: entry.value.clone(),
            subject: entry.subject.clone(),
            project: entry.project.clone(),
            at: entry.ended.min(self.now),
            has_arrived: entry.state == EntryState::Sent,
        };
        self.records
            .iter()
            .map(|entries| entries.last().map(last_write))
            .collect()
    }

    /// Whether any write but the one with this id may have reached one of the points after that time.
    pub fn is_written_since(&self, time: Timestamp, own_request_id: &str) -> bool {
        let mut last_entries = self.records.iter().filter_map(|entries| entries.last());
        last_entries.any(|entry| entry.ended > time && entry.request_id != own_request_id)
    }

    /// Whether the subject's own latest write to one of the points is another than the one with this id.
    pub fn has_moved_on(&self, subject: &str, request_id: &str) -> bool {
        let mut own_latest = self
            .records
            .iter()
            .filter_map(|entries| entries.iter().rfind(|entry| entry.subject == subject));
        own_latest.any(|entry| entry.request_id != request_id)
    }

    pub fn repeat_by(&self, subject: &str) -> Option<Repeat> {
        let effect = self.batch.effect();
        let mut repeat = None;
        let mut is_overwritten = false;
        for entries in &self.records {
            let own = entries.iter().rfind(|entry| entry.subject == subject)?;
            if own.state != EntryState::Sent || own.batch != effect.as_str() || !own.is_recent(self.now) {
                return None;
            }
            is_overwritten |= entries.last()?.request_id != own.request_id;
            repeat = Some(Repeat {
                request_id: own.request_id.clone(),
                sent_at: own.ended,
                is_overwritten,
            });
        }
        repeat
    }

    /// The request id under which the subject has lately sent this same batch, if that is in flight or in doubt.
    pub fn doubtful_repeat_by(&self, subject: &str) -> Option<&str> {
        let own = self.records.first()?.iter().rfind(|entry| entry.subject == subject)?;
        let is_same = own.batch == self.batch.effect().as_str() && own.is_recent(self.now);
        (is_same && own.state != EntryState::Sent).then_some(&own.request_id)
    }

    /// Of all that stands in the batch's way, what lasts longest.
    pub fn obstacle(&self, policy: &WritePolicy) -> Option<Obstacle> {
        let points = self.batch.points.iter().zip(&self.records);
        let obstacles = points.filter_map(|(point, entries)| self.obstacle_for(point, entries, policy));
        obstacles.max_by_key(|obstacle| obstacle.until)
    }

    fn obstacle_for(&self, point: &PointWrite, entries: &[Entry], policy: &WritePolicy) -> Option<Obstacle> {
        let obstacle = |kind, until| Obstacle {
            point: point.clone(),
            kind,
            until,
        };
        let last = entries.last()?;
        if last.state == EntryState::Claimed && self.now < last.ended {
            return Some(obstacle(ObstacleKind::InFlight, last.ended));
        }

        let mut obstacles = Vec::new();
        let value = normalised_value(&point.value);
        for entry in entries {
            if entry.state != EntryState::Sent && entry.value == value {
                obstacles.push(obstacle(ObstacleKind::Doubtful, entry.ended + RETRY_WINDOW));
            }
        }
        let min_interval = policy.min_interval(point);
        if !min_interval.is_zero() {
            obstacles.push(obstacle(
                ObstacleKind::TooSoon { min_interval },
                last.ended + min_interval,
            ));
        }
        obstacles.retain(|obstacle| self.now < obstacle.until);
        obstacles.into_iter().max_by_key(|obstacle| obstacle.until)
    }

    /// Marks every point as in flight, for at most `duration`.
    pub fn claim(&mut self, request_id: &str, subject: &str, project: &str, duration: Duration) {
        let effect = self.batch.effect();
        for (point, entries) in self.batch.points.iter().zip(&mut self.records) {
            // The last entry stays however old it is: `min_interval` counts from it if this write is not sent.
            let last = entries.pop();
            entries.retain(|entry| entry.is_recent(self.now));
            entries.extend(last);
            entries.push(Entry {
                request_id: request_id.to_owned(),
                subject: subject.to_owned(),
                project: project.to_owned(),
                batch: effect.as_str().to_owned(),
                value: normalised_value(&point.value),
                state: EntryState::Claimed,
                ended: self.now + duration,
            });
        }
    }

    /// Ends a claim.
    pub fn settle(&mut self, request_id: &str, arrival: Arrival) {
        for entries in &mut self.records {
            let Some(position) = entries.iter().position(|entry| entry.request_id == request_id) else {
                continue;
            };
            let mut own = entries.remove(position);
            own.ended = self.now;
            own.state = match arrival {
                Arrival::Certain => EntryState::Sent,
                Arrival::Possible => EntryState::Doubtful,
                Arrival::Impossible => continue,
            };
            // Only a subject's latest write can be repeated, so a busy writer does not make the record grow.
            let later = entries.split_off(position);
            entries.retain(|entry| entry.subject != own.subject || entry.state != EntryState::Sent);
            entries.push(own);
            entries.extend(later);
        }
    }

    pub fn to_texts(&self) -> Vec<String> {
        self.records.iter().map(|entries| json!(entries).to_string()).collect()
    }
}

impl Entry {
    fn is_recent(&self, now: Timestamp) -> bool {
        now < self.ended + RETRY_WINDOW
    }
}
