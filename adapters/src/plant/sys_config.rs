//! The projects row and the token rows in `sys_config`.

use async_trait::async_trait;
use jiff::Timestamp;
use opsgate_domain::{
    backend::BaseUrl,
    login::IssuedToken,
    plant::{Project, ProjectConfig, Projects, TokenCache},
    secret::Token,
    store::StoreError,
};
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::json;
use serde_with::{DisplayFromStr, PickFirst, serde_as};

use super::{
    config_table::{ConfigTable, Table},
    projects_row::{ProjectsRow, read_projects},
};
use crate::store::{DatabaseUrl, SqliteDatabase};

const PROJECTS_KEY: &str = "mcp_project_data_projects";
/// How often an edit starts over when another writer got in between.
const EDIT_ATTEMPTS: usize = 20;

pub struct SysConfig(ConfigTable);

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
    /// In another application's database.
    pub fn new(url: DatabaseUrl, table: &Table) -> Self {
        Self(ConfigTable::foreign(url, table))
    }

    pub fn in_own_database(database: SqliteDatabase, table: &Table) -> Self {
        Self(ConfigTable::own(database, table))
    }

    async fn projects_row(&self) -> Result<Option<String>, StoreError> {
        let mut rows = self.0.values(PROJECTS_KEY).await?;
        if rows.len() > 1 {
            let message = format!(
                "the projects row {PROJECTS_KEY} is there {} times; keep one",
                rows.len()
            );
            return Err(StoreError::bad_content(message));
        }
        Ok(rows.pop())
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
            let is_written = match &before {
                Some(before) => self.0.update_if_unchanged(PROJECTS_KEY, before, &after).await?,
                None => self.0.insert_if_absent(PROJECTS_KEY, &after).await?,
            };
            if is_written {
                return Ok(true);
            }
        }
        Err(StoreError::new(
            "the projects row keeps changing under this edit; try again",
        ))
    }
}

#[async_trait]
impl ProjectConfig for SysConfig {
    async fn load(&self) -> Result<Projects, StoreError> {
        read_projects(&self.projects_row().await?.unwrap_or_default())
    }

    async fn save(&self, project: &Project) -> Result<(), StoreError> {
        self.edit(|row| row.save(project).map(|()| true)).await?;
        Ok(())
    }

    async fn set_password(&self, key: &str, password: &SecretString) -> Result<bool, StoreError> {
        self.edit(|row| row.set_password(key, password)).await
    }

    async fn remove(&self, key: &str) -> Result<bool, StoreError> {
        self.edit(|row| Ok(row.remove(key))).await
    }
}

#[async_trait]
impl TokenCache for SysConfig {
    async fn load(&self, project: &Project) -> Result<Option<IssuedToken>, StoreError> {
        let rows = self.0.values(&token_key(project)).await?;
        let tokens = rows.iter().filter_map(|row| read_token(row, project));
        Ok(tokens.max_by_key(|issued| issued.expire_at))
    }

    async fn save(&self, project: &Project, issued: &IssuedToken) -> Result<(), StoreError> {
        let row = json!({
            "token": issued.token.expose(),
            "expire_at": issued.expire_at.as_second(),
            "base_url": project.base_url,
            "username": project.username,
        });
        let (key, row) = (token_key(project), row.to_string());
        if !self.0.update(&key, &row).await? {
            self.0.insert_if_absent(&key, &row).await?;
        }
        Ok(())
    }
}

fn token_key(project: &Project) -> String {
    format!("mcp_project_token:{}", project.key)
}

/// `None` if the row cannot be read, or is for another address or account.
fn read_token(row: &str, project: &Project) -> Option<IssuedToken> {
    let row: TokenRow = serde_json::from_str(row).ok()?;
    if row.base_url != project.base_url || row.username != project.username {
        return None;
    }
    let expire_at = Timestamp::from_second(row.expire_at as i64).ok()?;
    Some(IssuedToken {
        token: row.token,
        expire_at,
    })
}
