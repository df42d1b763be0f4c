//! The one path of every call:
//! find the tool → quota → read arguments → authorise → call the back end → present → log.

use std::{panic::AssertUnwindSafe, pin::pin, sync::Arc, time::Instant};

use futures_util::FutureExt;
use opsgate_domain::{
    access::Caller,
    call::{CallLog, CallRecord, RequestId},
    code::ErrorCode,
    secret::Token,
    text::quoted,
};

use crate::{
    Answer, Catalogue, Confirmation, Definition, Effect, Failure, JsonObject, Presented, Reply,
    access::Quotas,
    catalogue::Entry,
    freight::{self, FieldReport, Freight},
    plant::{self, Plant},
};

pub struct Gateway {
    pub catalogue: Catalogue,
    pub plant: Plant,
    pub freight: Option<Freight>,
    pub quotas: Quotas,
    pub log: Arc<dyn CallLog>,
}

#[derive(Clone)]
pub struct Call<'a> {
    pub caller: &'a Caller,
    pub tool: &'a str,
    pub arguments: JsonObject,
    pub confirmation: Confirmation,
}

/// A back end's reply, not yet presented.
enum Executed<'a> {
    Plant(plant::Executed),
    Freight(freight::Executed<'a>),
}

/// A tool of a connector that the caller has access to.
#[derive(Clone, Copy)]
enum Reachable<'a> {
    Plant(&'a plant::PlantTool),
    Freight(&'a freight::FreightTool, &'a Freight, &'a Token),
}

impl Gateway {
    pub fn instructions(&self) -> String {
        let freight = self.freight.as_ref().map(|_| freight::INSTRUCTIONS);
        freight
            .into_iter()
            .chain([plant::INSTRUCTIONS])
            .collect::<Vec<_>>()
            .join("\n\n")
    }

    /// The tools that the caller may use now: all of them, or a failure, but never a short list.
    pub async fn list(&self, caller: &Caller) -> Reply<Vec<&Definition>> {
        let (request_id, started) = (RequestId::new(caller.transport), Instant::now());
        let freight = async {
            match self.freight_of(caller) {
                Some((freight, token)) => freight.list(&self.catalogue.freight, token, &request_id).await,
                None => Ok(Vec::new()),
            }
        };
        let outcome = tokio::try_join!(self.plant.list(&self.catalogue.plant, caller), freight)
            .map(|(plant, freight)| [plant, freight].concat())
            .inspect_err(|failure| self.record(&request_id, caller, "tools/list", started, Err(failure)));
        Reply { request_id, outcome }
    }

    /// Makes a call for an agent. A read stops when `cancelled` completes; a write does not.
    pub async fn call(&self, call: Call<'_>, cancelled: impl Future) -> Reply<Answer<Presented>> {
        self.run(call, cancelled, |executed| match executed {
            Executed::Plant(executed) => executed.present(),
            Executed::Freight(executed) => executed.present(),
        })
        .await
    }

    /// Makes a call and stops before the presenter, with the back end's own envelope.
    pub async fn call_unpresented(&self, call: Call<'_>, cancelled: impl Future) -> Reply<Answer<String>> {
        self.run(call, cancelled, |executed| match executed {
            Executed::Plant(executed) => executed.envelope(),
            Executed::Freight(executed) => executed.envelope(),
        })
        .await
    }

    /// Makes a call and, for a freight tool, reports the key names of the reply.
    pub async fn inspect(&self, call: Call<'_>) -> Reply<Answer<Option<FieldReport>>> {
        self.run(call, std::future::pending::<()>(), |executed| match executed {
            Executed::Plant(executed) => executed.present().map(|_| None),
            Executed::Freight(executed) => executed.field_report().map(Some),
        })
        .await
    }

    async fn run<T>(
        &self,
        call: Call<'_>,
        cancelled: impl Future,
        finish: fn(Executed<'_>) -> Result<T, Failure>,
    ) -> Reply<Answer<T>> {
        let caller = call.caller;
        let (request_id, started) = (RequestId::new(caller.transport), Instant::now());
        let entry = self.catalogue.find(call.tool);
        let outcome = match entry.and_then(|entry| self.reachable(entry, caller).zip(Some(entry))) {
            Some((tool, entry)) => {
                let work = async {
                    self.quotas.admit(&call, entry, &request_id).await?;
                    match self.execute(tool, call, &request_id).await? {
                        Answer::Done(executed) => finish(executed).map(Answer::Done),
                        Answer::Ask(question) => Ok(Answer::Ask(question)),
                    }
                };
                supervise(entry, pin!(work), cancelled).await
            }
            None => Err(unknown_tool(call.tool)),
        };
        let tool = entry.map_or("unknown", |entry| entry.definition().name);
        self.record(&request_id, caller, tool, started, outcome.as_ref().map(Answer::label));
        Reply { request_id, outcome }
    }

    async fn execute<'a>(
        &'a self,
        tool: Reachable<'a>,
        call: Call<'_>,
        request_id: &RequestId,
    ) -> Result<Answer<Executed<'a>>, Failure> {
        match tool {
            Reachable::Plant(tool) => Ok(self.plant.execute(tool, call, request_id).await?.map(Executed::Plant)),
            Reachable::Freight(tool, freight, token) => Ok(Answer::Done(Executed::Freight(
                freight.execute(tool, call.arguments, token, request_id).await?,
            ))),
        }
    }

    fn reachable<'a>(&'a self, entry: Entry<'a>, caller: &'a Caller) -> Option<Reachable<'a>> {
        match entry {
            Entry::Plant(tool) => (!caller.grants.projects.is_empty()).then_some(Reachable::Plant(tool)),
            Entry::Freight(tool) => self
                .freight_of(caller)
                .map(|(freight, token)| Reachable::Freight(tool, freight, token)),
        }
    }

    fn freight_of<'a>(&'a self, caller: &'a Caller) -> Option<(&'a Freight, &'a Token)> {
        self.freight.as_ref().zip(caller.grants.freight_token.as_ref())
    }

    fn record(
        &self,
        request_id: &RequestId,
        caller: &Caller,
        tool: &'static str,
        started: Instant,
        outcome: Result<&'static str, &Failure>,
    ) {
        let cause = outcome.err().map(|failure| failure.cause.to_string());
        self.log.record(&CallRecord {
            request_id,
            caller,
            tool,
            outcome: outcome.unwrap_or_else(|failure| failure.code.as_str()),
            duration: started.elapsed(),
            cause: cause.as_deref(),
        });
    }
}

/// Turns a cancellation or a panic into a failure of this one call.
async fn supervise<T>(
    entry: Entry<'_>,
    work: impl Future<Output = Result<T, Failure>>,
    cancelled: impl Future,
) -> Result<T, Failure> {
    let is_write = entry.definition().effect == Effect::Write;
    let (code, english, cause) = tokio::select! {
        biased;
        finished = AssertUnwindSafe(work).catch_unwind() => match finished {
            Ok(outcome) => return outcome,
            Err(_) if is_write => (ErrorCode::WriteUnknown, "outcome unknown after an internal error. Check the equipment before trying again.", "panic"),
            Err(_) => (ErrorCode::Other, "an internal error. Give the request id to the operator.", "panic"),
        },
        _ = cancelled, if !is_write => (ErrorCode::Cancelled, "it was cancelled.", "cancelled by the client"),
    };
    Err(Failure::in_language(entry.language(), code, english, cause))
}

fn unknown_tool(name: &str) -> Failure {
    let message = format!(
        "Unknown tool {}: it does not exist, or this caller has no access to its connector.",
        quoted(name)
    );
    Failure::invalid_request(ErrorCode::UnknownTool, message, "no such tool for this caller")
}
