use opsgate_domain::{code::ErrorCode, plant::Violation, store::StoreError};

use crate::Failure;

/// The gateway's own no, before anything was sent.
pub(super) struct WriteRefusal(Failure);

impl WriteRefusal {
    /// The caller reads `reason`, which may name points and values. The log gets only `cause`.
    pub(super) fn new(reason: &str, cause: impl Into<String>) -> Self {
        let reason = format!("the write was refused and nothing was sent, because {reason}");
        Self(Failure::english(ErrorCode::WriteRefused, &reason, cause.into()))
    }

    pub(super) fn because(cause: &str, next_step: &str) -> Self {
        Self::new(&format!("{cause}. {next_step}"), cause)
    }

    pub(super) fn store_failed(cause: &str, error: &StoreError) -> Self {
        let reason = format!("{cause}. Try again shortly; the log and `opsgate doctor` say more.");
        Self::new(&reason, format!("{cause}: {error}"))
    }

    pub(super) fn outside_policy(violations: Vec<Violation>) -> Self {
        let mut reason = "the write policy does not allow it:".to_owned();
        for violation in &violations {
            reason.push_str(&format!("\n- {violation}"));
        }
        Self::new(&reason, format!("{} point(s) outside the policy", violations.len()))
    }

    pub(super) fn already_sent(reason: &str) -> Self {
        Self(Failure::english(
            ErrorCode::WriteAlreadySent,
            reason,
            "the same batch was sent moments ago",
        ))
    }

    pub(super) fn with_remark(&self, remark: &str) -> Self {
        let mut failure = self.0.clone();
        failure.message = format!("{}\n{remark}", failure.message);
        Self(failure)
    }

    pub(super) fn failure(&self) -> &Failure {
        &self.0
    }
}

impl From<WriteRefusal> for Failure {
    fn from(refusal: WriteRefusal) -> Self {
        refusal.0
    }
}
