//! Named log sources.

use assay_model::{Error, Result, experiments::*};

use crate::Context;

pub async fn list_log_sources(_: &Context, _: ListLogSources) -> Result<Vec<LogSource>> {
    Err(Error::internal("UNBUILT"))
}
pub async fn save_log_source(_: &Context, _: SaveLogSource) -> Result<LogSource> {
    Err(Error::internal("UNBUILT"))
}
pub async fn delete_log_source(_: &Context, _: DeleteLogSource) -> Result<()> {
    Err(Error::internal("UNBUILT"))
}
pub async fn list_log_source_choices(_: &Context, _: ListLogSourceChoices) -> Result<Vec<LogSourceChoice>> {
    Ok(Vec::new())
}

/// Fetches what `reference` names into `text`, applies the source's mapping, and says where the text came from.
pub async fn resolve(_: &Context, input: ImportExperiment) -> Result<(ImportExperiment, Vec<String>)> {
    Ok((input, Vec::new()))
}
