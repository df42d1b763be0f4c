//! The plant platform's wire, in `client`. Each of the other files stores something: projects, tokens or writes.

mod audit_file;
mod audit_table;
mod client;
mod config_table;
mod ledger;
mod login_refusals;
mod pauses;
mod projects_row;

mod sys_config;
mod tickets;

pub use audit_file::AuditFile;
pub use audit_table::AuditTable;
pub use client::{LoginFields, PlantClient};
pub use config_table::{Identifier, Table};
pub use projects_row::read_projects;
pub use sys_config::SysConfig;
pub use tickets::MemoryTickets;
