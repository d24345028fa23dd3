//! What people and agents have written: comments, drafts and replies.

use assay_model::{
    CommentId, Keyword, ThreadId, Timestamp,
    experiments::{Comment, DeleteDraft, DeleteReply, ReviewKind, ReviewReply, Thread, UpdateDraft},
};
use leptos::prelude::*;

use super::{state::use_reviewing, thread::Standing, writing::editor};
use crate::{
    api::Task,
    components::{Badge, Button, DeleteButton, Glyph, IconButton, Notice, TaskError, Tone, when},
    experiments::frame::use_opened,
};

#[component]
pub fn CommentView(thread: Memo<Thread>, comment: Comment, standing: Standing) -> impl IntoView {
    let reviewing = use_reviewing();
    let Some(review) = comment.review else {
        return view! { <Draft thread=thread.read_untracked().id comment standing /> }.into_any();
    };
    let Comment { id, body, created_by, created_at, .. } = comment;
    let kind =
        reviewing.discussion.read_untracked().reviews.iter().find(|own| own.id == review).map(|own| own.kind);
    let replies = Signal::derive(move || {
        let thread = thread.read();
        thread.comments.iter().find(|own| own.id == id).map(|own| own.replies.clone()).unwrap_or_default()
    });
    view! {
        <div class="entry">
            <Byline created_by created_at>
                {kind.map(|kind| view! { <KindBadge kind /> })}
            </Byline>
            <div class="prose" inner_html=body.html></div>
        </div>
        <Replies replies />
    }
    .into_any()
}

#[component]
pub fn Replies(replies: Signal<Vec<ReviewReply>>) -> impl IntoView {
    view! {
        <For each=move || replies.get() key=|reply| reply.id let:reply>
            <ReplyView reply />
        </For>
    }
    .into_any()
}

/// Who wrote something and when. Its children are badges, and then actions.
#[component]
pub fn Byline(created_by: String, created_at: Timestamp, children: Children) -> impl IntoView {
    view! {
        <div class="byline">
            <strong>{created_by}</strong>
            <span class="muted small">{created_at.to_string()}</span>
            {children()}
        </div>
    }
    .into_any()
}

#[component]
pub fn KindBadge(kind: ReviewKind) -> impl IntoView {
    let glyph = match kind {
        ReviewKind::Comment => Glyph::Comment,
        ReviewKind::RequestChanges => Glyph::Edit,
    };
    view! { <Badge label=kind.label() glyph /> }.into_any()
}

#[component]
fn ReplyView(reply: ReviewReply) -> impl IntoView {
    let ReviewReply { id, body, by_agent, created_by, created_at } = reply;
    let (reviewing, open) = (use_reviewing(), use_opened().deleting(id));
    let on_confirm = Callback::new(move |task| reviewing.change(task, DeleteReply { id }));
    view! {
        <div class="entry reply">
            <Byline created_by created_at>
                {by_agent.then(|| view! { <Badge label="Agent" tone=Tone::Accent /> })}
                <div class="row">
                    <DeleteButton open thing="this reply" consequence="What it answers stays." on_confirm />
                </div>
            </Byline>
            <div class="prose" inner_html=body.html></div>
        </div>
    }
    .into_any()
}

#[component]
fn Draft(thread: ThreadId, comment: Comment, standing: Standing) -> impl IntoView {
    let Comment { id, body, needs_reconciling, created_by, created_at, .. } = comment;
    let (reviewing, open) = (use_reviewing(), use_opened().deleting(id));
    let writing = reviewing.edit_of(id);
    let edit = move || {
        if writing.is_blank() {
            writing.text.set(body.text.clone());
        }
        writing.begin();
    };
    let update = move |text| Ok(UpdateDraft { id, text: Some(text), anchor: None, keep_snapshot: false });
    let on_confirm = Callback::new(move |task| {
        writing.discard();
        reviewing.change(task, DeleteDraft { id });
    });
    view! {
        <div class="entry">
            <Byline created_by created_at>
                <Badge label="Pending" tone=Tone::Warning />
                <div class="row">
                    <IconButton label="Edit this comment" glyph=Glyph::Edit on_click=edit />
                    <DeleteButton
                        open
                        thing="this comment"
                        consequence="Nobody else has seen it."
                        on_confirm
                    />
                </div>
            </Byline>
            <div class="prose" hidden=move || writing.is_open.get() inner_html=body.html></div>
            {when(
                move || writing.is_open.get(),
                move || editor(writing, ("Comment", "Save comment"), update, || ()),
            )}
            {needs_reconciling.then(|| view! { <Reconcile thread id standing delete=open /> })}
        </div>
    }
    .into_any()
}

#[component]
fn Reconcile(thread: ThreadId, id: CommentId, standing: Standing, delete: RwSignal<bool>) -> impl IntoView {
    let (reviewing, task) = (use_reviewing(), Task::new());
    let is_moving = move || reviewing.moving.get() == Some((thread, id));
    let keep =
        move || reviewing.change(task, UpdateDraft { id, text: None, anchor: None, keep_snapshot: true });
    let begin_moving = move || {
        reviewing.move_task.error.set(None);
        reviewing.compose_at(None);
        reviewing.moving.set(Some((thread, id)));
    };
    let choices = move || {
        view! {
            <p>"The response has changed since you wrote this. Settle it before you finish the review."</p>
            <div class="row">
                <Button label="Keep on the earlier response" on_click=keep disabled=task.pending />
                {(standing != Standing::Detached)
                    .then(|| view! { <Button label="Move to the current one" on_click=begin_moving /> })}
                <Button label="Delete it" on_click=move || delete.set(true) />
            </div>
            <TaskError task />
        }
    };
    let moving = move || {
        view! {
            <p>"Click the + of a line above, or drag over several, to move this comment there."</p>
            <div class="row">
                <Button label="Cancel" on_click=move || reviewing.moving.set(None) />
            </div>
            <TaskError task=reviewing.move_task />
        }
    };
    view! { <Notice tone=Tone::Warning>{when(move || !is_moving(), choices)} {when(is_moving, moving)}</Notice> }
        .into_any()
}
