//! Each unit's nearest neighbours, by letters and optionally by embeddings.

mod lexical;
mod vectors;

use assay_model::Result;
use rayon::prelude::*;

use self::lexical::Lexical;
use super::{Gate, Unit, ordered};

pub use vectors::Vectors;

/// Among so few, every pair is a candidate, even without a letter in common.
pub const EXHAUSTIVE_UNITS: usize = 60;

pub struct Index {
    /// By their units, the lower first.
    pub candidates: Vec<Candidate>,
    lexical: Lexical,
    vectors: Option<Vectors>,
    surroundings: Vec<Surroundings>,
}

#[derive(Clone, Copy)]
pub struct Candidate {
    pub units: (Unit, Unit),
    pub similarity: f32,
    pub is_admitted: bool,
}

/// How similar a unit's neighbours are to it.
#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    pub nearest: f32,
    pub usual: f32,
}

type Neighbours = Vec<(Unit, f32)>;

impl Index {
    /// `fields` gives a unit's texts.
    pub fn new<'a, F: Iterator<Item = &'a str>>(
        units: usize,
        fields: impl Fn(usize) -> F + Sync,
        vectors: Option<Vectors>,
        neighbours: usize,
    ) -> Self {
        let lexical = Lexical::new(units, fields);
        let mut lists = lexical.neighbours(neighbours);
        let mut index = Self { candidates: Vec::new(), lexical, vectors, surroundings: Vec::new() };
        let by_meaning = index.vectors.as_ref().map(|vectors| vectors.neighbours(neighbours));
        if by_meaning.is_some() || units <= EXHAUSTIVE_UNITS {
            lists.par_iter_mut().enumerate().for_each(|(unit, list)| {
                list.extend(by_meaning.iter().flat_map(|lists| &lists[unit]));
                if units <= EXHAUSTIVE_UNITS {
                    list.extend((0..units).filter(|&other| other != unit).map(|other| (other as Unit, 0.0)));
                }
                list.iter_mut().for_each(|(other, value)| *value = index.similarity(unit as Unit, *other));
                keep_nearest(list, EXHAUSTIVE_UNITS.max(2 * neighbours));
            });
        }
        let surroundings = |list: &Neighbours| Surroundings {
            nearest: list.first().map_or(0.0, |first| first.1),
            usual: list.iter().take(neighbours).map(|neighbour| neighbour.1).sum::<f32>() / neighbours as f32,
        };
        index.surroundings = lists.iter().map(surroundings).collect();
        index.candidates.reserve_exact(lists.iter().map(Vec::len).sum());
        for (unit, list) in (0..).zip(lists) {
            let pair = |(other, similarity)| Candidate {
                units: ordered(unit, other),
                similarity,
                is_admitted: true,
            };
            index.candidates.extend(list.into_iter().map(pair));
        }
        index.candidates.par_sort_unstable_by_key(|pair| (pair.units, pair.similarity.to_bits()));
        index.candidates.dedup_by_key(|pair| pair.units);
        index.candidates.shrink_to_fit();
        index
    }

    pub fn units(&self) -> usize {
        self.surroundings.len()
    }

    pub fn is_exhaustive(&self) -> bool {
        self.units() <= EXHAUSTIVE_UNITS
    }

    /// From 0 to 1.
    pub fn similarity(&self, one: Unit, other: Unit) -> f32 {
        let letters = self.lexical.similarity(one, other);
        self.vectors
            .as_ref()
            .map_or(letters, |vectors| letters.midpoint(vectors.similarity(one, other).max(0.0)))
    }

    pub fn surroundings(&self, unit: Unit) -> Surroundings {
        self.surroundings[unit as usize]
    }

    /// Its pairs, and how many of them are admitted.
    pub fn tally(&self) -> (u64, u64) {
        (self.candidates.len() as u64, self.candidates.iter().filter(|pair| pair.is_admitted).count() as u64)
    }

    pub fn apply(&mut self, gate: &mut Gate) -> Result<()> {
        for some in self.candidates.chunks_mut(1 << 14) {
            let verdicts = gate(&Vec::from_iter(some.iter().map(|pair| pair.units)))?;
            some.iter_mut().zip(verdicts).for_each(|(pair, verdict)| pair.is_admitted = verdict);
        }
        Ok(())
    }
}

/// Leaves the nearest first, each once.
fn keep_nearest(list: &mut Neighbours, most: usize) {
    list.sort_unstable_by(nearer);
    list.dedup_by_key(|neighbour| neighbour.0);
    list.truncate(most);
}

fn nearer(one: &(Unit, f32), other: &(Unit, f32)) -> std::cmp::Ordering {
    other.1.total_cmp(&one.1).then(one.0.cmp(&other.0))
}
