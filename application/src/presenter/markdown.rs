//! Writes Markdown in which the back end's text stays text.

use opsgate_domain::{
    records::Scalar,
    text::{is_unprintable, trimmed},
    tool::Field,
};
use url::Url;

/// Escapes only what could take effect inside a line: agents copy numbers from this text.
pub(crate) fn push_text(out: &mut String, text: &str) {
    if text.bytes().all(is_surely_plain) {
        out.push_str(text);
        return;
    }
    let may_hold_entity = text.contains(';');
    let mut previous = ' ';
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let next = characters.peek().copied().unwrap_or(' ');
        let takes_effect = match character {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '|' | '~' | '$' => true,
            '_' => !(previous.is_alphanumeric() && next.is_alphanumeric()),
            '&' => may_hold_entity,
            _ => false,
        };
        if takes_effect {
            out.push('\\');
        }
        out.push(if is_unprintable(character) { ' ' } else { character });
        previous = character;
    }
}

/// A quick way past most cells, which are codes, dates and Chinese names.
fn is_surely_plain(byte: u8) -> bool {
    let is_in_chinese_character = matches!(byte, 0xE4..=0xE9 | 0x80..=0xBF);
    is_in_chinese_character || matches!(byte, b' ' | b'-'..=b':' | b'A'..=b'Z' | b'a'..=b'z')
}

/// A `name: value` line, whose name must not open a heading, a list or a code block.
pub(super) fn push_named_value(out: &mut String, field: &Field, value: &Scalar) {
    let name = trimmed(&field.label);
    let (digits, rest) = name.split_at(name.bytes().take_while(u8::is_ascii_digit).count());
    out.push_str(digits);
    if rest.starts_with(['#', '-', '+', '=', '.', ')']) {
        out.push('\\');
    }
    push_text(out, rest);
    out.push_str(": ");
    push_value(out, field, value);
    out.push('\n');
}

pub(super) fn push_table<'a>(
    out: &mut String,
    columns: &[&Field],
    rows: impl IntoIterator<Item = impl AsRef<[&'a Scalar]>>,
) {
    for field in columns {
        out.push_str("| ");
        push_text(out, &field.label);
        out.push(' ');
    }
    out.push_str("|\n");
    out.push_str(&"| --- ".repeat(columns.len()));
    out.push_str("|\n");
    for row in rows {
        for (field, value) in columns.iter().zip(row.as_ref()) {
            out.push_str("| ");
            push_value(out, field, value);
            out.push(' ');
        }
        out.push_str("|\n");
    }
}

fn push_value(out: &mut String, field: &Field, value: &Scalar) {
    match value {
        Scalar::Null => {}
        Scalar::Bool(flag) => out.push_str(&flag.to_string()),
        Scalar::Number(number) => out.push_str(&number.to_string()),
        Scalar::Text(text) => match link_target(text) {
            // A link shows its own target, so it cannot pose as something else.
            Some(target) if field.is_link() || !text.contains(char::is_whitespace) => {
                out.push_str(&format!("<{target}>"));
            }
            _ => push_text(out, text),
        },
    }
}

/// An http or https address, spelt so that it cannot end a link or a table cell.
pub(super) fn link_target(url: &str) -> Option<String> {
    let has_scheme = |scheme: &str| {
        url.get(..scheme.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    if !(has_scheme("http://") || has_scheme("https://")) || url.contains(is_unprintable) {
        return None;
    }
    let mut target = String::new();
    for character in Url::parse(url).ok()?.as_str().chars() {
        match character {
            '(' | ')' | '|' | '\\' | '`' => target.push_str(&format!("%{:02X}", u32::from(character))),
            _ => target.push(character),
        }
    }
    Some(target)
}
