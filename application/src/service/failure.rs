//! What an agent is told when a service fails.

use opsgate_domain::{
    code::ErrorCode,
    rest::{RestError, RestErrorKind},
};

use super::BAD_ARGUMENT_FORM;
use crate::{
    Cause, Failure, Language,
    arguments::{ArgumentError, Problem},
};

pub(super) fn of_query(RestError { kind, raw_reply }: RestError, language: Language) -> Failure {
    if let RestErrorKind::Unsendable { argument, reason } = kind {
        return ArgumentError::new(&argument, Problem::Unsendable(reason)).into_failure(language, BAD_ARGUMENT_FORM);
    }
    let failure = Failure {
        raw_reply,
        ..with_code(kind.code(), language, Cause::Rest(kind))
    };
    // Other messages, such as that of a refused credential, are not the agent's business.
    if failure.is_about_the_query() {
        failure.quoting_the_back_end(language.pick("The service says: ", "系统提示："))
    } else {
        failure
    }
}

pub(super) fn with_code(code: ErrorCode, language: Language, cause: Cause) -> Failure {
    let (english, chinese) = match code {
        ErrorCode::SessionInvalid => (
            "the service does not take the gateway's credential. Give the request id to the operator.",
            "对方系统不接受网关的凭据，请把请求编号告知管理员。",
        ),
        ErrorCode::ToolDisabled | ErrorCode::Forbidden => (
            "the gateway's account may not see this.",
            "网关的账号没有查看这些数据的权限。",
        ),
        ErrorCode::Rejected => (
            "the service does not take these arguments. Check them with the user.",
            "对方系统不接受这些查询条件，请与用户核对后再查。",
        ),
        ErrorCode::NotFound => (
            "the service has found nothing there. Check the arguments with the user; if they are right, the tool's path may be wrong.",
            "对方系统没有找到对应的内容，请与用户核对查询条件；若条件无误，可能是工具的路径配置有误。",
        ),
        ErrorCode::TimedOut => (
            "the service did not answer in time. Try again shortly, or narrow the query.",
            "对方系统响应超时，请稍后再试，或缩小查询范围。",
        ),
        ErrorCode::TooMuchData => ("the reply is too large. Narrow the query.", code.chinese_message()),
        ErrorCode::TooManyCalls => (
            "the service is asked too often. Try again shortly.",
            code.chinese_message(),
        ),
        ErrorCode::Unavailable => (
            "the service cannot be reached, or is busy. Try again shortly.",
            code.chinese_message(),
        ),
        _ => (
            "the service did not answer as expected. Give the request id to the operator.",
            code.chinese_message(),
        ),
    };
    match language {
        Language::English => Failure::english(code, english, cause),
        Language::Chinese => Failure::chinese_saying(code, chinese, cause),
    }
}
