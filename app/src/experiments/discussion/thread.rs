//! A thread: what it is about, its comments, and the ways to continue it.

use assay_model::{
    Keyword, ThreadId,
    experiments::{Comment, CreateDraft, CreateReply, ResolveThread, Snapshot, Thread},
};
use leptos::{html, prelude::*};

use super::{
    comment::CommentView,
    state::{Target, link_to, use_reviewing},
    writing::{Writing, editor},
};
use crate::{
    api::Task,
    components::{Badge, Button, Emphasis, Glyph, LongText, TaskError, Tone, when},
    format::sentence,
    location::use_address,
};

const EXCERPT_CHARS: usize = 120;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Standing {
    /// Under its lines. Any other thread quotes them.
    Inline,
    /// Its lines are current, but in no group.
    Apart,
    Outdated,
    /// Its candidate or scenario is gone, and so it has no diff.
    Detached,
}

#[component]
pub fn ThreadView(id: ThreadId, standing: Standing) -> impl IntoView {
    let reviewing = use_reviewing();
    let find = move || reviewing.threads(|thread| (thread.id == id).then(|| thread.clone())).pop();
    let Some(first) = find() else { return ().into_any() };
    // A deleted thread keeps its last state until its list drops it.
    let thread = Memo::new(move |earlier: Option<&Thread>| {
        find().unwrap_or_else(|| earlier.unwrap_or(&first).clone())
    });
    let snapshot = Memo::new(move |_| thread.read().snapshot.clone());
    let is_resolved = Memo::new(move |_| thread.read().resolved);
    let [follow_up, reply] =
        ["follow-up", "reply"].map(|name| reviewing.writings.get(&format!("{name}.{id}")));
    let (element, is_expanded) = (NodeRef::<html::Article>::new(), RwSignal::new(false));
    reviewing.answer_to(Target::Thread(id), element, move || is_expanded.set(true));
    let is_in_use =
        move || follow_up.is_open.get() || reply.is_open.get() || thread.read().comments.iter().any(is_draft);
    let heading = move || match standing {
        Standing::Inline => sentence(&snapshot.read().anchor.lines()),
        _ => describe(&snapshot.read()),
    };
    let toggle = move || {
        let label = Signal::derive(move || if is_expanded.get() { "Hide" } else { "Show" }.to_owned());
        let on_click = move || is_expanded.update(|is_expanded| *is_expanded = !*is_expanded);
        view! { <Button label emphasis=Emphasis::Quiet on_click /> }
    };
    let quote = move || {
        let Snapshot { before, after, .. } = snapshot.get();
        view! { <Snippets before after /> }.into_any()
    };
    let key = |comment: &Comment| {
        (comment.id, comment.review, comment.body.text.clone(), comment.needs_reconciling)
    };
    view! {
        <article
            node_ref=element
            class="thread"
            tabindex="-1"
            aria-label=move || format!("Thread on {}", snapshot.read().anchor.lines())
        >
            <header>
                <span class="grow">{heading}</span>
                {(standing == Standing::Outdated)
                    .then(|| view! { <Badge label="Outdated" tone=Tone::Warning /> })}
                {when(move || is_resolved.get(), || view! { <Badge label="Resolved" glyph=Glyph::Check /> })}
                {when(move || is_resolved.get() && !is_in_use(), toggle)}
            </header>
            <div hidden=move || {
                is_resolved.get() && !is_expanded.get() && !is_in_use()
            }>
                {(standing != Standing::Inline).then_some(quote)}
                <For each=move || thread.get().comments key=key let:comment>
                    <CommentView thread comment standing />
                </For>
                {when(
                    move || !thread.read().comments.iter().all(is_draft),
                    move || view! { <Continuation thread follow_up reply is_expanded /> },
                )}
            </div>
        </article>
    }
    .into_any()
}

/// Text on the two sides of a change.
#[component]
pub fn Snippets(before: String, after: String) -> impl IntoView {
    let snippet = |class: &'static str, name: &'static str, text: String| {
        (!text.is_empty()).then(|| {
            view! {
                <div class=class>
                    <dt>{name}</dt>
                    <dd>
                        <LongText text />
                    </dd>
                </div>
            }
        })
    };
    let sides = match before == after {
        true => [snippet("neutral", "Both", after), None],
        false => [snippet("bad", "Before", before), snippet("good", "After", after)],
    };
    view! { <dl class="snippets">{Vec::from(sides)}</dl> }.into_any()
}

/// A line of a list of threads, which leads to the thread wherever it is.
#[component]
pub fn ThreadLink(thread: Thread, comment: Comment) -> impl IntoView {
    let (reviewing, address) = (use_reviewing(), use_address());
    let (id, anchor) = (thread.id, thread.snapshot.anchor);
    let seek = move |_| {
        reviewing.finishing.set(false);
        reviewing.sought.set(Some(Target::Thread(id)));
    };
    let replies = match comment.replies.len() {
        0 => None,
        1 => Some("1 reply".to_owned()),
        count => Some(format!("{count} replies")),
    };
    view! {
        <li>
            <a href=move || link_to(address, anchor, Some(id)) data-noscroll="" on:click=seek>
                {describe(&thread.snapshot)}
            </a>
            <span class="excerpt">{String::from_iter(comment.body.text.chars().take(EXCERPT_CHARS))}</span>
            {replies.map(|label| view! { <Badge label /> })}
            {thread.resolved.then(|| view! { <Badge label="Resolved" glyph=Glyph::Check /> })}
            {comment
                .needs_reconciling
                .then(|| view! { <Badge label="Response changed" tone=Tone::Warning /> })}
        </li>
    }
    .into_any()
}

pub fn is_draft(comment: &Comment) -> bool {
    comment.review.is_none()
}

#[component]
fn Continuation(
    thread: Memo<Thread>,
    follow_up: Writing,
    reply: Writing,
    is_expanded: RwSignal<bool>,
) -> impl IntoView {
    let (reviewing, task, id) = (use_reviewing(), Task::new(), thread.read().id);
    let draft = move |text| {
        Ok(CreateDraft { experiment: reviewing.experiment()?, anchor: None, thread: Some(id), text })
    };
    let answer = move |text| {
        let latest =
            thread.read().comments.iter().rev().find_map(|comment| Some((comment.review?, comment.index)));
        let (review, index) = latest.ok_or_else(|| assay_model::Error::not_found("this thread's review"))?;
        Ok(CreateReply {
            experiment: reviewing.experiment()?,
            review,
            comment_index: Some(index),
            text,
            by_agent: false,
        })
    };
    let begin = move |writing: Writing| {
        reviewing.pin.run(());
        writing.begin();
    };
    let resolve = move || {
        is_expanded.set(false);
        reviewing.change(task, ResolveThread { id, resolved: !thread.read().resolved });
    };
    let label = Signal::derive(move || if thread.read().resolved { "Reopen" } else { "Resolve" }.to_owned());
    view! {
        {when(
            move || follow_up.is_open.get(),
            move || editor(follow_up, ("Follow-up", "Add follow-up"), draft, || ()),
        )}
        {when(move || reply.is_open.get(), move || editor(reply, ("Reply", "Send reply"), answer, || ()))}
        <footer hidden=move || follow_up.is_open.get() || reply.is_open.get()>
            <Button label="Follow up" emphasis=Emphasis::Quiet on_click=move || begin(follow_up) />
            <Button label="Reply" emphasis=Emphasis::Quiet on_click=move || begin(reply) />
            <span class="grow"></span>
            <Button label emphasis=Emphasis::Quiet on_click=resolve disabled=task.pending />
            <TaskError task />
        </footer>
    }
    .into_any()
}

/// `Prompt · Shorter · System message · line 4 after`.
fn describe(snapshot: &Snapshot) -> String {
    let (artifact, lines) = (snapshot.anchor.artifact, snapshot.anchor.lines());
    let parts = [
        artifact.label(),
        if artifact.depends_on_candidate() { &snapshot.candidate_label } else { "" },
        if artifact.depends_on_scenario() { &snapshot.scenario_label } else { "" },
        &snapshot.place,
        &lines,
    ];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" · ")
}
