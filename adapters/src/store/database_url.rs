use std::{path::PathBuf, str::FromStr};

use opsgate_domain::store::StoreError;
use sqlx::{mysql::MySqlConnectOptions, sqlite::SqliteConnectOptions};
use url::Url;

use super::MySqlDatabase;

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
                check_options(text)?;
                Ok(Self::MySql(Box::new(text.parse().or(Err(EXPECTED))?)))
            }
            _ => Err(EXPECTED),
        }
    }
}

/// sqlx ignores an option that it does not know, so a misspelt `ssl-mode` would connect in clear.
fn check_options(url: &str) -> Result<(), &'static str> {
    const KNOWN: &str = "ssl-mode sslmode ssl-ca sslca ssl-cert sslcert ssl-key sslkey tls-sni-servername charset collation \
        statement-cache-capacity socket timezone time-zone";
    let url = Url::parse(url).or(Err(EXPECTED))?;
    if url
        .query_pairs()
        .all(|(option, _)| KNOWN.split_whitespace().any(|known| known == option))
    {
        return Ok(());
    }
    Err("has an unknown option. The usual ones are ssl-mode, ssl-ca, ssl-cert, ssl-key, charset and socket")
}

impl DatabaseUrl {
    pub fn mysql(&self) -> Option<MySqlUrl> {
        match self {
            Self::MySql(options) => Some(MySqlUrl(options.clone())),
            Self::Sqlite(_) => None,
        }
    }
}

impl MySqlUrl {
    /// It asks the server, because by default a connection is encrypted only if that offers it.
    pub async fn travels_in_clear(&self) -> Result<bool, StoreError> {
        let status = sqlx::query_as("SHOW SESSION STATUS LIKE 'Ssl_cipher'");
        let rows: Vec<(Vec<u8>, Vec<u8>)> = MySqlDatabase::new(*self.0.clone()).fetch(status).await?;
        Ok(self.0.get_socket().is_none() && rows.iter().all(|(_, cipher)| cipher.is_empty()))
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
            Err(about_an_option) if about_an_option != EXPECTED => Err(about_an_option),
            _ => Err("must be mysql://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded"),
        }
    }
}
