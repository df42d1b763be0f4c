//! The plant platform: projects, logins, queries and point writes.

mod api;
mod audit;
mod batch;
mod guard;
mod login;
mod policy;
mod project;
mod query;

pub use api::*;
pub use audit::*;
pub use batch::*;
pub use guard::*;
pub use login::*;
pub use policy::*;
pub use project::*;
pub use query::*;
