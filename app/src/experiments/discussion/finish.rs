//! Finishing a review: its summary, its kind, and where it goes next.

use assay_model::{
    Keyword, Result,
    experiments::{Comment, DispatchReview, FinishReview, ReviewKind},
};
use leptos::prelude::*;

use super::{
    handoff::{AgentFields, use_agent},
    state::{Reviewing, Target, use_reviewing},
    thread::{ThreadLink, is_draft},
};
use crate::{
    api::call,
    components::{Button, Dialog, Emphasis, Form, Glyph, Notice, Submit, TextArea, Tone, when},
    format,
};

#[derive(Clone, Copy, PartialEq)]
enum Next {
    Nothing,
    Copy,
    Send,
}

#[component]
pub fn FinishButton() -> impl IntoView {
    let reviewing = use_reviewing();
    let drafts = Memo::new(move |_| count_drafts(reviewing));
    let button = move || {
        let (label, emphasis) = match drafts.get() {
            0 => ("Finish review".to_owned(), Emphasis::Normal),
            count => (format!("Finish review ({count})"), Emphasis::Primary),
        };
        view! { <Button label emphasis on_click=move || reviewing.finishing.set(true) /> }.into_any()
    };
    button.into_any()
}

#[component]
pub fn FinishDialog() -> impl IntoView {
    let (reviewing, agent) = (use_reviewing(), use_agent());
    let (summary, kind) = (reviewing.writings.get("summary"), reviewing.kind);
    let task = summary.task;
    task.error.set(None);
    let is_unsettled = move || !reviewing.comments(|comment| comment.needs_reconciling).is_empty();
    let is_edited = move |draft: &Comment| {
        let edit = reviewing.edit_of(draft.id);
        edit.is_open.get() && *edit.text.read() != draft.body.text
    };
    let is_editing = move || reviewing.comments(is_draft).iter().any(|(_, draft)| is_edited(draft));
    let editing = || {
        view! {
            <Notice tone=Tone::Warning>
                "You are editing a pending comment. Save or cancel that edit first."
            </Notice>
        }
    };
    let is_blocked = Signal::derive(move || {
        task.pending.get()
            || is_unsettled()
            || is_editing()
            || (count_drafts(reviewing) == 0 && summary.is_blank())
    });
    let finish = move |next: Next| {
        let (experiment, kind, text) = (reviewing.experiment(), kind.get(), summary.text.get());
        let cap = if next == Next::Send { agent.cap(kind) } else { Ok(None) };
        let work = async move {
            let (experiment, max_cost_usd) = (experiment?, cap?);
            let review = call(FinishReview { experiment, kind, summary: text }).await?.id;
            // The review is saved by now, so a refusal here must not offer to finish it again.
            let refusal = match next {
                Next::Send => call(DispatchReview { experiment, review, max_cost_usd }).await.err(),
                Next::Nothing | Next::Copy => None,
            };
            Result::Ok((review, refusal))
        };
        task.spawn(work, move |(review, refusal)| {
            summary.discard();
            reviewing.kind.set(ReviewKind::Comment);
            reviewing.finishing.set(false);
            reviewing.query.reload();
            match next {
                Next::Nothing => {}
                Next::Copy => reviewing.copying.set(Some(review)),
                Next::Send if refusal.is_some() => reviewing.sending.set(Some((review, refusal))),
                Next::Send => reviewing.sought.set(Some(Target::Review(review))),
            }
        });
    };
    let unsettled = || {
        view! {
            <Notice tone=Tone::Warning>
                "A response has changed under a pending comment. Keep, move or delete that comment first."
            </Notice>
        }
    };
    let cannot_send = Signal::derive(move || is_blocked.get() || !agent.is_ready());
    view! {
        <Dialog title="Finish your review" open=reviewing.finishing>
            <Form task on_submit=move || finish(Next::Nothing)>
                <TextArea
                    label="Summary"
                    name="summary"
                    value=summary.text
                    placeholder="About the change as a whole"
                />
                <Pending />
                {when(is_unsettled, unsettled)}
                {when(is_editing, editing)}
                <Kinds kind />
                <AgentFields agent kind />
                <div class="form-actions">
                    <Submit label="Save" emphasis=Emphasis::Normal disabled=is_blocked />
                    <Button
                        label="Copy to conversation"
                        glyph=Glyph::Copy
                        on_click=move || finish(Next::Copy)
                        disabled=is_blocked
                    />
                    <Button
                        label="Send to Agent"
                        glyph=Glyph::Send
                        emphasis=Emphasis::Primary
                        on_click=move || finish(Next::Send)
                        disabled=cannot_send
                    />
                </div>
            </Form>
        </Dialog>
    }
    .into_any()
}

#[component]
fn Pending() -> impl IntoView {
    let reviewing = use_reviewing();
    let drafts = Memo::new(move |_| reviewing.comments(is_draft));
    let list = move || {
        let drafts = drafts.get();
        let heading = match drafts.len() {
            0 => "No pending comments. Write a summary, or click the + of a line.".to_owned(),
            count => format::count(count as u64, "pending comment"),
        };
        let links = drafts.into_iter().map(|(thread, comment)| view! { <ThreadLink thread comment /> });
        view! {
            <span class="label">{heading}</span>
            <ul class="thread-links ticks">{links.collect_view()}</ul>
        }
        .into_any()
    };
    let is_writing = reviewing.composing.read().is_some() && !reviewing.new_comment().is_blank();
    view! {
        <div>{list}</div>
        {is_writing
            .then(|| {
                view! {
                    <Notice>"The comment that you are still writing is not part of this review."</Notice>
                }
            })}
    }
    .into_any()
}

#[component]
fn Kinds(kind: RwSignal<ReviewKind>) -> impl IntoView {
    let choice = move |own: ReviewKind| {
        let about = match own {
            ReviewKind::Comment => {
                "Asks for an explanation. The agent can reply, but cannot add a candidate or replay."
            }
            ReviewKind::RequestChanges => {
                "Lets the agent add candidates and scenarios to this experiment, and replay them."
            }
        };
        view! {
            <label class="checkbox">
                <input
                    type="radio"
                    name="kind"
                    prop:checked=move || kind.get() == own
                    on:change=move |_| kind.set(own)
                />
                <span>
                    <strong>{own.label()}</strong>
                    <span class="muted small">{about}</span>
                </span>
            </label>
        }
    };
    view! {
        <fieldset class="review-kinds" aria-label="Kind of review">
            {ReviewKind::ALL.iter().copied().map(choice).collect_view()}
        </fieldset>
    }
    .into_any()
}

fn count_drafts(reviewing: Reviewing) -> usize {
    reviewing.comments(is_draft).len()
}
