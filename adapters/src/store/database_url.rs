use std::{path::PathBuf, str::FromStr};

use sqlx::{mysql::MySqlConnectOptions, sqlite::SqliteConnectOptions};

/// Where a database is. It has no `Debug`, because sqlx's options print their password.
#[derive(Clone)]
pub enum DatabaseUrl {
    Sqlite(PathBuf),
    MySql(Box<MySqlConnectOptions>),
}

const EXPECTED: &str =
    "must be sqlite://FILE or mysql://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded";

impl FromStr for DatabaseUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        match text.split_once(':') {
            Some(("sqlite", _)) => {
                let options: SqliteConnectOptions = text.parse().or(Err(EXPECTED))?;
                Ok(Self::Sqlite(options.get_filename().into()))
            }
            // A raw `#` cuts the URL short, and part of the password would be taken for the host.
            Some(("mysql" | "mariadb", rest)) if !rest.contains('#') => {
                Ok(Self::MySql(Box::new(text.parse().or(Err(EXPECTED))?)))
            }
            _ => Err(EXPECTED),
        }
    }
}

/// For a setting that takes no other database.
#[derive(Clone)]
pub struct MySqlUrl(pub(crate) Box<MySqlConnectOptions>);

impl FromStr for MySqlUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            Ok(DatabaseUrl::MySql(options)) => Ok(Self(options)),
            _ => Err("must be mysql://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded"),
        }
    }
}
