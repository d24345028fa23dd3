//! Observers tie runs to their records in other services' logs. Nothing here can change a run's result.

mod evidence;
mod lookup;
mod response;
pub(super) mod store;
#[cfg(test)]
mod tests;
mod tracker;
mod validation;

use assay_model::{
    Error, Result,
    experiments::{ListObservers, ProviderObservers, SetObservers},
};

use crate::Context;

pub use tracker::{Tracked, Tracker, Unresolved};
pub use validation::check_imported_evidence;

pub async fn list_observers(context: &Context, _: ListObservers) -> Result<Vec<ProviderObservers>> {
    let mut all = Vec::new();
    for provider in context.calls.catalog.provider_names().await? {
        all.push(store::observers(&context.db, &provider).await?);
    }
    Ok(all)
}

pub async fn set_observers(context: &Context, input: SetObservers) -> Result<ProviderObservers> {
    let provider = context.calls.catalog.provider_name(&input.provider).await?;
    let observers = validation::checked(&context.calls, input.observers).await?;
    if !store::save(&context.db, &provider, input.revision, &observers).await? {
        return Err(Error::stale(format_args!("the list of observers of {provider}")));
    }
    Ok(ProviderObservers { provider, revision: input.revision.saturating_add(1), observers })
}
