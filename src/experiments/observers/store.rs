//! The SQL of observers.

use assay_model::{
    Result,
    experiments::{Observer, ProviderObservers},
};

use crate::db::{Db, Json, sql};

pub async fn observers(db: &Db, provider: &str) -> Result<ProviderObservers> {
    let stored = sql!("SELECT * FROM provider_observers WHERE provider = $1", provider)
        .optional(db, |row| Ok((row.get("revision")?, row.json("observers")?)))
        .await?;
    let (revision, observers) = stored.unwrap_or_default();
    Ok(ProviderObservers { provider: provider.to_owned(), revision, observers })
}

pub async fn all(db: &Db) -> Result<Vec<Observer>> {
    let lists =
        sql!("SELECT observers FROM provider_observers").all(db, |row| row.json::<Vec<_>>("observers"));
    Ok(lists.await?.concat())
}

/// False when the revision is stale.
pub async fn save(db: &Db, provider: &str, revision: u32, observers: &[Observer]) -> Result<bool> {
    let write = match revision {
        0 => sql!(
            "INSERT INTO provider_observers (provider, observers, revision) VALUES ($1, $2, 1) ON CONFLICT DO NOTHING",
            provider,
            Json(observers),
        ),
        _ => sql!(
            "UPDATE provider_observers SET observers = $2, revision = revision + 1 WHERE provider = $1 AND revision = $3",
            provider,
            Json(observers),
            revision,
        ),
    };
    Ok(write.execute(db).await? == 1)
}
