//! The projects whose writes are paused: in Redis for several instances, else in `opsgate.db`.

use async_trait::async_trait;
use opsgate_domain::{plant::WritePauses, store::StoreError};
use sqlx::{query, query_as};

use crate::store::{Redis, SqliteDatabase};

#[async_trait]
impl WritePauses for SqliteDatabase {
    async fn is_paused(&self, project_key: &str) -> Result<bool, StoreError> {
        let select = query_as("SELECT project FROM paused_projects WHERE project = ?").bind(project_key);
        let rows: Vec<(String,)> = self.fetch(select).await?;
        Ok(!rows.is_empty())
    }

    async fn set_paused(&self, project_key: &str, is_paused: bool) -> Result<(), StoreError> {
        let statement = if is_paused {
            "INSERT OR IGNORE INTO paused_projects (project) VALUES (?)"
        } else {
            "DELETE FROM paused_projects WHERE project = ?"
        };
        self.execute(query(statement).bind(project_key)).await?;
        Ok(())
    }
}

#[async_trait]
impl WritePauses for Redis {
    async fn is_paused(&self, project_key: &str) -> Result<bool, StoreError> {
        self.repeatable(redis::cmd("EXISTS").arg(redis_key(project_key))).await
    }

    async fn set_paused(&self, project_key: &str, is_paused: bool) -> Result<(), StoreError> {
        let key = redis_key(project_key);
        if is_paused {
            self.repeatable(redis::cmd("SET").arg(key).arg(1)).await
        } else {
            self.repeatable(redis::cmd("DEL").arg(key)).await
        }
    }
}

fn redis_key(project_key: &str) -> String {
    format!("opsgate:writes-paused:{project_key}")
}
