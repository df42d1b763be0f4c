//! How one request travels.

use std::time::Instant;

use opsgate_domain::{
    backend::{BaseUrl, CallContext},
    tool::Effect,
};

#[derive(Clone, Copy)]
pub(crate) struct Trip<'a> {
    /// Each has places of its own. It is empty for a connector with one back end.
    pub platform: &'a str,
    pub deadline: Instant,
    pub errand: Errand,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Errand {
    /// It is sent again if its connection is lost before any answer.
    Read,
    Once,
    /// Sent once, in a lane where no read can hold it up: a write, and what a write may have to wait for.
    Urgent,
}

impl Trip<'_> {
    pub(crate) fn new(errand: Errand, deadline: Instant) -> Self {
        Self {
            platform: "",
            deadline,
            errand,
        }
    }

    pub(crate) fn of(context: &CallContext) -> Self {
        let errand = match context.effect {
            Effect::Read => Errand::Read,
            Effect::Export => Errand::Once,
            Effect::Write => Errand::Urgent,
        };
        Self::new(errand, context.deadline)
    }

    pub(crate) fn to(self, platform: &BaseUrl) -> Trip<'_> {
        Trip {
            platform: platform.url().as_str(),
            deadline: self.deadline,
            errand: self.errand,
        }
    }
}
