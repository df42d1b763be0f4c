//! What a tool is. All of it is owned data, so a Rust type and a settings file can both produce one.

mod argument;
mod definition;
mod field;
mod field_tree;
mod schema;
mod view;

pub use argument::*;
pub use definition::*;
pub use field::*;
pub use field_tree::*;
pub use view::*;
