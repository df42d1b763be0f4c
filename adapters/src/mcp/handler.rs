//! Maps MCP requests to the gateway, and its outcomes to the wire.

use std::sync::Arc;

use axum::http::request::Parts;
use opsgate_application::{Call, ErrorForm, Failure, Gateway, Handled, Progress, presenter::Presented};
use opsgate_domain::{
    JsonObject,
    call::RequestId,
    text::first_chars,
    tool::{Effect, ToolDefinition},
};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, DiscoverResult, Implementation,
        InitializeRequestParams, InitializeResult, ListToolsResult, MetaObject, PaginatedRequestParams,
        ServerCapabilities, ServerConfig, Tool, ToolAnnotations, ToolsCapability,
    },
    service::RequestContext,
};
use serde_json::{Value, json};

use tracing::Instrument;

use super::{Channel, Scope, elicitation, splice};
use crate::telemetry::{self, TRACEPARENT};

type Context = RequestContext<RoleServer>;

/// Its futures are boxed: rmcp moves a request's future many times, and that is as large as the largest of them.
#[derive(Clone)]
pub(super) struct Handler(pub Arc<Gateway>);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let mut tools = ToolsCapability::default();
        tools.list_changed = Some(false);
        ServerConfig::new(ServerCapabilities::builder().enable_tools_with(tools).build())
            .with_server_info(Implementation::new("opsgate", env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        context.peer.set_peer_info(request.clone());
        let instructions = Box::pin(self.0.instructions(&scope(&context)?.caller)).await;
        Ok(self.negotiate_initialize(&request)?.with_instructions(instructions))
    }

    async fn discover(&self, context: Context) -> Result<DiscoverResult, ErrorData> {
        let info = self
            .get_info()
            .with_instructions(Box::pin(self.0.instructions(&scope(&context)?.caller)).await);
        Ok(DiscoverResult::from_server_info(
            self.supported_protocol_versions().into_owned(),
            info,
        ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let scope = scope(&context)?;
        let listing = Box::pin(scope.tab.run(self.0.list(&scope.caller)));
        let listed = context.ct.run_until_cancelled(listing).await;
        let Handled { request_id, outcome } =
            listed.ok_or_else(|| ErrorData::internal_error("it was cancelled", None))?;
        match outcome {
            Ok(tools) => Ok(ListToolsResult::with_all_items(
                tools.iter().map(|tool| mcp_tool(tool)).collect(),
            )),
            Err(failure) => {
                let meta = failure_meta(&request_id, &failure);
                Err(ErrorData::internal_error(failure.message, Some(meta.0.into())))
            }
        }
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let scope = scope(&context)?;
        let call = Call {
            caller: &scope.caller,
            confirmation: elicitation::confirmation(&request, &context, &scope.channel),
            client: client_name(&context, &scope.channel),
            tool: &request.name,
            arguments: request.arguments.unwrap_or_default(),
        };
        let span = telemetry::call_span(|| traceparent(&context));
        let handled = match &scope.channel {
            Channel::Stdio { input_ended } if elicitation::is_old_revision(&context) => {
                let calling = Box::pin(elicitation::call_and_ask_inline(&self.0, call, &context, input_ended));
                scope.tab.run(calling).instrument(span).await
            }
            _ => {
                scope
                    .tab
                    .run(Box::pin(self.0.call(call, context.ct.cancelled())))
                    .instrument(span)
                    .await
            }
        };
        respond(handled, &scope.channel)
    }
}

pub fn mcp_tool(tool: &ToolDefinition) -> Tool {
    let writes = tool.effect == Effect::Write;
    let annotations = ToolAnnotations::with_title(&tool.title)
        .read_only(!writes)
        .destructive(writes)
        .idempotent(tool.effect == Effect::Read)
        .open_world(false);
    Tool::new(tool.name.clone(), tool.description.clone(), tool.input_schema().clone())
        .with_title(&tool.title)
        .with_annotations(annotations)
}

/// The client's own claim, such as `claude-code 2.1.0`.
fn client_name(context: &Context, channel: &Channel) -> Option<String> {
    const MAX_CHARS: usize = 100;
    let client = match channel {
        Channel::Stdio { .. } => context.client_info()?,
        // For a request that names no client, rmcp would make one up.
        Channel::Http { .. } => context.meta.client_info()?,
    };
    Some(first_chars(&format!("{} {}", client.name, client.version), MAX_CHARS).to_owned())
}

fn traceparent(context: &Context) -> Option<&str> {
    let in_header = || {
        context
            .extensions
            .get::<Parts>()?
            .headers
            .get(TRACEPARENT)?
            .to_str()
            .ok()
    };
    context.meta.get(TRACEPARENT).and_then(Value::as_str).or_else(in_header)
}

fn scope(context: &Context) -> Result<&Arc<Scope>, ErrorData> {
    // Over HTTP, rmcp hands on the request's own extensions inside its `Parts`.
    let scope = match context.extensions.get::<Parts>() {
        Some(parts) => parts.extensions.get(),
        None => context.extensions.get(),
    };
    scope.ok_or_else(|| ErrorData::internal_error("no caller was established", None))
}

fn respond(handled: Handled<Progress<Presented>>, channel: &Channel) -> Result<CallToolResponse, ErrorData> {
    let request_id = &handled.request_id;
    match handled.outcome {
        Ok(Progress::Done(Presented { text, structured })) => {
            let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
            result.structured_content = Some(stand_in_for(structured, channel));
            Ok(result.with_meta(Some(meta(request_id))).into())
        }
        Ok(Progress::MustAsk(question)) => Ok(elicitation::input_required(question).with_meta(meta(request_id)).into()),
        Err(failure) => {
            let meta = failure_meta(request_id, &failure);
            match failure.form {
                ErrorForm::ProtocolError => Err(ErrorData::invalid_params(failure.message, Some(meta.0.into()))),
                ErrorForm::ToolResult => {
                    let text = format!("{}\n[{}]", failure.message, request_id.as_str());
                    Ok(CallToolResult::error(vec![ContentBlock::text(text)])
                        .with_meta(Some(meta))
                        .into())
                }
            }
        }
    }
}

/// `splice` puts the text in its place.
fn stand_in_for(json: String, channel: &Channel) -> Value {
    match channel {
        Channel::Stdio { .. } => splice::wrapped(json),
        Channel::Http { structured } => {
            structured.get_or_init(|| json);
            json!({})
        }
    }
}

fn meta(request_id: &RequestId) -> MetaObject {
    MetaObject(JsonObject::from_iter([(
        "request_id".to_owned(),
        request_id.as_str().into(),
    )]))
}

fn failure_meta(request_id: &RequestId, failure: &Failure) -> MetaObject {
    let mut meta = meta(request_id);
    meta.0.insert("code".to_owned(), failure.code.as_str().into());
    meta.0
        .insert("retryable".to_owned(), failure.code.is_retryable().into());
    if let Some(url) = &failure.approval_url {
        meta.0.insert("approval_url".to_owned(), url.as_ref().into());
    }
    if let Some(wait) = failure.retry_after {
        meta.0.insert("retry_after_seconds".to_owned(), wait.as_secs().into());
    }
    meta
}
