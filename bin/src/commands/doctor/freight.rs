use std::collections::BTreeSet;

use opsgate_application::{
    admin::ToolFinding,
    freight::{ArgumentEffect, EnabledList, Probe},
    presenter::FieldReport,
};
use opsgate_domain::{JsonObject, code::ErrorCode, text::quoted};

use super::{
    Report,
    freight_mends::{call_mend, enabled_list_mend, ignored_argument_mend, view_mend},
};
use crate::{commands::call::with_hint, error::Error, terminal::while_waiting, wiring::App};

const ENABLED_LIST: &str = "freight, enabled list";
/// A menu may have hundreds.
const OTHER_NAMES_SHOWN: usize = 20;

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
        Err(failure) => {
            return report.fail(
                ENABLED_LIST,
                &failure.cause.to_string(),
                &enabled_list_mend(app, &failure),
            );
        }
    };
    report_enabled_list(report, &findings.enabled);
    for (tool, finding) in &findings.option_tools {
        report_tool(app, report, tool, finding);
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
        ToolFinding::Fields(ref fields) => report_keys(app, report, tool, fields),
        _ => {}
    }
    report_tool(app, report, tool, &finding);
    Ok(())
}

pub(super) async fn probe(app: &App, report: &mut Report, tool: &str, arguments: JsonObject) -> Result<(), Error> {
    let effects = match while_waiting("probing", app.tool_health().probe(&app.freight, tool, arguments)).await {
        None => return Err(Error::Usage("--probe is for freight tools only.".to_owned())),
        Some(Ok(Probe::Effects(effects))) => effects,
        Some(Ok(Probe::NothingToCompare)) => {
            report.fail("probe", "the query finds nothing", "Give one that finds many records.");
            return Ok(());
        }
        Some(Err(failure)) => {
            report.fail("probe", &failure.cause.to_string(), &call_mend(app, &failure, tool));
            return Ok(());
        }
    };
    for (argument, effect) in effects {
        match effect {
            ArgumentEffect::ChangesTheResult => report.ok(&argument, "changes the result"),
            ArgumentEffect::NoneSeen => report.warn(
                &argument,
                "no effect seen",
                &ignored_argument_mend(app, tool, &argument),
            ),
            ArgumentEffect::NotTried => {
                report.warn(
                    &argument,
                    "not tried",
                    "That takes a query that has it, finds several rows, and could differ in it.",
                );
            }
            ArgumentEffect::Failed(failure) => {
                let mend = format!("Check freight.tools.{tool}.arguments.{argument}, and the back end's own log.");
                report.fail(&argument, &failure.cause.to_string(), &mend);
            }
        }
    }
    Ok(())
}

fn report_enabled_list(report: &Report, EnabledList { tools, other_names }: &EnabledList) {
    if tools.is_empty() {
        let mend = "Enable them for this employee, under the names in docs/tools.md or their permission.";
        report.warn(ENABLED_LIST, "it names none of our tools", mend);
    } else {
        report.ok(
            ENABLED_LIST,
            &Vec::from_iter(tools.iter().map(|tool| tool.name.as_str())).join(", "),
        );
    }
    if !other_names.is_empty() {
        let shown: Vec<_> = other_names
            .iter()
            .take(OTHER_NAMES_SHOWN)
            .map(|name| quoted(name))
            .collect();
        report.warn(
            ENABLED_LIST,
            &format!(
                "{} name(s) in it belong to no tool, such as {}",
                other_names.len(),
                shown.join(", ")
            ),
            "If one stands for a tool of ours, set freight.tools.TOOL.permission to it.",
        );
    }
}

fn report_keys(app: &App, report: &Report, tool: &str, fields: &FieldReport) {
    report.ok("keys that came", &names(&fields.came));
    if fields.is_empty {
        return report.warn(
            "records",
            "none came, so the columns are not checked",
            "Give a query that finds some.",
        );
    }
    let if_missing = if app.config.freight.has_columns_for(tool) {
        format!("No record has them: correct them in the columns or the summary of freight.tools.{tool}.")
    } else {
        "They are left out, or null.".to_owned()
    };
    for (check, keys, advice) in [
        ("unknown keys", &fields.unknown, "Each must be listed or ignored."),
        ("missing keys", &fields.missing, &if_missing),
    ] {
        if keys.is_empty() {
            report.ok(check, "none");
        } else {
            report.warn(check, &names(keys), advice);
        }
    }
    if fields.lacks_total {
        let mend = format!(
            "If it should have one, set freight.layout.total, page and limit. If the route cannot page, set \
             freight.tools.{tool}.arguments.page = false."
        );
        report.warn("paging", "the reply has no total", &mend);
    }
}

fn names(keys: &BTreeSet<String>) -> String {
    if keys.is_empty() {
        "none".to_owned()
    } else {
        Vec::from_iter(keys.clone()).join(", ")
    }
}

fn report_tool(app: &App, report: &mut Report, tool: &str, finding: &ToolFinding) {
    match finding {
        ToolFinding::Fields(fields) => match &fields.error {
            None => report.ok(tool, "passes the presenter"),
            Some(error) => report.fail(tool, &error.to_string(), &view_mend(app, tool, error, fields)),
        },
        ToolFinding::Failed(failure) => report.fail(tool, &failure.cause.to_string(), &call_mend(app, failure, tool)),
        ToolFinding::Answered | ToolFinding::NotARead => report.ok(tool, "answered"),
    }
}
