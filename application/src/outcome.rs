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
    CannotAsk { reason: &'static str },
    CanAsk,
    Answered { ticket: Ticket, confirmed: bool },
}
