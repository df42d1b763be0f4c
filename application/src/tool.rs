//! What every tool declares, whichever connector it belongs to.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{
    JsonObject,
    arguments::{ArgumentError, Arguments},
};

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
pub struct Definition {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    pub input_schema: Arc<JsonObject>,
}

impl Definition {
    pub fn argument_names(&self) -> impl Iterator<Item = &str> {
        let properties = self
            .input_schema
            .get("properties")
            .and_then(serde_json::Value::as_object);
        properties.into_iter().flatten().map(|(name, _)| name.as_str())
    }
}

/// The words of a tool's declaration.
pub(crate) struct About {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
}

type Reader<Request> = dyn Fn(JsonObject) -> Result<Request, ArgumentError> + Send + Sync;

/// A definition, and the way from a call's arguments to a connector's request.
pub(crate) struct Tool<Request> {
    pub definition: Definition,
    read: Box<Reader<Request>>,
}

impl<Request> Tool<Request> {
    pub(crate) fn new<A: JsonSchema + DeserializeOwned + 'static>(
        About {
            name,
            title,
            description,
        }: About,
        effect: Effect,
        arguments: Arguments<A>,
        request: impl Fn(A) -> Result<Request, ArgumentError> + Send + Sync + 'static,
    ) -> Self {
        let input_schema = Arc::new(arguments.schema());
        Self {
            definition: Definition {
                name,
                title,
                description,
                effect,
                input_schema,
            },
            read: Box::new(move |sent| request(arguments.read(sent)?)),
        }
    }

    pub(crate) fn read(&self, arguments: JsonObject) -> Result<Request, ArgumentError> {
        (self.read)(arguments)
    }
}

/// The name that a mistyped one most likely meant.
pub fn closest_name<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const SIMILAR_ENOUGH: f64 = 0.85;
    let typed = opsgate_domain::text::first_chars(typed, 64).to_lowercase();
    let scored = names.into_iter().map(|name| (strsim::jaro_winkler(&typed, name), name));
    scored
        .filter(|(score, _)| *score >= SIMILAR_ENOUGH)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}
