//! Limits on foreign text, and how it is shown without taking effect.

use std::borrow::Cow;

/// The longest text argument or list item, in characters.
pub const MAX_TEXT_CHARS: usize = 256;
/// The longest list argument.
pub const MAX_LIST_ITEMS: usize = 500;

/// Whether a character takes no room, yet hides or reorders what a reader sees: Unicode's
/// default-ignorable code points, and its line and paragraph separators.
fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}'
        | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fff8}' | '\u{1bca0}'..='\u{1bca3}'
        | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

/// Whether a character does something other than show itself.
pub fn is_unprintable(character: char) -> bool {
    character.is_control() || is_invisible(character)
}

/// The text without the spaces and invisible characters that pasting puts around it.
pub fn trimmed(text: &str) -> &str {
    text.trim_matches(|character: char| character.is_whitespace() || is_unprintable(character))
}

/// Which full-width characters, as a Chinese keyboard types them, become ASCII.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FullWidth {
    All,
    LettersAndDigits,
}

/// Typed or pasted text, trimmed, with plain spaces and without invisible characters.
pub fn cleaned(text: &str, to_ascii: FullWidth) -> String {
    let mut clean = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_whitespace() {
            clean.push(' ');
        } else if !is_unprintable(character) {
            clean.push(in_ascii(character, to_ascii));
        }
    }
    clean.trim().to_owned()
}

/// For comparing what people type, whatever its letter case and width.
pub fn folded(text: &str) -> String {
    if text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return text.to_ascii_lowercase();
    }
    cleaned(text, FullWidth::All).to_lowercase()
}

fn in_ascii(character: char, to_ascii: FullWidth) -> char {
    const FULL_WIDTH_OFFSET: u32 = '！' as u32 - '!' as u32;
    if !('！'..='～').contains(&character) {
        return character;
    }
    let ascii = char::from((u32::from(character) - FULL_WIDTH_OFFSET) as u8);
    if to_ascii == FullWidth::All || ascii.is_ascii_alphanumeric() {
        ascii
    } else {
        character
    }
}

/// Spells unprintable characters as JSON does (`\u001b`), so that the text stays on one line.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(is_unprintable) {
        with_escapes(text).into()
    } else {
        text.into()
    }
}

fn with_escapes(text: &str) -> String {
    let mut spelt = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                spelt.push_str(&format!("\\u{unit:04x}"));
            }
        } else {
            spelt.push(character);
        }
    }
    spelt
}

/// The first `count` characters.
pub fn first_chars(text: &str, count: usize) -> &str {
    let end = text.char_indices().nth(count).map_or(text.len(), |(index, _)| index);
    text.split_at(end).0
}

/// A piece of a caller's input, as a message may quote it.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(first_chars(text, 64)))
}

/// A key or code from a back end, as a log may name it. Anything else could be data.
pub fn loggable_name(name: &str) -> &str {
    let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    if name.len() <= 40 && name.bytes().all(is_name_byte) {
        name
    } else {
        "(not a name)"
    }
}
