//! The list of finished reviews, from which every thread can be reached.

use assay_model::{
    ReviewId,
    experiments::{Anchor, Artifact, CreateReply, DeleteReview, Discussion, Experiment, Review},
};
use leptos::{html, prelude::*};

use super::{
    comment::{Byline, KindBadge, Replies},
    dispatch::DispatchView,
    finish::FinishDialog,
    handoff::{CopyDialog, SendDialog},
    state::{Target, use_reviewing},
    thread::{Standing, ThreadLink, ThreadView},
    writing::editor,
};
use crate::{
    components::{Button, Card, DeleteButton, Emphasis, Glyph, Loaded, when},
    experiments::frame::use_opened,
};

#[component]
pub fn Reviews() -> impl IntoView {
    let reviewing = use_reviewing();
    let newest_first = move || Vec::from_iter(reviewing.discussion.read().reviews.iter().rev().cloned());
    let list = move || {
        view! {
            <section class="card" aria-label="Reviews">
                <header>
                    <h2>"Reviews"</h2>
                </header>
                <For each=newest_first key=|review| review.id let:review>
                    <ReviewView review />
                </For>
            </section>
        }
    };
    let copying = move || reviewing.copying.get().map(|review| view! { <CopyDialog review /> }).into_any();
    let sending = move || {
        reviewing.sending.get().map(|(review, refusal)| view! { <SendDialog review refusal /> }).into_any()
    };
    view! {
        <Loaded query=reviewing.query children=|_: Discussion| () />
        {when(move || !reviewing.discussion.read().reviews.is_empty(), list)}
        <Detached />
        {when(move || reviewing.finishing.get(), FinishDialog)}
        {copying}
        {sending}
    }
    .into_any()
}

#[component]
fn ReviewView(review: Review) -> impl IntoView {
    let Review { id, kind, summary, created_by, created_at, .. } = review;
    let (reviewing, open, element) =
        (use_reviewing(), use_opened().deleting(id), NodeRef::<html::Article>::new());
    reviewing.answer_to(Target::Review(id), element, || ());
    let latest =
        Memo::new(move |_| reviewing.discussion.read().reviews.iter().find(|own| own.id == id).cloned());
    let replies = Signal::derive(move || latest.get().map(|review| review.replies).unwrap_or_default());
    let dispatches = Signal::derive(move || latest.get().map(|review| review.dispatches).unwrap_or_default());
    let is_at_work = Signal::derive(move || dispatches.read().iter().any(|own| own.job.state.is_active()));
    let reply = reviewing.writings.get(&format!("reply.{id}"));
    let answer = move |text| {
        Ok(CreateReply {
            experiment: reviewing.experiment()?,
            review: id,
            comment_index: None,
            text,
            by_agent: false,
        })
    };
    let on_confirm = Callback::new(move |task| reviewing.change(task, DeleteReview { id }));
    let label = format!("Review by {created_by}");
    view! {
        <article node_ref=element class="review" tabindex="-1" aria-label=label>
            <div class="entry">
                <Byline created_by created_at>
                    <KindBadge kind />
                    <div class="row">
                        <Button label="Reply" emphasis=Emphasis::Quiet on_click=move || reply.begin() />
                        <Button
                            label="Copy to conversation"
                            glyph=Glyph::Copy
                            emphasis=Emphasis::Quiet
                            on_click=move || reviewing.copying.set(Some(id))
                        />
                        <Button
                            label="Send to Agent"
                            glyph=Glyph::Send
                            emphasis=Emphasis::Quiet
                            on_click=move || reviewing.sending.set(Some((id, None)))
                            disabled=is_at_work
                        />
                        <DeleteButton
                            open
                            thing="this review"
                            consequence="Its comments, their replies and the agent's output go with it. Candidates and replays stay."
                            on_confirm
                        />
                    </div>
                </Byline>
                <div class="prose" inner_html=summary.html></div>
                <Threads review=id />
            </div>
            <Replies replies />
            {when(move || reply.is_open.get(), move || editor(reply, ("Reply", "Send reply"), answer, || ()))}
            <For each=move || dispatches.get() key=|dispatch| dispatch.job.id let:first>
                <DispatchView first dispatches />
            </For>
        </article>
    }
    .into_any()
}

#[component]
fn Threads(review: ReviewId) -> impl IntoView {
    let reviewing = use_reviewing();
    let comments = Memo::new(move |_| {
        let mut comments = reviewing.comments(|comment| comment.review == Some(review));
        comments.sort_by_key(|(_, comment)| comment.index);
        comments
    });
    let link = |(thread, comment)| view! { <ThreadLink thread comment /> };
    let links = move || comments.get().into_iter().map(link).collect_view().into_any();
    view! { <ul class="thread-links">{links}</ul> }.into_any()
}

/// Threads that have no diff to be shown on.
#[component]
fn Detached() -> impl IntoView {
    let (reviewing, experiment) = (use_reviewing(), use_opened().experiment);
    let detached = RwSignal::new(Vec::new());
    Effect::new(move || {
        if let Some(experiment) = experiment.get() {
            detached.set(
                reviewing.threads(|own| (!has_diff(&experiment, own.snapshot.anchor)).then_some(own.id)),
            );
        }
    });
    let list = move || {
        view! {
            <Card title="Threads on deleted candidates and scenarios">
                <For each=move || detached.get() key=|id| *id let:id>
                    <ThreadView id standing=Standing::Detached />
                </For>
            </Card>
        }
    };
    when(move || !detached.read().is_empty(), list)
}

pub fn has_diff(experiment: &Experiment, Anchor { candidate, scenario, artifact, .. }: Anchor) -> bool {
    let Experiment { candidates, scenarios, .. } = experiment;
    let candidate = candidate.id().filter(|_| artifact.depends_on_candidate());
    let scenario = scenario.id().filter(|_| artifact.depends_on_scenario());
    candidate.is_none_or(|id| candidates.iter().any(|own| own.id == id))
        && scenario.is_none_or(|id| scenarios.iter().any(|own| own.id == id))
        && (artifact != Artifact::Prompt || !candidates.is_empty())
}
