//! The searchable list of experiments, on the home page and in the sidebar.

use assay_model::{
    ExperimentId,
    experiments::{DeleteExperiment, ExperimentListing, ExperimentPage, ListExperiments},
};
use leptos::prelude::*;

use super::{counts::SyntheticBadge, frame::Opened, links};
use crate::{
    api::Task,
    components::{AppliedSearch, DeleteButton, Empty, Pager},
    format,
};

/// Which experiments are listed. The home page keeps this in its URL.
#[derive(Clone, Copy)]
pub struct Filter {
    pub value: Signal<ListExperiments>,
    pub set: Callback<ListExperiments>,
}

#[component]
pub fn ExperimentSearch(filter: Filter) -> impl IntoView {
    let applied = Memo::new(move |_| filter.value.get().search);
    let apply = Callback::new(move |search| filter.set.run(ListExperiments { search, before: None }));
    view! { <AppliedSearch label="Search by title, model or ID" applied apply /> }.into_any()
}

#[component]
pub fn ExperimentList(
    page: ExperimentPage,
    filter: Filter,
    on_deleted: Callback<ExperimentId>,
    #[prop(into, default = None.into())] current: Signal<Option<ExperimentId>>,
) -> impl IntoView {
    let turn_to = move |before| {
        Callback::new(move |()| filter.set.run(ListExperiments { before, ..filter.value.get() }))
    };
    let newest = filter.value.get_untracked().before.map(|_| turn_to(None));
    let older = page.next.map(|before| turn_to(Some(before)));
    let rows = match page.experiments.is_empty() {
        true => view! { <Empty title="Nothing matches" about="Try part of a title, a model or an ID." /> }
            .into_any(),
        false => {
            let row = |listing| view! { <Row listing current on_deleted /> };
            view! { <ul class="list">{page.experiments.into_iter().map(row).collect_view()}</ul> }.into_any()
        }
    };
    view! {
        {rows}
        <Pager back=("Newest", newest) forward=("Older", older) />
    }
    .into_any()
}

#[component]
pub fn DeleteExperimentButton(
    id: ExperimentId,
    title: String,
    on_deleted: Callback<ExperimentId>,
    #[prop(optional)] open: RwSignal<bool>,
) -> impl IntoView {
    view! {
        <DeleteButton
            open
            thing=format!("experiment “{title}”")
            consequence="Its candidates, scenarios and runs go with it."
            on_confirm=Callback::new(move |task: Task| {
                task.run(DeleteExperiment { id }, move |()| on_deleted.run(id))
            })
        />
    }
    .into_any()
}

#[component]
fn Row(
    listing: ExperimentListing,
    current: Signal<Option<ExperimentId>>,
    on_deleted: Callback<ExperimentId>,
) -> impl IntoView {
    let ExperimentListing { id, title, synthetic, model, candidates, batches, runs, created_at } = listing;
    let open =
        use_context::<Opened>().map(|opened| opened.deleting(format!("listed {id}"))).unwrap_or_default();
    let counts = [(candidates, "candidate"), (batches, "replay"), (runs, "run")];
    view! {
        <li>
            <div class="list-main">
                <div class="row tight">
                    <a
                        class="row-link"
                        href=links::experiment(id)
                        aria-current=move || (current.get() == Some(id)).then_some("page")
                    >
                        {title.clone()}
                    </a>
                    <SyntheticBadge synthetic />
                </div>
                <div class="row muted small">
                    <span class="code">{id.to_string()}</span>
                    <span class="roomy">{model}</span>
                </div>
            </div>
            <div class="list-side muted small">
                <div>{counts.map(|(value, noun)| format::count(value, noun)).join(" · ")}</div>
                <div class="roomy">{created_at.to_string()}</div>
            </div>
            <DeleteExperimentButton id title on_deleted open />
        </li>
    }
    .into_any()
}
