//! A built-in tool, whose arguments are a Rust type.

use std::sync::Arc;

use opsgate_domain::{
    JsonObject,
    tool::{Effect, ToolDefinition, ToolText},
};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::arguments::{self, ArgumentError, Problem};

type ToRequest<Request> = dyn Fn(JsonObject) -> Result<Request, ArgumentError> + Send + Sync;

/// A definition, and the way from a call's arguments to the connector's own `Request`.
pub(crate) struct TypedTool<Request> {
    pub definition: Arc<ToolDefinition>,
    to_request: Box<ToRequest<Request>>,
}

impl<Request> TypedTool<Request> {
    /// The tool takes the arguments that the type `A` declares.
    pub(crate) fn new<A: JsonSchema + DeserializeOwned>(
        text: ToolText<'_>,
        effect: Effect,
        to_request: impl Fn(A) -> Result<Request, ArgumentError> + Send + Sync + 'static,
    ) -> Self {
        Self::with_definition(
            ToolDefinition::new(text, effect, arguments::declared_by::<A>()),
            to_request,
        )
    }

    /// For a definition that was made from `A`, and then adjusted.
    pub(crate) fn with_definition<A: DeserializeOwned>(
        definition: ToolDefinition,
        to_request: impl Fn(A) -> Result<Request, ArgumentError> + Send + Sync + 'static,
    ) -> Self {
        let to_request = move |arguments| {
            // The gateway has held them to the definition, so they fit `A`.
            let typed = A::deserialize(Value::Object(arguments)).or(Err(Problem::NotAnObject))?;
            to_request(typed)
        };
        Self {
            definition: Arc::new(definition),
            to_request: Box::new(to_request),
        }
    }

    pub(crate) fn request(&self, arguments: JsonObject) -> Result<Request, ArgumentError> {
        (self.to_request)(arguments)
    }
}
