use std::collections::HashSet;

use serde::Serialize;

use crate::{
    non_empty::NonEmpty,
    text::{FullWidth, MAX_LIST_ITEMS, MAX_TEXT_CHARS, cleaned},
};

/// Never `-` or `/`, which occur inside numbers.
const SEPARATORS: [char; 13] = [
    '\n', '\r', '\t', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}', ',', ';', '，', '；', '、',
];

/// What Excel's quoting and the end of a sentence leave around a number.
const WRAPPING: [char; 8] = ['"', '\'', '“', '”', '‘', '’', '。', ' '];

/// An order, tracking, container or other number, cleaned of what pasting adds.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct BusinessNumber(String);

pub type Numbers = NonEmpty<BusinessNumber>;

/// What a kind of number may hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// Spaces and Chinese punctuation too.
    Free,
    Strict,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NumberError {
    /// It could be one number or two.
    InnerSpace(String),
    /// Excel has turned it into `1.23E+17`, and its digits are gone.
    Scientific(String),
    TooLong,
    TooMany,
    Missing,
    Several,
}

impl BusinessNumber {
    /// Reads a pasted list, keeping order and case. One that cleans to nothing is absent.
    pub fn list(items: &[String], spelling: Spelling) -> Result<Option<Numbers>, NumberError> {
        let to_ascii = match spelling {
            Spelling::Free => FullWidth::LettersAndDigits,
            Spelling::Strict => FullWidth::All,
        };
        let mut seen = HashSet::new();
        let mut numbers = Vec::new();
        for piece in items.iter().flat_map(|item| item.split(SEPARATORS)) {
            let number = cleaned(piece, to_ascii).trim_matches(WRAPPING).to_owned();
            if number.is_empty() || !seen.insert(number.clone()) {
                continue;
            }
            if numbers.len() == MAX_LIST_ITEMS {
                return Err(NumberError::TooMany);
            }
            numbers.push(Self::checked(number, spelling)?);
        }
        Ok(NonEmpty::new(numbers))
    }

    pub fn single(text: String) -> Result<Self, NumberError> {
        match Self::list(&[text], Spelling::Strict)?.as_deref() {
            Some([number]) => Ok(number.clone()),
            Some(_) => Err(NumberError::Several),
            None => Err(NumberError::Missing),
        }
    }

    fn checked(number: String, spelling: Spelling) -> Result<Self, NumberError> {
        if number.chars().count() > MAX_TEXT_CHARS {
            Err(NumberError::TooLong)
        } else if spelling == Spelling::Strict && number.contains(' ') {
            Err(NumberError::InnerSpace(number))
        } else if is_scientific(&number) {
            Err(NumberError::Scientific(number))
        } else {
            Ok(Self(number))
        }
    }
}

/// `12E34` may be a real number; with a decimal point or a `+` it is Excel's work.
fn is_scientific(number: &str) -> bool {
    number.contains(['E', 'e']) && number.contains(['.', '+']) && number.parse::<f64>().is_ok()
}
