//! Credentials, and their removal from text that leaves the gateway.

mod redaction;

use heck::ToSnakeCase;
pub use redaction::{REDACTED, redact};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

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
        authkey signingkey devicekey encryptionkey masterkey licensekey aeskey sshkey activationlink resetlink authorization \
        cookie sessionid sessionkey salt jwt 密码 密钥 秘钥 令牌";
    const LAST_WORDS: [&str; 4] = ["pass", "pin", "otp", "totp"];
    // A person, where the next page starts, and how much a language model has read.
    const HARMLESS: &str = "secretar pagetoken nexttoken continuationtoken maxtokens totaltokens prompttokens \
        completiontokens inputtokens outputtokens tokencount";
    let words = key.to_snake_case();
    let name = HARMLESS
        .split_whitespace()
        .fold(words.replace('_', ""), |name, harmless| name.replace(harmless, "-"));
    let last_word = words.rsplit('_').next().unwrap_or_default();
    name == "auth" || LAST_WORDS.contains(&last_word) || SIGNS.split_whitespace().any(|sign| name.contains(sign))
}
