//! For each way in which the freight back end or a service does not fit, the setting that mends it.

use opsgate_application::{
    Cause, Failure,
    presenter::{FieldReport, ViewError},
};
use opsgate_domain::{code::ErrorCode, records::ReplyKind, rest::RestErrorKind, text::loggable_name};

use super::no_reply_mend;
use crate::wiring::App;

const FREIGHT: &str = "freight";

pub(super) fn view_mend(app: &App, tool: &str, error: &ViewError, fields: &FieldReport) -> String {
    let section = app.config.section_of(tool);
    let columns = format!("{section}.tools.{tool}.columns");
    let unknown = Vec::from_iter(&fields.unknown);
    match (error, app.view_of(tool).map(|view| view.reply_kind())) {
        (ViewError::TooLarge, _) => "Narrow the query.".to_owned(),
        (_, Some(ReplyKind::Json)) => "`opsgate call` shows the reply.".to_owned(),
        (_, Some(ReplyKind::Options)) => format!(
            "Name the back end's keys in freight.tools.{tool}.option and groups, and add the others of {unknown:?} to \
             freight.ignored_fields."
        ),
        _ if section != FREIGHT => format!(
            "Check the keys in {section}.tools.{tool}. A nested value's key is a dotted path, such as customer.name."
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
        _ => request_mend(
            app,
            failure,
            FREIGHT,
            "freight.enabled_tools_path and enabled_tools_method",
        ),
    }
}

pub(super) fn call_mend(app: &App, failure: &Failure, tool: &str) -> String {
    let section = app.config.section_of(tool);
    request_mend(
        app,
        failure,
        &section,
        &format!("{section}.tools.{tool}.path and method"),
    )
}

pub(super) fn login_mend(failure: &Failure, section: &str) -> String {
    match &*failure.cause {
        Cause::Login(RestErrorKind::NoReply(error)) => {
            no_reply_mend(error, &format!("{section}.base_url and auth.login.path"), section)
        }
        _ => format!("Check the path, the credentials and the token's pointer in {section}.auth.login."),
    }
}

pub(super) fn ignored_argument_mend(app: &App, tool: &str, name: &str) -> String {
    let setting = format!("{}.tools.{tool}.arguments.{name}", app.config.section_of(tool));
    let argument = app.freight.tool(tool).and_then(|tool| tool.definition().argument(name));
    match argument {
        _ if app.config.is_declared(tool) => {
            format!(
                "Give the route's name for it in {setting}.name, or if the route lacks it, take it out of the tool."
            )
        }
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

fn request_mend(app: &App, failure: &Failure, section: &str, route_settings: &str) -> String {
    let error = match &*failure.cause {
        Cause::Rest(error) => error,
        Cause::Login(_) => return login_mend(failure, section),
        Cause::Text(_) => return "Run `opsgate doctor` without --call.".to_owned(),
    };
    let is_service = section != FREIGHT;
    match (error, failure.code) {
        (RestErrorKind::NoReply(error), _) => no_reply_mend(error, &format!("{section}.base_url"), section),
        (_, ErrorCode::SessionInvalid | ErrorCode::Forbidden) if is_service => {
            format!("Check {section}.auth, and what that account may see.")
        }
        (RestErrorKind::HtmlPage { .. }, _) => format!(
            "A firewall, a login page or the web server may have answered instead of the application. Let this machine \
             through, and check {section}.base_url, {route_settings}."
        ),
        (RestErrorKind::Refused { meaning: None, .. }, _) if is_service => format!(
            "`opsgate call` shows the reply. Check {section}.success_code, and give a failure's code its meaning in \
             {section}.codes."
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
            format!("Check {section}.base_url, {route_settings}.")
        }
        (RestErrorKind::HttpError { status: 404, .. }, _) if is_service => {
            format!("If that record exists, check {section}.base_url, {route_settings}.")
        }
        (RestErrorKind::Malformed(_), _) => format!(
            "Check {section}.base_url, {route_settings}, and the pointers in [{section}.layout] or the tool's own layout."
        ),
        _ => "Check the query, the tool's arguments in the settings, and the back end's own log.".to_owned(),
    }
}
