//! Long work: its live progress and spend, with Cancel and Resume.

use assay_model::{
    JobId, Keyword,
    jobs::{CancelJob, Job, JobState, ResumeJob},
};
use leptos::prelude::*;

use super::{
    Badge, Button, Dialog, Form, FormActions, Glyph, Input, TaskError, TextField, Tone, parsed, when,
};
use crate::{
    api::{Task, follow_job},
    format,
};

#[component]
pub fn JobProgress(
    job: Job,
    /// Runs when the job stops or is resumed.
    on_change: Callback<()>,
    /// Stands in for the job's own figure.
    #[prop(optional_no_strip)]
    spent: Option<String>,
    /// Its children say how far it is.
    #[prop(optional)]
    hides_count: bool,
    /// What the job is about.
    children: Children,
) -> impl IntoView {
    let (id, was_active) = (job.id, job.state.is_active());
    let resume = view! { <ResumeButton job=job.clone() on_resumed=on_change /> };
    let job = RwSignal::new(job);
    let state = Memo::new(move |_| job.read().state);
    if was_active {
        Effect::new(move || follow_job(job));
        Effect::new(move || {
            if !state.get().is_active() {
                on_change.run(())
            }
        });
    }
    let task = Task::new();
    let is_requested = Signal::derive(move || job.read().cancel_requested);
    let on_requested = Callback::new(move |()| job.write().cancel_requested = true);
    let cancel = move || view! { <CancelButton id task is_requested on_requested /> };
    let figures = move || {
        let job = job.read();
        let spent =
            spent.clone().unwrap_or_else(|| format::spend(Some(job.spent_usd), job.unpriced_calls.into()));
        let money = format!("spent: {spent} · cap: {}", job.cap_usd);
        match hides_count {
            true => money,
            false => format!("{} of {} done · {money}", format::number(job.done), format::number(job.total)),
        }
    };
    let message = move || job.read().message.as_deref().map(format::sentence).unwrap_or_default();
    view! {
        <section class="job" aria-label="Progress">
            <div class="row">
                <span role="status">{move || view! { <JobStateBadge state=state.get() /> }.into_any()}</span>
                {children()}
                <span class="muted grow">{figures}</span>
                {when(move || state.get().is_active(), cancel)}
                {resume}
            </div>
            <progress
                aria-label="Done"
                hidden=move || state.get() == JobState::Completed
                max=move || job.read().total
                value=move || job.read().done
            ></progress>
            {when(move || job.read().message.is_some(), move || view! { <p class="muted">{message}</p> })}
            <TaskError task />
        </section>
    }
    .into_any()
}

#[component]
pub fn CancelButton(
    id: JobId,
    task: Task,
    is_requested: Signal<bool>,
    on_requested: Callback<()>,
) -> impl IntoView {
    let cancelling = Signal::derive(move || task.pending.get() || is_requested.get());
    let label = Signal::derive(move || if cancelling.get() { "Cancelling…" } else { "Cancel" }.to_owned());
    let on_click = move || task.run(CancelJob { id }, move |_| on_requested.run(()));
    view! { <Button label on_click disabled=cancelling /> }.into_any()
}

#[component]
pub fn JobStateBadge(state: JobState, #[prop(optional)] label: Option<&'static str>) -> impl IntoView {
    // Completed is not green: it says nothing about how the work turned out.
    let tone = match state {
        JobState::Queued | JobState::Running => Tone::Accent,
        JobState::Completed | JobState::Cancelled => Tone::Neutral,
        JobState::CapReached | JobState::Interrupted => Tone::Warning,
        JobState::Failed => Tone::Bad,
    };
    view! { <Badge label=label.unwrap_or(state.label()) tone /> }.into_any()
}

/// Shown only for a job with work left. One that stopped at its cap first asks for a new cap.
#[component]
pub fn ResumeButton(job: Job, on_resumed: Callback<()>) -> impl IntoView {
    if !job.can_resume() {
        return ().into_any();
    }
    let Job { id, state, cap_usd, spent_usd, .. } = job;
    let (task, open, cap) = (Task::new(), RwSignal::new(false), RwSignal::new(String::new()));
    let resume = move || {
        let operation = parsed(cap, "max_cost_usd").map(|max_cost_usd| ResumeJob { id, max_cost_usd });
        task.submit(operation, move |_| {
            open.set(false);
            on_resumed.run(());
        });
    };
    // A job that stopped for another reason may be refused for its cap too.
    Effect::new(move || {
        if task.error.try_get().flatten().is_some_and(|error| error.field.as_deref() == Some("max_cost_usd"))
        {
            open.set(true);
        }
    });
    let dialog = move || {
        let hint = format!("For the whole job, including the {spent_usd} spent. Its cap was {cap_usd}.");
        view! {
            <Dialog title="Resume with a new cap" open>
                <Form task on_submit=resume>
                    <TextField
                        label="New cap in dollars"
                        name="max_cost_usd"
                        value=cap
                        input=Input::Number
                        hint
                        required=true
                    />
                    <FormActions submit="Resume" />
                </Form>
            </Dialog>
        }
    };
    let on_click = move || if state == JobState::CapReached { open.set(true) } else { resume() };
    view! {
        <Button label="Resume" glyph=Glyph::Play on_click disabled=task.pending />
        {when(move || state != JobState::CapReached && !open.get(), move || view! { <TaskError task /> })}
        {when(move || open.get(), dialog)}
    }
    .into_any()
}
