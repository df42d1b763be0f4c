//! One shared Redis connection, made on first use and again after any loss.

use std::str::FromStr;

use moka::future::Cache;
use opsgate_domain::store::{STORE_TIMEOUT, StoreError};
use redis::{
    AsyncConnectionConfig, Client, Cmd, FromRedisValue, InfoDict, IntoConnectionInfo, RedisError, RedisResult,
    aio::MultiplexedConnection, io::tcp::TcpSettings,
};

#[derive(Clone)]
pub struct RedisUrl(Client);

impl FromStr for RedisUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let info = text.trim().into_connection_info();
        let client =
            info.and_then(|info| Client::open(info.set_tcp_settings(TcpSettings::default().set_nodelay(true))));
        // A raw `#` cuts the URL short, and part of the password would be taken for the host.
        let url = client.ok().filter(|_| !text.contains('#')).map(Self);
        url.ok_or("must be redis://:PASSWORD@HOST/DB or rediss://…, with special characters percent-encoded")
    }
}

impl RedisUrl {
    pub fn has_password(&self) -> bool {
        self.0
            .get_connection_info()
            .redis_settings()
            .password()
            .is_some_and(|password| !password.is_empty())
    }
}

#[derive(Clone)]
pub struct Redis {
    client: Client,
    /// A cache of one, so that concurrent calls share one attempt to connect.
    connection: Cache<(), MultiplexedConnection>,
}

/// Whether Redis would lose sessions.
pub struct Durability {
    pub evicts: bool,
    pub eviction_policy: String,
    pub append_only: bool,
}

impl Redis {
    pub fn new(url: &RedisUrl) -> Self {
        Self {
            client: url.0.clone(),
            connection: Cache::builder().build(),
        }
    }

    pub async fn durability(&self) -> Result<Durability, StoreError> {
        let info: InfoDict = self.repeatable(&redis::cmd("INFO")).await?;
        let eviction_policy: String = info.get("maxmemory_policy").unwrap_or_default();
        let evicts = eviction_policy != "noeviction" && info.get::<u64>("maxmemory") != Some(0);
        Ok(Durability {
            evicts,
            eviction_policy,
            append_only: info.get::<u8>("aof_enabled") == Some(1),
        })
    }

    /// For a command that is safe to repeat: a connection that died while idle costs nothing.
    pub(crate) async fn repeatable<T: FromRedisValue>(&self, command: &Cmd) -> Result<T, StoreError> {
        let query = |mut connection: MultiplexedConnection| async move { command.query_async(&mut connection).await };
        self.in_time(async {
            match self.attempt(query).await {
                Err(error) if error.is_connection_dropped() => self.attempt(query).await,
                result => result,
            }
        })
        .await
    }

    /// For a command that must not be sent twice.
    pub(crate) async fn once<T: FromRedisValue>(&self, command: &Cmd) -> Result<T, StoreError> {
        self.once_with(|mut connection| async move { command.query_async(&mut connection).await })
            .await
    }

    pub(crate) async fn once_with<T, F>(
        &self,
        operation: impl FnOnce(MultiplexedConnection) -> F,
    ) -> Result<T, StoreError>
    where
        F: Future<Output = RedisResult<T>>,
    {
        self.in_time(self.attempt(operation)).await
    }

    async fn attempt<T, F>(&self, operation: impl FnOnce(MultiplexedConnection) -> F) -> RedisResult<T>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let connection = match self.connection.get(&()).await {
            Some(connection) => connection,
            None => Box::pin(self.connect()).await?,
        };
        let result = operation(connection).await;
        // After a fail-over, the old address answers as a replica.
        if result.as_ref().is_err_and(|error| {
            error.is_unrecoverable_error() || error.is_io_error() || error.code() == Some("READONLY")
        }) {
            self.connection.invalidate(&()).await;
        }
        result
    }

    async fn connect(&self) -> RedisResult<MultiplexedConnection> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(STORE_TIMEOUT))
            .set_response_timeout(None);
        let connect = self.client.get_multiplexed_async_connection_with_config(&config);
        self.connection
            .try_get_with((), connect)
            .await
            .map_err(|error| RedisError::clone(&error))
    }

    async fn in_time<T>(&self, operation: impl Future<Output = RedisResult<T>>) -> Result<T, StoreError> {
        match tokio::time::timeout(STORE_TIMEOUT, operation).await {
            Ok(result) => result.map_err(described),
            Err(_) => {
                // A peer that vanished without a reset would never answer on this connection.
                self.connection.invalidate(&()).await;
                Err(StoreError("Redis did not answer within 2 s".to_owned()))
            }
        }
    }
}

/// A server's message can quote a key, and a parse error a value, so only their kinds are kept.
fn described(error: RedisError) -> StoreError {
    StoreError(match error.code() {
        Some(code) => format!("Redis answered {code}"),
        None if error.is_io_error() => format!("Redis cannot be reached: {error}"),
        None => format!("Redis failed: {}", error.category()),
    })
}
