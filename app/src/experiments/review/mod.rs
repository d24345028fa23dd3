//! `/experiments/:id`: the change, why it was made, and what it did.

mod comparison;
mod details;
mod grouping;
mod selection;
mod summaries;
mod toolbar;

use assay_model::{
    Keyword,
    experiments::{Artifact, CandidateRef, Experiment, GetDiff, GetEditableFields, ScenarioRef},
};
use leptos::prelude::*;

use self::{
    comparison::ComparisonView,
    details::{CandidateCard, RequestCard, ScenarioCard, SourceCard},
    grouping::GroupingDialog,
    selection::{Selection, use_selection},
    summaries::Summaries,
    toolbar::{Arrivals, Toolbar},
};
use super::{
    discussion::{Elsewhere, Reviews, UnsavedNotice, provide_reviewing},
    frame::use_opened,
};
use crate::{
    api::Query,
    components::{Loaded, when},
    location::use_address,
};

#[component]
pub fn ReviewPage() -> impl IntoView {
    let (address, experiment) = (use_address(), use_opened().experiment);
    let selection = use_selection(experiment);
    let pin = move |()| untrack(|| experiment.get().map_or((), |found| selection.pin(&found, address)));
    let reviewing = provide_reviewing(Callback::new(pin));
    let grouping = RwSignal::new(None);
    // What a diff does not depend on is left out, so that a change to it never builds the diff anew.
    let diff_of = move |experiment: &Experiment, artifact: Artifact| {
        let candidate = match artifact.depends_on_candidate() {
            true => selection.candidate(experiment),
            false => CandidateRef::Baseline,
        };
        let scenario = match artifact.depends_on_scenario() {
            true => selection.scenario(experiment),
            false => ScenarioRef::Original,
        };
        let runs = reviewing.held_runs((candidate, scenario, artifact));
        GetDiff { experiment: experiment.id, candidate, scenario: Some(scenario), artifact, runs }
    };
    let request = Query::after(experiment, move |experiment| {
        selection
            .lacks_candidate(&experiment)
            .then(|| GetEditableFields { experiment: experiment.id, patch: Vec::new() })
    });
    let change = Query::after(experiment, move |experiment| {
        (!selection.lacks_candidate(&experiment)).then(|| diff_of(&experiment, selection.artifact()))
    });
    let effect = Query::after(experiment, move |experiment| {
        let shows_change =
            matches!(selection.artifact(), Artifact::Prompt | Artifact::Input | Artifact::Request);
        (shows_change && !experiment.summaries.is_empty()).then(|| diff_of(&experiment, Artifact::Response))
    });
    let shown = Signal::derive(move || experiment.get().map(|found| selection.candidate(&found)));
    let import_notes = move |Experiment { id, format, notes, candidates, batches, .. }: Experiment| {
        // What the import rebuilt or kept should be read before the first replay.
        let is_unread = !notes.is_empty() && candidates.is_empty() && batches == 0;
        when(
            move || is_unread || selection.artifact() == Artifact::Source,
            move || view! { <SourceCard id format=format.label() notes=notes.clone() /> },
        )
    };
    let grouping_dialog =
        move || grouping.get().map(|id| view! { <GroupingDialog id grouping /> }).into_any();
    view! {
        <div class="review-bar">
            <Loaded query=experiment let:experiment>
                <Toolbar experiment selection />
            </Loaded>
            <Arrivals selection />
            <UnsavedNotice />
            <Elsewhere candidate=shown />
        </div>
        <Loaded query=experiment children=import_notes />
        <Loaded query=request let:fields>
            <RequestCard fields />
        </Loaded>
        <Loaded query=change let:comparison>
            <ComparisonView comparison grouping />
        </Loaded>
        <Loaded query=experiment let:experiment>
            <Context experiment selection />
        </Loaded>
        <Loaded query=effect let:comparison>
            <ComparisonView comparison grouping />
        </Loaded>
        <Reviews />
        {grouping_dialog}
    }
    .into_any()
}

/// What goes between the diff of the change and the diff of the responses.
#[component]
fn Context(experiment: Experiment, selection: Selection) -> impl IntoView {
    let id = experiment.id;
    let experiment = StoredValue::new(experiment);
    let is_source = move || selection.artifact() == Artifact::Source;
    let candidate = move || {
        let experiment = experiment.read_value();
        let selected = selection.candidate(&experiment).id().filter(|_| !is_source());
        let candidate =
            experiment.candidates.iter().find(|candidate| Some(candidate.id) == selected).cloned();
        candidate.map(|candidate| view! { <CandidateCard experiment=id candidate /> }).into_any()
    };
    let scenario = move || {
        let experiment = experiment.read_value();
        let selected = selection.scenario(&experiment).id().filter(|_| !is_source());
        let scenario = experiment.scenarios.iter().find(|scenario| Some(scenario.id) == selected).cloned();
        scenario.map(|scenario| view! { <ScenarioCard experiment=id scenario /> }).into_any()
    };
    view! {
        <div class="columns wide-columns">{candidate} {scenario}</div>
        {when(move || !is_source(), move || view! { <Summaries experiment selection /> })}
    }
    .into_any()
}
