//! The choice of what to compare, and word of candidates that have arrived since.

use assay_model::{
    CandidateId,
    experiments::{Artifact, Experiment},
};
use leptos::prelude::*;

use super::selection::Selection;
use crate::{
    browser::use_hydrated,
    components::{Notice, ParameterSelect, ParameterTabs, Tone, choices},
    experiments::{discussion::FinishButton, frame::use_opened},
    location::use_address,
};

#[component]
pub fn Toolbar(experiment: Experiment, selection: Selection) -> impl IntoView {
    let candidates =
        experiment.candidates.iter().map(|candidate| (candidate.id.to_string(), candidate.label.clone()));
    let mut candidates: Vec<_> = candidates.collect();
    if !candidates.is_empty() {
        candidates.push(("baseline".to_owned(), "None: the baseline".to_owned()));
    }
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
                <FinishButton />
            </div>
        </div>
    }
    .into_any()
}

#[component]
pub fn Arrivals(selection: Selection) -> impl IntoView {
    let (address, experiment, hydrated) = (use_address(), use_opened().experiment, use_hydrated());
    let arrivals = Memo::new(move |_| {
        let experiment = hydrated.get().then(|| experiment.get()).flatten();
        experiment.map(|experiment| selection.arrivals(&experiment)).unwrap_or_default()
    });
    let link = move |(id, label): (CandidateId, String)| {
        let href = move || address.with(&[("candidate", &id.to_string()), ("artifact", ""), ("thread", "")]);
        view! { <a href=href>{label}</a> }
    };
    let notice = move |arrivals: Vec<_>| {
        let heading = if arrivals.len() == 1 { "New candidate:" } else { "New candidates:" };
        view! {
            <Notice tone=Tone::Accent>
                <div class="row">
                    <span>{heading}</span>
                    {arrivals.into_iter().map(link).collect_view()}
                </div>
            </Notice>
        }
    };
    (move || Some(arrivals.get()).filter(|arrivals| !arrivals.is_empty()).map(notice).into_any()).into_any()
}
