//! For each way in which a freight back end does not fit, the setting that mends it.

use opsgate_application::{
    Cause, Failure,
    presenter::{FieldReport, ViewError},
};
use opsgate_domain::{code::ErrorCode, records::ReplyKind, rest::RestErrorKind, text::loggable_name};

use super::no_reply_mend;
use crate::wiring::App;

pub(super) fn view_mend(app: &App, tool: &str, error: &ViewError, fields: &FieldReport) -> String {
    let columns = format!("freight.tools.{tool}.columns");
    let unknown = Vec::from_iter(&fields.unknown);
    match (error, app.freight.tool(tool).map(|tool| tool.view.reply_kind())) {
        (ViewError::TooLarge, _) => "Narrow the query.".to_owned(),
        (_, Some(ReplyKind::Options)) => format!(
            "Name the back end's keys in freight.tools.{tool}.option and groups, and add the others of {unknown:?} to \
             freight.ignored_fields."
        ),
        _ if !unknown.is_empty() && fields.unknown == fields.came => {
            format!("None of its keys is ours: list them in {columns}.")
        }
        (ViewError::UnknownKey { .. }, _) => format!(
            "Add {unknown:?} to freight.ignored_fields to drop them; for a table, {columns} can list them instead."
        ),
        _ => format!(
            "Make the back end follow the contract, or change {columns} or freight.ignored_fields. A nested value's key \
             is a dotted path, such as customer.name."
        ),
    }
}

pub(super) fn enabled_list_mend(app: &App, failure: &Failure) -> String {
    match &*failure.cause {
        // Only here: once the enabled list has passed, the success code is known to be right.
        Cause::Rest(RestErrorKind::Refused {
            code, meaning: None, ..
        }) => format!(
            "If that means success, set freight.success_code = \"{}\"; if not, give its meaning in freight.codes, and \
             check freight.token and freight.token_header.",
            loggable_name(code)
        ),
        _ => request_mend(app, failure, "freight.enabled_tools_path and enabled_tools_method"),
    }
}

pub(super) fn call_mend(app: &App, failure: &Failure, tool: &str) -> String {
    request_mend(app, failure, &format!("freight.tools.{tool}.path and method"))
}

pub(super) fn ignored_argument_mend(app: &App, tool: &str, name: &str) -> String {
    let setting = format!("freight.tools.{tool}.arguments.{name}");
    let argument = app.freight.tool(tool).and_then(|tool| tool.definition().argument(name));
    match argument {
        Some(argument) if argument.is_users_choice => {
            format!(
                "Give the route's name for it in {setting}, or narrow it to what the route does with {setting}.values."
            )
        }
        Some(argument) if argument.required => {
            format!(
                "Give the route's name for it in {setting}. If it is in the path, the route may read only its start."
            )
        }
        _ => format!("Give the route's name for it, or if the route lacks it, set {setting} = false."),
    }
}

fn request_mend(app: &App, failure: &Failure, route_settings: &str) -> String {
    let Cause::Rest(error) = &*failure.cause else {
        return "Run `opsgate doctor` without --call.".to_owned();
    };
    match (error, failure.code) {
        (RestErrorKind::NoReply(error), _) => no_reply_mend(error, "freight.base_url", "freight"),
        (RestErrorKind::HtmlPage { .. }, _) => format!(
            "A firewall, a login page or the web server may have answered instead of the application. Let this machine \
             through, and check freight.base_url, {route_settings}."
        ),
        (RestErrorKind::Refused { meaning: None, .. }, _) => {
            "`opsgate call` shows the reply; code 0 is usually a ThinkPHP exception. Give a code of your own its \
             meaning in freight.codes."
                .to_owned()
        }
        (_, ErrorCode::SessionInvalid) if app.config.freight.token_header.is_authorization() => {
            "Check freight.token and freight.token_header. If both are right, the web server may strip the Authorization \
             header: Apache needs `CGIPassAuth On`."
                .to_owned()
        }
        (_, ErrorCode::SessionInvalid) => "Check freight.token and freight.token_header.".to_owned(),
        (_, ErrorCode::ToolDisabled | ErrorCode::Forbidden) => {
            "Grant it to this employee in the back end, or set the tool's permission.".to_owned()
        }
        (RestErrorKind::HttpError { status: 300..=499, .. }, ErrorCode::Other) => {
            format!("Check freight.base_url, {route_settings}.")
        }
        (RestErrorKind::Malformed(_), _) => format!(
            "Check freight.base_url, {route_settings}, and the pointers in [freight.layout] or the tool's own layout."
        ),
        _ => "Check the query, the tool's arguments in the settings, and the back end's own log.".to_owned(),
    }
}
