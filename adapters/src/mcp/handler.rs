//! Maps MCP requests to the gateway, and its outcomes to the wire.

use std::sync::Arc;

use axum::http::request::Parts;
use opsgate_application::{Answer, Call, Definition, Effect, Failure, Gateway, JsonObject, Presented, Reply};
use opsgate_domain::call::RequestId;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        MetaObject, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations, ToolsCapability,
    },
    service::RequestContext,
};
use serde_json::{Value, json};

use super::{Channel, Scope, elicitation};

#[derive(Clone)]
pub(super) struct Handler(pub Arc<Gateway>);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let mut tools = ToolsCapability::default();
        tools.list_changed = Some(false);
        ServerConfig::new(ServerCapabilities::builder().enable_tools_with(tools).build())
            .with_server_info(Implementation::new("opsgate", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.0.instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        // Boxed here and below: rmcp moves a request's future many times, and it is as large as the largest.
        let Reply { request_id, outcome } = Box::pin(self.0.list(&scope(&context)?.caller)).await;
        match outcome {
            Ok(definitions) => Ok(ListToolsResult::with_all_items(
                definitions.into_iter().map(tool_of).collect(),
            )),
            Err(failure) => Err(ErrorData::internal_error(
                failure.message.clone(),
                Some(meta(&request_id, failure_meta(&failure)).0.into()),
            )),
        }
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let scope = scope(&context)?;
        let confirmation = elicitation::confirmation(&request, &context, &scope.channel);
        let mut call = Call {
            caller: &scope.caller,
            tool: &request.name,
            arguments: request.arguments.unwrap_or_default(),
            confirmation,
        };
        // An old revision is asked within this request, which then needs the call a second time.
        let again = elicitation::asks_inline(&context, &scope.channel).then(|| call.clone());
        let mut reply = Box::pin(self.0.call(call, context.ct.cancelled())).await;
        if let (Ok(Answer::Ask(question)), Some(again), Channel::Stdio { input_ended }) =
            (&reply.outcome, again, &scope.channel)
        {
            call = Call {
                confirmation: Box::pin(elicitation::ask(question, &context, input_ended)).await,
                ..again
            };
            reply = Box::pin(self.0.call(call, context.ct.cancelled())).await;
        }
        respond(reply, &scope.channel)
    }
}

pub fn tool_of(definition: &Definition) -> Tool {
    let writes = definition.effect == Effect::Write;
    let annotations = ToolAnnotations::with_title(definition.title)
        .read_only(!writes)
        .destructive(writes)
        .idempotent(definition.effect == Effect::Read)
        .open_world(false);
    Tool::new(definition.name, definition.description, definition.input_schema.clone())
        .with_title(definition.title)
        .with_annotations(annotations)
}

fn scope(context: &RequestContext<RoleServer>) -> Result<&Arc<Scope>, ErrorData> {
    let over_http = || context.extensions.get::<Parts>()?.extensions.get();
    context
        .extensions
        .get()
        .or_else(over_http)
        .ok_or_else(|| ErrorData::internal_error("no caller was established", None))
}

fn respond(
    Reply { request_id, outcome }: Reply<Answer<Presented>>,
    channel: &Channel,
) -> Result<CallToolResponse, ErrorData> {
    match outcome {
        Ok(Answer::Done(Presented { text, structured })) => {
            let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
            result.structured_content = Some(structured_content(structured, channel)?);
            Ok(result.with_meta(Some(meta(&request_id, JsonObject::new()))).into())
        }
        Ok(Answer::Ask(question)) => Ok(elicitation::input_required(question)
            .with_meta(meta(&request_id, JsonObject::new()))
            .into()),
        Err(failure) => {
            let meta = meta(&request_id, failure_meta(&failure));
            if failure.is_invalid_request {
                return Err(ErrorData::invalid_params(failure.message, Some(meta.0.into())));
            }
            let text = format!("{}\n[{}]", failure.message, request_id.as_str());
            Ok(CallToolResult::error(vec![ContentBlock::text(text)])
                .with_meta(Some(meta))
                .into())
        }
    }
}

fn structured_content(json: String, channel: &Channel) -> Result<Value, ErrorData> {
    let content = match channel {
        Channel::Stdio { .. } => serde_json::from_str(&json).ok(),
        Channel::Http { structured } => structured.set(json).ok().map(|()| json!({})),
    };
    content.ok_or_else(|| ErrorData::internal_error("the result cannot be encoded", None))
}

fn meta(request_id: &RequestId, mut fields: JsonObject) -> MetaObject {
    fields.insert("request_id".to_owned(), request_id.as_str().into());
    MetaObject(fields)
}

fn failure_meta(failure: &Failure) -> JsonObject {
    let always = [
        ("code", json!(failure.code.as_str())),
        ("retryable", json!(failure.code.is_retryable())),
    ];
    let wait = failure
        .retry_after
        .map(|wait| ("retry_after_seconds", json!(wait.as_secs())));
    always
        .into_iter()
        .chain(wait)
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}
