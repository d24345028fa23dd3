//! A run of rows that are all changed or all unchanged. In a unified diff, its removed lines come first.
//!
//! A run parts once at each row that gets a note. So a new note never disturbs one that is being written.

use std::{ops::Range, sync::Arc};

use assay_model::{
    diff::{Line, Row},
    experiments::{Covered, LineRef},
};
use leptos::prelude::*;

use super::{
    lines,
    notes::{Extents, Marks, lines_of, middle},
    picking::leave_note,
};

pub fn run(rows: Vec<Row>, marks: Marks) -> AnyView {
    let (all, extents) = (0..rows.len(), Extents(rows.iter().map(|row| marks.extent(row)).collect()));
    let run = Run { rows: rows.into(), extents, marks };
    view! { <div class="diff-run">{run.piece(all, Parting::AtNotes)}</div> }.into_any()
}

#[derive(Clone)]
struct Run {
    rows: Arc<[Row]>,
    extents: Extents,
    marks: Marks,
}

#[derive(Clone, Copy, PartialEq)]
enum Parting {
    AtNotes,
    Never,
}

#[derive(Clone, PartialEq)]
enum Shape {
    Whole { highlighted: Vec<Covered> },
    PartedAt(usize),
}

impl Run {
    fn piece(&self, Range { start, end }: Range<usize>, parting: Parting) -> AnyView {
        let run = self.clone();
        let shape = Memo::new(move |earlier| match earlier {
            Some(Shape::PartedAt(row)) => Shape::PartedAt(*row),
            _ => run.shape(start..end, parting),
        });
        let run = self.clone();
        let content = move || {
            let shape = shape.get();
            untrack(|| match shape {
                Shape::Whole { highlighted } => run.cells(start..end, &highlighted),
                Shape::PartedAt(row) => run.parted(start..end, row),
            })
        };
        content.into_any()
    }

    fn shape(&self, among: Range<usize>, parting: Parting) -> Shape {
        let last_row = |noted: &Covered| {
            Some(self.extents.holding(&(noted.last_row..noted.last_row + 1), &among)?.start)
        };
        let noted = self.marks.noted.read().iter().filter_map(last_row).collect();
        if let Some(row) = middle(noted, |row| *row).filter(|_| parting == Parting::AtNotes) {
            return Shape::PartedAt(row);
        }
        let mut highlighted = self.marks.highlighted();
        highlighted.retain(|covered| self.extents.holding(&covered.rows, &among).is_some());
        Shape::Whole { highlighted }
    }

    fn cells(&self, range: Range<usize>, highlighted: &[Covered]) -> AnyView {
        let cells = range.flat_map(|index| {
            let row = &self.rows[index];
            let is_covered = |side: usize, line: &Option<Line>| {
                line.as_ref().is_some_and(|line| {
                    highlighted.iter().any(|covered| covered.numbers[side].contains(&line.number))
                })
            };
            let takes_notes = self.marks.notes.is_some();
            let look = |side, line| lines::Look { is_highlighted: is_covered(side, line), takes_notes };
            lines::cells(row, [look(0, &row.left), look(1, &row.right)])
        });
        cells.collect_view().into_any()
    }

    fn parted(&self, all: Range<usize>, at: usize) -> AnyView {
        let row = &self.rows[at];
        let note = |line: LineRef| {
            let class = format!("diff-note {} {}", line.side, if row.changed { "changed" } else { "" });
            view! {
                <div class=class on:keydown=move |event| leave_note(&event, line).unwrap_or_default()>
                    {self.marks.notes.map(|notes| notes.note.run(line))}
                </div>
            }
        };
        let piece = |range: Range<usize>| (!range.is_empty()).then(|| self.piece(range, Parting::AtNotes));
        let notes = lines_of(row).map(note).collect_view();
        (piece(all.start..at), self.piece(at..at + 1, Parting::Never), notes, piece(at + 1..all.end))
            .into_any()
    }
}
