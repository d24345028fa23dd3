//! The lines of a diff. Each row is two cells of a grid, the left one first.

use std::ops::Range;

use assay_model::{
    Keyword,
    diff::{Fold, Line, LineKind, Row, Span},
    experiments::DiffSide,
};
use leptos::prelude::*;

use crate::components::LongText;

/// Beyond this, the rest of a line is marked as a whole and not word by word.
const MAX_SPANS: usize = 2000;
const FIRST_BYTES: usize = 20_000;
/// A longer line is laid out only when it comes into view.
const LONG_BYTES: usize = 4000;

#[derive(Clone, Copy)]
pub struct Look {
    pub is_highlighted: bool,
    /// Its number is a button.
    pub takes_notes: bool,
}

pub fn cells(row: &Row, [left_look, right_look]: [Look; 2]) -> [AnyView; 2] {
    let (left, right) = (row.left.as_ref(), row.right.as_ref());
    let numbers = (left.map(|line| line.number), right.map(|line| line.number));
    if row.changed {
        [
            cell(left, Mark::Removed, (numbers.0, None), left_look),
            cell(right, Mark::Added, (None, numbers.1), right_look),
        ]
    } else {
        [cell(left, Mark::KeptLeft, numbers, left_look), cell(right, Mark::KeptRight, numbers, right_look)]
    }
}

pub fn unfolded(fold: &Fold, range: Range<usize>) -> Vec<Row> {
    let rows = fold.lines[range.clone()].iter().zip(range).map(|(folded, offset)| {
        let line = |start: u32| Line {
            number: start + offset as u32,
            indent: folded.indent,
            kind: folded.kind,
            pointer: String::new(),
            spans: vec![Span { text: folded.text.clone(), changed: false }],
        };
        Row { changed: false, left: Some(line(fold.left_start)), right: Some(line(fold.right_start)) }
    });
    rows.collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Removed,
    Added,
    KeptLeft,
    KeptRight,
}

fn cell(line: Option<&Line>, mark: Mark, (left, right): (Option<u32>, Option<u32>), look: Look) -> AnyView {
    let (side, change, sign) = match mark {
        Mark::Removed => (DiffSide::Left, "removed", "−"),
        Mark::Added => (DiffSide::Right, "added", "+"),
        Mark::KeptLeft => (DiffSide::Left, "kept", " "),
        Mark::KeptRight => (DiffSide::Right, "kept", " "),
    };
    let Some(line) = line else { return view! { <div class=format!("line blank {side}")></div> }.into_any() };
    let is_long = line.spans.iter().map(|span| span.text.len()).sum::<usize>() > LONG_BYTES;
    let (noted, long) = (if look.is_highlighted { " noted" } else { "" }, if is_long { " long" } else { "" });
    let class = format!("line {side} {change}{noted}{long}");
    let gutter = if look.takes_notes {
        let label = format!("Comment on line {} {}", line.number, side.label().to_ascii_lowercase());
        view! { <button class="gutter" tabindex="-1" aria-label=label data-left=left data-right=right></button> }
            .into_any()
    } else {
        view! { <span class="gutter" data-left=left data-right=right></span> }.into_any()
    };
    let (marked, rest) = line.spans.split_at(line.spans.len().min(MAX_SPANS));
    let rest = (!rest.is_empty()).then(|| Span {
        text: rest.iter().map(|span| span.text.as_str()).collect(),
        changed: rest.iter().any(|span| span.changed),
    });
    let words = marked.iter().cloned().chain(rest).map(|span| words(span, mark)).collect_view();
    view! {
        <div class=class>
            {gutter} <span class="sign">{sign}</span>
            <code
                class=(line.kind == LineKind::Syntax).then_some("syntax")
                style=format!("--indent: {}", line.indent)
            >
                {words}
            </code>
        </div>
    }
    .into_any()
}

fn words(span: Span, mark: Mark) -> AnyView {
    let text = view! { <LongText text=span.text first=FIRST_BYTES /> };
    match mark {
        Mark::Removed if span.changed => view! { <del>{text}</del> }.into_any(),
        Mark::Added if span.changed => view! { <ins>{text}</ins> }.into_any(),
        _ => text.into_any(),
    }
}
