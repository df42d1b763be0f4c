//! Turns the operations of a Swagger 2.0 or OpenAPI 3 file into declared tools, for a person to review.
//! Nothing is fetched: a `$ref` to another file counts as dangling.

mod argument;
mod document;
mod fields;
mod names;
mod operation;
mod parameters;
mod schema;
mod toml;
mod tool;
mod words;

pub use document::{Document, UnreadableDocument};
pub use names::tool_names;
pub use operation::Operation;
pub use tool::ImportedTool;
