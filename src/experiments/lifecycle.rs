//! Listing, renaming and deleting experiments.

use assay_model::{
    Error, Result,
    experiments::{
        DeleteExperiment, Experiment, ExperimentPage, GetExperiment, GetSource, ListExperiments,
        RenameExperiment, Source,
    },
};

use super::{agent, privacy, replay, store};
use crate::{
    Context, jobs,
    support::{page, short_text},
};

const PAGE_SIZE: u32 = 50;

pub async fn list_experiments(context: &Context, input: ListExperiments) -> Result<ExperimentPage> {
    let search: String = input.search.unwrap_or_default().chars().take(1_000).collect();
    let rows = store::listings(&context.db, &search, input.before, PAGE_SIZE + 1, privacy::sees_all(context))
        .await?;
    let (experiments, next) = page(rows, PAGE_SIZE, |last| last.id);
    Ok(ExperimentPage { experiments, next })
}

pub async fn get_experiment(context: &Context, GetExperiment { id }: GetExperiment) -> Result<Experiment> {
    let db = &context.db;
    // Summaries first: a candidate made meanwhile then lacks runs, and no run lacks its candidate.
    let summaries = replay::summaries(db, id).await?;
    let heading = store::heading(db, id).await?;
    Ok(Experiment {
        candidates: store::candidates(db, id).await?,
        scenarios: store::scenarios(db, id).await?,
        summaries,
        ..heading
    })
}

pub async fn get_source(context: &Context, input: GetSource) -> Result<Source> {
    store::source(&context.db, input.id).await
}

pub async fn rename_experiment(context: &Context, input: RenameExperiment) -> Result<()> {
    let title = short_text(&input.title, "title")?;
    let experiment = store::heading(&context.db, input.id).await?;
    if !store::rename(&context.db, &experiment, input.revision, &title).await? {
        return Err(Error::stale("the experiment"));
    }
    Ok(())
}

pub async fn delete_experiment(context: &Context, DeleteExperiment { id }: DeleteExperiment) -> Result<()> {
    let mut tx = store::begin_on(&context.db, id).await?;
    let dispatches = agent::store::ids(&mut tx, id, None).await?;
    for job in replay::batch_ids(&mut tx, id).await?.into_iter().chain(dispatches) {
        jobs::delete(&mut tx, job).await?;
    }
    store::delete_experiment(&mut tx, id).await?;
    tx.commit().await
}
