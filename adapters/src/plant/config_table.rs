//! A table of keys and values, which usually belongs to another application. Its names come from the settings.

use std::{fmt, str::FromStr, sync::Arc};

use opsgate_domain::store::StoreError;
use serde_with::DeserializeFromStr;
use sqlx::{AssertSqlSafe, query, query_as};
use tokio::sync::OnceCell;

use crate::store::{DatabaseUrl, MySqlDatabase, SqliteDatabase};

/// A table or column name that is safe between backticks.
#[derive(Clone, DeserializeFromStr)]
pub struct Identifier(String);

#[derive(Clone)]
pub struct Table {
    pub name: Identifier,
    pub key_column: Identifier,
    pub value_column: Identifier,
}

pub(super) struct ConfigTable {
    database: Database,
    statements: Statements,
}

enum Database {
    /// `opsgate.db`. No migration can make the table there, because the settings name it.
    Own {
        database: SqliteDatabase,
        has_table: OnceCell<()>,
    },
    Sqlite(SqliteDatabase),
    MySql(Box<MySqlDatabase>),
}

/// Built from literals and checked identifiers alone. Every value is a parameter.
struct Statements {
    create: Arc<str>,
    select: Arc<str>,
    insert_if_absent: Arc<str>,
    update: Arc<str>,
    update_if_unchanged: Arc<str>,
}

impl ConfigTable {
    pub(super) fn own(database: SqliteDatabase, table: &Table) -> Self {
        Self::new(
            Database::Own {
                database,
                has_table: OnceCell::new(),
            },
            table,
        )
    }

    pub(super) fn foreign(url: DatabaseUrl, table: &Table) -> Self {
        let database = match url {
            DatabaseUrl::Sqlite(path) => Database::Sqlite(SqliteDatabase::foreign(path)),
            DatabaseUrl::MySql(options) => Database::MySql(Box::new(MySqlDatabase::new(*options))),
        };
        Self::new(database, table)
    }

    fn new(database: Database, table: &Table) -> Self {
        Self {
            statements: Statements::new(table, &database),
            database,
        }
    }

    /// The table need not have a unique key, so there may be several.
    pub(super) async fn values(&self, key: &str) -> Result<Vec<String>, StoreError> {
        self.create_if_own().await?;
        let select = AssertSqlSafe(self.statements.select.clone());
        let rows: Vec<(String,)> = match &self.database {
            Database::Own { database, .. } | Database::Sqlite(database) => {
                database.fetch(query_as(select).bind(key)).await?
            }
            Database::MySql(database) => database.fetch(query_as(select).bind(key)).await?,
        };
        Ok(rows.into_iter().map(|(value,)| value).collect())
    }

    /// Says whether the key was absent.
    pub(super) async fn insert_if_absent(&self, key: &str, value: &str) -> Result<bool, StoreError> {
        self.change(&self.statements.insert_if_absent, &[value, key, key]).await
    }

    /// Says whether the key was there.
    pub(super) async fn update(&self, key: &str, value: &str) -> Result<bool, StoreError> {
        self.change(&self.statements.update, &[value, key]).await
    }

    /// Says whether the key still had the value `before`.
    pub(super) async fn update_if_unchanged(&self, key: &str, before: &str, after: &str) -> Result<bool, StoreError> {
        self.change(&self.statements.update_if_unchanged, &[after, key, before])
            .await
    }

    async fn change(&self, statement: &Arc<str>, parameters: &[&str]) -> Result<bool, StoreError> {
        self.create_if_own().await?;
        let statement = AssertSqlSafe(statement.clone());
        let rows = match &self.database {
            Database::Own { database, .. } | Database::Sqlite(database) => {
                let bound = parameters
                    .iter()
                    .fold(query(statement), |query, value| query.bind(*value));
                database.execute(bound).await?
            }
            Database::MySql(database) => {
                let bound = parameters
                    .iter()
                    .fold(query(statement), |query, value| query.bind(*value));
                database.execute(bound).await?
            }
        };
        Ok(rows > 0)
    }

    async fn create_if_own(&self) -> Result<(), StoreError> {
        if let Database::Own { database, has_table } = &self.database {
            let create = || async {
                database
                    .execute(query(AssertSqlSafe(self.statements.create.clone())))
                    .await
                    .map(drop)
            };
            has_table.get_or_try_init(create).await?;
        }
        Ok(())
    }
}

impl Statements {
    fn new(
        Table {
            name: table,
            key_column: key,
            value_column: value,
        }: &Table,
        database: &Database,
    ) -> Self {
        // The cast makes text of a JSON column. The databases' own comparisons may ignore case and padding.
        let (text, is_unchanged, from_nothing);
        if let Database::MySql(_) = database {
            text = format!("COALESCE(CAST({value} AS CHAR), '')");
            is_unchanged = format!("CAST({text} AS BINARY) = CAST(? AS BINARY)");
            from_nothing = "FROM DUAL";
        } else {
            text = format!("COALESCE(CAST({value} AS TEXT), '')");
            is_unchanged = format!("{text} = ? COLLATE BINARY");
            from_nothing = "";
        }
        let is_absent = format!("NOT EXISTS (SELECT 1 FROM {table} WHERE {key} = ?)");
        let insert = format!("INSERT INTO {table} ({value}, {key}) SELECT ?, ? {from_nothing}");
        let update = format!("UPDATE {table} SET {value} = ? WHERE {key} = ?");
        Self {
            create: format!("CREATE TABLE IF NOT EXISTS {table} ({key} TEXT PRIMARY KEY, {value} TEXT NOT NULL)")
                .into(),
            select: format!("SELECT {text} FROM {table} WHERE {key} = ?").into(),
            insert_if_absent: format!("{insert} WHERE {is_absent}").into(),
            update_if_unchanged: format!("{update} AND {is_unchanged}").into(),
            update: update.into(),
        }
    }
}

impl Default for Table {
    fn default() -> Self {
        Self {
            name: Identifier("sys_config".to_owned()),
            key_column: Identifier("config_key".to_owned()),
            value_column: Identifier("config_value".to_owned()),
        }
    }
}

impl FromStr for Identifier {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.trim().trim_matches('`');
        let is_plain = |character: char| character.is_alphanumeric() || "_$-".contains(character);
        if name.is_empty() || !name.chars().all(is_plain) {
            return Err("must be a plain name of letters, digits, _, $ and -");
        }
        Ok(Self(name.to_owned()))
    }
}

impl fmt::Display for Identifier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "`{}`", self.0)
    }
}
