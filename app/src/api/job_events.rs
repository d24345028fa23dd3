//! Live progress of a job.

use std::{rc::Rc, time::Duration};

use assay_model::{
    ErrorKind, JobId,
    jobs::{GetJob, Job},
};
use futures::{StreamExt, future::abortable};
use gloo_net::eventsource::futures::EventSource;
use leptos::{prelude::*, task::spawn_local};

use super::{call, decode};
use crate::browser::sleep;

const RECONNECT_DELAY: Duration = Duration::from_secs(2);
/// Browsers allow six connections to a host, and calls need some. Jobs beyond these are polled.
const MAX_STREAMS: usize = 2;

thread_local! {
    /// Each open stream holds a clone.
    static STREAMS: Rc<()> = Rc::new(());
}

/// Keeps `job` current until it stops or the calling view goes away. Call it from an effect.
pub fn follow_job(job: RwSignal<Job>) {
    let id = job.with_untracked(|job| job.id);
    let is_active = move || job.try_with_untracked(|job| job.state.is_active()) == Some(true);
    let (following, handle) = abortable(async move {
        while is_active() {
            listen(id, job).await;
            if !is_active() {
                break;
            }
            // A broken stream gives no reason. A call does, and notices an ended session.
            sleep(RECONNECT_DELAY).await;
            match call(GetJob { id }).await {
                Ok(latest) => job.set(latest),
                Err(error) if error.kind == ErrorKind::NotFound => break,
                Err(_) => {}
            }
        }
    });
    on_cleanup(move || handle.abort());
    spawn_local(async move { following.await.unwrap_or_default() });
}

/// Returns at a final state or a broken stream. Dropping the source closes the connection.
async fn listen(id: JobId, job: RwSignal<Job>) -> Option<()> {
    let _slot =
        STREAMS.with(|streams| (Rc::strong_count(streams) <= MAX_STREAMS).then(|| streams.clone()))?;
    let mut source = EventSource::new(&format!("/events/jobs/{id}")).ok()?;
    let mut events = source.subscribe("message").ok()?;
    loop {
        let (_, event) = events.next().await?.ok()?;
        let latest: Job = decode(&event.data().as_string()?).ok()?;
        let is_active = latest.state.is_active();
        job.set(latest);
        is_active.then_some(())?;
    }
}
