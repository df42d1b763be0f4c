//! Who is calling, and what they may reach.

mod caller;
mod oauth;
mod quota;
mod role;
mod session;
mod sign_in;

pub use caller::*;
pub use oauth::*;
pub use quota::*;
pub use role::*;
pub use session::*;
pub use sign_in::*;
