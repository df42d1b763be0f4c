//! One shared Redis connection, made on first use and again after any loss.

mod sentinel;

use std::{str::FromStr, sync::Arc, time::Duration};

use moka::future::Cache;
use opsgate_domain::store::{STORE_TIMEOUT, StoreError};
use redis::{
    AsyncConnectionConfig, Client, Cmd, FromRedisValue, IntoConnectionInfo, Pipeline, RedisError, RedisResult,
    ScriptInvocation, aio::MultiplexedConnection, io::tcp::TcpSettings,
};

pub use sentinel::{SentinelNode, Sentinels};
use tracing::Instrument;

use crate::telemetry::request_span;

/// Every command that the gateway sends, or runs in a script, as an ACL rule.
pub const REDIS_COMMANDS: &str = "+select +info +role +wait +time +evalsha +script|load +scan +get +mget +set +del +exists \
    +incr +expire +pexpire +pexpireat +hget +hgetall +hset +hdel +zadd +zcard +zrange +zrangebyscore +zrem +zremrangebyscore";
const REPLICA_WAIT_MILLISECONDS: u32 = 1000;

#[derive(Clone)]
pub struct RedisUrl(Client);

impl FromStr for RedisUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str =
            "must be redis://:PASSWORD@HOST/DB or rediss://…, with special characters percent-encoded";
        // A raw `#` cuts the URL short, and part of the password would be taken for the host.
        if text.contains('#') {
            return Err(EXPECTED);
        }
        let info = text.trim().into_connection_info().or(Err(EXPECTED))?;
        let info = info.set_tcp_settings(TcpSettings::default().set_nodelay(true));
        Client::open(info).map(Self).or(Err(EXPECTED))
    }
}

impl RedisUrl {
    pub fn has_password(&self) -> bool {
        let password = self.0.get_connection_info().redis_settings().password();
        password.is_some_and(|password| !password.is_empty())
    }
}

/// A clone shares the connection.
#[derive(Clone)]
pub struct Redis {
    client: Client,
    /// With them, the client's own host does not count.
    sentinels: Option<Arc<Sentinels>>,
    /// A cache of one, so that concurrent calls share one attempt to connect.
    connection: Cache<(), MultiplexedConnection>,
}

#[derive(Clone, Copy)]
pub(crate) enum Operation<'a> {
    Command(&'a Cmd),
    Pipeline(&'a Pipeline),
    Script(&'a ScriptInvocation<'a>),
}

impl Redis {
    pub fn new(url: &RedisUrl, sentinels: Option<Sentinels>) -> Self {
        Self {
            sentinels: sentinels.map(Arc::new),
            client: url.0.clone(),
            connection: Cache::builder().build(),
        }
    }

    /// For a user whose waiting must hold up nobody else.
    pub fn with_own_connection(&self) -> Self {
        Self {
            connection: Cache::builder().build(),
            ..self.clone()
        }
    }

    /// Where a replica could take over, it fails unless one has this connection's changes.
    pub(crate) async fn wait_for_a_replica(&self) -> Result<(), StoreError> {
        if self.sentinels.is_none() {
            return Ok(());
        }
        let (_, _, replicas): (String, u64, Vec<redis::Value>) = self.once(&redis::cmd("ROLE")).await?;
        if !replicas.is_empty()
            && self
                .once::<u32>(redis::cmd("WAIT").arg(1).arg(REPLICA_WAIT_MILLISECONDS))
                .await?
                == 0
        {
            return Err(StoreError::new("no Redis replica confirmed the change within 1 s"));
        }
        Ok(())
    }

    /// For what is safe to send twice. A connection that died while it was idle then costs nothing.
    pub(crate) async fn repeatable<T: FromRedisValue>(
        &self,
        operation: impl Into<Operation<'_>>,
    ) -> Result<T, StoreError> {
        let operation = operation.into();
        self.in_time(async {
            match self.send(operation).await {
                Err(error) if error.is_connection_dropped() => self.send(operation).await,
                result => result,
            }
        })
        .await
    }

    /// For what must not be sent twice.
    pub(crate) async fn once<T: FromRedisValue>(&self, operation: impl Into<Operation<'_>>) -> Result<T, StoreError> {
        self.in_time(self.send(operation.into())).await
    }

    async fn send<T: FromRedisValue>(&self, operation: Operation<'_>) -> RedisResult<T> {
        let mut connection = match self.connection.get(&()).await {
            Some(connection) => connection,
            None => Box::pin(self.connect()).await?,
        };
        let result = match operation {
            Operation::Command(command) => command.query_async(&mut connection).await,
            Operation::Pipeline(pipeline) => pipeline.query_async(&mut connection).await,
            Operation::Script(script) => script.invoke_async(&mut connection).await,
        };
        if result.as_ref().is_err_and(needs_new_connection) {
            self.connection.invalidate(&()).await;
        }
        result
    }

    async fn connect(&self) -> RedisResult<MultiplexedConnection> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(STORE_TIMEOUT))
            .set_response_timeout(None);
        let connect = async {
            let client = match &self.sentinels {
                Some(sentinels) => sentinels.find_master(self.client.get_connection_info()).await?,
                None => self.client.clone(),
            };
            client.get_multiplexed_async_connection_with_config(&config).await
        };
        self.connection
            .try_get_with((), connect)
            .await
            .map_err(|error| RedisError::clone(&error))
    }

    async fn in_time<T>(&self, operation: impl Future<Output = RedisResult<T>>) -> Result<T, StoreError> {
        match tokio::time::timeout(STORE_TIMEOUT, operation)
            .instrument(request_span("redis"))
            .await
        {
            Ok(result) => result.map_err(store_error),
            Err(_) => {
                // A peer that vanished without a reset would never answer on this connection.
                self.connection.invalidate(&()).await;
                Err(StoreError::new("Redis did not answer within 2 s"))
            }
        }
    }
}

/// `SET`, for a key that goes away by itself.
pub(crate) fn set_for(key: &str, value: &str, lifetime: Duration) -> Cmd {
    // Redis refuses a lifetime of 0.
    let milliseconds = lifetime.as_millis().max(1) as u64;
    redis::cmd("SET").arg(key).arg(value).arg("PX").arg(milliseconds).take()
}

fn needs_new_connection(error: &RedisError) -> bool {
    // After a fail-over, the old address answers as a replica.
    error.is_unrecoverable_error() || error.is_io_error() || matches!(code_of(error), Some("READONLY" | "MASTERDOWN"))
}

/// Redis 6 words whatever goes wrong inside a script as `ERR`, with the real code in the text.
fn code_of(error: &RedisError) -> Option<&str> {
    let inside = ["READONLY", "OOM"]
        .into_iter()
        .find(|code| error.detail().is_some_and(|text| text.contains(code)));
    inside.or(error.code())
}

/// A server's message can quote a key, and a parse error a value, so only their kinds are kept.
fn store_error(error: RedisError) -> StoreError {
    StoreError::new(match code_of(&error) {
        Some(code) => format!("Redis answered {code}"),
        None if error.is_io_error() => format!("Redis cannot be reached: {error}"),
        None => format!("Redis failed: {}", error.category()),
    })
}

impl<'a> From<&'a Cmd> for Operation<'a> {
    fn from(command: &'a Cmd) -> Self {
        Self::Command(command)
    }
}

impl<'a> From<&'a Pipeline> for Operation<'a> {
    fn from(pipeline: &'a Pipeline) -> Self {
        Self::Pipeline(pipeline)
    }
}

impl<'a> From<&'a mut Cmd> for Operation<'a> {
    fn from(command: &'a mut Cmd) -> Self {
        Self::Command(command)
    }
}

impl<'a> From<&'a ScriptInvocation<'a>> for Operation<'a> {
    fn from(script: &'a ScriptInvocation<'a>) -> Self {
        Self::Script(script)
    }
}
