//! The lines of a diff. Each row is two cells of a grid, the left one first.

use std::ops::Range;

use assay_model::diff::{Fold, Line, LineKind, Row, Span};
use leptos::prelude::*;

use crate::components::LongText;

/// Beyond this, the rest of a line is marked as a whole and not word by word.
const MAX_SPANS: usize = 2000;
const FIRST_BYTES: usize = 20_000;

/// Rows that are all changed or all unchanged. In a unified diff, its removed lines come first.
pub fn run(rows: &[Row]) -> AnyView {
    let cells = rows.iter().flat_map(|row| {
        let (left, right) = (row.left.as_ref(), row.right.as_ref());
        let numbers = (left.map(|line| line.number), right.map(|line| line.number));
        if row.changed {
            [cell(left, Mark::Removed, (numbers.0, None)), cell(right, Mark::Added, (None, numbers.1))]
        } else {
            [cell(left, Mark::KeptLeft, numbers), cell(right, Mark::KeptRight, numbers)]
        }
    });
    view! { <div class="diff-run">{cells.collect_view()}</div> }.into_any()
}

pub fn unfolded(fold: &Fold, range: Range<usize>) -> AnyView {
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
    run(&rows.collect::<Vec<_>>())
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Removed,
    Added,
    KeptLeft,
    KeptRight,
}

fn cell(line: Option<&Line>, mark: Mark, (left, right): (Option<u32>, Option<u32>)) -> AnyView {
    let Some(line) = line else { return view! { <div class="line blank"></div> }.into_any() };
    let (class, sign) = match mark {
        Mark::Removed => ("line left removed", "−"),
        Mark::Added => ("line right added", "+"),
        Mark::KeptLeft => ("line left kept", " "),
        Mark::KeptRight => ("line right kept", " "),
    };
    let (marked, rest) = line.spans.split_at(line.spans.len().min(MAX_SPANS));
    let rest = (!rest.is_empty()).then(|| Span {
        text: rest.iter().map(|span| span.text.as_str()).collect(),
        changed: rest.iter().any(|span| span.changed),
    });
    let words = marked.iter().cloned().chain(rest).map(|span| words(span, mark)).collect_view();
    view! {
        <div class=class>
            <span class="gutter" data-left=left data-right=right></span>
            <span class="sign">{sign}</span>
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
