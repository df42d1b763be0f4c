//! What a call gives back to its transport.

use opsgate_domain::{call::RequestId, plant::Ticket};

use crate::Failure;

#[derive(Debug)]
pub struct Reply<T> {
    pub request_id: RequestId,
    pub outcome: Result<T, Failure>,
}

#[derive(Debug)]
pub enum Answer<T> {
    Done(T),
    /// The transport asks in its own way, and calls again with [`Confirmation::Answered`].
    Ask(Question),
}

impl<T> Answer<T> {
    pub fn map<U>(self, convert: fn(T) -> U) -> Answer<U> {
        match self {
            Self::Done(result) => Answer::Done(convert(result)),
            Self::Ask(question) => Answer::Ask(question),
        }
    }

    pub(crate) fn label(&self) -> &'static str {
        match self {
            Self::Done(_) => "ok",
            Self::Ask(_) => "CONFIRMATION_ASKED",
        }
    }
}

/// A result as an agent sees it. Each half is complete alone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Presented {
    pub text: String,
    /// A well-formed JSON object, kept as text because building its tree is most of a call's cost.
    pub structured: String,
}

#[derive(Debug, Clone)]
pub struct Question {
    pub prompt: String,
    pub ticket: Ticket,
}

/// What a transport knows about the person's consent to a write.
#[derive(Debug, Clone)]
pub enum Confirmation {
    CannotAsk { reason: &'static str },
    CanAsk,
    Answered { ticket: Ticket, confirmed: bool },
}
