//! What several commands read from their options and from standard input.

use std::io::{self, IsTerminal};

use opsgate_domain::{
    JsonObject,
    secret::Token,
    text::{MAX_TEXT_CHARS, is_unprintable, trimmed},
};
use serde_json::Value;

use crate::error::Error;

/// The parser of options that are names.
pub(super) fn plain_text(text: &str) -> Result<String, String> {
    let text = trimmed(text);
    if text.is_empty() || text.chars().count() > MAX_TEXT_CHARS || text.contains(is_unprintable) {
        return Err(format!("must be one line of 1 to {MAX_TEXT_CHARS} characters"));
    }
    Ok(text.to_owned())
}

/// A secret from a prompt that does not echo or, if the `flag` that allows it was given, from a pipe.
pub(super) fn secret(what: &str, flag: &str, has_flag: bool) -> Result<String, Error> {
    let secret = if io::stdin().is_terminal() {
        rpassword::prompt_password(format!("Type the {what}: "))?
    } else if has_flag {
        standard_input()?
    } else {
        return Err(Error::Usage(format!(
            "there is no terminal to ask for the {what}. Pipe it in, with {flag}."
        )));
    };
    if secret.trim().is_empty() || secret.contains('\n') {
        return Err(Error::Usage(format!(
            "the {what} must be one line, and not empty. Give it again."
        )));
    }
    Ok(secret)
}

/// `None` unless `--freight-token-stdin` was given.
pub(super) fn freight_token(has_flag: bool) -> Result<Option<Token>, Error> {
    if !has_flag {
        return Ok(None);
    }
    let text = secret("freight token", "--freight-token-stdin", true)?;
    Token::try_from(text)
        .map(Some)
        .map_err(|error| Error::Usage(format!("{error}. Give it again.")))
}

/// A tool's arguments: one JSON object, `-` for one on standard input, or `NAME=VALUE` pairs.
pub(super) fn tool_arguments(words: &[String]) -> Result<JsonObject, Error> {
    match words {
        [word] if word == "-" => json_object(&standard_input()?),
        [word] if word.trim_start().starts_with(['{', '[']) => json_object(word),
        pairs => named_values(pairs),
    }
}

fn json_object(text: &str) -> Result<JsonObject, Error> {
    serde_json::from_str(text).map_err(|error| {
        let place = format!("line {}, column {}", error.line(), error.column());
        Error::Usage(format!(
            "the arguments are not a JSON object ({place}). Check the shell's quoting, or use NAME=VALUE."
        ))
    })
}

/// A repeated name builds a list.
fn named_values(pairs: &[String]) -> Result<JsonObject, Error> {
    let mut arguments = JsonObject::new();
    for pair in pairs {
        let Some((name, value)) = pair.split_once('=') else {
            return Err(Error::Usage(
                "give the arguments as NAME=VALUE pairs, or as one quoted JSON object.".to_owned(),
            ));
        };
        match arguments.get_mut(name) {
            Some(Value::Array(items)) => items.push(value.into()),
            Some(first) => *first = Value::Array(vec![first.take(), value.into()]),
            None => {
                arguments.insert(name.to_owned(), value.into());
            }
        }
    }
    Ok(arguments)
}

/// Without a byte-order mark, and without the line break that `echo` adds.
fn standard_input() -> io::Result<String> {
    let text = io::read_to_string(io::stdin())?;
    Ok(text
        .trim_start_matches('\u{feff}')
        .trim_end_matches(['\r', '\n'])
        .to_owned())
}
