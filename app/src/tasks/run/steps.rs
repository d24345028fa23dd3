//! The progress of a run and of each of its steps.

use assay_model::{
    JobId, Keyword,
    tasks::{PipelineRun, Step, StepSpending, StepState},
};
use leptos::prelude::*;

use super::{Followed, IN_FLIGHT, has_lost_calls, spent};
use crate::{
    components::{Badge, JobProgress, Notice, SimulatedBadge, Table, Tone},
    format::{self, count, number},
    tasks::links,
};

const COLUMNS: &[&str] = &["Task", "State", "Rows", "Calls", "#Cost"];

#[component]
pub fn RunProgress(
    run: PipelineRun,
    followed: Followed,
    /// For Find duplicates, which counts the calls of its one step.
    #[prop(optional)]
    is_plain: bool,
) -> impl IntoView {
    let simulated = move || {
        let simulated = followed.latest.read().as_ref().is_some_and(is_simulated);
        view! { <SimulatedBadge simulated /> }.into_any()
    };
    let calls = move || {
        let text = followed.latest.read().as_ref()?.steps.first().map(call_count)?;
        Some(view! { <span>{text}</span> })
    };
    let spent = has_lost_calls(&run).then(|| spent(&run));
    let in_flight = spent.is_some().then(|| view! { <p class="muted small">{IN_FLIGHT}</p> });
    let note =
        run.input_note.map(|note| view! { <Notice tone=Tone::Warning>{format::sentence(&note)}</Notice> });
    view! {
        <JobProgress
            job=run.job
            on_change=Callback::new(move |()| followed.run.reload())
            spent
            hides_count=is_plain
        >
            {simulated}
            {is_plain.then_some(move || calls().into_any())}
        </JobProgress>
        {in_flight}
        {note}
    }
    .into_any()
}

#[component]
pub fn Steps(followed: Followed) -> impl IntoView {
    let rows = move || {
        let (run, chosen) = followed.latest.get().zip(followed.chosen.get())?;
        Some(run.steps.iter().map(|step| row(chosen.run, step, step.task == chosen.task)).collect_view())
    };
    view! {
        <Table label="Steps" stacks=true columns=COLUMNS>
            {move || rows().into_any()}
        </Table>
    }
    .into_any()
}

#[component]
pub fn StepBadge(state: StepState) -> impl IntoView {
    let tone = match state {
        StepState::Running => Tone::Accent,
        StepState::Waiting | StepState::Completed => Tone::Neutral,
        StepState::Incomplete | StepState::Depleted | StepState::Stopped => Tone::Warning,
    };
    view! { <Badge label=state.label() tone /> }.into_any()
}

pub fn is_simulated(run: &PipelineRun) -> bool {
    run.steps.iter().any(|step| step.spending.simulated)
}

/// `120 rows in, 96 out`, as far as that is known.
pub fn row_counts(step: &Step) -> String {
    match (step.rows_in, &step.result) {
        (Some(rows), Some(result)) => format!("{} in, {} out", count(rows, "row"), number(result.rows)),
        (Some(rows), None) => format!("{} in", count(rows, "row")),
        (None, Some(result)) => format!("{} out", count(result.rows, "row")),
        (None, None) => String::new(),
    }
}

/// The calls that a step has made, against those expected for as long as it is unfinished.
fn call_count(step: &Step) -> String {
    let StepSpending { calls, incomplete_calls, reused, .. } = step.spending;
    let mut text = format!("{} made", count(calls, "call"));
    if !step.state.is_finished() && step.expected_calls > 0 {
        text += &format!(" of about {}", number(step.expected_calls));
    }
    if reused > 0 {
        text += &format!(" · {} reused", count(reused, "saved answer"));
    }
    if incomplete_calls > 0 {
        text += &format!(" · {} without a valid answer", number(incomplete_calls));
    }
    text
}

pub fn call_bar(step: &Step) -> AnyView {
    // The expectation is rough, so the bar stops short of full until the step has ended.
    let done = step.spending.calls.saturating_add(step.spending.reused);
    let most = step.expected_calls.max(done.saturating_add(1));
    (step.state == StepState::Running)
        .then(|| view! { <progress class="calls" aria-label="Calls" max=most value=done></progress> })
        .into_any()
}

fn row(run: JobId, step: &Step, is_chosen: bool) -> AnyView {
    let StepSpending { cost_usd, unpriced_calls, .. } = step.spending;
    let cost = step.kind.is_semantic().then(|| format::spend(Some(cost_usd), unpriced_calls.into()));
    let calls = step.kind.is_semantic().then(|| {
        view! {
            <span class="muted">{call_count(step)}</span>
            {call_bar(step)}
        }
    });
    let state = step.state;
    view! {
        <tr>
            <td class="lead">
                <a
                    class="row-link"
                    href=links::step(run, &step.task)
                    aria-current=is_chosen.then_some("step")
                    data-noscroll=""
                >
                    {step.task.clone()}
                </a>
                <span class="muted">{format!(" {}", step.kind.label())}</span>
            </td>
            <td>
                <StepBadge state />
            </td>
            <td>{row_counts(step)}</td>
            <td>{calls}</td>
            <td class="numeric">{cost}</td>
        </tr>
    }
    .into_any()
}
