//! The SQL of log sources.

use assay_model::{
    Result,
    experiments::{LogSource, LogSourceSettings},
};

use crate::{
    calls::unset_variables,
    db::{Db, Json, sql},
};

pub async fn sources(db: &Db) -> Result<Vec<LogSource>> {
    let mut sources = sql!("SELECT * FROM log_sources")
        .all(db, |row| Ok(source(row.get("name")?, row.get("revision")?, row.json("settings")?)))
        .await?;
    // The two databases collate differently.
    sources.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(sources)
}

/// `None` when the name of a new source is taken, or the revision is stale.
pub async fn save(
    db: &Db,
    name: &str,
    revision: Option<u32>,
    settings: LogSourceSettings,
) -> Result<Option<LogSource>> {
    let write = match revision {
        None => sql!(
            "INSERT INTO log_sources (name, settings, revision) VALUES ($1, $2, 1) ON CONFLICT DO NOTHING",
            name,
            Json(&settings),
        ),
        Some(revision) => sql!(
            "UPDATE log_sources SET settings = $2, revision = revision + 1 WHERE name = $1 AND revision = $3",
            name,
            Json(&settings),
            revision,
        ),
    };
    let is_saved = write.execute(db).await? == 1;
    Ok(is_saved.then(|| source(name.to_owned(), revision.unwrap_or(0) + 1, settings)))
}

pub async fn delete(db: &Db, name: &str) -> Result<()> {
    sql!("DELETE FROM log_sources WHERE name = $1", name).execute(db).await.map(drop)
}

fn source(name: String, revision: u32, settings: LogSourceSettings) -> LogSource {
    LogSource { name, revision, unset_variables: unset_variables(&settings.credentials), settings }
}
