//! A job's progress as server-sent events. It is read from the store, so any process may run the job.

use std::{sync::Arc, time::Duration};

use assay_core::Context;
use assay_model::{
    jobs::{GetJob, Job},
    operations::Backend,
};
use axum::{
    Extension,
    extract::{Path, State},
    response::{
        IntoResponse, Sse,
        sse::{Event, KeepAlive},
    },
};
use futures::{Stream, StreamExt, stream};
use serde::Serialize;

use super::{Failure, Site};

const POLL: Duration = Duration::from_millis(100);

pub async fn job(
    State(site): State<Arc<Site>>,
    Extension(context): Extension<Arc<Context>>,
    Path(id): Path<String>,
) -> Result<impl IntoResponse, Failure> {
    let first = context.get_job(GetJob { id: id.parse()? }).await?;
    let changes = stream::unfold(first.clone(), move |last| {
        let context = context.clone();
        async move { next_change(&context, &last).await.map(|job| (job.clone(), job)) }
    });
    let jobs = stream::iter([first]).chain(changes).take_until(site.stopping.clone().cancelled_owned());
    Ok(stream(jobs))
}

pub fn stream<T: Serialize>(items: impl Stream<Item = T> + Send + 'static) -> impl IntoResponse {
    let events =
        Sse::new(items.map(|item| Event::default().json_data(item))).keep_alive(KeepAlive::default());
    // Asks nginx to pass each event on at once.
    ([("x-accel-buffering", "no")], events)
}

async fn next_change(context: &Context, last: &Job) -> Option<Job> {
    while last.state.is_active() {
        tokio::time::sleep(POLL).await;
        let job = context.get_job(GetJob { id: last.id }).await.ok()?;
        if job != *last {
            return Some(job);
        }
    }
    None
}
