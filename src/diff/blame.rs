//! Which of several authors changed each line of a document, and each one's share of the diff.

use std::hash::{DefaultHasher, Hash, Hasher};

use assay_model::diff::{Block, Diff, Hunk, Line, Row};
use serde_json::Value;

use super::{
    Sides,
    align::Aligner,
    layout::{self, CONTEXT, Key},
    lines::{self, SourceLine},
    touch::Touch,
};

/// A set of authors, numbered from 0 to 63.
type Authors = u64;

/// Follows a document through its edits.
pub struct Blame {
    aligner: Aligner,
    keys: Vec<Key<u64>>,
    /// For each line of the latest version: the first version's line that it stems from, and who changed it.
    current: Vec<(Option<usize>, Authors)>,
    /// For each line of the first version: who changed or removed it.
    original: Vec<Authors>,
}

impl Blame {
    pub fn new(document: &Value) -> Self {
        let keys = keys(&lines::of_json(document));
        let current = (0..keys.len()).map(|index| (Some(index), 0)).collect();
        Self { aligner: Aligner::default(), original: vec![0; keys.len()], keys, current }
    }

    /// `document` is as `touch` has left it.
    pub fn record(&mut self, document: &Value, touch: &Touch, author: usize) {
        let (old, new) = touch.splice(&self.keys, document);
        let (keys, author) = (keys(&new), 1 << author);
        let (before, mut after) = (&self.current[old.clone()], Vec::with_capacity(keys.len()));
        let mut kept_from = 0;
        for change in layout::changes(&mut self.aligner, &self.keys[old.clone()], &keys) {
            after.extend(&before[kept_from..change.left.start]);
            kept_from = change.left.end;
            let replaced = &before[change.left];
            for origin in replaced.iter().filter_map(|(origin, _)| *origin) {
                self.original[origin] |= author;
            }
            let earlier = replaced.iter().copied().chain(std::iter::repeat((None, 0)));
            after.extend(earlier.take(change.right.len()).map(|(origin, others)| (origin, others | author)));
        }
        after.extend(&before[kept_from..]);
        self.keys.splice(old.clone(), keys);
        self.current.splice(old, after);
    }

    #[cfg(test)]
    pub fn is_at(&self, document: &Value) -> bool {
        self.keys == keys(&lines::of_json(document))
    }

    /// Splits the diff from the first version to the latest by author. Lines keep their numbers, and a
    /// line that two authors changed is in both shares.
    pub fn shares(&self, sides: &Sides, diff: &Diff, authors: usize) -> Vec<Diff> {
        let mut shares = vec![Diff::default(); authors];
        for block in &diff.blocks {
            let Block::Hunk(Hunk { rows, .. }) = block else { continue };
            let owners = self.owners(rows, 1 << (authors - 1));
            for (author, share) in shares.iter_mut().enumerate() {
                add_share(share, sides, rows, &owners, 1 << author);
            }
        }
        shares
    }

    /// Who changed each side of each row. Equal lines can be aligned in more than one way, so a changed
    /// line may have no author of its own. It then goes with the nearest row that has, or else to `nobody`.
    fn owners(&self, rows: &[Row], nobody: Authors) -> Vec<[Authors; 2]> {
        let index = |line: &Option<Line>| line.as_ref().map(|line| line.number as usize - 1);
        let known = |row: &Row| match row.changed {
            true => [
                index(&row.left).map_or(0, |index| self.original[index]),
                index(&row.right).map_or(0, |index| self.current[index].1),
            ],
            false => [0, 0],
        };
        let mut owners: Vec<_> = rows.iter().map(known).collect();
        let owned: Vec<(usize, Authors)> =
            owners.iter().map(|[left, right]| left | right).enumerate().filter(|row| row.1 != 0).collect();
        for (position, row) in rows.iter().enumerate().filter(|(_, row)| row.changed) {
            let next = owned.partition_point(|(other, _)| *other < position);
            let neighbours = owned[next.saturating_sub(1)..].iter().take(2);
            let nearest = neighbours.min_by_key(|(other, _)| other.abs_diff(position));
            for (owner, line) in owners[position].iter_mut().zip([&row.left, &row.right]) {
                if *owner == 0 && line.is_some() {
                    *owner = nearest.map_or(nobody, |(_, authors)| *authors);
                }
            }
        }
        owners
    }
}

/// Adds an author's rows of one hunk, each with the unchanged rows around it.
fn add_share(share: &mut Diff, sides: &Sides, rows: &[Row], owners: &[[Authors; 2]], author: Authors) {
    let mut shown: Vec<usize> = Vec::new();
    for own in (0..rows.len()).filter(|&index| (owners[index][0] | owners[index][1]) & author != 0) {
        let is_context = |row: &&Row| !row.changed;
        let above = rows[..own].iter().rev().take(CONTEXT).take_while(is_context).count();
        let below = rows[own + 1..].iter().take(CONTEXT).take_while(is_context).count();
        let unseen = shown.last().map_or(0, |last| last + 1);
        shown.extend((own - above).max(unseen)..=own + below);
    }
    for piece in shown.chunk_by(|index, next| index + 1 == *next) {
        let own_part = |&index: &usize| {
            let Row { changed, left, right } = &rows[index];
            let own = |line: &Option<Line>, owner| line.clone().filter(|_| !changed || owner & author != 0);
            Row { changed: *changed, left: own(left, owners[index][0]), right: own(right, owners[index][1]) }
        };
        let hunk = layout::hunk(&sides.left, &sides.right, piece.iter().map(own_part).collect());
        for row in hunk.rows.iter().filter(|row| row.changed) {
            share.removed += u32::from(row.left.is_some());
            share.added += u32::from(row.right.is_some());
        }
        share.blocks.push(Block::Hunk(hunk));
    }
}

/// Hashed, since the document changes under them.
fn keys(lines: &[SourceLine]) -> Vec<Key<u64>> {
    let hashed = |line| {
        let Key { indent, closes, content } = layout::key(line);
        let mut hasher = DefaultHasher::new();
        content.hash(&mut hasher);
        Key { indent, closes, content: hasher.finish() }
    };
    lines.iter().map(hashed).collect()
}
