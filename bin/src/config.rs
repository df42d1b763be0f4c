//! The settings. An unknown or invalid one stops the start and is named; no value is echoed.

mod database;
mod freight;
mod live_policies;
mod log;
mod plant;
mod serving;
mod source;
mod tool;
mod values;

use std::{
    collections::HashMap,
    num::NonZeroU16,
    path::{Path, PathBuf},
    sync::Arc,
};

use etcetera::{BaseStrategy, base_strategy::choose_native_strategy};
pub(crate) use live_policies::LivePolicies;
pub(crate) use log::{LogFormat, LogSection};
use opsgate_adapters::{store::DatabaseUrl, upstream::UpstreamSettings};
use opsgate_domain::tool::ToolDefinition;
use serde::Deserialize;
pub(crate) use source::{ConfigFile, environment};
pub(crate) use values::Period;

use crate::error::Error;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub data_dir: PathBuf,
    pub database: database::DatabaseSection,
    pub audit: database::AuditSection,
    pub plant: plant::PlantSection,
    pub freight: freight::FreightSection,
    upstream: UpstreamSection,
    pub http: serving::HttpSection,
    pub redis: serving::RedisSection,
    pub rate_limit: serving::RateLimitSection,
    pub log: LogSection,
    /// The file as it was when these settings were read.
    #[serde(skip)]
    source_text: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct UpstreamSection {
    proxy: Option<values::ProxyUrl>,
}

/// The only settings of the user's that the demo keeps.
#[derive(Default, Deserialize)]
#[serde(default)]
struct KeptByDemo {
    http: HttpKeptByDemo,
    log: LogSection,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HttpKeptByDemo {
    listen: values::Listen,
}

impl Config {
    pub(crate) fn load(file: &ConfigFile) -> Result<Self, Error> {
        let text = file.read_text()?;
        let mut config: Self = file.parse(&text)?;
        config.source_text = text;
        config.data_dir = if config.data_dir.as_os_str().is_empty() {
            default_data_dir()?
        } else {
            resolve(&config.data_dir, file)
        };
        if let Some(DatabaseUrl::Sqlite(path)) = &mut config.database.url {
            *path = resolve(path, file);
        }
        Ok(config)
    }

    pub(crate) fn for_demo(file: &ConfigFile, demo_settings: &str, data_dir: PathBuf) -> Result<Self, Error> {
        let kept: KeptByDemo = file.read()?;
        let mut config: Self = source::parse(demo_settings, HashMap::new())?;
        config.data_dir = data_dir;
        config.log = kept.log;
        config.http.listen = kept.http.listen;
        Ok(config)
    }

    pub(crate) fn check_quota_names(&self, tools: &[Arc<ToolDefinition>]) -> Result<(), Error> {
        for name in self.rate_limit.settings().per_tool.keys() {
            if !tools.iter().any(|tool| tool.name == *name) {
                return Err(invalid(&format!("rate_limit.tools.{name}"), "names no tool"));
            }
        }
        Ok(())
    }

    /// Refuses a server that would be open to the network in an unsafe way.
    pub(crate) fn check_serving(&self) -> Result<(), &'static str> {
        let is_public = self.http.public_url.is_some();
        if !is_public && !self.http.listen.0.ip().is_loopback() {
            return Err(
                "http.listen is not a loopback address, so set http.public_url to the https address of your reverse proxy.",
            );
        }
        if is_public && self.redis.url.as_ref().is_some_and(|url| !url.has_password()) {
            return Err(
                "With http.public_url set, redis.url needs a password: whoever can write to Redis can issue sessions.",
            );
        }
        Ok(())
    }

    pub(crate) fn own_database(&self) -> PathBuf {
        self.data_dir.join("opsgate.db")
    }

    /// Where sessions and claims are, as a message names it.
    pub(crate) fn shared_store_name(&self) -> String {
        match self.redis.url {
            Some(_) => "Redis".to_owned(),
            None => self.own_database().display().to_string(),
        }
    }

    pub(crate) fn audit_file(&self) -> PathBuf {
        self.data_dir.join("audit.jsonl")
    }

    /// Where the audit is, as a message names it.
    pub(crate) fn audit_name(&self) -> String {
        match self.audit.url {
            Some(_) => "the table opsgate_audit at audit.url".to_owned(),
            None => self.audit_file().display().to_string(),
        }
    }

    /// `None` if the projects are in `opsgate.db`.
    pub(crate) fn foreign_database(&self) -> Option<DatabaseUrl> {
        match &self.database.url {
            Some(DatabaseUrl::Sqlite(path)) if *path == self.own_database() => None,
            url => url.clone(),
        }
    }

    pub(crate) fn plant_upstream(&self) -> UpstreamSettings {
        self.upstream_with(self.plant.max_in_flight, self.plant.timeout)
    }

    pub(crate) fn freight_upstream(&self) -> UpstreamSettings {
        self.upstream_with(self.freight.max_in_flight, self.freight.timeout)
    }

    fn upstream_with(&self, max_in_flight: NonZeroU16, timeout: Period) -> UpstreamSettings {
        let proxy = self.upstream.proxy.clone().map(|proxy| proxy.0);
        UpstreamSettings {
            proxy,
            max_in_flight,
            timeout: timeout.0,
        }
    }
}

fn default_data_dir() -> Result<PathBuf, Error> {
    match choose_native_strategy() {
        Ok(folders) => Ok(folders.data_dir().join("opsgate")),
        Err(_) => Err(invalid("data_dir", "must be set, as there is no home folder")),
    }
}

/// `~` is the home folder, and a relative path starts at the file's folder.
fn resolve(path: &Path, file: &ConfigFile) -> PathBuf {
    match (path.strip_prefix("~"), etcetera::home_dir()) {
        (Ok(rest), Ok(home)) => home.join(rest),
        _ => file.folder().join(path),
    }
}

fn invalid(setting: &str, problem: &str) -> Error {
    Error::Usage(format!(
        "setting {setting}: {problem}.\nMend it in the configuration file, or in its OPSGATE_… variable."
    ))
}
