//! Connections to the stores. Each is made on first use. What the records in them mean is the business of others.

mod database_url;
mod expiring;
mod memory;
mod migrations;
mod mysql;
pub(crate) mod private_file;
mod redis;
pub(crate) mod sql;
mod sqlite;

pub use database_url::{DatabaseUrl, MySqlUrl};
pub use memory::MemoryStore;
pub(crate) use mysql::MySqlDatabase;
pub use sqlite::SqliteDatabase;

pub(crate) use self::redis::set_for;
pub use self::redis::{REDIS_COMMANDS, Redis, RedisUrl, SentinelNode, Sentinels};
