//! Projects and tokens in a key-value table that usually belongs to another application.

use std::{fmt, str::FromStr};

use async_trait::async_trait;
use jiff::Timestamp;
use opsgate_domain::{
    backend::BaseUrl,
    plant::{IssuedToken, Project, ProjectConfig, Projects, TokenCache},
    secret::Token,
    store::StoreError,
};
use serde::Deserialize;
use serde_json::json;
use serde_with::{DeserializeFromStr, DisplayFromStr, PickFirst, serde_as};

use super::projects_row::{ProjectsRow, read_projects};
use crate::sql::{Database, DatabaseUrl};

const PROJECTS_KEY: &str = "mcp_project_data_projects";
/// How often an edit starts over when another writer got in between.
const EDIT_ATTEMPTS: usize = 20;

/// A table or column name that is safe between backticks.
#[derive(Clone, DeserializeFromStr)]
pub struct Identifier(String);

#[derive(Clone)]
pub struct Table {
    pub name: Identifier,
    pub key_column: Identifier,
    pub value_column: Identifier,
}

pub struct SysConfig {
    database: Database,
    select: String,
    insert_if_absent: String,
    update: String,
    update_if_unchanged: String,
}

#[serde_as]
#[derive(Deserialize)]
struct TokenRow {
    token: Token,
    #[serde_as(as = "PickFirst<(_, DisplayFromStr)>")]
    expire_at: f64,
    base_url: BaseUrl,
    username: String,
}

impl SysConfig {
    pub fn new(
        url: DatabaseUrl,
        Table {
            name: table,
            key_column: key,
            value_column: value,
        }: &Table,
    ) -> Self {
        // The cast makes text of a JSON column. MySQL's own comparison would ignore case and padding.
        let (text, is_unchanged, from_nothing) = match url {
            DatabaseUrl::MySql(_) => {
                let text = format!("COALESCE(CAST({value} AS CHAR), '')");
                (
                    text.clone(),
                    format!("CAST({text} AS BINARY) = CAST(? AS BINARY)"),
                    "FROM DUAL",
                )
            }
            _ => {
                let text = format!("COALESCE(CAST({value} AS TEXT), '')");
                (text.clone(), format!("{text} = ? COLLATE BINARY"), "")
            }
        };
        let update = format!("UPDATE {table} SET {value} = ? WHERE {key} = ?");
        Self {
            database: Database::new(
                url,
                &format!("CREATE TABLE IF NOT EXISTS {table} ({key} TEXT PRIMARY KEY, {value} TEXT NOT NULL)"),
            ),
            select: format!("SELECT {text} FROM {table} WHERE {key} = ?"),
            insert_if_absent: format!(
                "INSERT INTO {table} ({value}, {key}) SELECT ?, ? {from_nothing} WHERE NOT EXISTS (SELECT 1 FROM {table} WHERE {key} = ?)"
            ),
            update_if_unchanged: format!("{update} AND {is_unchanged}"),
            update,
        }
    }

    async fn projects_row(&self) -> Result<Option<String>, StoreError> {
        let mut rows = self.database.texts(&self.select, &[PROJECTS_KEY]).await?;
        match rows.len() {
            0 | 1 => Ok(rows.pop()),
            count => Err(StoreError(format!(
                "the projects row {PROJECTS_KEY} is there {count} times; keep one"
            ))),
        }
    }

    /// `change` says whether it changed anything, and so does this.
    async fn edit(&self, change: impl Fn(&mut ProjectsRow) -> Result<bool, StoreError>) -> Result<bool, StoreError> {
        for _ in 0..EDIT_ATTEMPTS {
            let before = self.projects_row().await?;
            let mut row = ProjectsRow::parse(before.as_deref().unwrap_or_default())?;
            if !change(&mut row)? {
                return Ok(false);
            }
            let after = row.to_text();
            let written = match &before {
                Some(before) => {
                    self.database
                        .execute(&self.update_if_unchanged, &[&after, PROJECTS_KEY, before])
                        .await?
                }
                None => {
                    self.database
                        .execute(&self.insert_if_absent, &[&after, PROJECTS_KEY, PROJECTS_KEY])
                        .await?
                }
            };
            if written > 0 {
                return Ok(true);
            }
        }
        Err(StoreError(
            "the projects row keeps changing under this edit; try again".to_owned(),
        ))
    }
}

#[async_trait]
impl ProjectConfig for SysConfig {
    async fn load(&self) -> Result<Projects, StoreError> {
        read_projects(&self.projects_row().await?.unwrap_or_default())
    }

    async fn save(&self, project: &Project) -> Result<(), StoreError> {
        self.edit(|row| row.save(project).map(|()| true)).await.map(drop)
    }

    async fn remove(&self, key: &str) -> Result<bool, StoreError> {
        self.edit(|row| Ok(row.remove(key))).await
    }
}

#[async_trait]
impl TokenCache for SysConfig {
    async fn load(&self, project: &Project) -> Result<Option<IssuedToken>, StoreError> {
        let rows = self.database.texts(&self.select, &[&token_key(project)]).await?;
        let own = rows
            .iter()
            .filter_map(|row| serde_json::from_str::<TokenRow>(row).ok())
            .filter(|row| row.base_url == project.base_url && row.username == project.username)
            .filter_map(|row| {
                Some(IssuedToken {
                    expire_at: Timestamp::from_second(row.expire_at as i64).ok()?,
                    token: row.token,
                })
            });
        Ok(own.max_by_key(|issued| issued.expire_at))
    }

    async fn save(&self, project: &Project, issued: &IssuedToken) -> Result<(), StoreError> {
        let key = token_key(project);
        let row = json!({
            "token": issued.token.expose(),
            "expire_at": issued.expire_at.as_second(),
            "base_url": project.base_url,
            "username": project.username,
        })
        .to_string();
        if self.database.execute(&self.update, &[&row, &key]).await? == 0 {
            self.database
                .execute(&self.insert_if_absent, &[&row, &key, &key])
                .await?;
        }
        Ok(())
    }
}

fn token_key(project: &Project) -> String {
    format!("mcp_project_token:{}", project.key)
}

impl Default for Table {
    fn default() -> Self {
        let [name, key_column, value_column] =
            ["sys_config", "config_key", "config_value"].map(|name| Identifier(name.to_owned()));
        Self {
            name,
            key_column,
            value_column,
        }
    }
}

impl FromStr for Identifier {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.trim().trim_matches('`');
        let fits = !name.is_empty()
            && name
                .chars()
                .all(|character| character.is_alphanumeric() || "_$-".contains(character));
        fits.then(|| Self(name.to_owned()))
            .ok_or("must be a plain name of letters, digits, _, $ and -")
    }
}

impl fmt::Display for Identifier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "`{}`", self.0)
    }
}
