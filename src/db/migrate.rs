//! Brings a store up to this build's schema.
//!
//! sqlx's migrator takes no lock on SQLite, where the server and the command line open one file at once.

use std::time::Duration;

use assay_model::{Error, Result};

use super::{Db, On, Tx, database_error, sql};

/// A released migration never changes; add another.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/0001_initial.sql"),
    include_str!("../../migrations/0002_reviews.sql"),
    include_str!("../../migrations/0003_external_logs.sql"),
    include_str!("../../migrations/0004_gateway.sql"),
    include_str!("../../migrations/0005_league.sql"),
    include_str!("../../migrations/0006_blind_calls.sql"),
    include_str!("../../migrations/0007_tasks.sql"),
];

pub async fn run(db: &Db) -> Result<()> {
    // The usual case takes no write lock. An error here means a new store, or comes up again below.
    if let Ok(version) = stored_version(db.into()).await
        && pending(version)?.is_empty()
    {
        return Ok(());
    }
    use_write_ahead_log(db).await?;

    let mut tx = db.begin_exclusive("migrations").await?;
    sql!("CREATE TABLE IF NOT EXISTS schema_versions (version BIGINT PRIMARY KEY)").execute(&mut tx).await?;
    let version = stored_version((&mut tx).into()).await?;
    for (migration, version) in pending(version)?.iter().zip(version + 1..) {
        let statements = sqlx::raw_sql(*migration);
        match &mut tx {
            Tx::Sqlite(tx) => statements.execute(&mut **tx).await.map(drop),
            Tx::Postgres(tx) => statements.execute(&mut **tx).await.map(drop),
        }
        .map_err(database_error)?;
        sql!("INSERT INTO schema_versions VALUES ($1)", version).execute(&mut tx).await?;
    }
    tx.commit().await
}

async fn stored_version(on: On<'_>) -> Result<u32> {
    sql!("SELECT COALESCE(MAX(version), 0) AS version FROM schema_versions")
        .one(on, |row| row.get("version"))
        .await
}

fn pending(version: u32) -> Result<&'static [&'static str]> {
    MIGRATIONS.get(version as usize..).ok_or_else(|| {
        Error::invalid(format!(
            "this store was written by a newer Assay (schema {version}; this build knows {}); upgrade Assay",
            MIGRATIONS.len()
        ))
    })
}

/// The mode is kept in the file. Switching it ignores the busy timeout, so two first starts take turns here.
async fn use_write_ahead_log(db: &Db) -> Result<()> {
    let Db::Sqlite { writer, .. } = db else { return Ok(()) };
    let mut tries_left = 200;
    loop {
        match sqlx::query("PRAGMA journal_mode = WAL").execute(writer).await {
            Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some("5") && tries_left > 0 => {
                tries_left -= 1;
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            outcome => return outcome.map(drop).map_err(database_error),
        }
    }
}
