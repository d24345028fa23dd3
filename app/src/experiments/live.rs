//! Keeps an experiment's pages current while people, replays and agents change it.

use std::time::Duration;

use assay_model::{
    ErrorKind, ExperimentId, Result,
    experiments::{Activity, BatchPage, Experiment, GetActivity, GetExperiment, ListBatches},
};
use leptos::prelude::*;

use crate::{
    api::{Query, call},
    browser::{pause_polling, run_while_shown},
};

const IDLE_PAUSE: Duration = Duration::from_secs(1);
const BUSY_PAUSE: Duration = Duration::from_millis(400);

/// Polls while the tab is visible, and reloads `experiment` when the page has fallen behind.
pub fn follow_activity(
    id: Memo<Option<ExperimentId>>,
    experiment: Query<Experiment>,
    batches: Query<BatchPage>,
) -> Signal<Option<Activity>> {
    let live = Live { activity: RwSignal::new(None), experiment, batches };
    Effect::new(move || {
        live.activity.set(None);
        if let Some(id) = id.get() {
            run_while_shown(live.follow(id));
        }
    });
    live.activity.into()
}

#[derive(Clone, Copy)]
struct Live {
    activity: RwSignal<Option<Activity>>,
    experiment: Query<Experiment>,
    batches: Query<BatchPage>,
}

impl Live {
    async fn follow(self, id: ExperimentId) {
        loop {
            let pause = match self.poll(id).await {
                Ok(activity) if activity.is_busy => BUSY_PAUSE,
                Ok(_) => IDLE_PAUSE,
                Err(error) if error.kind == ErrorKind::NotFound => return self.experiment.reload(),
                Err(error) if error.kind == ErrorKind::Unauthenticated => return,
                Err(_) => {
                    self.activity.set(None);
                    IDLE_PAUSE
                }
            };
            pause_polling(pause).await;
        }
    }

    async fn poll(self, id: ExperimentId) -> Result<Activity> {
        let latest = call(GetActivity { experiment: id }).await?;
        let earlier = self.activity.get_untracked();
        if earlier.as_ref() != Some(&latest) {
            self.activity.set(Some(latest.clone()));
        }
        if earlier.is_none_or(|earlier| earlier.experiment != latest.experiment) {
            let experiment = call(GetExperiment { id }).await?;
            let batches = call(ListBatches { experiment: id, before: None }).await?;
            if untrack(|| self.experiment.get().zip(self.batches.get())).map(outline)
                != Some(outline((experiment, batches)))
            {
                self.experiment.reload();
            }
        }
        Ok(latest)
    }
}

/// Leaves out the figures of a running replay. Its progress bar follows them, and the page keeps still.
fn outline((mut experiment, mut page): (Experiment, BatchPage)) -> impl PartialEq {
    let running = page.batches.extract_if(.., |batch| batch.job.state.is_active());
    let running: Vec<_> = running.map(|batch| (batch.job.id, batch.job.state)).collect();
    if !running.is_empty() {
        experiment.summaries.clear();
    }
    (experiment, page, running)
}
