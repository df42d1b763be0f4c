//! Credentials, and their removal from text that leaves the gateway.

use memchr::memmem;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use crate::text::unicode_escaped;

/// What stands where a secret stood.
pub const REDACTED: &str = "[redacted]";

/// A shorter secret also occurs by chance inside ordinary words.
const DISTINCT_LENGTH: usize = 8;

/// A back end's token: text that fits into an HTTP header.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Token(SecretString);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a token must be one line of printable ASCII")]
pub struct InvalidToken;

impl TryFrom<String> for Token {
    type Error = InvalidToken;

    fn try_from(text: String) -> Result<Self, InvalidToken> {
        let text = text.trim();
        if text.is_empty() || !text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return Err(InvalidToken);
        }
        Ok(Self(text.into()))
    }
}

impl Token {
    /// For finding out how a back end answers a wrong token.
    pub fn never_issued() -> Self {
        Self("opsgate-doctor-wrong-token".into())
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl PartialEq for Token {
    fn eq(&self, other: &Self) -> bool {
        self.expose() == other.expose()
    }
}

/// Whether a key's name says that its value is a credential.
pub fn looks_like_a_credential(key: &str) -> bool {
    const SIGNS: &str = "password passwd pwd passphrase secret token credential apikey appkey accesskey privatekey \
        authkey signingkey devicekey activationlink resetlink authorization cookie sessionid sessionkey salt jwt 密码 密钥 秘钥 令牌";
    // These only say where the next page starts.
    const HARMLESS: [&str; 3] = ["pagetoken", "nexttoken", "continuationtoken"];

    let mut name = key.to_lowercase();
    name.retain(char::is_alphanumeric);
    if HARMLESS.iter().any(|ending| name.ends_with(ending)) {
        return false;
    }
    ["pass", "pin", "auth"].contains(&name.as_str()) || SIGNS.split_whitespace().any(|sign| name.contains(sign))
}

/// Removes a secret from a reply: as it is, and as JSON, HTML or a URL would spell it.
pub fn redact(mut text: String, secret: &str) -> String {
    if secret.is_empty() {
        return text;
    }
    // The escaped spellings first: the plain one may be part of them.
    for spelling in escaped_spellings(secret) {
        text = remove(text, &spelling);
    }
    remove(text, secret)
}

fn remove(text: String, secret: &str) -> String {
    if memmem::find(text.as_bytes(), secret.as_bytes()).is_none() {
        return text;
    }
    let is_word = |character: char| character.is_ascii_alphanumeric();
    let mut kept = String::with_capacity(text.len());
    let mut rest = text.as_str();
    while let Some((before, after)) = rest.split_once(secret) {
        kept.push_str(before);
        // The letters of an escape, as in `\u7801` or `%3D`, are no word.
        let follows_escape = kept
            .chars()
            .rev()
            .take(6)
            .any(|character| matches!(character, '\\' | '%'));
        let in_word = (kept.ends_with(is_word) && !follows_escape) || after.starts_with(is_word);
        let by_chance = secret.len() < DISTINCT_LENGTH && in_word;
        kept.push_str(if by_chance { secret } else { REDACTED });
        rest = after;
    }
    kept + rest
}

fn escaped_spellings(secret: &str) -> Vec<String> {
    if secret
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    {
        return Vec::new();
    }
    let json = secret.replace('\\', "\\\\").replace('"', "\\\"");
    let php = unicode_escaped(&json.replace('/', "\\/"), |character| !character.is_ascii());
    let python = unicode_escaped(&json, |character| !character.is_ascii());
    let go = unicode_escaped(&json, |character| "<>&".contains(character));
    let html = secret
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;");
    let url = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    vec![url, html, php, python, go, json]
}
