//! The tool catalogue, the one call pipeline, and the presenter.

pub mod access;
mod arguments;
mod catalogue;
mod failure;
pub mod freight;
mod gateway;
mod outcome;
pub mod plant;
mod tool;

pub use catalogue::Catalogue;
pub use failure::{Cause, Failure};
pub use gateway::{Call, Gateway};
pub use outcome::{Answer, Confirmation, Presented, Question, Reply};
pub use tool::{Definition, Effect, closest_name};

pub type JsonObject = serde_json::Map<String, serde_json::Value>;
