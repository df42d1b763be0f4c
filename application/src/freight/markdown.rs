//! Writes Markdown in which the back end's text stays text.

use opsgate_domain::{
    freight::Scalar,
    text::{is_unprintable, trimmed},
};
use url::Url;

use super::Label;

/// Escapes only what could take effect inside a line: agents copy numbers from this text.
pub(super) fn push_text(out: &mut String, text: &str) {
    // Most cells are codes, dates and Chinese names, whose characters start with 0xE4 to 0xE9.
    if text
        .bytes()
        .all(|byte| matches!(byte, b' ' | b'-'..=b':' | b'A'..=b'Z' | b'a'..=b'z' | 0x80..=0xBF | 0xE4..=0xE9))
    {
        return out.push_str(text);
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

/// A `name: value` line, whose name must not open a heading, a list or a code block.
pub(super) fn push_named_value(out: &mut String, label: &Label, value: &Scalar) {
    let name = trimmed(&label.label);
    let (digits, rest) = name.split_at(name.bytes().take_while(u8::is_ascii_digit).count());
    out.push_str(digits);
    if rest.starts_with(['#', '-', '+', '=', '.', ')']) {
        out.push('\\');
    }
    push_text(out, rest);
    out.push_str(": ");
    push_value(out, value, label.is_link());
    out.push('\n');
}

/// A column is its header, and whether it holds links.
pub(super) fn push_table<'a>(
    out: &mut String,
    columns: &[(&str, bool)],
    rows: impl Iterator<Item = impl Iterator<Item = Option<&'a Scalar>>>,
) {
    for (header, _) in columns {
        out.push_str("| ");
        push_text(out, header);
        out.push(' ');
    }
    out.extend(["|\n", &"| --- ".repeat(columns.len()), "|\n"]);
    for row in rows {
        for (value, &(_, is_link)) in row.zip(columns) {
            out.push_str("| ");
            push_value(out, value.unwrap_or(&Scalar::Null), is_link);
            out.push(' ');
        }
        out.push_str("|\n");
    }
}

fn push_value(out: &mut String, value: &Scalar, is_link: bool) {
    match value {
        Scalar::Null => {}
        Scalar::Bool(flag) => out.push_str(&flag.to_string()),
        Scalar::Number(number) => out.push_str(&number.to_string()),
        // A link shows its own target, so it cannot pose as something else.
        Scalar::Text(text) => match link_target(text).filter(|_| is_link || !text.contains(char::is_whitespace)) {
            Some(target) => out.extend(["<", &target, ">"]),
            None => push_text(out, text),
        },
    }
}

/// An http or https address, spelt so that it cannot end a link or a table cell.
pub(super) fn link_target(url: &str) -> Option<String> {
    let starts_with = |scheme: &str| {
        url.get(..scheme.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    if !(starts_with("http://") || starts_with("https://")) || url.contains(is_unprintable) {
        return None;
    }
    let encoded = |character: char| match character {
        '(' | ')' | '|' | '\\' | '`' => format!("%{:02X}", u32::from(character)),
        _ => character.to_string(),
    };
    Some(Url::parse(url).ok()?.as_str().chars().map(encoded).collect())
}
