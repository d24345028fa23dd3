//! Nearest embeddings, by a forest of random splits: only vectors that share a leaf are compared.

use rayon::prelude::*;

use super::{
    super::{Unit, mix},
    Neighbours, keep_nearest,
};

const TREES: u64 = 8;
const LEAF: usize = 400;

/// Each of length 1. One that a model did not give is empty, and near nothing.
pub struct Vectors(Vec<Vec<f32>>);

impl Vectors {
    pub fn new(mut vectors: Vec<Vec<f32>>) -> Self {
        for vector in &mut vectors {
            let length = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
            vector.iter_mut().for_each(|number| *number /= length);
        }
        Self(vectors)
    }

    pub fn similarity(&self, one: Unit, other: Unit) -> f32 {
        dot(&self.0[one as usize], &self.0[other as usize]).min(1.0)
    }

    pub fn neighbours(&self, wanted: usize) -> Vec<Neighbours> {
        let mut lists = vec![Neighbours::new(); self.0.len()];
        for tree in 0..if self.0.len() > LEAF { TREES } else { 1 } {
            let mut units: Vec<Unit> = (0..self.0.len() as Unit).collect();
            for (unit, found) in self.search(&mut units, mix(tree + 1), wanted) {
                lists[unit as usize].extend(found);
                keep_nearest(&mut lists[unit as usize], wanted);
            }
        }
        lists
    }

    fn search(&self, units: &mut [Unit], seed: u64, wanted: usize) -> Vec<(Unit, Neighbours)> {
        if units.len() <= LEAF {
            let nearest = |&unit: &Unit| {
                let others = units.iter().filter(|&&other| other != unit);
                let mut found: Neighbours =
                    others.map(|&other| (other, self.similarity(unit, other))).collect();
                keep_nearest(&mut found, wanted);
                (unit, found.to_vec())
            };
            return units.par_iter().map(nearest).collect();
        }
        let [one, other] = [seed, mix(seed)].map(|draw| units[draw as usize % units.len()]);
        units.sort_by_cached_key(|&unit| {
            ((self.similarity(unit, one) - self.similarity(unit, other)) * 1e6) as i32
        });
        let (low, high) = units.split_at_mut(units.len() / 2);
        let (mut found, rest) = rayon::join(
            || self.search(low, mix(seed + 1), wanted),
            || self.search(high, mix(seed + 2), wanted),
        );
        found.extend(rest);
        found
    }
}

/// In separate lanes, which the compiler can run side by side.
fn dot(one: &[f32], other: &[f32]) -> f32 {
    let ((one, one_rest), (other, other_rest)) = (one.as_chunks::<16>(), other.as_chunks::<16>());
    let mut lanes = [0.0_f32; 16];
    for (one, other) in one.iter().zip(other) {
        (0..16).for_each(|lane| lanes[lane] += one[lane] * other[lane]);
    }
    lanes.into_iter().chain(one_rest.iter().zip(other_rest).map(|(one, other)| one * other)).sum()
}
