//! Quoting a range of a diff's rows, for a comment to keep.

use assay_model::{
    Error, Keyword, Result,
    diff::{Block, Diff},
    experiments::{DiffSide, LineRef, MAX_COMMENT_ROWS},
};

use super::{Sides, layout::Side};

pub struct Quote {
    /// In the order of the rows.
    pub first: LineRef,
    pub last: LineRef,
    pub place: String,
    pub pointer: String,
    pub before: String,
    pub after: String,
}

const MAX_SNIPPET_BYTES: usize = 20_000;

impl Sides<'_> {
    pub fn quote(&self, one: LineRef, other: LineRef) -> Result<Quote> {
        let rows = row_numbers(&self.compare());
        let mut ends = [(self.row_of(&rows, one)?, one), (self.row_of(&rows, other)?, other)];
        ends.sort_by_key(|&(row, line)| (row, line.side));
        let [(top, first), (bottom, last)] = ends;
        let rows = &rows[top..=bottom];
        if rows.len() > MAX_COMMENT_ROWS {
            let message = format!("a comment covers at most {MAX_COMMENT_ROWS} rows, not {}", rows.len());
            return Err(Error::invalid(message).at("anchor"));
        }
        let before = snippet(&self.left, rows.iter().filter_map(|row| row[0]));
        let after = snippet(&self.right, rows.iter().filter_map(|row| row[1]));
        let [before, after] = around_difference(&before, &after, MAX_SNIPPET_BYTES);
        let side = self.side(first.side);
        let pointer = side.lines[first.number as usize - 1].pointer.to_string();
        Ok(Quote { first, last, place: side.places.describe(&pointer), pointer, before, after })
    }

    fn row_of(&self, rows: &[[Option<u32>; 2]], line: LineRef) -> Result<usize> {
        let column = usize::from(line.side == DiffSide::Right);
        rows.iter().position(|row| row[column] == Some(line.number)).ok_or_else(|| {
            let (side, lines) = (line.side.as_str(), self.side(line.side).lines.len());
            let message =
                format!("the {side} side of this diff has {lines} lines, so no line {}", line.number);
            Error::invalid(message).at("anchor")
        })
    }

    fn side(&self, side: DiffSide) -> &Side<'_> {
        match side {
            DiffSide::Left => &self.left,
            DiffSide::Right => &self.right,
        }
    }
}

/// At most about `limit` bytes of each text. Where one is longer, both start shortly before they differ.
pub fn around_difference(before: &str, after: &str, limit: usize) -> [String; 2] {
    let shared = before.bytes().zip(after.bytes()).take_while(|(one, other)| one == other).count();
    let is_cut = before.len().max(after.len()) > limit && before != after;
    let start = if is_cut { before.floor_char_boundary(shared.saturating_sub(limit / 4)) } else { 0 };
    [before, after].map(|text| {
        let end = text.floor_char_boundary(start + limit);
        let mark = |is_cut| if is_cut { "…" } else { "" };
        format!("{}{}{}", mark(start > 0), &text[start..end], mark(end < text.len()))
    })
}

/// Every row, folded or not, as its line numbers on the left and on the right.
fn row_numbers(diff: &Diff) -> Vec<[Option<u32>; 2]> {
    let mut rows = Vec::new();
    for block in &diff.blocks {
        match block {
            Block::Hunk(hunk) => rows.extend(
                hunk.rows.iter().map(|row| [&row.left, &row.right].map(|line| Some(line.as_ref()?.number))),
            ),
            Block::Fold(fold) => rows.extend(
                (fold.left_start..)
                    .zip(fold.right_start..)
                    .take(fold.lines.len())
                    .map(|(left, right)| [Some(left), Some(right)]),
            ),
        }
    }
    rows
}

fn snippet(side: &Side, numbers: impl Iterator<Item = u32>) -> String {
    let lines: Vec<_> = numbers.map(|number| &side.lines[number as usize - 1]).collect();
    let margin = lines.iter().map(|line| line.indent).min().unwrap_or(0);
    let indented = lines.iter().map(|line| "  ".repeat((line.indent - margin).into()) + &line.text);
    indented.collect::<Vec<_>>().join("\n")
}
