//! Every run so far, as a grid of scenarios and candidates. Each model has a grid of its own.

use std::ops::Range;

use assay_model::{
    checks::CheckKind,
    experiments::{CandidateRef, Experiment, ScenarioRef, Summary},
    providers::ModelRef,
};
use leptos::prelude::*;

use super::selection::Selection;
use crate::{
    components::{Badge, Button, Card, Glyph, SimulatedBadge, Stepwise, Tone},
    experiments::{counts::Counts, frame::use_opened},
    format,
    location::use_address,
};

const SCENARIOS_AT_ONCE: usize = 25;

#[component]
pub fn Summaries(experiment: StoredValue<Experiment>, selection: Selection) -> impl IntoView {
    let mut models: Vec<(ModelRef, bool)> = Vec::new();
    for summary in &experiment.read_value().summaries {
        let model = (summary.model.clone(), summary.simulated);
        if !models.contains(&model) {
            models.push(model);
        }
    }
    if models.is_empty() {
        return view! { <Untested /> }.into_any();
    }
    let grid = |(model, simulated)| view! { <Grid experiment selection model simulated /> };
    models.into_iter().map(grid).collect_view().into_any()
}

#[component]
fn Untested() -> impl IntoView {
    let replay_open = use_opened().replay_open;
    view! {
        <Card title="Results">
            <div class="row">
                <Badge label="Untested" glyph=Glyph::Dash />
                <span class="muted grow">
                    "Nothing has been replayed, so the effect of a change is not known yet."
                </span>
                <Button label="Plan a replay" glyph=Glyph::Play on_click=move || replay_open.set(true) />
            </div>
        </Card>
    }
    .into_any()
}

#[derive(Clone)]
struct Case {
    scenario: ScenarioRef,
    label: String,
    is_judged: bool,
}

/// The cell whose diffs are on show.
type Selected = Memo<(CandidateRef, ScenarioRef)>;

#[component]
fn Grid(
    experiment: StoredValue<Experiment>,
    selection: Selection,
    model: ModelRef,
    simulated: bool,
) -> impl IntoView {
    let selected: Selected = Memo::new(move |_| {
        let experiment = experiment.read_value();
        (selection.candidate(&experiment), selection.scenario(&experiment))
    });
    let experiment = experiment.read_value();
    let is_own = |summary: &&Summary| summary.model == model && summary.simulated == simulated;
    let summaries: Vec<Summary> = experiment.summaries.iter().filter(is_own).cloned().collect();
    let cases = cases(&experiment, &summaries);
    let candidates = experiment
        .candidates
        .iter()
        .map(|candidate| (CandidateRef::Id(candidate.id), candidate.label.clone()));
    let (versions, labels): (Vec<_>, Vec<_>) =
        [(CandidateRef::Baseline, "Baseline".to_owned())].into_iter().chain(candidates).unzip();
    let style = format!("--versions: {}", versions.len());
    let total = cases.len();
    let row = move |case: &Case| {
        let cell = |candidate: &CandidateRef| {
            let place = (*candidate, case.scenario);
            let summary =
                summaries.iter().find(|summary| (summary.candidate, summary.scenario) == place).cloned();
            view! { <Cell place summary selected /> }
        };
        view! {
            <div role="row">
                <div role="rowheader">
                    <span>{case.label.clone()}</span>
                    {case.is_judged.then(|| view! { <Badge label="Judged by a model" tone=Tone::Accent /> })}
                </div>
                {versions.iter().map(cell).collect_view()}
            </div>
        }
    };
    let render =
        Callback::new(move |range: Range<usize>| cases[range].iter().map(&row).collect_view().into_any());
    view! {
        <section class="card" aria-label="Results">
            <header>
                <h2>"Results"</h2>
                <span class="muted small">{model.to_string()}</span>
                <SimulatedBadge simulated />
                <span class="muted small toolbar-end">"All runs so far. Repeats are not new cases."</span>
            </header>
            <div class="results" role="table" aria-label=format!("Results on {model}") style=style>
                <div role="row">
                    <div role="columnheader">"Scenario"</div>
                    {labels
                        .into_iter()
                        .map(|label| view! { <div role="columnheader">{label}</div> })
                        .collect_view()}
                </div>
                <Stepwise total first=SCENARIOS_AT_ONCE step=SCENARIOS_AT_ONCE noun="more scenario" render />
            </div>
        </section>
    }
    .into_any()
}

#[component]
fn Cell(place: (CandidateRef, ScenarioRef), summary: Option<Summary>, selected: Selected) -> impl IntoView {
    let address = use_address();
    let (candidate, scenario) = place;
    // The baseline is always the left side, so its cell keeps the candidate that is on the right.
    let href = move || {
        let candidate = if candidate == CandidateRef::Baseline { selected.get().0 } else { candidate };
        address.with(&[("candidate", &candidate.to_string()), ("scenario", &scenario.to_string())])
    };
    let content = match summary {
        None => view! { <span class="muted">"Untested"</span> }.into_any(),
        Some(summary) => {
            let means = summary.mean_latency_ms.map(|latency| {
                format!("{} · cost {}", format::duration(latency), format::cost(summary.mean_cost_usd))
            });
            view! {
                <Counts counts=summary.counts />
                <span class="muted small" title="The means of the runs that have a reply">
                    {means}
                </span>
            }
            .into_any()
        }
    };
    view! {
        <div role="cell">
            <a href=href data-noscroll="" aria-current=move || (selected.get() == place).then_some("true")>
                {content}
            </a>
        </div>
    }
    .into_any()
}

/// Every scenario, after the original input if that has been replayed.
fn cases(experiment: &Experiment, summaries: &[Summary]) -> Vec<Case> {
    let original = summaries.iter().any(|summary| summary.scenario == ScenarioRef::Original).then(|| Case {
        scenario: ScenarioRef::Original,
        label: "Original input".to_owned(),
        is_judged: false,
    });
    let scenarios = experiment.scenarios.iter().map(|scenario| Case {
        scenario: ScenarioRef::Id(scenario.id),
        label: scenario.label.clone(),
        is_judged: scenario.checks.iter().any(|check| check.check_type.kind == CheckKind::LlmRubric),
    });
    original.into_iter().chain(scenarios).collect()
}
