//! The live diff of an unsaved change.

use assay_model::diff::Diff;
use leptos::prelude::*;

use super::draft::Draft;
use crate::{
    api::Query,
    browser::after_typing,
    components::{DiffLayout, DiffStat, DiffView, Loaded},
};

/// Follows the draft once typing pauses.
pub fn preview_of(draft: Draft) -> Query<Diff> {
    let change = RwSignal::new(Ok(None));
    after_typing(
        move || drop(draft.change()),
        move || {
            change.set(
                draft
                    .change()
                    .map(|change| Some(change).filter(|change| change.patch.len() + change.edits.len() > 0)),
            )
        },
    );
    Query::optional(move || change.get())
}

#[component]
pub fn Preview(diff: Query<Diff>) -> impl IntoView {
    let content = |diff: Diff| {
        view! {
            <DiffStat added=diff.added removed=diff.removed />
            <DiffView diff layout=DiffLayout::Unified />
        }
    };
    view! {
        <section class="card preview" aria-label="Preview">
            <header>
                <h2>"Difference from the original"</h2>
            </header>
            <Loaded query=diff children=content />
            <p class="muted preview-idle">"Your changes appear here as you type."</p>
        </section>
    }
    .into_any()
}
