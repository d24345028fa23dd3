//! One run of the agent: its state, what it printed, and the replays that are its evidence.

use std::time::Duration;

use assay_model::{
    ErrorKind, JobId,
    experiments::{Batch, Dispatch, GetBatch, GetDispatchOutput, OutputChunk},
    jobs::JobState,
};
use futures::FutureExt;
use leptos::prelude::*;

use super::state::use_reviewing;
use crate::{
    api::{Query, Task, call},
    browser::{pause_polling, run_while_shown},
    components::{
        Button, CancelButton, Emphasis, ErrorNotice, JobStateBadge, Loaded, Notice, SimulatedBadge,
        TaskError, Tone, when,
    },
    experiments::{counts::Counts, frame::use_opened, links},
    format,
};

const COUNTS_PAUSE: Duration = Duration::from_secs(1);
const OUTPUT_PAUSE: Duration = Duration::from_millis(400);

#[component]
pub fn DispatchView(first: Dispatch, dispatches: Signal<Vec<Dispatch>>) -> impl IntoView {
    let (reviewing, task, id) = (use_reviewing(), Task::new(), first.job.id);
    let about = format!("{} · sent by {} · {}", first.agent, first.job.created_by, first.job.created_at);
    let shows_output = RwSignal::new(first.job.state.is_active() || first.job.state == JobState::Failed);
    let dispatch = Memo::new(move |earlier: Option<&Dispatch>| {
        let latest = dispatches.get().into_iter().find(|dispatch| dispatch.job.id == id);
        latest.unwrap_or_else(|| earlier.unwrap_or(&first).clone())
    });
    let state = Memo::new(move |_| dispatch.read().job.state);
    let badge =
        move || view! { <JobStateBadge state=state.get() label=state_label(state.get()) /> }.into_any();
    let is_requested = Signal::derive(move || dispatch.read().job.cancel_requested);
    let on_requested = Callback::new(move |()| reviewing.query.reload());
    let label =
        Signal::derive(move || if shows_output.get() { "Hide output" } else { "Show output" }.to_owned());
    let toggle = move || shows_output.update(|shown| *shown = !*shown);
    let message = move || {
        let tone = if state.get() == JobState::Failed { Tone::Bad } else { Tone::Neutral };
        let message = dispatch.get().job.message;
        message.map(|message| view! { <Notice tone>{format::sentence(&message)}</Notice> }).into_any()
    };
    let evidence = move || match (dispatch.read().batches.is_empty(), state.get().is_active()) {
        (true, true) => "It has run no replay so far.".to_owned(),
        (true, false) => "It has no replay on record.".to_owned(),
        (false, _) => format!("Its replays, under a cap of {}:", dispatch.read().job.cap_usd),
    };
    view! {
        <section class="dispatch" aria-label="Agent run">
            <div class="row">
                <span role="status">{badge}</span>
                <span class="muted small grow">{about}</span>
                <Button label emphasis=Emphasis::Quiet on_click=toggle />
                {when(
                    move || state.get().is_active(),
                    move || view! { <CancelButton id task is_requested on_requested /> },
                )}
            </div>
            <TaskError task />
            {message}
            {when(move || shows_output.get(), move || view! { <Output id /> })}
            <p class="muted small">{evidence}</p>
            <For each=move || dispatch.get().batches key=|id| *id let:id>
                <BatchLine id />
            </For>
        </section>
    }
    .into_any()
}

/// That the process ended well says nothing of its work, so no word here sounds like a verdict.
fn state_label(state: JobState) -> &'static str {
    match state {
        JobState::Queued => "Agent queued",
        JobState::Running => "Agent running",
        JobState::Completed => "Agent finished",
        JobState::Cancelled => "Agent cancelled",
        JobState::CapReached => "Agent stopped at its cap",
        JobState::Interrupted => "Agent interrupted",
        JobState::Failed => "Agent failed",
    }
}

#[component]
fn BatchLine(id: JobId) -> impl IntoView {
    let activity = use_opened().activity;
    let version = Memo::new(move |_| activity.get().map(|activity| activity.experiment));
    let batch = Query::optional(move || Ok(version.get().map(|_| GetBatch { id })));
    Effect::new(move || {
        if batch.get().is_some_and(|batch| batch.job.state.is_active()) {
            run_while_shown(pause_polling(COUNTS_PAUSE).map(move |()| batch.reload()));
        }
    });
    let line = move |Batch { job, experiment, model, simulated, counts, .. }| {
        let spent = format::spend(Some(job.spent_usd), job.unpriced_calls.into());
        view! {
            <div class="row">
                <a href=links::run(experiment, id, None)>{format!("Replay on {model}")}</a>
                <SimulatedBadge simulated />
                {(job.state != JobState::Completed).then(|| view! { <JobStateBadge state=job.state /> })}
                <Counts counts job_is_active=job.state.is_active() />
                <span class="muted small">{format!("spent: {spent}")}</span>
            </div>
        }
    };
    view! { <Loaded query=batch children=line /> }.into_any()
}

#[component]
fn Output(id: JobId) -> impl IntoView {
    let (chunks, error) = (RwSignal::new(Vec::<OutputChunk>::new()), RwSignal::new(None));
    let is_complete = RwSignal::new(false);
    run_while_shown(async move {
        let mut from = 0;
        loop {
            let answer = call(GetDispatchOutput { id, from }).await;
            error.set(answer.as_ref().err().cloned());
            match answer {
                Ok(output) => {
                    from = output.next;
                    chunks.write().extend(output.chunks);
                    if output.is_complete {
                        return is_complete.set(true);
                    }
                }
                Err(error) if error.kind == ErrorKind::Upstream => {}
                Err(_) => return,
            }
            pause_polling(OUTPUT_PAUSE).await;
        }
    });
    let total = Memo::new(move |_| chunks.read().len());
    let chunk = move |index: usize| {
        let OutputChunk { is_stderr, text } = chunks.read_untracked()[index].clone();
        view! {
            <div class=is_stderr
                .then_some(
                    "stderr",
                )>{is_stderr.then(|| view! { <span class="stream">"stderr"</span> })} {text}</div>
        }
    };
    let silence = move || if is_complete.get() { "It printed nothing." } else { "Waiting for output…" };
    view! {
        <div class="agent-output" role="log" aria-label="Output" tabindex="0">
            <div>
                <For each=move || 0..total.get() key=|index| *index children=chunk />
                <span class="muted" hidden=move || total.get() != 0>
                    {silence}
                </span>
            </div>
        </div>
        {move || error.get().map(|error| view! { <ErrorNotice error /> }).into_any()}
    }
    .into_any()
}
