//! What can be wrong with an argument, in both languages.

use opsgate_domain::{
    code::ErrorCode,
    date::DateError,
    freight::NumberError,
    rest::Unsendable,
    text::{MAX_LIST_ITEMS, MAX_TEXT_CHARS, quoted},
    tool::{Argument, Bounds},
};

use crate::{ErrorForm, Failure, Language};

#[derive(Debug)]
pub(crate) struct ArgumentError {
    /// Such as `points[2].value`: declared names only, so the log may hold it.
    path: String,
    problem: Problem,
    is_users_choice: bool,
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
    NotAnIntegerIn(Bounds),
    NotANumberIn(Bounds),
    TooManyDigits,
    NoNumber,
    Numbers(Explanation),
    NotABoolean,
    NotAnObject,
    BrokenJson,
    Date(DateError),
    Unsendable(Unsendable),
    /// A rule of one tool, in its connector's language.
    Rule(String),
}

impl ArgumentError {
    pub(crate) fn new(argument: &str, problem: impl Into<Problem>) -> Self {
        Self {
            path: argument.to_owned(),
            problem: problem.into(),
            is_users_choice: false,
        }
    }

    /// Adds that the agent must ask the user, and not try another value.
    pub(crate) fn for_the_user(self) -> Self {
        Self {
            is_users_choice: true,
            ..self
        }
    }

    pub(super) fn of_argument(self, argument: &Argument) -> Self {
        Self {
            is_users_choice: argument.is_users_choice,
            ..self.inside(&argument.name)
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

    /// What is wrong, as the rest of a sentence about the argument.
    pub(crate) fn in_english(&self) -> String {
        self.problem.explanation().english
    }

    pub(crate) fn into_failure(self, language: Language, form: ErrorForm) -> Failure {
        let path = if self.path.is_empty() { "arguments" } else { &self.path };
        let cause = format!("bad value for {path}");
        let Explanation {
            mut english,
            mut chinese,
        } = self.problem.explanation();
        if self.is_users_choice {
            english.push_str(". Ask the user, and do not try another value");
            chinese.push_str("。请先问用户，让用户选择，不要自行改用其他值尝试");
        }
        let failure = match language {
            Language::English => Failure::english(ErrorCode::BadArguments, &format!("{path}: {english}."), cause),
            Language::Chinese => Failure::new(
                ErrorCode::BadArguments,
                format!("参数有误（{path}）：{chinese}。"),
                cause,
            ),
        };
        Failure { form, ..failure }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Explanation {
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
            Self::NotAnIntegerIn(bounds) => explanation_of_bounds(bounds, "an integer", "整数"),
            Self::NotANumberIn(bounds) => explanation_of_bounds(bounds, "a number", "数字"),
            Self::TooManyDigits => Explanation::new("has more digits than can be sent", "位数太多，无法原样发送"),
            Self::NoNumber => Explanation::new("holds no number", "其中没有号码"),
            Self::Numbers(explanation) => explanation.clone(),
            Self::NotABoolean => Explanation::new("must be true or false", "应为 true 或 false"),
            Self::NotAnObject => Explanation::new("must be an object", "应为对象"),
            Self::BrokenJson => Explanation::new(
                "looks like JSON in a string, but is not valid JSON",
                "看起来是字符串形式的 JSON，但格式不正确",
            ),
            Self::Date(DateError::Ambiguous) => Explanation::new(
                "is ambiguous; start with the four digits of the year, as in 2026-01-05",
                "日期有歧义，无法区分年、月、日；请以四位年份开头，如 2026-01-05",
            ),
            Self::Date(DateError::Invalid) => Explanation::new(
                "is not a date; write it like 2026-01-05, without a time",
                "不是有效的日期；请写成 2026-01-05 的形式，不带时间",
            ),
            Self::Unsendable(reason) => explanation_of_unsendable(*reason),
            Self::Rule(rule) => Explanation::new(rule, rule),
        }
    }
}

fn explanation_of_bounds(bounds: &Bounds, english: &str, chinese: &str) -> Explanation {
    let (in_english, in_chinese) = match (&bounds.min, &bounds.max) {
        (Some(min), Some(max)) => (format!(" from {min} to {max}"), format!(" {min} 到 {max} 之间的")),
        (Some(min), None) => (format!(" of at least {min}"), format!("不小于 {min} 的")),
        (None, Some(max)) => (format!(" of at most {max}"), format!("不大于 {max} 的")),
        (None, None) => (String::new(), String::new()),
    };
    Explanation::new(
        format!("must be {english}{in_english}"),
        format!("应为{in_chinese}{chinese}"),
    )
}

fn explanation_of_unsendable(reason: Unsendable) -> Explanation {
    match reason {
        Unsendable::NotAPathSegment => Explanation::new(
            "cannot be sent to this back end: it must not be . or .., or hold /, \\ or %",
            "此系统无法查询这个值：不能是 . 或 ..，也不能含有 /、\\ 或 %",
        ),
        Unsendable::CommaInItem => Explanation::new(
            "has an item with a comma, which this back end would take for two",
            "有一项含有逗号，此系统会把它当成两项，因此无法查询",
        ),
        Unsendable::NotForAHeader => Explanation::new(
            "must be printable ASCII for this back end",
            "此系统只接受英文字母、数字和半角符号",
        ),
        Unsendable::AddressTooLong => Explanation::new(
            "is too long for one request; send it in parts",
            "内容太多，一次请求放不下，请分批",
        ),
        Unsendable::DateOutOfRange => Explanation::new("is too far from today", "日期超出范围"),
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
            NumberError::InnerSpace(number) => {
                let number = quoted(&number);
                Self::Numbers(Explanation::new(
                    format!(
                        "has {number}, which could be one number or two; ask the user, and part numbers with commas"
                    ),
                    format!("{number} 中间有空格，无法判断是一个号码还是两个；请向用户确认，多个号码用逗号或换行分隔"),
                ))
            }
            NumberError::Scientific(number) => {
                let number = quoted(&number);
                Self::Numbers(Explanation::new(
                    format!(
                        "has {number}, whose digits Excel has lost; set that column to text, and get the number again"
                    ),
                    format!("{number} 已被 Excel 转成科学计数法，原始位数已丢失；请把该列设为文本后重新取得号码"),
                ))
            }
            NumberError::OtherType { heading, given } => Self::Rule(format!(
                "粘贴的内容标明是{}，但要查的是{}；请向用户确认号码类型",
                heading.label(),
                given.label()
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
        Self::Date(error)
    }
}
