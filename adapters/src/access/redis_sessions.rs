use std::{collections::BTreeMap, str::FromStr};

use async_trait::async_trait;
use opsgate_domain::{
    access::{Session, SessionId, SessionStore, StoredSession, UnreadableSession},
    digest::Digest,
    store::StoreError,
};
use secrecy::ExposeSecret;
use serde_with::DeserializeFromStr;

use super::record::{read_session, write_session};
use crate::redis::Redis;

pub struct RedisSessions {
    pub redis: Redis,
    pub key: SessionKey,
}

/// The template of a session's Redis key, around `{sha256}` or `{id}`.
#[derive(Clone, DeserializeFromStr)]
pub struct SessionKey {
    prefix: String,
    holds_id: bool,
    suffix: String,
}

#[async_trait]
impl SessionStore for RedisSessions {
    async fn find(&self, id: &SessionId) -> Result<Option<Result<Session, UnreadableSession>>, StoreError> {
        // Unlike GET, MGET does not fail on a key of another type, which is just no session.
        let (record,): (Option<Vec<u8>>,) = self.redis.repeatable(redis::cmd("MGET").arg(self.key.of(id))).await?;
        Ok(record.as_deref().map(read_session))
    }

    async fn insert(&self, id: &SessionId, session: &Session) -> Result<(), StoreError> {
        let mut set = redis::cmd("SET");
        set.arg(self.key.of(id)).arg(write_session(session));
        if let Some(expiry) = session.expires_at {
            set.arg("PX")
                .arg(expiry.duration_since(jiff::Timestamp::now()).as_millis().max(1) as u64);
        }
        self.redis.repeatable(&set).await
    }

    async fn list(&self) -> Result<Vec<StoredSession>, StoreError> {
        // A scan may return a key twice.
        let (mut cursor, mut found) = (0_u64, BTreeMap::new());
        loop {
            let scan = redis::cmd("SCAN")
                .arg(cursor)
                .arg("MATCH")
                .arg(self.key.pattern())
                .arg("COUNT")
                .arg(1000)
                .take();
            let (next, keys): (u64, Vec<Vec<u8>>) = self.redis.repeatable(&scan).await?;
            let keys = keys.into_iter().filter_map(|key| String::from_utf8(key).ok());
            let (digests, keys): (Vec<_>, Vec<_>) =
                keys.filter_map(|key| Some((self.key.digest_in(&key)?, key))).unzip();
            if !keys.is_empty() {
                let records: Vec<Option<Vec<u8>>> = self.redis.repeatable(redis::cmd("MGET").arg(&keys)).await?;
                for ((digest, key), record) in digests.into_iter().zip(keys).zip(records) {
                    let stored = record.map(|record| StoredSession {
                        digest,
                        session: read_session(&record),
                        key: key.as_str().into(),
                    });
                    found.extend(stored.map(|stored| (key, stored)));
                }
            }
            match next {
                0 => return Ok(found.into_values().collect()),
                _ => cursor = next,
            }
        }
    }

    async fn remove(&self, stored: &StoredSession) -> Result<(), StoreError> {
        self.redis
            .repeatable(redis::cmd("DEL").arg(stored.key.expose_secret()))
            .await
    }

    async fn ping(&self) -> Result<(), StoreError> {
        self.redis.repeatable(&redis::cmd("PING")).await
    }
}

impl SessionKey {
    fn of(&self, id: &SessionId) -> String {
        [
            self.prefix.as_str(),
            if self.holds_id {
                id.expose()
            } else {
                id.digest().as_str()
            },
            &self.suffix,
        ]
        .concat()
    }

    fn digest_in(&self, key: &str) -> Option<Digest> {
        let middle = key.strip_prefix(&self.prefix)?.strip_suffix(&self.suffix)?;
        if self.holds_id {
            SessionId::parse(middle).map(|id| id.digest().clone())
        } else {
            Digest::from_hex(middle)
        }
    }

    fn pattern(&self) -> String {
        let literal = |text: &str| text.chars().flat_map(|character| ['\\', character]).collect::<String>();
        format!("{}*{}", literal(&self.prefix), literal(&self.suffix))
    }
}

impl Default for SessionKey {
    fn default() -> Self {
        Self {
            prefix: "opsgate:session:".to_owned(),
            holds_id: false,
            suffix: String::new(),
        }
    }
}

impl FromStr for SessionKey {
    type Err = &'static str;

    fn from_str(template: &str) -> Result<Self, Self::Err> {
        let places = template.matches("{sha256}").count() + template.matches("{id}").count();
        let parts = template
            .split_once("{sha256}")
            .or(template.split_once("{id}"))
            .filter(|_| places == 1);
        let (prefix, suffix) = parts.ok_or("must hold {sha256} or {id} exactly once")?;
        Ok(Self {
            prefix: prefix.to_owned(),
            holds_id: template.contains("{id}"),
            suffix: suffix.to_owned(),
        })
    }
}
