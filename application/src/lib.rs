//! What opsgate does: the one call pipeline, the connectors behind it, and the operators' use cases.

pub mod access;
pub mod admin;
mod arguments;
mod catalogue;
mod connector;
pub mod declared;
mod expiring;
mod failure;
pub mod freight;
mod gateway;
mod last_page;
mod login;
mod outcome;
pub mod plant;
pub mod presenter;
pub mod probe;
pub mod service;
mod similar_names;
pub mod tool_settings;
mod typed_tool;

pub use catalogue::{Catalogue, RepeatedToolName};
pub use connector::{Connector, ConnectorCall, ErrorForm, Language, Records, ToolOutput};
pub use failure::{Cause, Failure};
pub use gateway::{Call, Gateway};
pub use outcome::{Answer, Confirmation, Handled, Medium, Progress, Question};
pub use similar_names::closest_name;
