//! The form that begins a thread.

use assay_model::{
    Keyword,
    experiments::{Anchor, Artifact, CreateDraft},
};
use leptos::prelude::*;

use super::{
    reviews::has_diff,
    state::{link_to, use_reviewing},
    writing::editor,
};
use crate::{
    components::{Button, Emphasis, Notice},
    experiments::frame::use_opened,
    format::sentence,
    location::{use_address, use_parameter},
};

#[component]
pub fn Composer() -> impl IntoView {
    let reviewing = use_reviewing();
    *reviewing.composers.write() += 1;
    on_cleanup(move || reviewing.composers.try_update(|count| *count -= 1).unwrap_or_default());
    let scenario = use_parameter("scenario");
    // The prompt's diff is the same in every scenario, but the one on show is what the comment has in mind.
    let in_scenario = move |anchor: Anchor| match (anchor.artifact, scenario.get()) {
        (Artifact::Prompt, Some(scenario)) => Anchor { scenario, ..anchor },
        _ => anchor,
    };
    let draft = move |text| {
        let anchor = reviewing.composing.get().map(in_scenario);
        Ok(CreateDraft { experiment: reviewing.experiment()?, anchor, thread: None, text })
    };
    let lines = move || reviewing.composing.get().map(|anchor| sentence(&anchor.lines())).unwrap_or_default();
    let form = editor(reviewing.new_comment(), ("Comment", "Add comment"), draft, move || {
        reviewing.compose_at(None)
    });
    view! {
        <section class="thread" aria-label="New comment">
            <header>
                <span class="grow">{lines}</span>
                <span class="roomy">"Shift-click or drag for a range"</span>
            </header>
            {form}
        </section>
    }
    .into_any()
}

/// The way back to a comment that was begun on a diff that is not on show.
#[component]
pub fn UnsavedNotice() -> impl IntoView {
    let (reviewing, address) = (use_reviewing(), use_address());
    let elsewhere = Memo::new(move |_| {
        let anchor = reviewing.composing.get()?;
        (reviewing.composers.get() == 0 && !reviewing.new_comment().is_blank()).then_some(anchor)
    });
    let discard = move || {
        reviewing.new_comment().discard();
        reviewing.compose_at(None);
    };
    let experiment = use_opened().experiment;
    let notice = move |anchor: Anchor| {
        if experiment.get().is_some_and(|experiment| !has_diff(&experiment, anchor)) {
            return view! {
                <Notice>
                    <div class="row">
                        <span>
                            "What you were commenting on has been deleted. Your text waits for the next + that you click:"
                        </span>
                        <q>{reviewing.new_comment().text}</q>
                        <Button label="Discard" emphasis=Emphasis::Quiet on_click=discard />
                    </div>
                </Notice>
            }.into_any();
        }
        view! {
            <Notice>
                <div class="row">
                    <span>"You have an unsaved comment on"</span>
                    <a href=move || link_to(
                        address,
                        anchor,
                        None,
                    )>{format!("{}, {}", anchor.artifact.label(), anchor.lines())}</a>
                    <Button label="Discard" emphasis=Emphasis::Quiet on_click=discard />
                </div>
            </Notice>
        }
        .into_any()
    };
    (move || elsewhere.get().map(notice).into_any()).into_any()
}
