//! Saving a batch's results as they come, and after that what its observers look up.

use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::sync::mpsc;

use super::store::{
    evidence,
    saving::{self, Update},
};
use crate::{
    Engine,
    calls::Denied,
    experiments::observers::{Tracker, Unresolved},
    jobs::Running,
};

pub const MAX_UNSAVED_RUNS: usize = 256;
/// Most of these only wait, for their turn or for their next attempt.
const MAX_RUNS_IN_LOOKUP: usize = 1024;

/// Ends once `updates` has, and every lookup has finished or the job is aborted.
pub async fn record(engine: &Engine, job: &Running, tracker: &Tracker, updates: mpsc::Receiver<Update>) {
    // Unbounded, so that a slow log service never holds up a result.
    let (saved, unresolved) = mpsc::unbounded_channel();
    let (resolved, mut unsaved) = mpsc::unbounded_channel();
    let look_up = async move {
        let mut unresolved: mpsc::UnboundedReceiver<Unresolved> = unresolved;
        let resolved = &resolved;
        stream::poll_fn(|context| unresolved.poll_recv(context))
            .for_each_concurrent(MAX_RUNS_IN_LOOKUP, |run| async move {
                // The receiver outlives every sender.
                let _ = resolved.send(tracker.resolve(run).await);
            })
            .await;
    };
    let save_evidence = async {
        let mut group = Vec::new();
        while unsaved.recv_many(&mut group, MAX_UNSAVED_RUNS).await > 0 {
            if let Err(error) = evidence::save(&engine.db, &group).await {
                tracing::warn!(job = %job.id, "cannot save what the lookups found: {error}");
            }
            group.clear();
        }
    };
    tokio::join!(
        save_results(engine, job, updates, saved),
        job.abort.run_until_cancelled(look_up),
        save_evidence
    );
}

/// Commits whatever has finished as one transaction. Replies cost money, so it tries for a while.
async fn save_results(
    engine: &Engine,
    job: &Running,
    mut unsaved: mpsc::Receiver<Update>,
    saved: mpsc::UnboundedSender<Unresolved>,
) {
    let mut group = Vec::new();
    while unsaved.recv_many(&mut group, MAX_UNSAVED_RUNS).await > 0 {
        for tries_left in (0..10).rev() {
            match saving::save(&engine.db, &group).await {
                Ok(()) => break,
                Err(error) if tries_left == 0 => {
                    job.stop(Denied::Error(error));
                    group.clear();
                }
                Err(_) => tokio::time::sleep(Duration::from_millis(500)).await,
            }
        }
        for unresolved in group.drain(..).filter_map(|update| update.call?.1.unresolved) {
            // After an abort, nothing is looked up.
            let _ = saved.send(unresolved);
        }
    }
}
