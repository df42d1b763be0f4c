use std::collections::HashSet;

use serde::Serialize;

use super::NumberType;
use crate::{
    non_empty::NonEmpty,
    text::{FullWidth, MAX_LIST_ITEMS, MAX_TEXT_CHARS, cleaned, trimmed},
};

/// What parts the cells of a pasted column or row.
const CELL_BREAKS: [char; 8] = ['\n', '\r', '\t', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];
const COMMAS: [char; 2] = [',', '，'];
/// Never `-` or `/`, which occur inside numbers.
const OTHER_SEPARATORS: [char; 3] = [';', '；', '、'];

/// What Excel's quoting and the end of a sentence or a line leave around a number.
const WRAPPING: [char; 10] = ['"', '\'', '“', '”', '‘', '’', '。', ' ', ',', '，'];

/// An order, tracking, container or other number, cleaned of what pasting adds.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct BusinessNumber(String);

pub type Numbers = NonEmpty<BusinessNumber>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NumberError {
    /// It could be one number or two.
    InnerSpace(String),
    /// Excel has turned it into `1.23E+17`, and its digits are gone.
    Scientific(String),
    /// The paste's own heading says that these are other numbers.
    OtherType {
        heading: NumberType,
        given: NumberType,
    },
    TooLong,
    TooMany,
    Missing,
    Several,
}

impl BusinessNumber {
    /// Reads a pasted list, keeping order and case. One that cleans to nothing is absent.
    pub fn list(items: &[String], kind: NumberType) -> Result<Option<Numbers>, NumberError> {
        Self::list_of_any_kind(items, Some(kind))
    }

    /// Without a kind, any heading is dropped.
    pub fn list_of_any_kind(items: &[String], kind: Option<NumberType>) -> Result<Option<Numbers>, NumberError> {
        let is_free_text = kind.is_some_and(NumberType::is_free_text);
        let to_ascii = if is_free_text {
            FullWidth::LettersAndDigits
        } else {
            FullWidth::All
        };
        let cells = items.iter().flat_map(|item| item.split(CELL_BREAKS));
        let cells = cells.filter(|cell| !trimmed(cell).is_empty());
        // In a column of customers' numbers, `PO 1, Rev B` is one.
        let commas_separate = !is_free_text || cells.clone().filter(|cell| !is_heading(cell)).nth(1).is_none();
        let is_separator =
            |character| OTHER_SEPARATORS.contains(&character) || (commas_separate && COMMAS.contains(&character));

        let mut seen = HashSet::new();
        let mut numbers = Vec::new();
        for piece in cells.flat_map(|cell| cell.split(is_separator)) {
            let piece = cleaned(piece, to_ascii);
            let number = without_heading(piece.trim_matches(WRAPPING), kind)?;
            if number.is_empty() || !seen.insert(number.to_owned()) {
                continue;
            }
            if numbers.len() == MAX_LIST_ITEMS {
                return Err(NumberError::TooMany);
            }
            numbers.push(Self::checked(number.to_owned(), is_free_text)?);
        }
        Ok(NonEmpty::new(numbers))
    }

    pub fn single(text: String, kind: NumberType) -> Result<Self, NumberError> {
        match Self::list(&[text], kind)?.as_deref() {
            Some([number]) => Ok(number.clone()),
            Some(_) => Err(NumberError::Several),
            None => Err(NumberError::Missing),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn checked(number: String, is_free_text: bool) -> Result<Self, NumberError> {
        if number.chars().count() > MAX_TEXT_CHARS {
            Err(NumberError::TooLong)
        } else if !is_free_text && number.contains(' ') {
            Err(NumberError::InnerSpace(number))
        } else if is_scientific(&number) {
            Err(NumberError::Scientific(number))
        } else {
            Ok(Self(number))
        }
    }
}

/// The numbers in a reply's cell, which may hold several, and the cell as a whole.
pub fn numbers_in_cell(cell: &str, kind: NumberType) -> impl Iterator<Item = &str> {
    let is_separator = move |character: char| {
        let is_in_free_text = matches!(character, ' ' | '/');
        COMMAS.contains(&character)
            || OTHER_SEPARATORS.contains(&character)
            || (is_in_free_text && !kind.is_free_text())
    };
    cell.split(is_separator).map(str::trim).chain([cell])
}

fn is_heading(cell: &str) -> bool {
    NumberType::named(trimmed(cell).trim_matches(WRAPPING).trim_end_matches([':', '：'])).is_some()
}

/// Drops `订单号` as a piece of its own, and in front of a number, as in `订单号：SZ1`.
fn without_heading(piece: &str, given: Option<NumberType>) -> Result<&str, NumberError> {
    let mut splits = vec![(piece, "")];
    splits.extend(piece.split_once([':', '：']));
    // A customer's own number may well start with such a word.
    if let Some(end) = piece
        .find('号')
        .filter(|_| !given.is_some_and(NumberType::is_free_text))
    {
        splits.push(piece.split_at(end + '号'.len_utf8()));
    }
    for (start, rest) in splits {
        match (NumberType::named(start), given) {
            (Some(heading), Some(given)) if heading != given => return Err(NumberError::OtherType { heading, given }),
            (Some(_), _) => return Ok(rest.trim_matches(WRAPPING)),
            (None, _) => {}
        }
    }
    Ok(piece)
}

/// `12E34` may be a real number; with a decimal point or a `+` it is Excel's work.
fn is_scientific(number: &str) -> bool {
    number.contains(['E', 'e']) && number.contains(['.', '+']) && number.parse::<f64>().is_ok()
}
