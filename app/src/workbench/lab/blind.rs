//! A lab before its reveal: the conversation, and the answers under their labels.

use assay_model::lab::{Lab, RevealLab, StopLab, TrialState};
use leptos::prelude::*;

use super::{
    answer::AnswerCard,
    runner::{Runner, forget_answers},
};
use crate::{
    api::Task,
    components::{Button, Disclosure, Emphasis, Glyph, Notice, PageHeader, TaskError, Timeline, Tone, when},
    format::count,
};

#[component]
pub fn Blind(lab: Lab, on_change: Callback<()>) -> impl IntoView {
    let (runner, id, total) = (Runner::new(&lab), lab.id, lab.trials.len());
    let (stopping, revealing) = (Task::new(), Task::new());
    let is_awaited = StoredValue::new(false);
    let unfinished = Memo::new(move |_| runner.count(|answer| !answer.state.get().is_over()));
    let unrated = Memo::new(move |_| runner.count(|answer| runner.lacks_rating(answer)));
    let stop = move || {
        runner.is_running.set(false);
        stopping.run(StopLab { id }, move |lab| runner.take_states(&lab));
    };
    let reveal = move || {
        revealing.run(RevealLab { id, ratings: runner.ratings() }, move |_| {
            forget_answers(id);
            on_change.run(());
        })
    };
    let may_continue = move || {
        let is_queued = runner.count(|answer| answer.state.get() == TrialState::Queued) > 0;
        is_queued && !runner.is_running.get() && !stopping.pending.get()
    };
    let resume = move || {
        view! {
            <Button
                label="Continue"
                glyph=Glyph::Play
                emphasis=Emphasis::Primary
                on_click=move || runner.is_running.set(true)
            />
        }
    };
    let broken = || {
        view! {
            <Notice tone=Tone::Warning>
                "An answer's stream broke off. A trial that has begun is never repeated."
            </Notice>
        }
    };
    let progress = move || match (unfinished.get(), unrated.get()) {
        (0, 0) => "Nothing is left to rate. The ratings are final once the models are revealed.".to_owned(),
        (0, unrated) => format!("{} left to rate.", count(unrated as u64, "answer")),
        (unfinished, _) => format!("{} of {total} trials are over.", total - unfinished),
    };
    let is_early = Signal::derive(move || unfinished.get() + unrated.get() > 0 || revealing.pending.get());
    let Lab { case, conversation, .. } = lab;
    view! {
        <PageHeader
            title=case
            about="Rate each criterion from 1, poor, to 5, excellent. Typing a digit rates one and moves to the next."
        >
            {when(may_continue, resume)}
            {when(
                move || unfinished.get() != 0,
                move || view! { <Button label="Stop" disabled=stopping.pending on_click=stop /> },
            )}
        </PageHeader>
        <TaskError task=stopping />
        {when(move || runner.has_broken.get(), broken)}
        <Disclosure summary="Conversation" open=true>
            <div>
                <Timeline messages=conversation />
            </div>
        </Disclosure>
        <div class="columns wide-columns answers">
            {runner
                .answers()
                .into_iter()
                .map(|answer| view! { <AnswerCard runner answer is_awaited /> })
                .collect_view()}
        </div>
        <TaskError task=revealing />
        <div class="row reveal">
            <p class="grow muted" role="status">
                {progress}
            </p>
            <Button label="Reveal the models" emphasis=Emphasis::Primary disabled=is_early on_click=reveal />
        </div>
    }
    .into_any()
}
