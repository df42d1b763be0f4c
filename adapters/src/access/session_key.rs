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

    /// `None` if the key is not a session's.
    pub(super) fn digest_in(&self, key: &str) -> Option<Digest> {
        let middle = key.strip_prefix(&self.prefix)?.strip_suffix(&self.suffix)?;
        match self.middle {
            Middle::Digest => Digest::from_hex(middle),
            Middle::Id => Some(SessionId::parse(middle)?.digest().clone()),
        }
    }

    /// What `SCAN` matches every session's key with.
    pub(super) fn scan_pattern(&self) -> String {
        let escaped = |text: &str| text.chars().flat_map(|character| ['\\', character]).collect::<String>();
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
        let around_digest: Vec<_> = template.split("{sha256}").collect();
        let around_id: Vec<_> = template.split("{id}").collect();
        let (prefix, middle, suffix) = match (around_digest.as_slice(), around_id.as_slice()) {
            ([prefix, suffix], [_]) => (prefix, Middle::Digest, suffix),
            ([_], [prefix, suffix]) => (prefix, Middle::Id, suffix),
            _ => return Err("must hold {sha256} or {id} exactly once"),
        };
        Ok(Self {
            prefix: prefix.to_string(),
            middle,
            suffix: suffix.to_string(),
        })
    }
}
