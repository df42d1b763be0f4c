//! The options that texts have lately named, per token. Only matches are kept, so a new option is found at once.

use std::time::Duration;

use moka::future::Cache;
use opsgate_domain::{digest::Digest, freight::FilterOption, records::ReplyData};
use serde_json::json;

use super::{Employee, FreightTool};
use crate::presenter::{MAX_OPTIONS_SHOWN, options_in_group};

const KEPT_FOR: Duration = Duration::from_mins(1);
const MAX_KEPT: u64 = 10_000;

pub(super) struct CheckedOptions(Cache<Digest, FilterOption>);

impl Default for CheckedOptions {
    fn default() -> Self {
        Self(Cache::builder().time_to_live(KEPT_FOR).max_capacity(MAX_KEPT).build())
    }
}

impl CheckedOptions {
    pub(super) fn key(employee: &Employee<'_>, option_tool: &FreightTool, group: &str, text: &str) -> Digest {
        Digest::of(json!([employee.token.expose(), option_tool.definition().name, group, text]).to_string())
    }

    pub(super) async fn get(&self, key: &Digest) -> Option<FilterOption> {
        self.0.get(key).await
    }

    pub(super) async fn keep(&self, key: Digest, option: FilterOption) {
        self.0.insert(key, option).await;
    }

    /// What a keyword has found may be missing from the plain list, and the agent may pass its value next.
    pub(super) async fn keep_those_shown(&self, employee: &Employee<'_>, tool: &FreightTool, reply: &ReplyData) {
        for group in tool.groups() {
            // A reply that does not fit is refused by the presenter, and shows nothing.
            let options = options_in_group(&tool.view, reply, &group.key).unwrap_or_default();
            for option in options.into_iter().flatten().take(MAX_OPTIONS_SHOWN) {
                let key = Self::key(employee, tool, &group.key, &option.value);
                self.keep(key, option).await;
            }
        }
    }
}
