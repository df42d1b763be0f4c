//! What opsgate does: the one call pipeline, the connectors behind it, and the operators' use cases.

pub mod access;
pub mod admin;
mod arguments;
mod catalogue;
mod connector;
mod failure;
pub mod freight;
mod gateway;
mod outcome;
pub mod plant;
pub mod presenter;
mod similar_names;
mod typed_tool;

pub use catalogue::{Catalogue, RepeatedToolName};
pub use connector::{Connector, ConnectorCall, ErrorForm, Language, Records, ToolOutput};
pub use failure::{Cause, Failure};
pub use gateway::{Call, Gateway};
pub use outcome::{Answer, Confirmation, Handled, Medium, Progress, Question};
pub use similar_names::closest_name;
