//! Kinds of option that several commands take.

use opsgate_domain::text::{MAX_TEXT_CHARS, is_unprintable, trimmed};

pub(super) fn plain_text(text: &str) -> Result<String, String> {
    let text = trimmed(text);
    let fits = (1..=MAX_TEXT_CHARS).contains(&text.chars().count()) && !text.contains(is_unprintable);
    fits.then(|| text.to_owned())
        .ok_or(format!("must be one line of 1 to {MAX_TEXT_CHARS} characters"))
}
