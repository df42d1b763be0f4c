//! What can be wrong with an argument, in both languages.

use opsgate_domain::{
    code::ErrorCode,
    date::DateError,
    freight::NumberError,
    text::{MAX_LIST_ITEMS, MAX_TEXT_CHARS, quoted},
};

use crate::{Connector, Failure, Language};

#[derive(Debug)]
pub(crate) struct ArgumentError {
    /// Such as `points[2].value`: declared names only, so the log may hold it.
    path: String,
    problem: Problem,
}

#[derive(Debug)]
pub(crate) enum Problem {
    Undeclared {
        name: String,
        meant: Option<String>,
        declared: String,
    },
    Missing,
    GivenTwice,
    NotText,
    LostDigits,
    TooLong,
    TooManyItems,
    NotAChoice(String),
    NotAnIntegerIn {
        min: u64,
        max: u64,
    },
    NotABoolean,
    NotAnObject,
    BrokenJson,
    /// A rule of one tool, in its connector's language.
    Rule(String),
}

impl ArgumentError {
    pub(crate) fn new(argument: &str, problem: impl Into<Problem>) -> Self {
        Self {
            path: argument.to_owned(),
            problem: problem.into(),
        }
    }

    /// Puts the name of the enclosing argument, or an index such as `[2]`, in front of the path.
    pub(super) fn inside(self, parent: &str) -> Self {
        let dot = if self.path.starts_with(char::is_alphabetic) {
            "."
        } else {
            ""
        };
        Self {
            path: format!("{parent}{dot}{}", self.path),
            ..self
        }
    }

    /// Worded and reported as the tool's connector wants.
    pub(crate) fn into_failure(self, connector: &dyn Connector) -> Failure {
        let path = if self.path.is_empty() { "arguments" } else { &self.path };
        let cause = format!("bad value for {path}");
        let Explanation { english, chinese } = self.problem.explanation();
        let failure = match connector.language() {
            Language::English => Failure::english(ErrorCode::BadArguments, &format!("{path}: {english}."), cause),
            Language::Chinese => Failure::new(
                ErrorCode::BadArguments,
                format!("参数有误（{path}）：{chinese}。"),
                cause,
            ),
        };
        Failure {
            form: connector.bad_argument_form(),
            ..failure
        }
    }
}

struct Explanation {
    english: String,
    chinese: String,
}

impl Explanation {
    fn new(english: impl Into<String>, chinese: impl Into<String>) -> Self {
        Self {
            english: english.into(),
            chinese: chinese.into(),
        }
    }
}

impl Problem {
    fn explanation(&self) -> Explanation {
        match self {
            Self::Undeclared {
                name,
                meant: Some(meant),
                ..
            } => Explanation::new(
                format!("{} is not declared; did you mean {meant}", quoted(name)),
                format!("没有参数 {}，是否想用 {meant}", quoted(name)),
            ),
            Self::Undeclared { name, declared, .. } => Explanation::new(
                format!("{} is not declared; the tool takes [{declared}]", quoted(name)),
                format!("没有参数 {}，此工具只接受 [{declared}]", quoted(name)),
            ),
            Self::Missing => Explanation::new("is required and must not be empty", "必填，且不能为空"),
            Self::GivenTwice => Explanation::new("is given under both of its names", "以两个名称重复给出"),
            Self::NotText => Explanation::new("must be one piece of text", "应为一个文本值"),
            Self::LostDigits => Explanation::new(
                "came as a floating-point number, which may have lost digits; send it as text",
                "以浮点数传入，位数可能已丢失，请改用文本",
            ),
            Self::TooLong => Explanation::new(
                format!("is longer than the limit of {MAX_TEXT_CHARS} characters"),
                format!("超过 {MAX_TEXT_CHARS} 个字符的上限"),
            ),
            Self::TooManyItems => Explanation::new(
                format!("has more than the limit of {MAX_LIST_ITEMS} items"),
                format!("超过 {MAX_LIST_ITEMS} 项的上限，请分批"),
            ),
            Self::NotAChoice(choices) => {
                Explanation::new(format!("must be one of {choices}"), format!("应为以下之一：{choices}"))
            }
            Self::NotAnIntegerIn { min, max } => Explanation::new(
                format!("must be an integer from {min} to {max}"),
                format!("应为 {min} 到 {max} 之间的整数"),
            ),
            Self::NotABoolean => Explanation::new("must be true or false", "应为 true 或 false"),
            Self::NotAnObject => Explanation::new("must be an object", "应为对象"),
            Self::BrokenJson => Explanation::new(
                "looks like JSON in a string, but is not valid JSON",
                "看起来是字符串形式的 JSON，但格式不正确",
            ),
            Self::Rule(rule) => Explanation::new(rule, rule),
        }
    }
}

impl From<Problem> for ArgumentError {
    fn from(problem: Problem) -> Self {
        Self::new("", problem)
    }
}

impl From<&str> for Problem {
    fn from(rule: &str) -> Self {
        Self::Rule(rule.to_owned())
    }
}

impl From<NumberError> for Problem {
    fn from(error: NumberError) -> Self {
        match error {
            NumberError::InnerSpace(number) => Self::Rule(format!(
                "{} 中间有空格，无法判断是一个号码还是两个；请向用户确认，多个号码用逗号或换行分隔",
                quoted(&number)
            )),
            NumberError::Scientific(number) => Self::Rule(format!(
                "{} 已被 Excel 转成科学计数法，原始位数已丢失；请把该列设为文本后重新取得号码",
                quoted(&number)
            )),
            NumberError::TooLong => Self::TooLong,
            NumberError::TooMany => Self::TooManyItems,
            NumberError::Missing => Self::Missing,
            NumberError::Several => "只接受一个号码，但收到了多个；请逐个查询".into(),
        }
    }
}

impl From<DateError> for Problem {
    fn from(error: DateError) -> Self {
        match error {
            DateError::Ambiguous => "日期有歧义，无法区分年、月、日；请以四位年份开头，如 2026-01-05".into(),
            DateError::Invalid => "不是有效的日期；请写成 2026-01-05 的形式，不带时间".into(),
        }
    }
}
