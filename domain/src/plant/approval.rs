//! A write that waits for a person's yes in a browser.

use std::{fmt, str::FromStr, time::Duration};

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{Batch, Project, Ticket, WritePolicy};
use crate::{
    access::{Caller, Grants, Person, SessionId, SessionOrigin},
    backend::BaseUrl,
    call::{RequestId, Transport},
    code::ErrorCode,
    digest::{Digest, random_hex},
    text::folded,
};

/// How long a write waits, and how long its decision then answers the same batch.
pub const APPROVAL_LIFETIME: Duration = Duration::from_mins(10);
pub const MAX_WAITING_PER_PERSON: usize = 10;
/// Reopening has no quota, and each round is audited.
pub const MAX_ROUNDS: usize = 10;
const SLOT_DIGITS: usize = 24;
const RANDOM_BYTES: usize = 8;

/// Where people decide.
#[async_trait]
pub trait ApprovalPages: Send + Sync {
    /// It fails with the reason why nobody could see the page.
    async fn show(&self, id: &ApprovalId) -> Result<Shown, String>;

    /// Completes when a call should stop waiting for a page that was [`Shown::Opened`].
    async fn time_is_up(&self);
}

pub enum Shown {
    /// It opens nothing without a sign-in, so the agent may pass it on.
    At(String),
    /// In the browser of the person at this machine, at an address that must stay secret.
    Opened,
}

/// The slot is the same for one caller's same batch, so that asking twice at once makes one approval. The random rest
/// keeps an old address from opening a later one.
#[derive(Debug, Clone, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct ApprovalId {
    slot: String,
    random: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub id: ApprovalId,
    pub requester: Requester,
    pub client: Option<String>,
    pub project_key: String,
    pub base_url: BaseUrl,
    pub batch: Batch,
    pub round: Round,
    pub state: ApprovalState,
}

/// It holds no secret and no grant. Those are read from the session when they are needed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Requester {
    pub subject: String,
    /// `None` for the person at this machine.
    pub session: Option<Digest>,
    pub origin: SessionOrigin,
}

/// One time of asking. Reopening starts another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// The audit has all its lines under this id.
    pub request_id: RequestId,
    pub asked_at: Timestamp,
    /// The same moment by the ledger's clock. A write to one of the points after it ends the round.
    pub ledger_time: Timestamp,
    /// Set if the requester had just sent this batch, which the page then says.
    pub repeat: Option<Ticket>,
    /// From 1.
    pub number: usize,
    /// The latest yes of an earlier round whose write may have arrived. No later no takes that back.
    pub allowed_before: Option<Decision>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ApprovalState {
    Waiting,
    Expired(Expiry),
    Denied(Decision),
    /// Without an outcome, the write is in flight, or its process died.
    Allowed(Decision, Option<Outcome>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Expiry {
    TimePassed,
    PointWritten,
    SessionEnded,
    /// The process that served its page has ended.
    PageClosed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub by: String,
    pub at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    /// With the platform's reply.
    Sent(String),
    Failed(ErrorCode, String),
}

impl ApprovalId {
    pub fn new(caller: &Caller, project: &Project, batch: &Batch) -> Self {
        let asker = json!([caller.grants.subject, caller.session.as_ref().map(SessionId::digest)]);
        let slot = Digest::of(json!([asker, project.key, project.base_url, batch.effect(), batch.from]).to_string());
        Self {
            slot: slot.as_str().split_at(SLOT_DIGITS).0.to_owned(),
            random: random_hex::<RANDOM_BYTES>(),
        }
    }

    /// Under which it is stored.
    pub fn key(&self) -> Digest {
        Digest::of(&self.slot)
    }
}

impl fmt::Display for ApprovalId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.slot, self.random)
    }
}

impl FromStr for ApprovalId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (slot, random) = text.split_at_checked(SLOT_DIGITS).ok_or("is no approval's id")?;
        Ok(Self {
            slot: slot.to_owned(),
            random: random.to_owned(),
        })
    }
}

impl Requester {
    /// Just enough to find its session again.
    pub fn as_caller(&self) -> Caller {
        let Some(session) = self.session.clone() else {
            return Caller::local(Transport::Stdio, self.subject.trim_start_matches("local:"), None);
        };
        let grants = Grants {
            subject: Some(self.subject.clone()),
            ..Grants::default()
        };
        Caller {
            session: Some(SessionId::known_only_by(session)),
            origin: self.origin.clone(),
            ..Caller::new(Transport::Http, grants, Default::default())
        }
    }
}

impl Approval {
    pub fn expires_at(&self) -> Timestamp {
        self.round.asked_at + APPROVAL_LIFETIME
    }

    /// Whether the same batch gets this approval, and not a new one.
    pub fn answers_the_same_batch(&self, now: Timestamp) -> bool {
        match &self.state {
            ApprovalState::Waiting => true,
            ApprovalState::Expired(_) => false,
            ApprovalState::Denied(decision) | ApprovalState::Allowed(decision, _) => {
                now < decision.at + APPROVAL_LIFETIME
            }
        }
    }

    /// The latest yes, of any round, whose write may have arrived.
    pub fn last_yes_with_effect(&self) -> Option<&Decision> {
        match &self.state {
            ApprovalState::Allowed(
                decision,
                None | Some(Outcome::Sent(_) | Outcome::Failed(ErrorCode::WriteUnknown | ErrorCode::WriteRejected, _)),
            ) => Some(decision),
            _ => self.round.allowed_before.as_ref(),
        }
    }

    pub fn is_from(&self, person: &Person) -> bool {
        person.owns(&self.requester.as_caller().grants, &self.requester.origin)
    }

    pub fn may_be_seen_by(&self, person: &Person) -> bool {
        self.is_from(person) || person.role.approve.covers(&self.project_key)
    }

    /// By the policy as it is now.
    pub fn may_be_allowed_by(&self, person: &Person, policy: &WritePolicy) -> bool {
        let Some(way) = policy.second_person else {
            return self.is_from(person);
        };
        let is_another = folded(&self.requester.subject) != folded(person.subject());
        let came_that_way = self.requester.origin.is_vouched_for_by(way) && person.identity.way == way;
        is_another && came_that_way && person.role.approve.covers(&self.project_key)
    }
}
