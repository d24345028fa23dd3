//! `/experiments/:id`: the change, why it was made, and what it did.

mod comparison;
mod details;
mod selection;
mod summaries;

use assay_model::{
    Keyword,
    experiments::{Artifact, Experiment, GetDiff, GetEditableFields},
};
use leptos::prelude::*;

use self::{
    comparison::ComparisonView,
    details::{CandidateCard, RequestCard, ScenarioCard, SourceCard},
    selection::{Selection, use_selection},
    summaries::Summaries,
};
use super::frame::use_opened;
use crate::{
    api::Query,
    components::{Loaded, ParameterSelect, ParameterTabs, choices, when},
};

#[component]
pub fn ReviewPage() -> impl IntoView {
    let (experiment, selection) = (use_opened().experiment, use_selection());
    let diff_of = move |experiment: &Experiment, artifact| GetDiff {
        experiment: experiment.id,
        candidate: selection.candidate(experiment),
        scenario: Some(selection.scenario(experiment)),
        artifact,
        runs: None,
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
    let import_notes = move |Experiment { id, format, notes, .. }: Experiment| {
        when(
            move || selection.artifact() == Artifact::Source,
            move || view! { <SourceCard id format=format.label() notes=notes.clone() /> },
        )
    };
    view! {
        <Loaded query=experiment let:experiment>
            <Toolbar experiment selection />
        </Loaded>
        <Loaded query=experiment children=import_notes />
        <Loaded query=request let:fields>
            <RequestCard fields />
        </Loaded>
        <Loaded query=change let:comparison>
            <ComparisonView comparison />
        </Loaded>
        <Loaded query=experiment let:experiment>
            <Context experiment selection />
        </Loaded>
        <Loaded query=effect let:comparison>
            <ComparisonView comparison />
        </Loaded>
    }
    .into_any()
}

#[component]
fn Toolbar(experiment: Experiment, selection: Selection) -> impl IntoView {
    let candidates =
        experiment.candidates.iter().map(|candidate| (candidate.id.to_string(), candidate.label.clone()));
    let candidates: Vec<_> = candidates.collect();
    let scenarios =
        experiment.scenarios.iter().map(|scenario| (scenario.id.to_string(), scenario.label.clone()));
    let scenarios: Vec<_> =
        [("original".to_owned(), "Original input".to_owned())].into_iter().chain(scenarios).collect();
    let experiment = StoredValue::new(experiment);
    let candidate = Signal::derive(move || selection.candidate(&experiment.read_value()).to_string());
    let scenario = Signal::derive(move || selection.scenario(&experiment.read_value()).to_string());
    // Once there are runs, the diff of the responses is shown even without a candidate.
    let shows_no_diff = move || {
        let experiment = experiment.read_value();
        selection.lacks_candidate(&experiment) && experiment.summaries.is_empty()
    };
    let layouts = [("split", "Split"), ("unified", "Unified")]
        .map(|(value, label)| (value.to_owned(), label.to_owned()));
    view! {
        <div class="toolbar">
            {(!candidates.is_empty())
                .then(|| {
                    view! {
                        <ParameterSelect
                            label="Candidate"
                            parameter="candidate"
                            choices=candidates
                            selected=candidate
                        />
                    }
                })}
            {(scenarios.len() > 1)
                .then(|| {
                    view! {
                        <ParameterSelect
                            label="Scenario"
                            parameter="scenario"
                            choices=scenarios
                            selected=scenario
                        />
                    }
                })} <div class="row toolbar-end">
                <ParameterTabs label="Artifact" parameter="artifact" choices={choices::<Artifact>()} />
                <div class="roomy" hidden=shows_no_diff>
                    <ParameterTabs label="Layout" parameter="view" choices=layouts.to_vec() />
                </div>
            </div>
        </div>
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
