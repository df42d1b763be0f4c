//! What staff are told when a call fails.

use opsgate_domain::{
    code::ErrorCode,
    rest::{RestError, RestErrorKind},
    tool::View,
};

use super::{BAD_ARGUMENT_FORM, LANGUAGE};
use crate::{
    Cause, Failure,
    arguments::{ArgumentError, Problem},
};

pub(super) fn of_argument(error: ArgumentError) -> Failure {
    error.into_failure(LANGUAGE, BAD_ARGUMENT_FORM)
}

pub(super) fn not_enabled() -> Failure {
    of_request(RestErrorKind::NotEnabled.into())
}

pub(super) fn of_request(RestError { kind, raw_reply }: RestError) -> Failure {
    if let RestErrorKind::Unsendable { argument, reason } = kind {
        return of_argument(ArgumentError::new(&argument, Problem::Unsendable(reason)));
    }
    Failure {
        raw_reply,
        ..Failure::chinese(kind.code(), Cause::Rest(kind))
    }
}

pub(super) fn of_listing(mut failure: Failure) -> Failure {
    let connector_named = "The freight connector cannot list its tools. 货运系统的工具列表不可用。";
    failure.message.insert_str(0, connector_named);
    failure
}

/// Staff would take the option tool's "not found" for an answer to their own query, which was never made.
pub(super) fn of_option_list(failure: Failure) -> Failure {
    if failure.is_about_the_query() {
        return Failure::chinese(ErrorCode::Other, format!("the option tool failed: {}", failure.cause));
    }
    failure
}

/// The view that shows the back end's own columns is also the only one that shows its own message.
pub(super) fn of_query(error: RestError, view: &View) -> Failure {
    let failure = of_request(error);
    match view {
        View::BackendColumns(_) => failure.quoting_the_back_end("货运系统提示："),
        _ => failure,
    }
}
