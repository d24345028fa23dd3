//! Background work. A job is a leased row in the store, which is the only truth about it.
//!
//! The command line runs its own jobs with [`run`]. The server's go through apalis, which carries IDs.

pub(crate) mod operations;
mod queue;
mod runner;
mod store;

use std::{sync::OnceLock, time::Duration};

use assay_model::{JobId, Result, jobs::Job, operations::BoxFuture};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{Engine, calls::Cap, db::Tx};

pub use queue::start_worker;
pub use runner::{Running, recover_abandoned, run, spawn};
pub use store::{delete, get, insert, read_job, set_progress};

/// How long calls in flight may take to finish when the process is asked to stop.
const GRACE: Duration = Duration::from_secs(10);

/// What one kind of job does.
pub trait Work: Sync {
    /// Does what is left, saving results as it goes. It must start nothing new once `job.halt` fires.
    fn run<'a>(&self, engine: &'a Engine, job: &'a Running) -> BoxFuture<'a, Result<()>>;

    /// Squares the results with the ledger after any stop, a crash included, and counts what is done.
    fn reconcile<'a>(&self, tx: &'a mut Tx, job: JobId) -> BoxFuture<'a, Result<u32>>;

    /// Refuses a resume that could only fail.
    fn check_resume<'a>(&self, _: &'a Engine, _: &'a Job, _: Cap) -> BoxFuture<'a, Result<()>> {
        Box::pin(std::future::ready(Ok(())))
    }
}

#[derive(Default)]
pub struct Jobs {
    queue: OnceLock<queue::Queue>,
    tasks: TaskTracker,
    halt: CancellationToken,
    abort: CancellationToken,
}

impl Jobs {
    /// Hands a queued job to the worker. A process without one calls [`run`] itself.
    pub async fn submit(&self, id: JobId) -> Result<()> {
        match self.queue.get() {
            Some(queue) => queue.push(id).await,
            None => Ok(()),
        }
    }

    /// Has every job here drop its calls in flight, for a process that is about to be killed.
    pub fn abort(&self) {
        self.halt.cancel();
        self.abort.cancel();
    }

    /// Stops every job here as interrupted, ready to be resumed.
    pub async fn shut_down(&self) {
        self.halt.cancel();
        self.tasks.close();
        if tokio::time::timeout(GRACE, self.tasks.wait()).await.is_err() {
            self.abort();
            let _ = tokio::time::timeout(GRACE, self.tasks.wait()).await;
        }
    }
}
