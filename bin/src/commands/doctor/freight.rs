use std::collections::BTreeSet;

use opsgate_application::{
    Cause, Failure,
    admin::ToolFinding,
    presenter::{FieldReport, ViewError},
};
use opsgate_domain::{JsonObject, code::ErrorCode, freight::FreightErrorKind, text::loggable_name};

use super::{Report, no_reply_mend};
use crate::{commands::call::with_hint, error::Error, terminal::while_waiting, wiring::App};

const ENABLED_LIST: &str = "freight, enabled list";

pub(super) async fn check(app: &App, report: &mut Report) {
    if !app.freight.is_set_up() {
        return report.ok("freight", "off, as freight.base_url is unset");
    }
    if app.config.freight.token.is_none() {
        let mend = "Put an employee's token into OPSGATE_FREIGHT__TOKEN for this command.";
        return report.warn("freight", "not checked without a token", mend);
    }
    let findings = match while_waiting("freight", app.tool_health().check_freight(&app.freight)).await {
        Ok(findings) => findings,
        Err(failure) => return report.fail(ENABLED_LIST, &failure.cause.to_string(), &enabled_list_mend(&failure)),
    };
    if findings.enabled.is_empty() {
        let mend = "Enable them for this employee, under the names in docs/tools.md.";
        report.warn(ENABLED_LIST, "it names none of our tools", mend);
    } else {
        report.ok(ENABLED_LIST, &findings.enabled.join(", "));
    }
    for (tool, finding) in &findings.option_tools {
        report_tool(report, tool, finding);
    }
}

pub(super) async fn check_call(app: &App, report: &mut Report, tool: &str, arguments: JsonObject) -> Result<(), Error> {
    let finding = while_waiting(tool, app.tool_health().check_tool(tool, arguments)).await;
    match finding {
        ToolFinding::NotARead => {
            let message = "doctor never writes a point or starts an export. Use `opsgate call` for that.";
            return Err(Error::Usage(message.to_owned()));
        }
        // A mistake on the command line, and no finding about the set-up.
        ToolFinding::Failed(failure) if matches!(failure.code, ErrorCode::UnknownTool | ErrorCode::BadArguments) => {
            return Err(with_hint(app, tool, failure));
        }
        ToolFinding::Fields(ref fields) => report_keys(report, fields),
        _ => {}
    }
    report_tool(report, tool, &finding);
    Ok(())
}

fn report_keys(report: &Report, fields: &FieldReport) {
    report.ok("keys that came", &names(&fields.came));
    for (check, keys, advice) in [
        ("unknown keys", &fields.unknown, "Each must be listed or ignored."),
        ("missing keys", &fields.missing, "They are left out, or null."),
    ] {
        if keys.is_empty() {
            report.ok(check, "none");
        } else {
            report.warn(check, &names(keys), advice);
        }
    }
    if fields.lacks_total {
        report.warn(
            "paging",
            "the reply has no total",
            "If it should have one, set freight.layout.total, page and limit.",
        );
    }
}

fn names(keys: &BTreeSet<String>) -> String {
    if keys.is_empty() {
        "none".to_owned()
    } else {
        Vec::from_iter(keys.clone()).join(", ")
    }
}

fn report_tool(report: &mut Report, tool: &str, finding: &ToolFinding) {
    match finding {
        ToolFinding::Fields(fields) => match &fields.error {
            None => report.ok(tool, "passes the presenter"),
            Some(error) => report.fail(tool, &error.to_string(), &view_mend(tool, error, fields)),
        },
        ToolFinding::Failed(failure) => {
            let mend = call_mend(failure, &format!("freight.tools.{tool}.path"));
            report.fail(tool, &failure.cause.to_string(), &mend);
        }
        ToolFinding::Answered | ToolFinding::NotARead => report.ok(tool, "answered"),
    }
}

fn view_mend(tool: &str, error: &ViewError, fields: &FieldReport) -> String {
    let columns = format!("freight.tools.{tool}.columns");
    if !fields.unknown.is_empty() && fields.unknown == fields.came {
        format!("None of its keys is ours: list them in {columns}.")
    } else if let ViewError::UnknownKey { .. } = error {
        let unknown = Vec::from_iter(&fields.unknown);
        format!("Add {unknown:?} to freight.ignored_fields to drop them; for a table, {columns} can list them instead.")
    } else {
        "Make the back end follow the contract, or change the tool's columns or freight.ignored_fields.".to_owned()
    }
}

fn enabled_list_mend(failure: &Failure) -> String {
    match &*failure.cause {
        // Only here: once the enabled list has passed, the success code is known to be right.
        Cause::Freight(FreightErrorKind::Refused {
            code, meaning: None, ..
        }) => format!(
            "If that means success, set freight.success_code = \"{}\"; if not, give its meaning in freight.codes.",
            loggable_name(code)
        ),
        _ => call_mend(failure, "freight.enabled_tools_path"),
    }
}

fn call_mend(failure: &Failure, route_setting: &str) -> String {
    let Cause::Freight(error) = &*failure.cause else {
        return "Run `opsgate doctor` without --call.".to_owned();
    };
    match (error, failure.code) {
        (FreightErrorKind::NoReply(error), _) => no_reply_mend(error, "freight.base_url", "freight"),
        (FreightErrorKind::Refused { meaning: None, .. }, _) => {
            "`opsgate call` shows the reply; code 0 is usually a ThinkPHP exception. Give a code of your own its \
             meaning in freight.codes."
                .to_owned()
        }
        (_, ErrorCode::SessionInvalid) => "Check freight.token and freight.token_header.".to_owned(),
        (_, ErrorCode::ToolDisabled | ErrorCode::Forbidden) => "Grant it to this employee in the back end.".to_owned(),
        (FreightErrorKind::HttpError { status: 300..=499, .. }, ErrorCode::Other) => {
            format!("Check freight.base_url and {route_setting}.")
        }
        (FreightErrorKind::Malformed(_), _) => {
            format!("Check freight.base_url, {route_setting} and the pointers in [freight.layout].")
        }
        _ => "Check the query, the names in freight.tools.TOOL.arguments, and the back end's own log.".to_owned(),
    }
}
