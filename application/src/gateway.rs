//! The one path of every call:
//! find the tool → quota → read the arguments → the connector authorises and executes → present → log.

use std::{future::pending, panic::AssertUnwindSafe, pin::pin, sync::Arc, time::Instant};

use futures_util::{FutureExt, future::try_join_all};
use opsgate_domain::{
    JsonObject,
    access::Caller,
    call::{CallLog, CallRecord, RequestId},
    code::ErrorCode,
    tool::{Effect, ToolDefinition},
};

use crate::{
    Catalogue, Confirmation, ConnectorCall, Failure, Handled, Progress, ToolOutput,
    access::Quotas,
    arguments,
    catalogue::Entry,
    presenter::{self, FieldReport, Presented, ViewError},
};

pub struct Gateway {
    pub catalogue: Catalogue,
    pub quotas: Quotas,
    pub log: Arc<dyn CallLog>,
}

/// A call as a transport received it.
#[derive(Clone)]
pub struct Call<'a> {
    pub caller: &'a Caller,
    pub tool: &'a str,
    pub arguments: JsonObject,
    pub confirmation: Confirmation,
    /// What the MCP client calls itself, if the request says.
    pub client: Option<String>,
}

/// The last step of a call: what is made of the back end's answer.
type Finish<T> = fn(ToolOutput) -> Result<T, ViewError>;

impl Gateway {
    /// Those of the caller's own connectors.
    pub async fn instructions(&self, caller: &Caller) -> String {
        let mut instructions = Vec::new();
        for connector in self.catalogue.open_to(caller) {
            instructions.extend(connector.instructions(caller).await);
        }
        instructions.join("\n\n")
    }

    /// The tools that the caller may use now: all of them, or a failure, but never a short list.
    pub async fn list(&self, caller: &Caller) -> Handled<Vec<Arc<ToolDefinition>>> {
        let request = Request::begin(caller);
        let listings = self
            .catalogue
            .open_to(caller)
            .map(|connector| connector.list(caller, &request.id));
        let outcome = try_join_all(listings).await.map(|lists| lists.concat());
        if let Err(failure) = &outcome {
            self.log_failure(&request, "tools/list", failure);
        }
        Handled {
            request_id: request.id,
            outcome,
        }
    }

    /// Makes a call for an agent. A read stops when `cancelled` completes; a write does not.
    pub async fn call(&self, call: Call<'_>, cancelled: impl Future) -> Handled<Progress<Presented>> {
        let mut handled = self.run(call, cancelled, presenter::present).await;
        if let Err(failure) = &mut handled.outcome {
            failure.raw_reply = None;
        }
        handled
    }

    /// Makes a call for an operator, who gets the back end's own reply, successful or not.
    pub async fn call_raw(&self, call: Call<'_>, cancelled: impl Future) -> Handled<Progress<String>> {
        self.run(call, cancelled, |output| Ok(output.into_raw())).await
    }

    /// Makes a call and, if the reply goes through an allow-list, reports its key names.
    pub(crate) async fn inspect(&self, call: Call<'_>) -> Handled<Progress<Option<FieldReport>>> {
        self.run(call, pending::<()>(), |output| Ok(FieldReport::of(output)))
            .await
    }

    async fn run<T>(&self, call: Call<'_>, cancelled: impl Future, finish: Finish<T>) -> Handled<Progress<T>> {
        let request = Request::begin(call.caller);
        let entry = self.catalogue.find(call.tool);
        let outcome = match entry {
            Some(entry) if entry.connector.is_open_to(call.caller) => {
                let work = pin!(self.execute(entry, call, &request.id, finish));
                supervise(entry, work, cancelled).await
            }
            _ => Err(Failure::unknown_tool(call.tool)),
        };

        // The catalogue's name, because the caller's own spelling must not reach the log.
        let tool = entry.map_or("unknown", |entry| &entry.tool.name);
        match &outcome {
            Ok(Progress::Done(_)) => self.log(&request, tool, "ok", None),
            Ok(Progress::MustAsk(_)) => self.log(&request, tool, "CONFIRMATION_ASKED", None),
            Err(failure) => self.log_failure(&request, tool, failure),
        }
        Handled {
            request_id: request.id,
            outcome,
        }
    }

    async fn execute<T>(
        &self,
        Entry { tool, connector }: &Entry,
        call: Call<'_>,
        request_id: &RequestId,
        finish: Finish<T>,
    ) -> Result<Progress<T>, Failure> {
        self.quotas.admit(&call, tool, request_id, connector.language()).await?;
        let sent = arguments::without_clients_own(tool.arguments(), call.arguments);
        let arguments = arguments::read(tool.arguments(), sent);
        let call = ConnectorCall {
            request_id,
            caller: call.caller,
            tool,
            arguments: arguments
                .map_err(|error| error.into_failure(connector.language(), connector.bad_argument_form()))?,
            confirmation: call.confirmation,
            client: call.client,
        };
        match connector.execute(call).await? {
            Progress::Done(output) => match finish(output) {
                Ok(result) => Ok(Progress::Done(result)),
                Err(error) => Err(error.into_failure(connector.language())),
            },
            Progress::MustAsk(question) => Ok(Progress::MustAsk(question)),
        }
    }

    fn log_failure(&self, request: &Request<'_>, tool: &str, failure: &Failure) {
        self.log(request, tool, failure.code.as_str(), Some(&failure.cause.to_string()));
    }

    fn log(&self, request: &Request<'_>, tool: &str, outcome: &'static str, cause: Option<&str>) {
        self.log.record(&CallRecord {
            request_id: &request.id,
            caller: request.caller,
            tool,
            outcome,
            duration: request.started.elapsed(),
            cause,
        });
    }
}

struct Request<'a> {
    id: RequestId,
    caller: &'a Caller,
    started: Instant,
}

impl<'a> Request<'a> {
    fn begin(caller: &'a Caller) -> Self {
        Self {
            id: RequestId::new(caller.transport),
            caller,
            started: Instant::now(),
        }
    }
}

/// Turns a cancellation or a panic into a failure of this one call.
async fn supervise<T>(
    entry: &Entry,
    work: impl Future<Output = Result<T, Failure>>,
    cancelled: impl Future,
) -> Result<T, Failure> {
    let is_write = entry.tool.effect == Effect::Write;
    let language = entry.connector.language();
    let finished = tokio::select! {
        biased;
        finished = AssertUnwindSafe(work).catch_unwind() => finished,
        _ = cancelled, if !is_write => {
            let reason = "it was cancelled.";
            return Err(Failure::in_language(language, ErrorCode::Cancelled, reason, "cancelled by the client"));
        }
    };
    match finished {
        Ok(outcome) => outcome,
        Err(_panic) if is_write => {
            let reason = "outcome unknown after an internal error. Check the equipment before trying again.";
            Err(Failure::in_language(language, ErrorCode::WriteUnknown, reason, "panic"))
        }
        Err(_panic) => {
            let reason = "an internal error. Give the request id to the operator.";
            Err(Failure::in_language(language, ErrorCode::Other, reason, "panic"))
        }
    }
}
