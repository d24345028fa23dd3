//! TF-IDF over words and their letter triples, searched through an inverted index from the rarest term up.

use std::cell::RefCell;

use rayon::prelude::*;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::{
    super::{Unit, mix},
    Neighbours, keep_nearest, nearer,
};

/// In a field with more terms than this, each counts for less, so that a description cannot drown a name.
const FULL_FIELD_TERMS: f32 = 50.0;
/// Above 1, rare terms such as model numbers count for more than in plain TF-IDF.
const RARITY: f32 = 1.25;
const MAX_FIELD_CHARACTERS: usize = 2_000;
/// How many entries of the inverted index one unit's search reads, which bounds its time.
const SEARCH_BUDGET: usize = 4_000;
/// Times the neighbours wanted: how many of a search's finds are then compared in full.
const SHORTLIST: usize = 3;

/// Each unit's terms with their weights, of length 1. Terms are numbered, and listed, from the rarest up.
pub struct Lexical {
    rows: Vec<Box<[(u32, f32)]>>,
    /// In how many units each term is.
    counts: Vec<u32>,
}

/// The units that hold each term.
struct Postings {
    starts: Vec<usize>,
    entries: Vec<(Unit, f32)>,
}

impl Lexical {
    pub fn new<'a, F: Iterator<Item = &'a str>>(units: usize, fields: impl Fn(usize) -> F + Sync) -> Self {
        let slots = (units * 512).next_power_of_two().clamp(1 << 16, 1 << 24);
        let mut rows: Vec<_> = (0..units).into_par_iter().map(|unit| terms(fields(unit), slots)).collect();
        let mut in_slot = vec![0_u32; slots];
        rows.iter().flatten().for_each(|&(slot, _)| in_slot[slot as usize] += 1);
        let mut used: Vec<(u32, u32)> =
            in_slot.iter().copied().zip(0..).filter(|&(count, _)| count > 0).collect();
        used.par_sort_unstable();
        (0..).zip(&used).for_each(|(term, &(_, slot))| in_slot[slot as usize] = term);
        let counts: Vec<u32> = used.into_iter().map(|(count, _)| count).collect();

        rows.par_iter_mut().for_each(|row| {
            for (term, weight) in row.iter_mut() {
                *term = in_slot[*term as usize];
                *weight *= ((units + 1) as f32 / counts[*term as usize] as f32).ln().powf(RARITY);
            }
            let length = row.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
            row.iter_mut().for_each(|(_, weight)| *weight /= length);
            row.sort_unstable_by_key(|&(term, _)| term);
        });
        Self { rows, counts }
    }

    pub fn similarity(&self, one: Unit, other: Unit) -> f32 {
        let (one, other) = (&self.rows[one as usize], &self.rows[other as usize]);
        let (mut left, mut right, mut sum) = (0, 0, 0.0_f32);
        while let (Some(this), Some(that)) = (one.get(left), other.get(right)) {
            sum += if this.0 == that.0 { this.1 * that.1 } else { 0.0 };
            (left, right) = (left + usize::from(this.0 <= that.0), right + usize::from(that.0 <= this.0));
        }
        sum.min(1.0)
    }

    pub fn neighbours(&self, wanted: usize) -> Vec<Neighbours> {
        let postings = Postings::new(self);
        let scratch = thread_local::ThreadLocal::new();
        let search = |unit| {
            let new = || RefCell::new((vec![0.0; self.rows.len()], vec![0.0; self.counts.len()]));
            let (scores, weights) = &mut *scratch.get_or(new).borrow_mut();
            let found = postings.search(self, unit, scores, wanted * SHORTLIST);
            self.compare(unit, found, weights, wanted)
        };
        (0..self.rows.len() as Unit).into_par_iter().map(search).collect()
    }

    /// `weights` is all zeros, before and after.
    fn compare(&self, unit: Unit, mut found: Neighbours, weights: &mut [f32], wanted: usize) -> Neighbours {
        let own = &self.rows[unit as usize];
        own.iter().for_each(|&(term, weight)| weights[term as usize] = weight);
        for (other, similarity) in &mut found {
            let products =
                self.rows[*other as usize].iter().map(|&(term, weight)| weight * weights[term as usize]);
            *similarity = products.sum::<f32>().min(1.0);
        }
        own.iter().for_each(|&(term, _)| weights[term as usize] = 0.0);
        keep_nearest(&mut found, wanted);
        found.to_vec()
    }
}

impl Postings {
    fn new(lexical: &Lexical) -> Self {
        let mut starts = vec![0; lexical.counts.len() + 1];
        // No search reads a term that nothing shares, or one past the budget unless the row has no rarer.
        let is_read = |row: &[(u32, f32)], term: u32| {
            let count = |term: u32| lexical.counts[term as usize] as usize;
            count(term) > 1
                && (count(term) <= SEARCH_BUDGET
                    || row.iter().find(|own| count(own.0) > 1).is_some_and(|own| own.0 == term))
        };
        let each = |visit: &mut dyn FnMut(Unit, u32, f32)| {
            for (unit, row) in (0..).zip(&lexical.rows) {
                row.iter()
                    .filter(|entry| is_read(row, entry.0))
                    .for_each(|&(term, weight)| visit(unit, term, weight));
            }
        };
        each(&mut |_, term, _| starts[term as usize + 1] += 1);
        (1..starts.len()).for_each(|term| starts[term] += starts[term - 1]);
        let (mut next, mut entries) = (starts.clone(), vec![(0, 0.0); starts[lexical.counts.len()]]);
        each(&mut |unit, term, weight| {
            entries[next[term as usize]] = (unit, weight);
            next[term as usize] += 1;
        });
        Self { starts, entries }
    }

    /// `scores` is all zeros, before and after.
    fn search(&self, lexical: &Lexical, unit: Unit, scores: &mut [f32], most: usize) -> Neighbours {
        let (mut found, mut left) = (Vec::with_capacity(SEARCH_BUDGET), SEARCH_BUDGET);
        for &(term, weight) in &lexical.rows[unit as usize] {
            let mut entries = &self.entries[self.starts[term as usize]..self.starts[term as usize + 1]];
            if entries.len() > left {
                if left < SEARCH_BUDGET {
                    break;
                }
                let own = entries.partition_point(|entry| entry.0 < unit);
                entries = &entries[own.saturating_sub(left / 2).min(entries.len() - left)..][..left];
            }
            left -= entries.len();
            for &(other, other_weight) in entries.iter().filter(|entry| entry.0 != unit) {
                let score = &mut scores[other as usize];
                if *score == 0.0 {
                    found.push((other, 0.0));
                }
                *score += weight * other_weight;
            }
        }
        found.iter_mut().for_each(|(other, score)| *score = std::mem::take(&mut scores[*other as usize]));
        if found.len() > most {
            found.select_nth_unstable_by(most, nearer);
            found.truncate(most);
        }
        found
    }
}

/// Each term's slot, once, with the most that any field gives it. Case, accents and punctuation do not count.
fn terms<'a>(fields: impl Iterator<Item = &'a str>, slots: usize) -> Box<[(u32, f32)]> {
    let (mut terms, mut word) = (Vec::with_capacity(256), Vec::new());
    let slot = |letters: &[char]| {
        (letters.iter().fold(0, |hash, &letter| mix(hash + u64::from(letter))) as usize & (slots - 1)) as u32
    };
    for field in fields {
        let start = terms.len();
        let plain = field.nfkd().take(MAX_FIELD_CHARACTERS).filter(|&letter| !is_combining_mark(letter));
        for letter in plain.flat_map(char::to_lowercase).chain([' ']) {
            if letter.is_alphanumeric() {
                word.extend(word.is_empty().then_some(' '));
                word.push(letter);
            } else if letter.is_whitespace() && !word.is_empty() {
                word.push(' ');
                terms.extend(word.windows(3).chain([&word[..]]).map(|letters| (slot(letters), 1.0_f32)));
                word.clear();
            }
        }
        let weight = (FULL_FIELD_TERMS / (terms.len() - start) as f32).min(1.0);
        terms[start..].iter_mut().for_each(|term| term.1 = weight);
    }
    terms.sort_unstable_by(nearer_within_slot);
    terms.dedup_by_key(|term| term.0);
    terms.as_slice().into()
}

fn nearer_within_slot(one: &(u32, f32), other: &(u32, f32)) -> std::cmp::Ordering {
    one.0.cmp(&other.0).then(other.1.total_cmp(&one.1))
}
