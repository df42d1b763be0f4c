//! `[log]`.

use std::str::FromStr;

use serde::Deserialize;
use serde_with::{DeserializeFromStr, DisplayFromStr, serde_as};
use tracing::level_filters::LevelFilter;

#[serde_as]
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LogSection {
    #[serde_as(as = "DisplayFromStr")]
    pub level: LevelFilter,
    pub format: LogFormat,
}

#[derive(DeserializeFromStr)]
pub(crate) enum LogFormat {
    Auto,
    Text,
    Json,
}

impl Default for LogSection {
    fn default() -> Self {
        Self {
            level: LevelFilter::INFO,
            format: LogFormat::Auto,
        }
    }
}

impl FromStr for LogFormat {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "text" => Ok(Self::Text),
            "json" => Ok(Self::Json),
            _ => Err("must be auto, text or json"),
        }
    }
}
