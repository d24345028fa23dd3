//! Which candidates to replay, and in which scenarios.

use assay_model::experiments::{CandidateRef, Experiment, ScenarioRef};
use leptos::prelude::*;

use crate::components::{Checkbox, FieldError};

#[derive(Clone, Copy)]
pub struct Versions {
    candidates: StoredValue<Vec<(CandidateRef, Tick)>>,
    scenarios: StoredValue<Vec<(ScenarioRef, Tick)>>,
}

#[derive(Clone)]
struct Tick {
    label: String,
    checked: RwSignal<bool>,
}

impl Versions {
    /// Everything is ticked, but for the original input where there are scenarios.
    pub fn of(experiment: &Experiment) -> Self {
        let tick = |label: &str, checked| Tick { label: label.to_owned(), checked: RwSignal::new(checked) };
        let mut candidates = vec![(CandidateRef::Baseline, tick("Baseline", true))];
        candidates.extend(
            experiment.candidates.iter().map(|one| (CandidateRef::Id(one.id), tick(&one.label, true))),
        );
        let mut scenarios =
            vec![(ScenarioRef::Original, tick("Original input", experiment.scenarios.is_empty()))];
        scenarios
            .extend(experiment.scenarios.iter().map(|one| (ScenarioRef::Id(one.id), tick(&one.label, true))));
        Self { candidates: StoredValue::new(candidates), scenarios: StoredValue::new(scenarios) }
    }

    pub fn chosen(self) -> (Vec<CandidateRef>, Vec<ScenarioRef>) {
        (ticked(&self.candidates.read_value()), ticked(&self.scenarios.read_value()))
    }
}

#[component]
pub fn VersionFields(versions: Versions) -> impl IntoView {
    view! {
        <div class="columns">
            <Ticks legend="Candidates" name="candidates" ticks=ticks(&versions.candidates.read_value()) />
            <Ticks legend="Scenarios" name="scenarios" ticks=ticks(&versions.scenarios.read_value()) />
        </div>
    }
    .into_any()
}

#[component]
fn Ticks(legend: &'static str, name: &'static str, ticks: Vec<Tick>) -> impl IntoView {
    view! {
        <fieldset class="field">
            <legend class="label">{legend}</legend>
            <div class="ticks">
                {ticks
                    .into_iter()
                    .map(|Tick { label, checked }| view! { <Checkbox label checked /> })
                    .collect_view()}
            </div>
            <FieldError name />
        </fieldset>
    }
    .into_any()
}

fn ticks<T>(options: &[(T, Tick)]) -> Vec<Tick> {
    options.iter().map(|(_, tick)| tick.clone()).collect()
}

fn ticked<T: Copy>(options: &[(T, Tick)]) -> Vec<T> {
    options.iter().filter(|(_, tick)| tick.checked.get()).map(|(option, _)| *option).collect()
}
