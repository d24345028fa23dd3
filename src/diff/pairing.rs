//! Decides which items of a changed block are versions of each other.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::{
    align::{Pair, heaviest_chain},
    words,
};

/// A sample of a text's words, so that comparing two texts takes constant time.
pub struct Sketch(Vec<u64>);

const SAMPLED_BYTES: usize = 4096;
const SAMPLED_WORDS: usize = 64;
/// A block with up to this many possible pairs is searched in full; a larger one near its diagonal.
const FULL_SEARCH: usize = 4096;
const NARROWEST_REACH: usize = 8;

impl Sketch {
    pub fn of(text: &str) -> Self {
        let text = &text[..text.floor_char_boundary(SAMPLED_BYTES)];
        let words = words::split(text).into_iter().map(|(_, word)| word);
        let mut hashes: Vec<u64> = words
            .filter(|word| word.starts_with(char::is_alphanumeric))
            .map(|word| BuildHasherDefault::<DefaultHasher>::default().hash_one(word))
            .collect();
        hashes.sort_unstable();
        hashes.dedup();
        hashes.truncate(SAMPLED_WORDS);
        Self(hashes)
    }

    /// The share of words in common, from 0 to 100.
    pub fn likeness(&self, other: &Self) -> usize {
        let shared = self.0.iter().filter(|hash| other.0.binary_search(hash).is_ok()).count();
        200 * shared / (self.0.len() + other.0.len()).max(1)
    }
}

/// The ascending pairs with the highest total score. A pair without a score is never made.
pub fn best_pairs(
    left_length: usize,
    right_length: usize,
    score: impl Fn(usize, usize) -> Option<usize>,
) -> Vec<Pair> {
    let mut candidates = Vec::new();
    for left in 0..left_length {
        let reach = NARROWEST_REACH.max(FULL_SEARCH.max(right_length) / left_length);
        let diagonal = left * right_length / left_length;
        for right in (diagonal.saturating_sub(reach)..right_length.min(diagonal + reach + 1)).rev() {
            candidates.extend(score(left, right).map(|score| ((left, right), score)));
        }
    }
    heaviest_chain(&candidates, right_length)
}
