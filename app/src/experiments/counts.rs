//! How runs turned out. Only a passed run is green, and an error is never counted as a failure.

use assay_model::{
    Keyword,
    experiments::{RunCounts, RunState},
};
use leptos::prelude::*;

use crate::{
    components::{Badge, Glyph, Tone},
    format,
};

/// A run that has not been sent is waiting for as long as its job is active.
pub fn state_label(state: RunState, job_is_active: bool) -> &'static str {
    if job_is_active && state == RunState::Pending { "Waiting" } else { state.label() }
}

#[component]
pub fn Counts(counts: RunCounts, #[prop(optional)] job_is_active: bool) -> impl IntoView {
    let badge = |state: RunState| {
        let (runs, name) = (counts.get(state), state_label(state, job_is_active).to_ascii_lowercase());
        let label = match state {
            RunState::Error | RunState::CheckError => format::count(runs, &name),
            _ => format!("{} {name}", format::number(runs)),
        };
        (runs > 0).then(|| view! { <RunStateBadge state label /> })
    };
    // Pending runs come first in the list of states, but last in importance.
    let states =
        RunState::ALL.iter().copied().filter(|state| *state != RunState::Pending).chain([RunState::Pending]);
    view! { <span class="row tight">{states.filter_map(badge).collect_view()}</span> }.into_any()
}

#[component]
pub fn RunStateBadge(state: RunState, #[prop(optional)] label: Option<String>) -> impl IntoView {
    let (tone, glyph) = match state {
        RunState::Passed => (Tone::Good, Glyph::Check),
        RunState::Failed => (Tone::Bad, Glyph::Close),
        RunState::CheckError | RunState::Error | RunState::Interrupted => (Tone::Warning, Glyph::Alert),
        RunState::Unscored | RunState::Pending => (Tone::Neutral, Glyph::Dash),
    };
    view! { <Badge label=label.unwrap_or_else(|| state.label().to_owned()) tone glyph /> }.into_any()
}

#[component]
pub fn SyntheticBadge(synthetic: bool) -> impl IntoView {
    synthetic.then(|| view! { <Badge label="Synthetic" tone=Tone::Accent glyph=Glyph::Flask /> }).into_any()
}
