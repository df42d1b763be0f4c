//! Dates as people type them.

use jiff::civil::Date;

use crate::text::as_typed_in_ascii;

const FORMATS: [&str; 6] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%Y年%m月%d号",
    "%Y%m%d",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateError {
    /// The year does not come first, so day and month could be either way round.
    Ambiguous,
    Invalid,
}

/// Reads a date as staff type it.
pub fn typed_date(text: &str) -> Result<Date, DateError> {
    let text = as_typed_in_ascii(text, char::is_ascii);
    let leading_digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let text = text
        .replace(" 年", "年")
        .replace("年 ", "年")
        .replace(" 月", "月")
        .replace("月 ", "月")
        .replace(" 日", "日");
    match (leading_digits, text.len()) {
        (1 | 2, _) => Err(DateError::Ambiguous),
        (4, 5..) | (8, 8) => FORMATS
            .iter()
            .find_map(|format| Date::strptime(format, &text).ok())
            .ok_or(DateError::Invalid),
        _ => Err(DateError::Invalid),
    }
}
