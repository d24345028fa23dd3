//! A run of rows that are all changed or all unchanged. In a unified diff, its removed lines come first.
//!
//! A run parts once at each row that gets a note. So a new note never disturbs one that is being written.

use std::{ops::Range, sync::Arc};

use assay_model::{diff::Row, experiments::LineRef};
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
    Whole { highlighted: Vec<Range<usize>> },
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
        let last_row =
            |rows: &Range<u32>| Some(self.extents.holding(&(rows.end - 1..rows.end), &among)?.start);
        let noted = self.marks.noted.read().iter().filter_map(last_row).collect();
        if let Some(row) = middle(noted, |row| *row).filter(|_| parting == Parting::AtNotes) {
            return Shape::PartedAt(row);
        }
        let highlighted = self.marks.highlighted();
        let highlighted = highlighted.iter().filter_map(|rows| self.extents.holding(rows, &among)).collect();
        Shape::Whole { highlighted }
    }

    fn cells(&self, range: Range<usize>, highlighted: &[Range<usize>]) -> AnyView {
        let cells = range.flat_map(|index| {
            let is_highlighted = highlighted.iter().any(|rows| rows.contains(&index));
            let look = lines::Look { is_highlighted, takes_notes: self.marks.notes.is_some() };
            lines::cells(&self.rows[index], look)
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
