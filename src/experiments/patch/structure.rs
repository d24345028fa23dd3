//! Works out which members and items were added, removed or replaced between two values.

use serde_json::Value;

use super::path::{Path, Step};
use crate::diff::{
    align::{Aligner, Pair, walk},
    pairing::{Sketch, best_pairs},
};

pub enum Difference<'a> {
    Added(&'a Value),
    /// Added at the end of an array.
    Appended(&'a Value),
    Removed,
    /// Never two objects or two arrays: those are compared inside.
    Replaced {
        old: &'a Value,
        new: &'a Value,
    },
}

/// In order: each path holds once the differences before it have been applied.
pub fn differences<'a>(aligner: &mut Aligner, old: &'a Value, new: &'a Value) -> Vec<(Path, Difference<'a>)> {
    let mut comparison = Comparison { aligner, found: Vec::new() };
    comparison.values(Path::default(), old, new);
    comparison.found
}

struct Comparison<'a, 'b> {
    aligner: &'b mut Aligner,
    found: Vec<(Path, Difference<'a>)>,
}

impl<'a> Comparison<'a, '_> {
    fn values(&mut self, path: Path, old: &'a Value, new: &'a Value) {
        match (old, new) {
            (Value::Object(old), Value::Object(new)) => {
                let member = |key: &String| path.child(Step::Key(key.clone()));
                for (key, old) in old {
                    match new.get(key) {
                        Some(new) => self.values(member(key), old, new),
                        None => self.found.push((member(key), Difference::Removed)),
                    }
                }
                let added = new.iter().filter(|(key, _)| !old.contains_key(*key));
                self.found.extend(added.map(|(key, value)| (member(key), Difference::Added(value))));
            }
            _ if old == new => {}
            (Value::Array(old), Value::Array(new)) => self.arrays(&path, old, new),
            _ => self.found.push((path, Difference::Replaced { old, new })),
        }
    }

    /// Items before the one in hand are already as in `new`, so paths use the indexes of `new`.
    fn arrays(&mut self, path: &Path, old: &'a [Value], new: &'a [Value]) {
        for block in self.aligner.changes(old, new) {
            let item = |offset| path.child(Step::Index(block.right.start + offset));
            let (removed, added) = (&old[block.left.clone()], &new[block.right.clone()]);
            for (gap, pair) in walk(&versions(removed, added), removed.len(), added.len()) {
                let at_end = block.left.start + gap.left.end == old.len() && !old.is_empty();
                let addition = if at_end { Difference::Appended } else { Difference::Added };
                self.found.extend(gap.left.map(|_| (item(gap.right.start), Difference::Removed)));
                self.found.extend(gap.right.map(|offset| (item(offset), addition(&added[offset]))));
                if let Some((before, after)) = pair {
                    self.values(item(after), &removed[before], &added[after]);
                }
            }
        }
    }
}

/// Pairs the items that are edits of each other. A user's message is never an edit of the system's.
fn versions(removed: &[Value], added: &[Value]) -> Vec<Pair> {
    if removed.is_empty() || added.is_empty() {
        return Vec::new();
    }
    let [old, new] = [removed, added]
        .map(|items| items.iter().map(|item| Sketch::of(&item.to_string())).collect::<Vec<_>>());
    best_pairs(old.len(), new.len(), |a, b| {
        let same_kind = ["role", "type"].iter().all(|key| removed[a].get(key) == added[b].get(key));
        // Squared, so that one close pair outweighs two that share little but their keys.
        same_kind.then(|| 1 + old[a].likeness(&new[b]).pow(2))
    })
}
