//! The settings. An unknown or invalid one stops the start and is named; no value is echoed.

mod freight;
mod plant;
mod serving;
mod source;
mod values;

use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

use etcetera::{BaseStrategy, base_strategy::choose_native_strategy};
use opsgate_adapters::{
    plant::{Identifier, Table},
    sql::DatabaseUrl,
};
use opsgate_application::Catalogue;
use serde::Deserialize;
use serde_with::{DeserializeFromStr, DisplayFromStr, serde_as};
pub(crate) use source::{ConfigFile, environment};
use tracing::level_filters::LevelFilter;
pub(crate) use values::Period;

use crate::error::Error;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub data_dir: PathBuf,
    pub database: Database,
    pub plant: plant::Plant,
    pub freight: freight::Freight,
    pub upstream: Upstream,
    pub http: serving::Http,
    pub redis: serving::Redis,
    pub rate_limit: serving::RateLimit,
    pub log: Log,
}

#[serde_as]
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Database {
    #[serde_as(as = "Option<DisplayFromStr>")]
    url: Option<DatabaseUrl>,
    table: Identifier,
    key_column: Identifier,
    value_column: Identifier,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Upstream {
    pub proxy: Option<values::ProxyUrl>,
}

#[serde_as]
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Log {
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

        let Kept { http: KeptHttp { listen }, log } = file.read()?;
        Ok(Self {
            data_dir,
            log,
            http: serving::Http { listen, ..Default::default() },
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
        unknown.map_or(Ok(()), |name| Err(invalid(&format!("rate_limit.tools.{name}"), "names no tool")))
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
        let foreign = self.database.url.clone().filter(|url| !matches!(url, DatabaseUrl::Sqlite(path) if *path == own));
        foreign.unwrap_or(DatabaseUrl::Own(own))
    }
}

impl Database {
    pub(crate) fn table(&self) -> Table {
        Table { name: self.table.clone(), key_column: self.key_column.clone(), value_column: self.value_column.clone() }
    }
}

impl Default for Database {
    fn default() -> Self {
        let Table { name, key_column, value_column } = Table::default();
        Self { url: None, table: name, key_column, value_column }
    }
}

impl Default for Log {
    fn default() -> Self {
        Self { level: LevelFilter::INFO, format: LogFormat::Auto }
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

fn resolve(path: &Path, file: &ConfigFile) -> PathBuf {
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(etcetera::home_dir().ok()?.join(rest)));
    in_home.unwrap_or_else(|| file.folder().join(path))
}

fn invalid(setting: &str, problem: &str) -> Error {
    Error::Usage(format!(
        "setting {setting}: {problem}.\nMend it in the configuration file, or in its OPSGATE_… variable."
    ))
}
