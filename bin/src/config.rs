//! The settings. An unknown or invalid one stops the start and is named; no value is echoed.

mod database;
mod freight;
mod log;
mod plant;
mod serving;
mod source;
mod values;

use std::path::{Path, PathBuf};

use etcetera::{BaseStrategy, base_strategy::choose_native_strategy};
pub(crate) use log::{Log, LogFormat};
use opsgate_adapters::sql::DatabaseUrl;
use opsgate_application::Catalogue;
use serde::Deserialize;
pub(crate) use source::{ConfigFile, environment};
pub(crate) use values::Period;

use crate::error::Error;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub data_dir: PathBuf,
    pub database: database::Database,
    pub plant: plant::Plant,
    pub freight: freight::Freight,
    pub upstream: Upstream,
    pub http: serving::Http,
    pub redis: serving::Redis,
    pub rate_limit: serving::RateLimit,
    pub log: Log,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Upstream {
    pub proxy: Option<values::ProxyUrl>,
}

impl Config {
    pub(crate) fn load(file: &ConfigFile) -> Result<Self, Error> {
        let mut config: Self = file.read()?;
        config.data_dir = match config.data_dir.as_os_str().is_empty() {
            true => choose_native_strategy()
                .map_err(|_| invalid("data_dir", "must be set, as there is no home folder"))?
                .data_dir()
                .join("opsgate"),
            false => resolve(&config.data_dir, file),
        };
        if let Some(DatabaseUrl::Sqlite(path)) = &mut config.database.url {
            *path = resolve(path, file);
        }
        Ok(config)
    }

    /// The demo's own settings, with only `http.listen` and `log` from the user's.
    pub(crate) fn for_demo(file: &ConfigFile, demo_settings: &str, data_dir: PathBuf) -> Result<Self, Error> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Kept {
            http: KeptHttp,
            log: Log,
        }

        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct KeptHttp {
            listen: values::Listen,
        }

        let Kept {
            http: KeptHttp { listen },
            log,
        } = file.read()?;
        Ok(Self {
            data_dir,
            log,
            http: serving::Http {
                listen,
                ..Default::default()
            },
            ..source::parse(demo_settings, Default::default())?
        })
    }

    /// Checks the settings that name tools and their arguments.
    pub(crate) fn check_tools(&self, catalogue: &Catalogue) -> Result<(), Error> {
        self.freight.check_tools(catalogue)?;
        let unknown = self
            .rate_limit
            .tool_quotas()
            .into_keys()
            .find(|name| catalogue.definitions().all(|tool| tool.name != name));
        unknown.map_or(Ok(()), |name| {
            Err(invalid(&format!("rate_limit.tools.{name}"), "names no tool"))
        })
    }

    /// Refuses a server that would be open to the network in an unsafe way.
    pub(crate) fn check_serving(&self) -> Result<(), &'static str> {
        match &self.http.public_url {
            None if !self.http.listen.0.ip().is_loopback() => Err(
                "http.listen is not a loopback address, so set http.public_url to the https address of your reverse proxy.",
            ),
            Some(_) if self.redis.url.as_ref().is_some_and(|url| !url.has_password()) => Err(
                "With http.public_url set, redis.url needs a password: whoever can write to Redis can issue sessions.",
            ),
            _ => Ok(()),
        }
    }

    pub(crate) fn own_database(&self) -> PathBuf {
        self.data_dir.join("opsgate.db")
    }

    pub(crate) fn database_url(&self) -> DatabaseUrl {
        let own = self.own_database();
        let foreign = self
            .database
            .url
            .clone()
            .filter(|url| !matches!(url, DatabaseUrl::Sqlite(path) if *path == own));
        foreign.unwrap_or(DatabaseUrl::Own(own))
    }
}

fn resolve(path: &Path, file: &ConfigFile) -> PathBuf {
    let in_home = path
        .strip_prefix("~")
        .ok()
        .and_then(|rest| Some(etcetera::home_dir().ok()?.join(rest)));
    in_home.unwrap_or_else(|| file.folder().join(path))
}

fn invalid(setting: &str, problem: &str) -> Error {
    Error::Usage(format!(
        "setting {setting}: {problem}.\nMend it in the configuration file, or in its OPSGATE_… variable."
    ))
}
