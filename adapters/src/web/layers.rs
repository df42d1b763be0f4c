//! One check per file. A check that fails answers with a [`Refusal`](super::refusal::Refusal), which the
//! outermost layer words, logs and counts.

pub(super) mod host;
pub(super) mod report;
pub(super) mod session;
pub(super) mod size;
