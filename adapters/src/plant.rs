//! The plant platform's wire, in `client`. Each of the other files stores something: projects, tokens or writes.

mod audit_file;
mod client;
mod config_table;
mod login_refusals;
mod projects_row;
mod repeats;

mod sys_config;
mod tickets;

pub use audit_file::AuditFile;
pub use client::PlantClient;
pub use config_table::{Identifier, Table};
pub use projects_row::read_projects;
pub use sys_config::SysConfig;
pub use tickets::MemoryTickets;
