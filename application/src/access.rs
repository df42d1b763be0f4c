//! The two checks that only HTTP callers meet: the session and the quota.

mod quotas;
mod sessions;

pub use quotas::{QuotaSettings, Quotas};
pub use sessions::{RevokeError, SessionDenial, Sessions, WhichSessions};
