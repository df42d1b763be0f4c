//! The plant platform's wire, and the stores of its projects, tokens and writes.

mod audit_file;
mod client;
mod projects_row;
mod repeats;
mod reply;
mod sys_config;
mod tickets;

pub use audit_file::{AuditFile, AuditTrail};
pub use client::PlantClient;
pub use projects_row::read_projects;
pub use repeats::SqliteRepeats;
pub use sys_config::{Identifier, SysConfig, Table};
pub use tickets::MemoryTickets;
