//! One diff of the review page, under the names of its two sides.

use assay_model::{
    Keyword,
    experiments::{Artifact, Comparison, Side},
};
use leptos::prelude::*;

use crate::{
    components::{DiffLayout, DiffStat, DiffView, SimulatedBadge},
    experiments::{frame::use_opened, links},
    location::use_parameter,
};

/// An answer is worth reading even where it did not change.
const OUTCOME_LINES: usize = 20;

#[component]
pub fn ComparisonView(comparison: Comparison) -> impl IntoView {
    let Comparison { artifact, left, right, diff, .. } = comparison;
    let view_parameter = use_parameter::<String>("view");
    let layout = Signal::derive(move || match view_parameter.read().as_deref() {
        Some("unified") => DiffLayout::Unified,
        _ => DiffLayout::Split,
    });
    let is_same = diff.added + diff.removed == 0 && left.missing.is_none() && right.missing.is_none();
    let is_outcome = matches!(artifact, Artifact::Response | Artifact::Checks);
    let unfolded = if is_outcome { OUTCOME_LINES } else { 0 };
    let about = match (is_same, is_outcome) {
        (true, _) => "No differences",
        (false, true) => "From the latest completed runs",
        (false, false) => "",
    };
    view! {
        <section class="card" aria-label=format!("{} diff", artifact.label())>
            <header>
                <h2>{artifact.label()}</h2>
                <span class="muted small grow">{about}</span>
                <DiffStat added=diff.added removed=diff.removed />
            </header>
            <div class="diff-sides">
                <SideLabel side=left sign="−" />
                <SideLabel side=right sign="+" />
            </div>
            <DiffView diff layout unfolded />
        </section>
    }
    .into_any()
}

#[component]
fn SideLabel(side: Side, sign: &'static str) -> impl IntoView {
    let run = side.run.zip(use_opened().id.get_untracked()).map(|(run, experiment)| {
        view! {
            <a href=links::run(experiment, run.batch, Some(run.id)) title="Open this run">
                {run.model.to_string()}
            </a>
            <SimulatedBadge simulated=run.simulated />
        }
    });
    view! {
        <div class="row">
            <span class="diff-side">
                <span class="muted code">{sign}</span>
                <strong>{side.label}</strong>
            </span>
            {side.missing.map(|reason| view! { <span class="muted">{reason}</span> })}
            {run}
        </div>
    }
    .into_any()
}
