//! Which lines a range of a diff covers. Pages highlight by this, and comments quote by it.

use std::ops::Range;

use super::{DiffSide, LineRef};
use crate::diff::{Block, Diff};

/// Where each line of the left side is, and each of the right.
#[derive(Default)]
pub struct LineIndex([Vec<Position>; 2]);

#[derive(Clone, Copy)]
struct Position {
    /// In the split layout, from 0 through hunks and folds.
    row: u32,
    /// In the unified layout, where a run of changes has its removed lines first.
    unified: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Covered {
    /// From top to bottom.
    pub first: LineRef,
    pub last: LineRef,
    /// The numbers of its lines on the left and on the right.
    pub numbers: [Range<u32>; 2],
    pub rows: Range<u32>,
    /// That of `last`, which a comment goes under.
    pub last_row: u32,
}

impl LineIndex {
    pub fn of(diff: &Diff) -> Self {
        let (mut index, mut row, mut unified) = (Self::default(), 0, 0);
        let mut add_run = |rows: &[[bool; 2]], is_changed: bool| {
            for (side, positions) in index.0.iter_mut().enumerate() {
                let present = (row..).zip(rows).filter(|(_, has)| has[side]);
                let before = positions.len();
                positions.extend(present.zip(unified..).map(|((row, _), unified)| Position { row, unified }));
                if is_changed || side == 1 {
                    unified += (positions.len() - before) as u32;
                }
            }
            row += rows.len() as u32;
        };
        for block in &diff.blocks {
            match block {
                Block::Hunk(hunk) => {
                    for run in hunk.rows.chunk_by(|one, next| one.changed == next.changed) {
                        let rows =
                            Vec::from_iter(run.iter().map(|row| [row.left.is_some(), row.right.is_some()]));
                        add_run(&rows, run[0].changed);
                    }
                }
                Block::Fold(fold) => add_run(&vec![[true; 2]; fold.lines.len()], false),
            }
        }
        index
    }

    pub fn row(&self, line: LineRef) -> Option<u32> {
        Some(self.position(line)?.row)
    }

    /// A range on one side takes its rows whole. One that changes sides goes by the unified layout, in which
    /// it is unbroken.
    pub fn cover(&self, one: LineRef, other: LineRef) -> Option<Covered> {
        let order =
            |position: &Position| if one.side == other.side { position.row } else { position.unified };
        let mut ends = [(order(&self.position(one)?), one), (order(&self.position(other)?), other)];
        ends.sort_by_key(|&(place, line)| (place, line.side));
        let [(top, first), (bottom, last)] = ends;
        let places = self.0.each_ref().map(|side| {
            side.partition_point(|line| order(line) < top)..side.partition_point(|line| order(line) <= bottom)
        });
        let lines = || self.0.iter().zip(places.clone()).map(|(side, places)| &side[places]);
        let start = lines().filter_map(|lines| Some(lines.first()?.row)).min()?;
        let end = lines().filter_map(|lines| Some(lines.last()?.row)).max()? + 1;
        let numbers = places.clone().map(|places| places.start as u32 + 1..places.end as u32 + 1);
        Some(Covered { first, last, numbers, rows: start..end, last_row: self.row(last)? })
    }

    fn position(&self, line: LineRef) -> Option<Position> {
        self.0[usize::from(line.side == DiffSide::Right)].get(line.number.checked_sub(1)? as usize).copied()
    }
}
