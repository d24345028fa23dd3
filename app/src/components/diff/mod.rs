//! A diff, as in a pull request.
//!
//! Split and unified are one markup under two style rules, so that a narrow screen needs no script.

mod lines;

use std::ops::Range;

use assay_model::diff::{Block, Diff, Fold, Hunk};
use leptos::prelude::*;

use super::Stepwise;
use crate::format;

const ROWS_AT_ONCE: usize = 400;

#[derive(Clone, Copy, PartialEq)]
pub enum DiffLayout {
    /// Side by side, where there is room.
    Split,
    Unified,
}

#[component]
pub fn DiffView(
    diff: Diff,
    #[prop(into)] layout: Signal<DiffLayout>,
    /// How many lines of each fold start open.
    #[prop(optional)]
    unfolded: usize,
) -> impl IntoView {
    let blocks = diff.blocks;
    let total = blocks.iter().map(height).sum();
    let render = Callback::new(move |wanted: Range<usize>| rows_in(&blocks, wanted, unfolded));
    view! {
        <div class="diff" class:split=move || layout.get() == DiffLayout::Split>
            <Stepwise total first=ROWS_AT_ONCE step=ROWS_AT_ONCE noun="more row" render />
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

/// The rows in `wanted`, counted through all blocks.
fn rows_in(blocks: &[Block], wanted: Range<usize>, unfolded: usize) -> AnyView {
    let mut views = Vec::new();
    let mut start = 0;
    for block in blocks {
        let end = start + height(block);
        if start < wanted.end && wanted.start < end {
            let own = wanted.start.saturating_sub(start)..end.min(wanted.end) - start;
            views.push(match block {
                Block::Hunk(hunk) => hunk_rows(hunk, own),
                Block::Fold(fold) => folded(fold.clone(), unfolded),
            });
        }
        start = end;
    }
    views.into_any()
}

fn hunk_rows(hunk: &Hunk, range: Range<usize>) -> AnyView {
    let has_heading = range.start == 0 && !hunk.place.is_empty();
    let runs = hunk.rows[range].chunk_by(|one, next| one.changed == next.changed);
    view! {
        {has_heading.then(|| view! { <div class="diff-place">{hunk.place.clone()}</div> })}
        {runs.map(lines::run).collect_view()}
    }
    .into_any()
}

fn folded(fold: Fold, first: usize) -> AnyView {
    let total = fold.lines.len();
    let render = Callback::new(move |range| lines::unfolded(&fold, range));
    view! { <Stepwise total first step=ROWS_AT_ONCE noun="unchanged line" render /> }.into_any()
}
