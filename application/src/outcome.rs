//! What a call gives back to its transport.

use opsgate_domain::{call::RequestId, plant::Ticket};

use crate::Failure;

/// A request that the gateway has dealt with.
#[derive(Debug)]
pub struct Handled<T> {
    pub request_id: RequestId,
    pub outcome: Result<T, Failure>,
}

/// How far a call got.
#[derive(Debug)]
pub enum Progress<T> {
    Done(T),
    /// The transport asks in its own way, and calls again with [`Confirmation::Answered`].
    MustAsk(Question),
}

impl<T> Progress<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Progress<U> {
        match self {
            Self::Done(result) => Progress::Done(convert(result)),
            Self::MustAsk(question) => Progress::MustAsk(question),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Question {
    pub prompt: String,
    pub ticket: Ticket,
}

/// What a transport knows about the person's consent to a write.
#[derive(Debug, Clone)]
pub enum Confirmation {
    /// `reason` gives the cause, and what to do instead.
    CannotAsk {
        reason: &'static str,
    },
    CanAsk(Medium),
    /// The person said yes before anything was shown.
    GivenInAdvance,
    Answered {
        ticket: Ticket,
        medium: Medium,
        answer: Answer,
    },
}

/// Where a question is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    /// An MCP client's form, which has room for one short line.
    Elicitation,
    Terminal,
}

/// What came of a question. Only the first lets a write go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    /// The form was submitted, but `confirm` was not true.
    NotTicked,
    /// The form was closed without a decision.
    Dismissed,
    TimedOut,
    /// The call was cancelled, or the client left.
    Abandoned,
    /// The client answered with an error.
    ClientFailed,
}
