//! Quoting a range of a diff's rows, for a comment to keep.

use assay_model::{
    Error, Keyword, Result,
    experiments::{Covered, DiffSide, LineIndex, LineRef, MAX_COMMENT_ROWS},
};

use super::{Sides, layout::Side};

pub struct Quote {
    /// From top to bottom.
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
        for line in [one, other] {
            let (side, lines) = (line.side.as_str(), self.side(line.side).lines.len());
            if !(1..=lines).contains(&(line.number as usize)) {
                let message =
                    format!("the {side} side of this diff has {lines} lines, so no line {}", line.number);
                return Err(Error::invalid(message).at("anchor"));
            }
        }
        let covered = LineIndex::of(&self.compare()).cover(one, other);
        let Covered { first, last, numbers: [left, right], rows, .. } =
            covered.ok_or_else(|| Error::internal("a line is missing from its diff"))?;
        if rows.len() > MAX_COMMENT_ROWS {
            let message = format!("a comment covers at most {MAX_COMMENT_ROWS} rows, not {}", rows.len());
            return Err(Error::invalid(message).at("anchor"));
        }
        let (before, after) = (snippet(&self.left, left), snippet(&self.right, right));
        let [before, after] = around_difference(&before, &after, MAX_SNIPPET_BYTES);
        let side = self.side(first.side);
        let pointer = side.lines[first.number as usize - 1].pointer.to_string();
        Ok(Quote { first, last, place: side.places.describe(&pointer), pointer, before, after })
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

fn snippet(side: &Side, numbers: impl Iterator<Item = u32>) -> String {
    let lines: Vec<_> = numbers.map(|number| &side.lines[number as usize - 1]).collect();
    let margin = lines.iter().map(|line| line.indent).min().unwrap_or(0);
    let indented = lines.iter().map(|line| "  ".repeat((line.indent - margin).into()) + &line.text);
    indented.collect::<Vec<_>>().join("\n")
}
