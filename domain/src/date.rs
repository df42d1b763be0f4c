//! Dates as people type them.

use jiff::civil::Date;

use crate::text::{FullWidth, cleaned};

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
    let text = without_spaces_around_units(cleaned(text, FullWidth::All));
    let leading_digits = text.bytes().take_while(u8::is_ascii_digit).count();
    match (leading_digits, text.len()) {
        (1 | 2, _) => Err(DateError::Ambiguous),
        // A year and more, or all eight digits. Fewer, as in 2026115, could be split in two ways.
        (4, 5..) | (8, 8) => FORMATS
            .iter()
            .find_map(|format| Date::strptime(format, &text).ok())
            .ok_or(DateError::Invalid),
        _ => Err(DateError::Invalid),
    }
}

/// `2026 年 1 月 5 日` becomes `2026年1月5日`.
fn without_spaces_around_units(mut text: String) -> String {
    for spaced in [" 年", "年 ", " 月", "月 ", " 日", " 号"] {
        text = text.replace(spaced, spaced.trim());
    }
    text
}
