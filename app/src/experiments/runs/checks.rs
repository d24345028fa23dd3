//! The results of a run's checks.

use assay_model::{
    Keyword,
    checks::{CheckOutcome, CheckResult},
    experiments::RunState,
};
use leptos::prelude::*;

use crate::{
    components::{Badge, Disclosure, Empty, LongText, Tone},
    experiments::counts::RunStateBadge,
    format,
};

#[component]
pub fn CheckResults(state: RunState, checks: Vec<CheckResult>) -> impl IntoView {
    let content = match (checks.is_empty(), state.has_reply()) {
        (false, _) => checks.into_iter().map(|check| view! { <Outcome check /> }).collect_view().into_any(),
        (true, true) => view! { <Empty title="Unscored" about="Its scenario has no checks, so it neither passed nor failed." /> }.into_any(),
        (true, false) => view! { <Empty title="Not checked" about="There is no reply to check. That is not a failed check." /> }.into_any(),
    };
    view! { <div class="drawer-scroll">{content}</div> }.into_any()
}

#[component]
fn Outcome(check: CheckResult) -> impl IntoView {
    let state = match check.outcome {
        CheckOutcome::Passed => RunState::Passed,
        CheckOutcome::Failed => RunState::Failed,
        CheckOutcome::Error => RunState::CheckError,
    };
    let judgment = check.judge.map(|judgment| {
        view! {
            <Badge label=format!("Judged by {}", judgment.model) tone=Tone::Accent />
            <Disclosure summary="The judge's reply">
                <pre>
                    <LongText text=judgment.raw />
                </pre>
            </Disclosure>
        }
    });
    view! {
        <article class="check-result">
            <RunStateBadge state label=check.outcome.label().to_owned() />
            <div>
                <strong>
                    <LongText text=check.description first=400 />
                </strong>
                <p class="muted">
                    <LongText text=format::sentence(&check.reason) />
                </p>
                {judgment}
            </div>
        </article>
    }
    .into_any()
}
