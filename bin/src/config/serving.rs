//! `[http]`, `[redis]` and `[rate_limit]`.

use std::{collections::HashMap, num::NonZeroU32};

use opsgate_adapters::{access::SessionKey, mcp::http::Origin, redis::RedisUrl};
use opsgate_domain::access::Quota;
use serde::Deserialize;
use serde_with::{DisplayFromStr, serde_as};

use super::values::{List, Listen, Period, PublicUrl};

const DEFAULT_CALLS: NonZeroU32 = NonZeroU32::new(60).unwrap();

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Http {
    pub listen: Listen,
    pub public_url: Option<PublicUrl>,
    pub allowed_origins: List<Origin>,
    pub metrics_listen: Option<Listen>,
}

#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Redis {
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub url: Option<RedisUrl>,
    pub session_key: SessionKey,
}

#[serde_as]
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RateLimit {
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

impl RateLimit {
    pub(crate) fn default_quota(&self) -> Quota {
        self.quota(&ToolLimit::default())
    }

    pub(crate) fn tool_quotas(&self) -> HashMap<String, Quota> {
        self.tools
            .iter()
            .map(|(tool, limit)| (tool.clone(), self.quota(limit)))
            .collect()
    }

    fn quota(&self, limit: &ToolLimit) -> Quota {
        Quota {
            calls: limit.calls.unwrap_or(self.calls),
            window: limit.window.unwrap_or(self.window).0,
        }
    }
}

impl Default for RateLimit {
    fn default() -> Self {
        Self {
            calls: DEFAULT_CALLS,
            window: Period::seconds(60),
            tools: HashMap::new(),
        }
    }
}
