//! What operators do. A command parses its input, calls one of these, and words the result.

mod history;
mod plant_health;
mod projects;
mod store_health;
mod tool_health;

pub use history::{History, HistoryQuery, WriteHistory};
pub use plant_health::{PlantHealth, ProjectHealth, SystemSample, WriteStatus, WrongToken};
pub use projects::{ProjectAdmin, SavedProject};
pub use store_health::{StoreFindings, StoreHealth};
pub use tool_health::{FreightFindings, ToolFinding, ToolHealth};
