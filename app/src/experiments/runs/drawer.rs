//! The drawer of a batch, with a selector for its runs.

use assay_model::{
    JobId, Keyword, RunId,
    experiments::{GetRun, ListRuns, RunListing, RunPage},
};
use leptos::prelude::*;

use super::run::RunView;
use crate::{
    api::Query,
    components::{Loaded, Modal, Pager, ParameterSelect, Placement},
    experiments::frame::use_opened,
    format::or_empty,
    location::{use_address, use_parameter},
};

#[component]
pub fn RunDrawer(batch: JobId) -> impl IntoView {
    let (address, asked, from) = (use_address(), use_parameter::<RunId>("run"), use_parameter::<u32>("from"));
    let runs = Query::after(use_opened().experiment, move |_| Some(ListRuns { batch, from: from.get() }));
    let shown = move |page: &RunPage| asked.get().or(page.runs.first().map(|run| run.id));
    let run = Query::after(runs, move |page| shown(&page).map(|id| GetRun { id }));
    let turn_to = move |from: Option<u32>| {
        Callback::new(move |()| address.set(&[("from", &or_empty(from)), ("run", "")]))
    };
    let selector = move |page: RunPage| {
        let mut choices: Vec<_> = page.runs.iter().map(|run| (run.id.to_string(), describe(run))).collect();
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
    let close = move || address.set(&[("batch", ""), ("run", ""), ("from", ""), ("tab", "")]);
    view! {
        <Modal title="Run details" placement=Placement::Drawer on_close=close>
            <div class="drawer-bar">
                <Loaded query=runs children=selector />
            </div>
            <Loaded query=run let:run>
                <RunView run />
            </Loaded>
        </Modal>
    }
    .into_any()
}

fn describe(run: &RunListing) -> String {
    format!(
        "{} · {} · repeat {} · {}",
        run.candidate_label,
        run.scenario_label,
        run.repeat,
        run.state.label()
    )
}
