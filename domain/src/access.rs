//! Who is calling, and what they may reach.

mod caller;
mod quota;
mod session;

pub use caller::*;
pub use quota::*;
pub use session::*;
