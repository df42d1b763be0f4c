//! `[http]`, `[redis]`, `[rate_limit]` and `[telemetry]`.

use std::{collections::HashMap, num::NonZeroU32};

use opsgate_adapters::{
    access::SessionKey,
    store::{RedisUrl, SentinelNode, Sentinels},
    web::{HostName, Origin},
};
use opsgate_application::access::QuotaSettings;
use opsgate_domain::{access::Quota, backend::BaseUrl, setting::SettingError};
use serde::Deserialize;
use serde_with::{DisplayFromStr, serde_as};

use super::values::{List, Listen, Memory, Period, PublicUrl};

const DEFAULT_CALLS: NonZeroU32 = NonZeroU32::new(60).unwrap();

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HttpSection {
    pub listen: Listen,
    pub public_url: Option<PublicUrl>,
    pub allowed_hosts: List<HostName>,
    pub allowed_origins: List<Origin>,
    pub memory: Memory,
    pub metrics_listen: Option<Listen>,
}

#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RedisSection {
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub url: Option<RedisUrl>,
    pub session_key: SessionKey,
    sentinel: Option<SentinelSection>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SentinelSection {
    master: String,
    nodes: List<SentinelNode>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TelemetrySection {
    pub otlp_endpoint: Option<BaseUrl>,
}

#[serde_as]
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RateLimitSection {
    #[serde_as(as = "DisplayFromStr")]
    calls: NonZeroU32,
    window: Period,
    tools: HashMap<String, ToolLimit>,
}

#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ToolLimit {
    #[serde_as(as = "Option<DisplayFromStr>")]
    calls: Option<NonZeroU32>,
    window: Option<Period>,
}

impl HttpSection {
    pub(crate) fn public_address(&self) -> Option<BaseUrl> {
        self.public_url.clone().map(|url| url.0)
    }
}

impl RedisSection {
    pub(super) fn check(&self) -> Result<(), SettingError> {
        if self
            .sentinel
            .as_ref()
            .is_some_and(|sentinel| sentinel.nodes.0.is_empty() || self.url.is_none())
        {
            return Err(SettingError::new(
                "redis.sentinel",
                "needs at least one node, and redis.url for the password and the database",
            ));
        }
        Ok(())
    }

    pub(crate) fn sentinels(&self) -> Option<Sentinels> {
        let SentinelSection { master, nodes } = self.sentinel.as_ref()?;
        Some(Sentinels {
            master: master.trim().to_owned(),
            nodes: nodes.0.clone(),
        })
    }
}

impl RateLimitSection {
    pub(crate) fn settings(&self) -> QuotaSettings {
        let per_tool = self.tools.iter().map(|(tool, limit)| (tool.clone(), self.quota(limit)));
        QuotaSettings {
            default: self.quota(&ToolLimit::default()),
            per_tool: per_tool.collect(),
        }
    }

    fn quota(&self, limit: &ToolLimit) -> Quota {
        Quota {
            calls: limit.calls.unwrap_or(self.calls),
            window: limit.window.unwrap_or(self.window).0,
        }
    }
}

impl Default for RateLimitSection {
    fn default() -> Self {
        Self {
            calls: DEFAULT_CALLS,
            window: Period::seconds(60),
            tools: HashMap::new(),
        }
    }
}
