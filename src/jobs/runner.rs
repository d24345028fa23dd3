//! Running one job under its lease, and ending those whose process has gone.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use assay_model::{JobId, Result, jobs::JobState};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::store;
use crate::{
    Engine,
    calls::{self, Budget, Cap, Denied},
    db::Db,
    support::after,
    wiring::work_for,
};

const LEASE: Duration = Duration::from_secs(10);
/// Progress is saved, and a cancellation noticed, this often.
const HEARTBEAT: Duration = Duration::from_millis(200);

/// A job, as its work sees it.
pub struct Running {
    pub id: JobId,
    pub budget: Arc<Budget>,
    /// Start nothing new.
    pub halt: CancellationToken,
    /// Drop the calls in flight too.
    pub abort: CancellationToken,
    done: AtomicU32,
    ending: OnceLock<Ending>,
}

struct Ending {
    state: JobState,
    message: Option<String>,
}

/// Runs a queued job to its end. Does nothing if another process has taken it.
pub async fn run(engine: &Engine, id: JobId) -> Result<()> {
    let _tracked = engine.jobs.tasks.token();
    let holder = Uuid::now_v7().to_string();
    let expires_at = after(LEASE);
    let Some(job) = store::claim(&engine.db, id, &holder, expires_at).await? else { return Ok(()) };

    let cap = Cap { amount: job.cap_usd, is_explicit: job.cap_is_explicit };
    let spending = calls::spending_of_job((&engine.db).into(), id).await?;
    let running = Running {
        id,
        budget: Budget::new(id, cap, spending, expires_at),
        halt: engine.jobs.halt.child_token(),
        abort: engine.jobs.abort.child_token(),
        done: AtomicU32::new(job.done),
        ending: OnceLock::new(),
    };
    if job.cancel_requested {
        running.abort_as(JobState::Cancelled);
    }

    // Joined, not raced: dropping a heartbeat in mid-statement could leave it to land after the release.
    let finished = CancellationToken::new();
    let work = async {
        if let Err(error) = work_for(job.kind).run(engine, &running).await {
            running.stop(Denied::Error(error));
        }
        let flushed = engine.calls.flush().await;
        finished.cancel();
        flushed
    };
    tokio::join!(work, keep_lease(&engine.db, &running, &holder, &finished)).0?;
    end(&engine.db, id, Some(&holder), running.ending.into_inner()).await
}

/// Runs a job as a task of its own, so that it outlives whatever started it.
pub fn spawn(engine: &Arc<Engine>, id: JobId) -> JoinHandle<()> {
    let owned = engine.clone();
    engine.jobs.tasks.spawn(async move {
        if let Err(error) = run(&owned, id).await {
            tracing::error!(job = %id, "{error}");
        }
    })
}

/// Ends the jobs whose lease has run out. Their calls under way keep their reserved cost.
pub async fn recover_abandoned(db: &Db) -> Result<()> {
    for id in store::abandoned(db).await? {
        // One job that cannot be ended must not keep the others, or the workspace, from use.
        if let Err(error) = end(db, id, None, None).await {
            tracing::error!(job = %id, "cannot end an abandoned job: {error}");
        }
    }
    Ok(())
}

impl Running {
    pub fn advance(&self, items: u32) {
        self.done.fetch_add(items, Ordering::Relaxed);
    }

    /// Halts the job for a reason, and lets calls in flight finish. The first reason stands.
    pub fn stop(&self, reason: Denied) {
        let (state, message) = match reason {
            Denied::Halted => return,
            Denied::CapReached(message) => (JobState::CapReached, message),
            Denied::Error(error) => (JobState::Failed, error.message),
        };
        let _ = self.ending.set(Ending { state, message: Some(message) });
        self.halt.cancel();
    }

    fn abort_as(&self, state: JobState) {
        let _ = self.ending.set(Ending { state, message: None });
        self.halt.cancel();
        self.abort.cancel();
    }
}

async fn keep_lease(db: &Db, job: &Running, holder: &str, finished: &CancellationToken) {
    while finished.run_until_cancelled(tokio::time::sleep(HEARTBEAT)).await.is_some() {
        let expires_at = after(LEASE);
        let done = job.done.load(Ordering::Relaxed);
        match store::renew(db, job.id, holder, expires_at, done, job.budget.spending()).await {
            Ok(Some(stored)) if stored.cancel_requested => job.abort_as(JobState::Cancelled),
            Ok(Some(_)) => job.budget.renew_lease(expires_at),
            // Calls in flight are paid for, so they may finish and be saved.
            Ok(None) => return job.halt.cancel(),
            Err(error) => tracing::warn!(job = %job.id, "cannot renew the lease: {error}"),
        }
    }
}

async fn end(db: &Db, id: JobId, holder: Option<&str>, ending: Option<Ending>) -> Result<()> {
    let mut tx = db.begin().await?;
    let Some(job) = store::release(&mut tx, id, holder).await? else { return Ok(()) };
    calls::interrupt_reserved(&mut tx, id).await?;
    let done = work_for(job.kind).reconcile(&mut tx, id).await?;
    let spending = calls::spending_of_job((&mut tx).into(), id).await?;

    let Ending { state, message } = ending.unwrap_or_else(|| match holder {
        Some(_) if done == job.total => Ending { state: JobState::Completed, message: None },
        _ => Ending {
            state: JobState::Interrupted,
            message: Some("the process that ran it stopped".to_owned()),
        },
    });
    store::save_ending(&mut tx, id, state, message.as_deref(), done, spending).await?;
    tx.commit().await
}
