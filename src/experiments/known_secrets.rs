//! The credentials that this workspace is configured with. They need not have a shape that the scanner knows.

use assay_model::Result;

use super::{observers, sources};
use crate::Engine;

/// A shorter value is more likely a word than a key, and would be found everywhere.
const SHORTEST_SECRET: usize = 8;

/// Providers' keys, log services' tokens and passwords, and `further`. Longest first.
pub async fn load(engine: &Engine, further: Vec<String>) -> Result<Vec<String>> {
    let sources = sources::store::sources(&engine.db).await?;
    let watchers =
        observers::of_every_provider(engine).await?.into_iter().flat_map(|provider| provider.observers);
    let lookups: Vec<_> = watchers.filter_map(|observer| Some(observer.lookup?.credentials())).collect();
    let mut secrets = engine.calls.catalog.keys().await?;

    let services = sources.into_iter().map(|source| source.settings.credentials).chain(lookups);
    let variables = services.flat_map(|service| [service.token_env, service.password_env]).flatten();
    secrets.extend(variables.filter_map(|variable| Some(std::env::var(variable).ok()?.trim().to_owned())));
    secrets.extend(further);
    secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    Ok(secrets)
}
