//! The drawer of a batch, with a selector for its runs.

use assay_model::{
    JobId, RunId,
    experiments::{ListRuns, Run, RunListing, RunMedia, RunPage},
    jobs::GetJob,
};
use leptos::prelude::*;

use super::run::RunView;
use crate::{
    api::Query,
    components::{Loaded, Modal, Pager, ParameterSelect, Placement},
    experiments::{counts::state_label, frame::use_opened},
    format::or_empty,
    location::{use_address, use_parameter},
};

#[component]
pub fn RunDrawer(batch: JobId) -> impl IntoView {
    let (address, asked, from) = (use_address(), use_parameter::<RunId>("run"), use_parameter::<u32>("from"));
    let job = Query::after(use_opened().experiment, move |_| Some(GetJob { id: batch }));
    job.poll_while(|job| job.state.is_active());
    let progress = Memo::new(move |_| job.get().map(|job| (job.state, job.done)));
    let job_is_active = Memo::new(move |_| progress.get().is_some_and(|(state, _)| state.is_active()));
    let runs = Query::after(use_opened().experiment, move |_| {
        progress.get();
        Some(ListRuns { batch, from: from.get() })
    });
    let shown = move |page: &RunPage| asked.get().or(page.runs.first().map(|run| run.id));
    // A run is fetched again when its listing changes. A linked one has none here, so it follows the job.
    let version = Memo::new(move |_| {
        let page = runs.get()?;
        let id = shown(&page)?;
        Some((id, page.runs.into_iter().find(|run| run.id == id).ok_or_else(|| progress.get())))
    });
    let run = Query::<Run>::fetch(move || version.get().map(|(id, _)| RunMedia::Outline.path(id)));
    let turn_to = move |from: Option<u32>| {
        Callback::new(move |()| address.set(&[("from", &or_empty(from)), ("run", "")]))
    };
    let selector = move |page: RunPage, job_is_active: bool| {
        let mut choices: Vec<_> =
            page.runs.iter().map(|run| (run.id.to_string(), describe(run, job_is_active))).collect();
        if let Some(id) = asked.get().filter(|id| page.runs.iter().all(|run| run.id != *id)) {
            choices.insert(0, (id.to_string(), "The linked run".to_owned()));
        }
        let pages = (from.get().map(|_| turn_to(None)), page.next.map(Some).map(turn_to));
        let selected = Signal::derive(move || or_empty(shown(&page)));
        view! {
            <ParameterSelect label="Run" parameter="run" choices selected />
            <Pager back=("First runs", pages.0) forward=("Later runs", pages.1) />
        }
    };
    let selector = move |page: RunPage| {
        move || {
            let job_is_active = job_is_active.get();
            untrack(|| selector(page.clone(), job_is_active)).into_any()
        }
    };
    let close = move || address.set(&[("batch", ""), ("run", ""), ("from", ""), ("tab", "")]);
    view! {
        <Modal title="Run details" placement=Placement::Drawer on_close=close>
            <div class="drawer-bar">
                <Loaded query=runs children=selector />
            </div>
            <Loaded query=run let:run>
                <RunView run job_is_active />
            </Loaded>
        </Modal>
    }
    .into_any()
}

fn describe(run: &RunListing, job_is_active: bool) -> String {
    format!(
        "{} · {} · repeat {} · {}",
        run.candidate_label,
        run.scenario_label,
        run.repeat,
        state_label(run.state, job_is_active)
    )
}
