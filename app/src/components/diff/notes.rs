//! What a page attaches to a diff's lines, and the one table that finds their rows.

use std::{ops::Range, sync::Arc};

use assay_model::{
    diff::{Block, Diff, Row},
    experiments::{DiffSide, LineRef},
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
    pub index: StoredValue<RowIndex>,
    /// Each is highlighted, is never folded away, and has room for a note under its last line.
    pub passages: Signal<Vec<Passage>>,
    pub note: Callback<LineRef, AnyView>,
    pub on_pick: Callback<Pick>,
}

/// The row of every line, counted from 0 through hunks and folds.
#[derive(Default)]
pub struct RowIndex {
    left: Vec<u32>,
    right: Vec<u32>,
}

impl RowIndex {
    pub fn of(diff: &Diff) -> Self {
        let (mut index, mut next) = (Self::default(), 0);
        let mut add = |has_left: bool, has_right: bool| {
            index.left.extend(has_left.then_some(next));
            index.right.extend(has_right.then_some(next));
            next += 1;
        };
        for block in &diff.blocks {
            match block {
                Block::Hunk(hunk) => {
                    hunk.rows.iter().for_each(|row| add(row.left.is_some(), row.right.is_some()))
                }
                Block::Fold(fold) => fold.lines.iter().for_each(|_| add(true, true)),
            }
        }
        index
    }

    pub fn line(&self, line: LineRef) -> Option<u32> {
        let rows = match line.side {
            DiffSide::Left => &self.left,
            DiffSide::Right => &self.right,
        };
        rows.get(line.number.checked_sub(1)? as usize).copied()
    }

    pub fn row(&self, row: &Row) -> Option<u32> {
        lines_of(row).find_map(|line| self.line(line))
    }

    pub fn rows(&self, passage: Passage) -> Option<Range<u32>> {
        let (one, other) = (self.line(passage.first)?, self.line(passage.last)?);
        Some(one.min(other)..one.max(other) + 1)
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
    pub noted: Memo<Vec<Range<u32>>>,
    /// What is being dragged over, or selected with Shift and the arrow keys.
    pub selected: RwSignal<Option<Passage>>,
}

impl Marks {
    pub fn new(notes: Option<Notes>) -> Self {
        let rows = |notes: Notes| {
            let passages = notes.passages.get();
            let index = notes.index.read_value();
            passages.into_iter().filter_map(|passage| index.rows(passage)).collect()
        };
        let noted = Memo::new(move |_| notes.map(rows).unwrap_or_default());
        Self { notes, noted, selected: RwSignal::new(None) }
    }

    pub fn highlighted(self) -> Vec<Range<u32>> {
        let selected = self.selected.get().and_then(|passage| self.locate(|index| index.rows(passage)));
        self.noted.get().into_iter().chain(selected).collect()
    }

    pub fn locate<T>(self, find: impl FnOnce(&RowIndex) -> Option<T>) -> Option<T> {
        find(&self.notes?.index.read_value())
    }

    /// Without notes, nothing is ever looked for, so any place will do.
    pub fn extent(self, row: &Row) -> Range<u32> {
        self.locate(|index| index.row(row)).map_or(0..0, |row| row..row + 1)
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
