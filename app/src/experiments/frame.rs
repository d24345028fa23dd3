//! What an experiment's pages share: its data, its header, the sidebar and the progress of its replays.

use std::collections::BTreeMap;

use assay_model::{
    Error, ExperimentId, JobId,
    experiments::{Activity, Batch, BatchPage, Experiment, GetExperiment, ListBatches, ListExperiments},
};
use leptos::prelude::*;
use leptos_router::{components::Outlet, hooks::use_params_map};

use super::{
    counts::Counts,
    header::{Header, RenameDialog},
    links,
    list::{ExperimentList, ExperimentSearch, Filter},
    live::follow_activity,
    replay::ReplayDialog,
};
use crate::{
    api::Query,
    components::{JobProgress, Loaded, SimulatedBadge, when},
    location::use_address,
};

/// The experiment in the URL.
#[derive(Clone, Copy)]
pub struct Opened {
    pub id: Memo<Option<ExperimentId>>,
    /// Whatever depends on it is loaded again with it, so reloading this refreshes the page.
    pub experiment: Query<Experiment>,
    /// The latest poll. `None` before the first, and while the server cannot be reached.
    pub activity: Signal<Option<Activity>>,
    pub sidebar_open: RwSignal<bool>,
    pub replay_open: RwSignal<bool>,
    pub rename_open: RwSignal<bool>,
    /// The last batch seen running. Its outcome stays on show.
    pub watched: RwSignal<Option<JobId>>,
    deletions: StoredValue<BTreeMap<String, ArcRwSignal<bool>>>,
}

impl Opened {
    /// Whether the deletion of a thing is being confirmed. Kept here, it outlives a refresh of the page.
    pub fn deleting(self, id: impl ToString) -> RwSignal<bool> {
        self.deletions.write_value().entry(id.to_string()).or_default().clone().into()
    }
}

pub fn use_opened() -> Opened {
    expect_context()
}

#[component]
pub fn ExperimentFrame() -> impl IntoView {
    let parameters = use_params_map();
    let id = Memo::new(move |_| parameters.read().get_str("id")?.parse().ok());
    let experiment = Query::optional(move || {
        id.get().map(|id| Some(GetExperiment { id })).ok_or_else(|| Error::not_found("this experiment"))
    });
    let batches =
        Query::after(experiment, |experiment| Some(ListBatches { experiment: experiment.id, before: None }));
    let activity = follow_activity(id, experiment, batches);
    let (sidebar_open, replay_open) = (RwSignal::new(false), RwSignal::new(false));
    let (rename_open, watched, deletions) =
        (RwSignal::new(false), RwSignal::new(None), StoredValue::default());
    provide_context(Opened {
        id,
        experiment,
        activity,
        sidebar_open,
        replay_open,
        rename_open,
        watched,
        deletions,
    });
    let address = use_address();
    let close_dialogs = move |_: &String, _: Option<&String>, _| {
        rename_open.set(false);
        deletions.read_value().values().for_each(|open| open.set(false));
    };
    Effect::watch(move || address.with(&[]), close_dialogs, false);
    view! {
        <div class="with-sidebar">
            {when(move || sidebar_open.get(), Sidebar)} <div class="page wide">
                <Loaded query=experiment essential=true let:experiment>
                    <Header experiment />
                </Loaded>
                <Loaded query=batches let:page>
                    <Progress page />
                </Loaded>
                <Outlet />
            </div>
        </div>
        {when(move || replay_open.get(), ReplayDialog)}
        {when(move || rename_open.get(), RenameDialog)}
    }
    .into_any()
}

#[component]
fn Sidebar() -> impl IntoView {
    let (address, opened) = (use_address(), use_opened());
    let wanted = RwSignal::new(ListExperiments::default());
    let filter = Filter { value: wanted.into(), set: Callback::new(move |value| wanted.set(value)) };
    let experiments = Query::after(opened.experiment, move |_| Some(wanted.get()));
    let on_deleted = Callback::new(move |id| match opened.id.get() == Some(id) {
        true => address.go("/".to_owned()),
        false => experiments.reload(),
    });
    view! {
        <aside class="sidebar" aria-label="Experiments">
            <ExperimentSearch filter />
            <Loaded query=experiments let:page>
                <ExperimentList page filter on_deleted current=opened.id />
            </Loaded>
        </aside>
    }
    .into_any()
}

/// Every running batch, and the newest one while it has work left or was watched to its end.
#[component]
fn Progress(page: BatchPage) -> impl IntoView {
    let Opened { experiment, watched, .. } = use_opened();
    let is_shown = |(index, batch): &(usize, Batch)| {
        let job = &batch.job;
        job.state.is_active() || (*index == 0 && (job.can_resume() || watched.get() == Some(job.id)))
    };
    let progress = |(_, batch): (usize, Batch)| {
        let Batch { job, model, simulated, counts, .. } = batch;
        let (id, is_active) = (job.id, job.state.is_active());
        if is_active {
            Effect::new(move || watched.set(Some(id)));
        }
        view! {
            <JobProgress job on_change=Callback::new(move |()| experiment.reload())>
                <a href=links::run(batch.experiment, id, None)>{format!("Replay on {model}")}</a>
                <SimulatedBadge simulated />
                {(!is_active).then(|| view! { <Counts counts /> })}
            </JobProgress>
        }
    };
    page.batches.into_iter().enumerate().filter(is_shown).map(progress).collect_view().into_any()
}
