//! Asks the person about a write. Revision 2026-07-28 returns the question and is called again
//! with the answer; older ones are asked within the call, which only stdio can carry.

use opsgate_application::{Call, Confirmation, Gateway, Handled, Progress, Question, presenter::Presented};
use opsgate_domain::plant::{TICKET_LIFETIME, Ticket};
use rmcp::{
    RoleServer,
    model::{
        CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationSchema,
        InputRequest, InputRequiredResult,
    },
    service::RequestContext,
};
use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::Channel;

const CONFIRM: &str = "confirm";

type Context = RequestContext<RoleServer>;

pub(super) fn confirmation(request: &CallToolRequestParams, context: &Context, channel: &Channel) -> Confirmation {
    if let Some(state) = &request.request_state {
        let answer = request
            .input_responses
            .as_ref()
            .and_then(|responses| responses.get(CONFIRM));
        let confirmed = answer
            .and_then(|answer| ElicitResult::deserialize(answer).ok())
            .is_some_and(|answer| is_yes(&answer));
        return Confirmation::Answered {
            ticket: Ticket(state.clone()),
            confirmed,
        };
    }
    if is_old_revision(context) && matches!(channel, Channel::Http { .. }) {
        Confirmation::CannotAsk {
            reason: "a client of an MCP revision before 2026-07-28 cannot be asked over HTTP",
        }
    } else if shows_forms(context) {
        Confirmation::CanAsk
    } else {
        Confirmation::CannotAsk {
            reason: "this client does not support elicitation",
        }
    }
}

/// Makes a call and, if it needs a yes, asks within this request and makes it again with the answer.
pub(super) async fn call_and_ask_inline(
    gateway: &Gateway,
    mut call: Call<'_>,
    context: &Context,
    input_ended: &CancellationToken,
) -> Handled<Progress<Presented>> {
    let handled = gateway.call(call.clone(), context.ct.cancelled()).await;
    let Ok(Progress::MustAsk(question)) = &handled.outcome else {
        return handled;
    };
    call.confirmation = ask(question, context, input_ended).await;
    gateway.call(call, context.ct.cancelled()).await
}

async fn ask(question: &Question, context: &Context, input_ended: &CancellationToken) -> Confirmation {
    let asking = context
        .peer
        .create_elicitation_with_timeout(form(&question.prompt), Some(TICKET_LIFETIME));
    let confirmed = tokio::select! {
        biased;
        () = context.ct.cancelled() => false,
        answer = asking => answer.is_ok_and(|answer| is_yes(&answer)),
        () = input_ended.cancelled() => false,
    };
    Confirmation::Answered {
        ticket: question.ticket.clone(),
        confirmed,
    }
}

pub(super) fn input_required(Question { prompt, ticket }: Question) -> InputRequiredResult {
    let request = InputRequest::Elicitation(ElicitRequest::new(form(&prompt)));
    InputRequiredResult::new(Some([(CONFIRM.to_owned(), request)].into()), Some(ticket.0))
}

fn form(prompt: &str) -> ElicitRequestParams {
    let requested_schema = ElicitationSchema::builder()
        .required_bool_with(CONFIRM, |field| {
            field
                .title("Send this write")
                .description("True sends these values to the equipment.")
        })
        .build_unchecked();
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: prompt.to_owned(),
        requested_schema,
    }
}

/// Some clients accept by themselves, with empty content, so acceptance alone is no yes.
fn is_yes(answer: &ElicitResult) -> bool {
    answer.action == ElicitationAction::Accept
        && answer.content.as_ref().and_then(|content| content.get(CONFIRM)) == Some(&Value::Bool(true))
}

/// Whether the client speaks a revision before 2026-07-28.
pub(super) fn is_old_revision(context: &Context) -> bool {
    context
        .protocol_version()
        .is_none_or(|version| version.has_initialize())
}

/// A capability that names no mode means forms.
fn shows_forms(context: &Context) -> bool {
    let elicitation = context
        .client_capabilities()
        .and_then(|capabilities| capabilities.elicitation);
    elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}
