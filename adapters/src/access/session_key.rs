use std::str::FromStr;

use opsgate_domain::{access::SessionId, digest::Digest};
use serde_with::DeserializeFromStr;

/// The template of a session's Redis key, around `{sha256}` or `{id}`.
#[derive(Clone, DeserializeFromStr)]
pub struct SessionKey {
    prefix: String,
    middle: Middle,
    suffix: String,
}

#[derive(Clone, Copy)]
enum Middle {
    Digest,
    Id,
}

impl SessionKey {
    pub(super) fn of(&self, id: &SessionId) -> String {
        let middle = match self.middle {
            Middle::Digest => id.digest().as_str(),
            Middle::Id => id.expose(),
        };
        [&self.prefix, middle, &self.suffix].concat()
    }

    pub(super) fn holds_the_id(&self) -> bool {
        matches!(self.middle, Middle::Id)
    }

    /// `None` if the key is not a session's.
    pub(super) fn digest_in(&self, key: &str) -> Option<Digest> {
        let middle = key.strip_prefix(&self.prefix)?.strip_suffix(&self.suffix)?;
        match self.middle {
            Middle::Digest => Digest::from_hex(middle),
            Middle::Id => Some(SessionId::parse(middle)?.digest().clone()),
        }
    }

    /// What `SCAN` matches every session's key with.
    pub fn scan_pattern(&self) -> String {
        let escaped = |text: &str| {
            ["\\", "*", "?", "[", "]"]
                .iter()
                .fold(text.to_owned(), |text, special| {
                    text.replace(special, &format!("\\{special}"))
                })
        };
        format!("{}*{}", escaped(&self.prefix), escaped(&self.suffix))
    }
}

impl Default for SessionKey {
    fn default() -> Self {
        Self {
            prefix: "opsgate:session:".to_owned(),
            middle: Middle::Digest,
            suffix: String::new(),
        }
    }
}

impl FromStr for SessionKey {
    type Err = &'static str;

    fn from_str(template: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "must hold {sha256} or {id} exactly once";
        let (placeholder, middle) = match (template.matches("{sha256}").count(), template.matches("{id}").count()) {
            (1, 0) => ("{sha256}", Middle::Digest),
            (0, 1) => ("{id}", Middle::Id),
            _ => return Err(EXPECTED),
        };
        let (prefix, suffix) = template.split_once(placeholder).ok_or(EXPECTED)?;
        Ok(Self {
            prefix: prefix.to_owned(),
            middle,
            suffix: suffix.to_owned(),
        })
    }
}
