//! Sets two sides' lines against each other in rows, and folds what is far from any change.

use std::{hash::Hash, ops::Range};

use assay_model::diff::{Block, Diff, Fold, FoldedLine, Hunk, Line, LineKind, Row, Span};

use super::{
    align::{Aligner, Change, walk},
    lines::SourceLine,
    pairing::{Sketch, best_pairs},
    place::Places,
    words,
};

pub struct Side<'a> {
    pub lines: Vec<SourceLine<'a>>,
    pub places: Places<'a>,
}

pub const CONTEXT: usize = 3;
const SHORTEST_FOLD: usize = 4;
/// The percentage of shared words from which a line counts as an edit of another.
const LEAST_LIKENESS: usize = 30;

pub fn compare(left: &Side, right: &Side) -> Diff {
    let mut layout =
        Layout { left, right, aligner: Aligner::default(), diff: Diff::default(), rows: Vec::new() };
    let [left_keys, right_keys] = [left, right].map(|side| side.lines.iter().map(key).collect::<Vec<_>>());
    let changes = changes(&mut layout.aligner, &left_keys, &right_keys);

    if changes.is_empty() && !left.lines.is_empty() {
        layout.fold(0..left.lines.len(), 0);
    } else if !changes.is_empty() {
        let (mut next, mut context_after) = ((0, 0), 0);
        for change in changes {
            layout.unchanged(next.0..change.left.start, next.1, context_after, CONTEXT);
            (next, context_after) = ((change.left.end, change.right.end), CONTEXT);
            layout.changed(change);
        }
        layout.unchanged(next.0..left.lines.len(), next.1, CONTEXT, 0);
        layout.close_hunk();
    }
    layout.diff
}

/// What makes two lines the same. A pointer does not: it changes with every insertion above.
#[derive(PartialEq, Eq, Hash)]
pub struct Key<T> {
    pub indent: u16,
    pub closes: bool,
    pub content: T,
}

pub fn key<'a>(line: &'a SourceLine) -> Key<(LineKind, &'a str)> {
    let closes = line.kind == LineKind::Syntax && matches!(&*line.text, "}" | "]");
    Key { indent: line.indent, closes, content: (line.kind, &line.text) }
}

pub fn changes<T: Hash + Eq>(aligner: &mut Aligner, left: &[Key<T>], right: &[Key<T>]) -> Vec<Change> {
    let mut changes = aligner.changes(left, right);
    slide_to_whole_values(&mut changes, left, right);
    changes
}

pub fn hunk(left: &Side, right: &Side, rows: Vec<Row>) -> Hunk {
    let place = (rows.iter().filter(|row| row.changed))
        .flat_map(|row| [(right, &row.right), (left, &row.left)])
        .filter_map(|(side, line)| Some(side.places.describe(&line.as_ref()?.pointer)))
        .find(|place| !place.is_empty());
    Hunk { place: place.unwrap_or_default(), rows }
}

/// Array items begin and end alike, so an inserted one could as well be marked from its middle to
/// the middle of the next. Of the equivalent positions, this takes the one that starts a value.
fn slide_to_whole_values<T: Eq>(changes: &mut [Change], left: &[Key<T>], right: &[Key<T>]) {
    for index in 0..changes.len() {
        let floor = index.checked_sub(1).map_or(0, |previous| changes[previous].left.end);
        let ceiling = changes.get(index + 1).map_or(left.len(), |next| next.left.start);
        let change = &mut changes[index];
        let (lines, Range { start, end }) = match (change.left.is_empty(), change.right.is_empty()) {
            (true, _) => (right, change.right.clone()),
            (_, true) => (left, change.left.clone()),
            _ => continue,
        };
        let up = (1..=change.left.start - floor).take_while(|by| lines[start - by] == lines[end - by]);
        let down = (0..ceiling - change.left.end).take_while(|by| lines[start + by] == lines[end + by]);
        let best = (start - up.count()..=start + down.count())
            .min_by_key(|&first| (lines[first].indent, lines[first].closes, first.abs_diff(start)));
        let best = best.unwrap_or(start);
        for range in [&mut change.left, &mut change.right] {
            *range = range.start + best - start..range.end + best - start;
        }
    }
}

struct Layout<'a> {
    left: &'a Side<'a>,
    right: &'a Side<'a>,
    aligner: Aligner,
    diff: Diff,
    /// The hunk being built.
    rows: Vec<Row>,
}

impl Layout<'_> {
    /// Shows the first `head` and last `tail` of the lines, and folds the rest if it is worth it.
    fn unchanged(&mut self, left: Range<usize>, right_start: usize, head: usize, tail: usize) {
        let on_right = |index| index - left.start + right_start;
        let row = |index| Row {
            changed: false,
            left: Some(line(self.left, index, [])),
            right: Some(line(self.right, on_right(index), [])),
        };
        if left.len() < head + SHORTEST_FOLD + tail {
            self.rows.extend(left.clone().map(row));
            return;
        }
        let folded = left.start + head..left.end - tail;
        let below = (folded.end..left.end).map(row).collect();
        self.rows.extend((left.start..folded.start).map(row));
        self.close_hunk();
        self.fold(folded.clone(), on_right(folded.start));
        self.rows = below;
    }

    fn changed(&mut self, Change { left, right }: Change) {
        self.diff.removed += left.len() as u32;
        self.diff.added += right.len() as u32;
        let (removed, added) = (&self.left.lines[left.clone()], &self.right.lines[right.clone()]);
        let pairs = if removed.len() * added.len() > 1 {
            let [old, new] = [removed, added]
                .map(|lines| lines.iter().map(|line| Sketch::of(&line.text)).collect::<Vec<_>>());
            best_pairs(old.len(), new.len(), |a, b| {
                let likeness = old[a].likeness(&new[b]);
                (removed[a].kind == added[b].kind && likeness >= LEAST_LIKENESS).then_some(likeness)
            })
        } else {
            Vec::new()
        };
        for (mut gap, pair) in walk(&pairs, removed.len(), added.len()) {
            let side_by_side = std::iter::repeat_with(|| (gap.left.next(), gap.right.next()));
            let unpaired = side_by_side.take_while(|&row| row != (None, None));
            for (a, b) in unpaired.chain(pair.map(|(a, b)| (Some(a), Some(b)))) {
                self.changed_row(a.map(|a| left.start + a), b.map(|b| right.start + b));
            }
        }
    }

    fn changed_row(&mut self, left: Option<usize>, right: Option<usize>) {
        let marks = left.zip(right).map(|(left, right)| {
            word_marks(&mut self.aligner, &self.left.lines[left], &self.right.lines[right])
        });
        let marks = marks.unwrap_or_default();
        self.rows.push(Row {
            changed: true,
            left: left.map(|index| line(self.left, index, marks.iter().map(|mark| mark.left.clone()))),
            right: right.map(|index| line(self.right, index, marks.iter().map(|mark| mark.right.clone()))),
        });
    }

    fn fold(&mut self, left: Range<usize>, right_start: usize) {
        let lines = self.left.lines[left.clone()].iter().map(|line| FoldedLine {
            indent: line.indent,
            kind: line.kind,
            text: line.text.to_string(),
        });
        self.diff.blocks.push(Block::Fold(Fold {
            left_start: left.start as u32 + 1,
            right_start: right_start as u32 + 1,
            lines: lines.collect(),
        }));
    }

    fn close_hunk(&mut self) {
        let rows = std::mem::take(&mut self.rows);
        if !rows.is_empty() {
            self.diff.blocks.push(Block::Hunk(hunk(self.left, self.right, rows)));
        }
    }
}

/// None where the lines have so little in common that marks would only be noise.
fn word_marks(aligner: &mut Aligner, left: &SourceLine, right: &SourceLine) -> Vec<Change> {
    if left.kind != right.kind {
        return Vec::new();
    }
    let (left, right) = (&*left.text, &*right.text);
    let marks = words::changes(aligner, left, right);
    let letters = |text: &str| text.chars().filter(|letter| letter.is_alphanumeric()).count();
    let (on_left, on_right) = (letters(left), letters(right));
    let shared = on_left - marks.iter().map(|mark| letters(&left[mark.left.clone()])).sum::<usize>();
    let related = if shared == 0 { left.trim() == right.trim() } else { shared * 5 >= on_left.min(on_right) };
    if related { marks } else { Vec::new() }
}

fn line(side: &Side, index: usize, marks: impl IntoIterator<Item = Range<usize>>) -> Line {
    let SourceLine { indent, kind, text, pointer } = &side.lines[index];
    let span = |range: Range<usize>, changed| Span { text: text[range].to_owned(), changed };
    let (mut spans, mut position) = (Vec::new(), 0);
    for mark in marks.into_iter().filter(|mark| !mark.is_empty()) {
        spans.extend([span(position..mark.start, false), span(mark.clone(), true)]);
        position = mark.end;
    }
    spans.push(span(position..text.len(), false));
    spans.retain(|span| !span.text.is_empty());
    Line { number: index as u32 + 1, indent: *indent, kind: *kind, pointer: pointer.to_string(), spans }
}
