//! What operators and people do. A command or a page parses its input, calls one of these, and words the result.

mod live_health;
mod overview;
mod own_writes;
mod pauses;
mod plant_health;
mod projects;
mod store_health;
mod tool_health;
mod write_history;

pub use live_health::{Health, HealthCheck, LiveHealth, Part};
pub use overview::{BackEnds, Overview, ProjectAccess};
pub use own_writes::WritableProject;
pub use pauses::{PauseAdmin, PauseError};
pub use plant_health::{PlantHealth, ProjectHealth, SystemSample, WrongToken};
pub use projects::{PasswordError, ProjectAdmin, SavedProject};
pub use store_health::{StoreFindings, StoreHealth};
pub use tool_health::{FreightFindings, ServiceFindings, ToolFinding, ToolHealth};
pub use write_history::WriteHistory;
