//! The stores of sessions and quotas: in Redis for several instances, else on this machine.

mod memory_window;
pub(crate) mod record;
mod redis_sessions;
mod redis_window;
mod session_key;
mod sqlite_sessions;

pub use memory_window::MemoryWindow;
pub use record::read_session;
pub use redis_sessions::RedisSessions;
pub use session_key::SessionKey;
pub use sqlite_sessions::SqliteSessions;
