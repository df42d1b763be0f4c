use std::sync::Arc;

use super::{Argument, schema};
use crate::JsonObject;

/// The longest name of a tool or an argument that model providers take.
pub const MAX_NAME_CHARS: usize = 64;

/// Whether every client and model provider takes this as the name of a tool or an argument.
pub fn is_portable_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    (1..=MAX_NAME_CHARS).contains(&name.len()) && name.bytes().all(is_allowed)
}

/// What a call does to the back end. The MCP annotations derive from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Read,
    /// Makes a file, and changes no business data.
    Export,
    Write,
}

/// A tool as clients see it.
#[derive(Debug, Clone)]
pub struct ToolDefinition {
    pub name: String,
    /// A second name that a call may use. It is never listed.
    pub alias: Option<String>,
    pub title: String,
    pub description: String,
    pub effect: Effect,
    arguments: Vec<Argument>,
    input_schema: Arc<JsonObject>,
}

/// The words of a tool's definition.
pub struct ToolText<'a> {
    pub name: &'a str,
    pub title: &'a str,
    pub description: &'a str,
}

impl ToolDefinition {
    pub fn new(text: ToolText<'_>, effect: Effect, arguments: Vec<Argument>) -> Self {
        Self {
            name: text.name.to_owned(),
            alias: None,
            title: text.title.to_owned(),
            description: text.description.to_owned(),
            effect,
            input_schema: Arc::new(schema::of_object(&arguments)),
            arguments,
        }
    }

    pub fn with_arguments(&self, arguments: Vec<Argument>) -> Self {
        Self {
            input_schema: Arc::new(schema::of_object(&arguments)),
            arguments,
            ..self.clone()
        }
    }

    /// What a call is held to.
    pub fn arguments(&self) -> &[Argument] {
        &self.arguments
    }

    /// The same arguments as JSON Schema, which is what clients are told.
    pub fn input_schema(&self) -> &Arc<JsonObject> {
        &self.input_schema
    }

    pub fn argument(&self, name: &str) -> Option<&Argument> {
        self.arguments.iter().find(|argument| argument.name == name)
    }

    pub fn argument_names(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(|argument| argument.name.as_str())
    }
}
