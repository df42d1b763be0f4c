//! Asks Redis Sentinel where the master is.

use std::str::FromStr;

use futures_util::{FutureExt, future::select_ok};
use redis::{
    Client, ConnectionAddr, ConnectionInfo, RedisResult, TlsMode,
    sentinel::{Sentinel, SentinelNodeConnectionInfo},
};

use super::RedisUrl;

const USUAL_PORT: u16 = 26379;

#[derive(Clone)]
pub struct Sentinels {
    pub master: String,
    /// At least one.
    pub nodes: Vec<SentinelNode>,
}

#[derive(Clone)]
pub struct SentinelNode(RedisUrl);

impl Sentinels {
    /// All are asked at once, so a frozen one delays nothing. The library checks that the server named is a master.
    pub(super) async fn find_master(&self, url: &ConnectionInfo) -> RedisResult<Client> {
        let mut wanted = SentinelNodeConnectionInfo::default()
            .set_redis_connection_info(url.redis_settings().clone())
            .set_tcp_settings(url.tcp_settings().clone());
        if matches!(url.addr(), ConnectionAddr::TcpTls { .. }) {
            wanted = wanted.set_tls_mode(TlsMode::Secure);
        }
        let ask = async |node| {
            Sentinel::build(vec![node])?
                .async_master_for(&self.master, Some(&wanted))
                .await
        };
        // A sentinel has a password of its own, the master's, or none.
        let with_either_password = |SentinelNode(node): &SentinelNode| {
            let as_stated = node.0.get_connection_info().clone();
            [
                as_stated
                    .clone()
                    .set_redis_settings(url.redis_settings().clone().set_db(0)),
                as_stated,
            ]
        };
        let asking = Vec::from_iter(
            self.nodes
                .iter()
                .flat_map(with_either_password)
                .map(|node| ask(node).boxed()),
        );
        Ok(select_ok(asking).await?.0)
    }
}

impl FromStr for SentinelNode {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = match text.trim() {
            url if url.contains("://") => url.to_owned(),
            host if host.ends_with(']') || !host.contains(':') => format!("redis://{host}:{USUAL_PORT}"),
            host_and_port => format!("redis://{host_and_port}"),
        };
        url.parse()
            .map(Self)
            .or(Err("must be HOST:PORT, or a redis:// or rediss:// address"))
    }
}
