//! What a replay will do, shown before it starts.

use assay_model::experiments::{CostEstimate, ReplayPlan};
use leptos::prelude::*;

use crate::{
    components::{Fact, Notice, SimulatedBadge, Tone},
    format,
};

#[component]
pub fn PlanView(plan: ReplayPlan) -> impl IntoView {
    let ReplayPlan { model, simulated, runs, judge_calls, estimate, cap_usd, notes } = plan;
    let calls = match judge_calls {
        0 => format::number(runs),
        _ => format!("{} + {} to judge", format::number(runs), format::number(judge_calls)),
    };
    let (cost, basis) = match estimate {
        None => {
            (format::cost(None), "A model has no price. An administrator can set one in Settings.".to_owned())
        }
        Some(CostEstimate { low_usd, high_usd, basis }) if low_usd == high_usd => {
            (low_usd.to_string(), basis)
        }
        Some(CostEstimate { low_usd, high_usd, basis }) => (format!("{low_usd} to {high_usd}"), basis),
    };
    let note = |note: String| view! { <Notice tone=Tone::Warning>{format::sentence(&note)}</Notice> };
    view! {
        <dl class="figures">
            <Fact name="Calls" value=calls />
            <Fact name="Estimated cost" value=cost />
            <Fact name="Cap" value=cap_usd.to_string() />
        </dl>
        <p class="muted small">
            <SimulatedBadge simulated />
            {format!(" On {model}. {}", format::sentence(&basis))}
        </p>
        {notes.into_iter().map(note).collect_view()}
    }
    .into_any()
}
