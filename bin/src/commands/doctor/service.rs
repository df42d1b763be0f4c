use opsgate_application::service::ServiceConnector;
use opsgate_domain::tool::View;

use super::{Report, mends::login_mend, tool::report_tool};
use crate::{terminal::while_waiting, wiring::App};

const NAMES_SHOWN: usize = 10;

pub(super) async fn check(app: &App, report: &mut Report) {
    for service in &app.services {
        let section = format!("services.{}", service.key);
        report_tools(report, &section, service);

        let findings = while_waiting(&section, app.tool_health().check_service(service)).await;
        match &findings.login {
            None => {}
            Some(Ok(())) => report.ok(&section, "logged in"),
            Some(Err(failure)) => {
                report.fail(&section, &failure.cause.to_string(), &login_mend(failure, &section));
                continue;
            }
        }
        match &findings.tool {
            Some((tool, finding)) => report_tool(app, report, tool, finding),
            None => report.warn(
                &section,
                "no tool was tried, as none works without arguments",
                "Try one with `opsgate doctor --call TOOL NAME=VALUE`.",
            ),
        }
    }
}

fn report_tools(report: &Report, section: &str, service: &ServiceConnector) {
    match service.tools.iter().count() {
        0 => report.warn(section, "it has no tool", "Declare one, or name its file in include."),
        count => report.ok(section, &format!("{count} tool(s)")),
    }
    let mut without_fields = Vec::new();
    for tool in service.tools.iter() {
        if matches!(&*tool.view, View::Json(fields) if fields.is_empty()) {
            without_fields.push(tool.definition.name.as_str());
        }
    }
    if !without_fields.is_empty() {
        let count = without_fields.len();
        without_fields.truncate(NAMES_SHOWN);
        report.warn(
            section,
            &format!("{count} tool(s) list no fields, such as {}", without_fields.join(", ")),
            "`opsgate doctor --call TOOL` prints the paths that come.",
        );
    }
}
