//! Observers.

use assay_model::{Error, Result, experiments::*};

use crate::Context;

pub async fn list_observers(_: &Context, _: ListObservers) -> Result<Vec<ProviderObservers>> {
    Err(Error::internal("UNBUILT"))
}
pub async fn set_observers(_: &Context, _: SetObservers) -> Result<ProviderObservers> {
    Err(Error::internal("UNBUILT"))
}
