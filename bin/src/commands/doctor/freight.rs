use std::collections::BTreeSet;

use opsgate_application::{Answer, Call, Cause, Confirmation, Effect, Failure, JsonObject, freight::FieldReport};
use opsgate_domain::{
    call::Transport,
    code::ErrorCode,
    freight::{FreightError, Shape},
    text::loggable_name,
};

use super::{Report, transport_mend};
use crate::{commands::call::explained, error::Error, terminal::while_waiting, wiring::App};

const LIST: &str = "freight, enabled list";

pub(super) async fn check(app: &App, report: &mut Report) {
    let mut caller = app.local_caller(Transport::Cli);
    if app.gateway.freight.is_none() {
        return report.ok("freight", "off, as freight.base_url is unset");
    } else if caller.grants.freight_token.is_none() {
        return report.warn(
            "freight",
            "not checked without a token",
            "Put an employee's token into OPSGATE_FREIGHT__TOKEN for this command.",
        );
    }
    caller.grants.projects = Default::default();
    let enabled = match while_waiting(LIST, app.gateway.list(&caller)).await.outcome {
        Ok(enabled) => enabled,
        Err(failure) => return fail(report, LIST, "freight.enabled_tools_path", &failure),
    };
    match enabled.len() {
        0 => report.warn(
            LIST,
            "it names none of our tools",
            "Enable them for this employee, under the names in docs/tools.md.",
        ),
        _ => report.ok(
            LIST,
            &enabled.iter().map(|tool| tool.name).collect::<Vec<_>>().join(", "),
        ),
    }
    let option_tools = app
        .gateway
        .catalogue
        .freight_tools()
        .iter()
        .filter(|tool| tool.shape() == Shape::Options);
    for name in option_tools
        .map(|tool| tool.definition().name)
        .filter(|name| enabled.iter().any(|tool| tool.name == *name))
    {
        if let Some(fields) = inspect(app, report, name, JsonObject::new()).await.ok().flatten() {
            judge(report, name, &fields);
        }
    }
}

pub(super) async fn check_call(app: &App, report: &mut Report, tool: &str, arguments: JsonObject) -> Result<(), Error> {
    if app
        .gateway
        .catalogue
        .definitions()
        .any(|known| known.name == tool && known.effect != Effect::Read)
    {
        return Err(Error::Usage(
            "doctor never writes a point or starts an export. Use `opsgate call` for that.".to_owned(),
        ));
    }
    if let Some(fields) = inspect(app, report, tool, arguments)
        .await
        .map_err(|failure| explained(app, tool, failure))?
    {
        let names = |keys: &BTreeSet<String>| {
            if keys.is_empty() {
                "none".to_owned()
            } else {
                Vec::from_iter(keys.clone()).join(", ")
            }
        };
        report.ok("keys that came", &names(&fields.came));
        for (check, keys, advice) in [
            ("unknown keys", &fields.unknown, "Each must be listed or ignored."),
            ("missing keys", &fields.missing, "They are left out, or null."),
        ] {
            if keys.is_empty() {
                report.ok(check, "none")
            } else {
                report.warn(check, &names(keys), advice)
            }
        }
        if fields.lacks_total {
            report.warn(
                "paging",
                "the reply has no total",
                "If it should have one, set freight.layout.total, page and limit.",
            );
        }
        judge(report, tool, &fields);
    }
    Ok(())
}

/// Reports all but a freight reply, which it returns, and a wrong command line, which is its error.
async fn inspect(
    app: &App,
    report: &mut Report,
    tool: &str,
    arguments: JsonObject,
) -> Result<Option<FieldReport>, Failure> {
    let caller = app.local_caller(Transport::Cli);
    let call = Call {
        caller: &caller,
        tool,
        arguments,
        confirmation: Confirmation::CannotAsk {
            reason: "doctor never writes",
        },
    };
    match while_waiting(tool, app.gateway.inspect(call)).await.outcome {
        Ok(Answer::Done(Some(fields))) => return Ok(Some(fields)),
        Ok(_) => report.ok(tool, "answered"),
        Err(failure) if matches!(failure.code, ErrorCode::UnknownTool | ErrorCode::BadArguments) => {
            return Err(failure);
        }
        Err(failure) => fail(report, tool, &format!("freight.tools.{tool}.path"), &failure),
    }
    Ok(None)
}

fn judge(report: &mut Report, tool: &str, fields: &FieldReport) {
    match &fields.refusal {
        None => report.ok(tool, "passes the presenter"),
        Some(error) if !fields.unknown.is_empty() && fields.unknown == fields.came => {
            report.fail(
                tool,
                &error.to_string(),
                &format!("None of its keys is ours: list them in freight.tools.{tool}.columns."),
            );
        }
        Some(error @ FreightError::UnknownKey { .. }) => {
            let ignore = format!(
                "Add {:?} to freight.ignored_fields to drop them",
                Vec::from_iter(&fields.unknown)
            );
            report.fail(
                tool,
                &error.to_string(),
                &format!("{ignore}; for a table, freight.tools.{tool}.columns can list them instead."),
            );
        }
        Some(error) => report.fail(
            tool,
            &error.to_string(),
            "Make the back end follow the contract, or change the tool's columns or freight.ignored_fields.",
        ),
    }
}

fn fail(report: &mut Report, check: &str, route_setting: &str, failure: &Failure) {
    let mend = match (&*failure.cause, failure.code) {
        (Cause::Freight(FreightError::Transport(error)), _) => transport_mend(error, "freight.base_url", "freight"),
        // Once the enabled list has passed, the success code is known to be right.
(Cause::Freight(FreightError::Business { meaning: None, .. }), _) if check != LIST => {
    "`opsgate call` shows the reply; code 0 is usually a ThinkPHP exception. Give a code of your own its meaning in freight.codes.".to_owned()
}
(Cause::Freight(FreightError::Business { code, meaning: None, .. }), _) => {
            let code = loggable_name(code);
            format!(
                "If that means success, set freight.success_code = \"{code}\"; if not, give its meaning in freight.codes."
            )
        }
        (Cause::Freight(_), ErrorCode::SessionInvalid) => "Check freight.token and freight.token_header.".to_owned(),
        (Cause::Freight(_), ErrorCode::ToolDisabled | ErrorCode::Forbidden) => {
            "Grant it to this employee in the back end.".to_owned()
        }
        (Cause::Freight(FreightError::Status { status: 300..=499, meaning: None }), _) => {
            format!("Check freight.base_url and {route_setting}.")
        }
        (Cause::Freight(FreightError::Malformed(_)), _) => {
            format!("Check freight.base_url, {route_setting} and the pointers in [freight.layout].")
        }
        (Cause::Freight(_), _) => {
            "Check the query, the names in freight.tools.TOOL.arguments, and the back end's own log.".to_owned()
        }
        _ => "Run `opsgate doctor` without --call.".to_owned(),
    };
    report.fail(check, &failure.cause.to_string(), &mend);
}
