//! The credentials that this workspace is configured with, which must never reach its store.

use assay_model::Result;

use super::{observers, sources};
use crate::{Engine, secrets::Known};

/// Providers' keys, log services' tokens and passwords, and `further`.
pub async fn load(engine: &Engine, further: Vec<String>) -> Result<Known> {
    let sources = sources::store::sources(&engine.db).await?;
    let lookups = observers::store::all(&engine.db).await?.into_iter().filter_map(|observer| observer.lookup);
    let keys = engine.calls.catalog.keys().await?;

    let services = sources.into_iter().map(|source| source.settings.credentials);
    let services = services.chain(lookups.map(|lookup| lookup.credentials()));
    let variables = services.flat_map(|service| [service.token_env, service.password_env]).flatten();
    let values = variables.filter_map(|variable| std::env::var(variable).ok());
    Ok(Known::new(keys.into_iter().chain(values).chain(further)))
}

/// Those that cannot be in users' text by chance.
pub async fn distinct(engine: &Engine) -> Result<Known> {
    Ok(load(engine, Vec::new()).await?.distinct())
}
