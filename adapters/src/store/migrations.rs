//! Brings `opsgate.db` up to date. A migration that has been released is never edited.

use sqlx::{
    SqlSafeStr, SqlitePool,
    migrate::{Migration, MigrationType, Migrator},
};

/// In order, from version 1 on.
const MIGRATIONS: &[(&str, &str)] = &[
    (
        "sessions and claims",
        include_str!("../../migrations/0001_sessions_and_claims.sql"),
    ),
    (
        "login refusals",
        include_str!("../../migrations/0002_login_refusals.sql"),
    ),
    (
        "points and pauses",
        include_str!("../../migrations/0003_points_and_pauses.sql"),
    ),
    (
        "expiring records",
        include_str!("../../migrations/0004_expiring_records.sql"),
    ),
];

pub(super) async fn migrate_sqlite(pool: &SqlitePool) -> sqlx::Result<()> {
    // Most starts find nothing to do, and need no write lock for that.
    let newest = sqlx::query_scalar::<_, i64>("SELECT max(version) FROM _sqlx_migrations");
    if newest.fetch_one(pool).await.ok() == Some(MIGRATIONS.len() as i64) {
        return Ok(());
    }
    // sqlx takes no lock in SQLite, and several processes may start at once.
    let mut transaction = pool.begin_with("BEGIN IMMEDIATE").await?;
    migrator().run_direct(None, &mut *transaction, false).await?;
    transaction.commit().await
}

fn migrator() -> Migrator {
    let mut migrations = Vec::new();
    for (version, &(description, sql)) in (1..).zip(MIGRATIONS) {
        migrations.push(Migration::new(
            version,
            description.into(),
            MigrationType::Simple,
            sql.into_sql_str(),
            false,
        ));
    }
    Migrator::with_migrations(migrations)
}
