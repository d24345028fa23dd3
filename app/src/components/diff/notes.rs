//! What a page attaches to a diff's lines.

use std::{ops::Range, sync::Arc};

use assay_model::{
    diff::Row,
    experiments::{Covered, DiffSide, LineIndex, LineRef},
};
use leptos::prelude::*;

/// The rows from one line to another.
#[derive(Clone, Copy, PartialEq)]
pub struct Passage {
    pub first: LineRef,
    pub last: LineRef,
}

/// What a person did with the + of a line.
#[derive(Clone, Copy)]
pub enum Pick {
    /// Its ends come in either order.
    Passage(Passage),
    /// A shift-click.
    ExtendTo(LineRef),
}

#[derive(Clone, Copy)]
pub struct Notes {
    /// Of the whole diff, also where only an excerpt is shown.
    pub index: StoredValue<LineIndex>,
    /// Each is highlighted, is never folded away, and has room for a note under its last line.
    pub passages: Signal<Vec<Passage>>,
    pub note: Callback<LineRef, AnyView>,
    pub on_pick: Callback<Pick>,
}

/// The number of a row, counted through the whole diff.
pub fn row_number(index: &LineIndex, row: &Row) -> Option<u32> {
    lines_of(row).find_map(|line| index.row(line))
}

impl Passage {
    pub fn in_diff(self, index: &LineIndex) -> Option<Covered> {
        index.cover(self.first, self.last)
    }
}

pub(super) fn lines_of(row: &Row) -> impl Iterator<Item = LineRef> {
    let sides = [(DiffSide::Left, &row.left), (DiffSide::Right, &row.right)];
    sides.into_iter().filter_map(|(side, line)| Some(LineRef { side, number: line.as_ref()?.number }))
}

/// A diff's notes as rows. Runs and folds read these signals; a line has none of its own.
#[derive(Clone, Copy)]
pub(super) struct Marks {
    pub notes: Option<Notes>,
    pub noted: Memo<Vec<Covered>>,
    /// What is being dragged over, or selected with Shift and the arrow keys.
    pub selected: RwSignal<Option<Passage>>,
}

impl Marks {
    pub fn new(notes: Option<Notes>) -> Self {
        let rows = |notes: Notes| {
            let passages = notes.passages.get();
            let index = notes.index.read_value();
            passages.into_iter().filter_map(|passage| passage.in_diff(&index)).collect()
        };
        let noted = Memo::new(move |_| notes.map(rows).unwrap_or_default());
        Self { notes, noted, selected: RwSignal::new(None) }
    }

    pub fn highlighted(self) -> Vec<Covered> {
        let selected = self.selected.get().and_then(|passage| self.locate(|index| passage.in_diff(index)));
        self.noted.get().into_iter().chain(selected).collect()
    }

    pub fn locate<T>(self, find: impl FnOnce(&LineIndex) -> Option<T>) -> Option<T> {
        find(&self.notes?.index.read_value())
    }

    /// Without notes, nothing is ever looked for, so any place will do.
    pub fn extent(self, row: &Row) -> Range<u32> {
        self.locate(|index| row_number(index, row)).map_or(0..0, |row| row..row + 1)
    }
}

/// The rows that each item of a list stands for, in order. A fold stands for many.
#[derive(Clone)]
pub(super) struct Extents(pub Arc<[Range<u32>]>);

impl Extents {
    /// Those of the items `among` that hold any of `rows`.
    pub fn holding(&self, rows: &Range<u32>, among: &Range<usize>) -> Option<Range<usize>> {
        let start = self.0.partition_point(|extent| extent.end <= rows.start).max(among.start);
        let end = self.0.partition_point(|extent| extent.start < rows.end).min(among.end);
        (start < end).then_some(start..end)
    }
}

/// Dividing at the middle one of many places keeps the tree of views shallow.
pub(super) fn middle<T>(mut places: Vec<T>, order: impl Fn(&T) -> usize) -> Option<T> {
    places.sort_by_key(order);
    let half = places.len() / 2;
    places.into_iter().nth(half)
}
