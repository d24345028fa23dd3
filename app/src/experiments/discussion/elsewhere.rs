//! Word, at the top of the page, of what is going on further down or on other candidates.

use assay_model::experiments::{CandidateRef, Thread};
use leptos::prelude::*;

use super::state::{Target, link_to, use_reviewing};
use crate::{
    components::{Button, Emphasis, Notice, Tone},
    format,
    location::use_address,
};

/// `candidate` is the one on show.
#[component]
pub fn Elsewhere(candidate: Signal<Option<CandidateRef>>) -> impl IntoView {
    let (reviewing, address) = (use_reviewing(), use_address());
    let answering = Memo::new(move |_| {
        let discussion = reviewing.discussion.read();
        let mut dispatches = discussion.reviews.iter().flat_map(|review| &review.dispatches);
        dispatches.rfind(|dispatch| dispatch.job.state.is_active()).map(|own| (own.review, own.agent.clone()))
    });
    let others = Memo::new(move |_| {
        let shown = (!reviewing.discussion.read().threads.is_empty()).then(|| candidate.get())??;
        let open = reviewing.threads(|Thread { id, snapshot, resolved, .. }| {
            let anchor = snapshot.anchor;
            let is_other = anchor.artifact.depends_on_candidate() && anchor.candidate != shown;
            (is_other && !resolved).then_some((anchor, *id))
        });
        Some((open.len(), *open.last()?))
    });
    let agent = move |(review, name): (_, String)| {
        let show = move || reviewing.sought.set(Some(Target::Review(review)));
        view! {
            <Notice tone=Tone::Accent>
                <div class="row">
                    <span>{format!("{name} is answering a review.")}</span>
                    <Button label="Go to its output" emphasis=Emphasis::Quiet on_click=show />
                </div>
            </Notice>
        }
    };
    let threads = move |(count, (anchor, id)): (usize, _)| {
        let text = format!("{} on other candidates", format::count(count as u64, "open thread"));
        view! {
            <p class="small">
                <a href=move || link_to(address, anchor, Some(id))>{text}</a>
            </p>
        }
    };
    (move || (answering.get().map(agent), others.get().map(threads)).into_any()).into_any()
}
