//! A diff, as in a pull request.
//!
//! Split and unified are one markup under two style rules, so that a narrow screen needs no script.

mod gaps;
mod lines;
mod notes;
mod picking;
mod runs;

use std::{ops::Range, sync::Arc};

use assay_model::{
    diff::{Block, Diff, Fold, Hunk},
    experiments::{DiffSide, LineRef},
};
use leptos::prelude::*;

pub use self::notes::{Notes, Passage, Pick, row_number};
use self::{
    gaps::{Items, ROWS_AT_ONCE},
    notes::{Extents, Marks},
    picking::Picker,
};
use crate::format;

const FEWEST_ROWS: usize = 20;
/// A diff that cannot be shown whole anyway starts with a few screens, which draw sooner.
const FIRST_OF_MANY_ROWS: usize = 150;
const KEYS: &str = "Lines. The arrow keys choose one, with Shift several, and Enter comments.";

#[derive(Clone, Copy, PartialEq)]
pub enum DiffLayout {
    /// Side by side, where there is room.
    Split,
    Unified,
}

#[component]
pub fn DiffView(
    #[prop(into)] diff: Arc<Diff>,
    #[prop(into)] layout: Signal<DiffLayout>,
    /// How many lines of each fold start open.
    #[prop(optional)]
    unfolded: usize,
    /// How many diffs it shares the first screenful of rows with, itself included.
    #[prop(default = 1)]
    one_of: usize,
    /// With these, each line has a +.
    #[prop(optional)]
    notes: Option<Notes>,
) -> impl IntoView {
    let marks = Marks::new(notes);
    let picker = Picker::new(marks);
    let extents = Extents(diff.blocks.iter().flat_map(|block| extents(block, marks)).collect());
    let first = if extents.0.len() * one_of > ROWS_AT_ONCE { FIRST_OF_MANY_ROWS } else { ROWS_AT_ONCE };
    let has_stop = notes.is_some() && !diff.blocks.is_empty();
    let render = Callback::new(move |wanted| rows_in(&diff, wanted, unfolded, marks));
    view! {
        <div
            class="diff"
            class:split=move || layout.get() == DiffLayout::Split
            role=has_stop.then_some("group")
            aria-label=has_stop.then_some(KEYS)
            tabindex=has_stop.then_some("0")
            on:pointerdown=move |event| picker.press(&event)
            on:pointermove=move |event| picker.drag(&event).unwrap_or_default()
            on:pointerup=move |_| picker.release().unwrap_or_default()
            on:pointerleave=move |_| picker.cancel()
            on:click=move |event| picker.click(&event).unwrap_or_default()
            on:keydown=move |event| picker.key(&event).unwrap_or_default()
        >
            {Items {
                extents,
                marks,
                noun: "more row",
                render,
            }
                .showing_first((first / one_of).max(FEWEST_ROWS))}
        </div>
    }
    .into_any()
}

#[component]
pub fn DiffStat(added: u32, removed: u32) -> impl IntoView {
    let title = format!("{} added, {} removed", format::count(added, "line"), format::number(removed));
    view! {
        <span class="diff-stat" title=title>
            <span class="plus">{format!("+{}", format::number(added))}</span>
            <span class="minus">{format!("−{}", format::number(removed))}</span>
        </span>
    }
    .into_any()
}

/// A fold takes one row until it is opened.
fn height(block: &Block) -> usize {
    match block {
        Block::Hunk(hunk) => hunk.rows.len(),
        Block::Fold(_) => 1,
    }
}

fn extents(block: &Block, marks: Marks) -> Vec<Range<u32>> {
    match block {
        Block::Hunk(hunk) => hunk.rows.iter().map(|row| marks.extent(row)).collect(),
        Block::Fold(fold) => Vec::from([fold_extent(fold, marks)]),
    }
}

fn fold_extent(fold: &Fold, marks: Marks) -> Range<u32> {
    let first = LineRef { side: DiffSide::Left, number: fold.left_start };
    let start = marks.locate(|index| index.row(first)).unwrap_or_default();
    start..start + fold.lines.len() as u32
}

/// The rows in `wanted`, counted through all blocks.
fn rows_in(diff: &Diff, wanted: Range<usize>, unfolded: usize, marks: Marks) -> AnyView {
    let mut views = Vec::new();
    let mut start = 0;
    for block in &diff.blocks {
        let end = start + height(block);
        if start < wanted.end && wanted.start < end {
            let own = wanted.start.saturating_sub(start)..end.min(wanted.end) - start;
            views.push(match block {
                Block::Hunk(hunk) => hunk_rows(hunk, own, marks),
                Block::Fold(fold) => folded(fold.clone(), unfolded, marks),
            });
        }
        start = end;
    }
    views.into_any()
}

fn hunk_rows(hunk: &Hunk, range: Range<usize>, marks: Marks) -> AnyView {
    let has_heading = range.start == 0 && !hunk.place.is_empty();
    let runs = hunk.rows[range].chunk_by(|one, next| one.changed == next.changed);
    view! {
        {has_heading.then(|| view! { <div class="diff-place">{hunk.place.clone()}</div> })}
        {runs.map(|rows| runs::run(rows.to_vec(), marks)).collect_view()}
    }
    .into_any()
}

fn folded(fold: Fold, first: usize, marks: Marks) -> AnyView {
    let extents = Extents(fold_extent(&fold, marks).map(|row| row..row + 1).collect());
    let render = Callback::new(move |range| runs::run(lines::unfolded(&fold, range), marks));
    Items { extents, marks, noun: "unchanged line", render }.showing_first(first)
}
