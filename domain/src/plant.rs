//! The plant platform: its AI systems, their strategies and online status, and writes to its points.

mod api;
mod approval;
mod audit;
mod batch;
mod history;
mod history_sieve;
mod ledger;
mod login;
mod online_status;
mod page;
mod pause;
mod point_pattern;
mod policy;
mod project;

mod strategy;
mod system;
mod ticket;

pub use api::*;
pub use approval::*;
pub use audit::*;
pub use batch::*;
pub use history::*;
pub use ledger::*;
pub use login::*;
pub use online_status::*;
pub use page::*;
pub use pause::*;
pub use point_pattern::*;
pub use policy::*;
pub use project::*;
pub use strategy::*;
pub use system::*;
pub use ticket::*;
