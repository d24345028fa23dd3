//! Replays: candidates × scenarios × repeats, planned first and then run as a job.

mod allowance;
mod estimate;
mod execute;
mod grade;
mod history;
mod media;
mod plan;
mod record;
mod selection;

mod store;

use assay_model::{JobId, Result, jobs::Job, operations::BoxFuture};

use crate::{
    Engine,
    calls::Cap,
    db::Tx,
    jobs::{Running, Work},
};

pub use history::{delete_batch, get_batch, get_run, list_batches, list_runs, tidy_batches};
pub use plan::{plan_replay, start_replay};
pub use store::batch_ids;
pub use store::results::{Answer, answer, latest_answer, latest_error, latest_scenario, summaries};

pub struct ReplayWork;

impl Work for ReplayWork {
    fn run<'a>(&self, engine: &'a Engine, job: &'a Running) -> BoxFuture<'a, Result<()>> {
        Box::pin(execute::run(engine, job))
    }

    fn reconcile<'a>(&self, tx: &'a mut Tx, job: JobId) -> BoxFuture<'a, Result<u32>> {
        Box::pin(store::interrupt_dispatched(tx, job))
    }

    fn check_resume<'a>(&self, engine: &'a Engine, job: &'a Job, cap: Cap) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let route = store::settings(&engine.db, job.id).await?.route(engine).await?;
            match route.model.prices {
                Some(_) => Ok(()),
                None => cap.allow_unpriced(&route.model.id, job.total),
            }
        })
    }
}
