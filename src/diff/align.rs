//! Finds the items that two sequences share, in order and in bounded time.

use std::{
    collections::HashMap,
    hash::Hash,
    ops::Range,
    time::{Duration, Instant},
};

use similar::{
    DiffOp,
    algorithms::{Capture, myers},
};

/// Positions on the left and on the right that belong together.
pub type Pair = (usize, usize);

/// A stretch of the left side, and the stretch of the right side that takes its place.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub left: Range<usize>,
    pub right: Range<usize>,
}

/// Holds the time that one comparison may spend on searches that can turn quadratic. When it is
/// used up, results stay correct and become coarser.
pub struct Aligner {
    time_left: Duration,
}

/// Up to this many items, an exact search is cheap enough to need no deadline.
const ALWAYS_EXACT: usize = 128;
/// Fewer unique items than this may be a moved line among repeated ones, and would mislead.
const FEWEST_ANCHORS: usize = 8;
const DEEPEST_SPLIT: usize = 4;

impl Default for Aligner {
    fn default() -> Self {
        Self { time_left: Duration::from_secs(1) }
    }
}

impl Aligner {
    /// Pairs of equal items, ascending on both sides.
    pub fn matches<T: Hash + Eq>(&mut self, left: &[T], right: &[T]) -> Vec<Pair> {
        self.split(left, right, 0)
    }

    pub fn changes<T: Hash + Eq>(&mut self, left: &[T], right: &[T]) -> Vec<Change> {
        let matches = self.matches(left, right);
        let gaps = walk(&matches, left.len(), right.len()).map(|(gap, _)| gap);
        gaps.filter(|gap| !gap.left.is_empty() || !gap.right.is_empty()).collect()
    }

    fn split<T: Hash + Eq>(&mut self, left: &[T], right: &[T], depth: usize) -> Vec<Pair> {
        let head = left.iter().zip(right).take_while(|(a, b)| a == b).count();
        let ends = left[head..].iter().rev().zip(right[head..].iter().rev());
        let tail = ends.take_while(|(a, b)| a == b).count();
        let (left_end, right_end) = (left.len() - tail, right.len() - tail);
        let middle = self.middle(&left[head..left_end], &right[head..right_end], depth);

        let mut pairs: Vec<Pair> = (0..head).map(|index| (index, index)).collect();
        pairs.extend(middle.into_iter().map(|(a, b)| (head + a, head + b)));
        pairs.extend((left_end..left.len()).zip(right_end..));
        pairs
    }

    /// The patience method: items that occur once on each side cut the problem into small ones.
    fn middle<T: Hash + Eq>(&mut self, left: &[T], right: &[T], depth: usize) -> Vec<Pair> {
        if left.is_empty() || right.is_empty() {
            return Vec::new();
        }
        if left.len() + right.len() <= ALWAYS_EXACT {
            return exact(left, right, None);
        }
        let census = Census::take(left, right);
        let anchors = heaviest_chain(&census.unique_pairs(), right.len());
        if anchors.len() < FEWEST_ANCHORS || depth == DEEPEST_SPLIT {
            return self.search(&census);
        }
        let mut pairs = Vec::new();
        for (gap, anchor) in walk(&anchors, left.len(), right.len()) {
            let (left_start, right_start) = (gap.left.start, gap.right.start);
            let inner = self.split(&left[gap.left], &right[gap.right], depth + 1);
            pairs.extend(inner.into_iter().map(|(a, b)| (left_start + a, right_start + b)));
            pairs.extend(anchor);
        }
        pairs
    }

    /// Leaves out what only one side has, which is nearly everything when the sides are unrelated.
    fn search(&mut self, census: &Census) -> Vec<Pair> {
        let [(left_positions, left), (right_positions, right)] = census.sides.each_ref().map(|side| {
            let shared = side.iter().copied().enumerate().filter(|&(_, id)| !census.counts[id].contains(&0));
            shared.unzip::<_, _, Vec<_>, Vec<_>>()
        });
        let started = Instant::now();
        let pairs = exact(&left, &right, Some(started + self.time_left));
        self.time_left = self.time_left.saturating_sub(started.elapsed());
        pairs.into_iter().map(|(a, b)| (left_positions[a], right_positions[b])).collect()
    }
}

/// Each pair with the gap before it, and at last the gap after them all. A gap may be empty.
pub fn walk(
    pairs: &[Pair],
    left_length: usize,
    right_length: usize,
) -> impl Iterator<Item = (Change, Option<Pair>)> {
    let mut next = (0, 0);
    pairs.iter().copied().map(Some).chain([None]).map(move |pair| {
        let (left, right) = pair.unwrap_or((left_length, right_length));
        let gap = Change { left: next.0..left, right: next.1..right };
        next = (left + 1, right + 1);
        (gap, pair)
    })
}

/// Of weighted pairs, those that ascend on both sides and weigh the most together. Candidates come
/// in ascending order of left position and, within one, in descending order of right position.
pub fn heaviest_chain(candidates: &[(Pair, usize)], right_length: usize) -> Vec<Pair> {
    // A Fenwick tree of the best chain (weight, last candidate) that ends before each right position.
    let mut tree = vec![(0, None); right_length + 1];
    let best_before = |tree: &[(usize, Option<usize>)], mut position: usize| {
        let mut best = (0, None);
        while position > 0 {
            best = best.max(tree[position]);
            position &= position - 1;
        }
        best
    };
    let mut previous = Vec::with_capacity(candidates.len());
    for (index, &((_, right), weight)) in candidates.iter().enumerate() {
        let (total, last) = best_before(&tree, right);
        previous.push(last);
        let mut position = right + 1;
        while position <= right_length {
            tree[position] = tree[position].max((total + weight, Some(index)));
            position += 1 << position.trailing_zeros();
        }
    }
    let backwards = std::iter::successors(best_before(&tree, right_length).1, |&index| previous[index]);
    let mut chain: Vec<Pair> = backwards.map(|index| candidates[index].0).collect();
    chain.reverse();
    chain
}

/// Both sides with a number for each distinct item, and how often each side has it.
struct Census {
    sides: [Vec<usize>; 2],
    counts: Vec<[usize; 2]>,
}

impl Census {
    fn take<T: Hash + Eq>(left: &[T], right: &[T]) -> Self {
        let mut ids = HashMap::new();
        let mut census = Self { sides: Default::default(), counts: Vec::new() };
        for (side, items) in [left, right].into_iter().enumerate() {
            for item in items {
                let id = *ids.entry(item).or_insert_with(|| {
                    census.counts.push([0, 0]);
                    census.counts.len() - 1
                });
                census.counts[id][side] += 1;
                census.sides[side].push(id);
            }
        }
        census
    }

    fn unique_pairs(&self) -> Vec<(Pair, usize)> {
        let mut on_right = vec![0; self.counts.len()];
        for (position, &id) in self.sides[1].iter().enumerate() {
            on_right[id] = position;
        }
        let unique = self.sides[0].iter().enumerate().filter(|&(_, &id)| self.counts[id] == [1, 1]);
        unique.map(|(position, &id)| ((position, on_right[id]), 1)).collect()
    }
}

fn exact<T: Eq>(left: &[T], right: &[T], deadline: Option<Instant>) -> Vec<Pair> {
    let mut capture = Capture::new();
    let Ok(()) = myers::diff_deadline(&mut capture, left, 0..left.len(), right, 0..right.len(), deadline);
    let equal = capture.ops().iter().filter(|operation| matches!(operation, DiffOp::Equal { .. }));
    equal.flat_map(|operation| operation.old_range().zip(operation.new_range())).collect()
}
