//! Who may come in over HTTP: agents by their session and quota, people by their sign-in.

mod connections;
mod invitations;
mod providers;
mod quotas;
mod revocation;
mod sessions;
mod sign_ins;

pub use connections::{CodeRequest, ConnectError, Connections, Exchange, NewSession};
pub use invitations::{Invitation, Invitations, InviteError};
pub use providers::{ProviderAnswer, ProviderSignIn, ProviderSignInError, Started};
pub use quotas::{QuotaSettings, Quotas};
pub use revocation::{Revocation, RevokeError, Revoked, WhichSessions};
pub use sessions::{SessionDenial, Sessions};
pub use sign_ins::SignIns;
