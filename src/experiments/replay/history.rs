//! Reading and deleting past replays.

use assay_model::{
    Error, ExperimentId, Result, RunId,
    experiments::{Batch, BatchPage, DeleteBatch, GetBatch, GetRun, ListBatches, ListRuns, Run, RunPage},
};

use super::store::{self, results};
use crate::{
    Context,
    db::{Db, Tx},
    experiments::store as experiments,
    jobs, protocol,
    support::{blocking, page},
};

const BATCHES_PER_PAGE: u32 = 50;
const RUNS_PER_PAGE: u32 = 200;

pub async fn list_batches(context: &Context, input: ListBatches) -> Result<BatchPage> {
    let db = &context.db;
    experiments::heading(db, input.experiment).await?;
    let ids = results::batch_ids_before(db, input.experiment, input.before, BATCHES_PER_PAGE + 1).await?;
    let (ids, next) = page(ids, BATCHES_PER_PAGE, |&last| last);
    let mut batches = Vec::new();
    for id in ids {
        batches.extend(results::batch(db, id).await?);
    }
    Ok(BatchPage { batches, next })
}

pub async fn get_batch(context: &Context, GetBatch { id }: GetBatch) -> Result<Batch> {
    results::batch(&context.db, id).await?.ok_or_else(|| Error::not_found(format_args!("the batch {id}")))
}

pub async fn delete_batch(context: &Context, DeleteBatch { id }: DeleteBatch) -> Result<()> {
    let experiment = store::settings(&context.db, id).await?.experiment;
    let mut tx = experiments::begin_on(&context.db, experiment).await?;
    jobs::delete(&mut tx, id).await?;
    tx.commit().await
}

pub async fn list_runs(context: &Context, input: ListRuns) -> Result<RunPage> {
    store::settings(&context.db, input.batch).await?;
    let rows =
        results::listings(&context.db, input.batch, input.from.unwrap_or(0), RUNS_PER_PAGE + 1).await?;
    let (runs, next) = page(rows, RUNS_PER_PAGE, |last| last.position + 1);
    Ok(RunPage { runs, next })
}

pub async fn get_run(context: &Context, GetRun { id }: GetRun) -> Result<Run> {
    let run = stored_run(&context.db, id).await?;
    blocking(move || Ok(Run { messages: protocol::read_messages(run.protocol, &run.request), ..run })).await
}

/// Without its `messages`.
pub async fn stored_run(db: &Db, id: RunId) -> Result<Run> {
    results::run(db, id).await?.ok_or_else(|| Error::not_found(format_args!("the run {id}")))
}

/// Squares batches with their runs after some were deleted. Refuses if such a batch is running.
pub async fn tidy_batches(tx: &mut Tx, experiment: ExperimentId) -> Result<()> {
    for batch in store::shrunk_batches(tx, experiment).await? {
        if batch.total == 0 {
            jobs::delete(tx, batch.id).await?;
        } else {
            jobs::set_progress(tx, batch.id, batch.done, batch.total).await?;
            store::delete_unused_requests(tx, batch.id).await?;
        }
    }
    Ok(())
}
