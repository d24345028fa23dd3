//! What an answer is worth, learned from the run's own answers, with no labels.
//!
//! A pair is a match with a chance that is logistic in how similar it is, and how similar each unit's other
//! neighbours are. The judge misses a few matches, and takes some look-alikes for the same. Both parts are fitted
//! together by expectation-maximisation.

use super::{
    super::{
        Unit,
        index::{Index, Surroundings},
    },
    evidence::Evidence,
};
use crate::stats::{Matrix, dot};

const FEATURES: usize = 5;
/// Before any answer: a pair is likely if it is similar, and about the best that its units have.
const FIRST_WEIGHTS: [f64; FEATURES] = [-2.0, 7.0, 3.0, 2.0, -3.0];
/// How far the answers may move them, as a variance.
const WEIGHT_SPREAD: f64 = 9.0;
const MISS_RATE: f64 = 0.04;
/// The confusion that is assumed at first, and how many look-alikes that assumption is worth.
const FIRST_CONFUSION: (f64, f64) = (0.01, 30.0);
const MOST_CONFUSION: f64 = 0.15;
/// A confidence that says nothing either way.
const USUAL_CONFIDENCE: f64 = 0.9;
const TRUST_IN_CONFIDENCE: f64 = 0.6;
/// From this similarity on, a pair is as easy to confuse as any.
const LOOK_ALIKE: f32 = 0.35;
const FITTED_HANDS: usize = 600;
const ROUNDS: usize = 20;

pub struct Odds {
    weights: [f64; FEATURES],
    /// The chance that the judge calls two look-alikes the same.
    confusion: f64,
}

impl Default for Odds {
    fn default() -> Self {
        Self { weights: FIRST_WEIGHTS, confusion: FIRST_CONFUSION.0 }
    }
}

impl Odds {
    pub fn fit(evidence: &Evidence, index: &Index) -> Self {
        let statements = evidence.hands.iter().take(FITTED_HANDS).flat_map(|hand| hand.statements());
        let cases = statements.filter(|statement| statement.similarity > 0.03 || statement.same.is_some());
        let cases = Vec::from_iter(cases.map(|case| (features(index, case.units, case.similarity), case)));
        let mut odds = Self { confusion: MOST_CONFUSION / 3.0, ..Self::default() };
        for _ in 0..ROUNDS {
            let mut slope: [f64; FEATURES] = std::array::from_fn(|feature| {
                (FIRST_WEIGHTS[feature] - odds.weights[feature]) / WEIGHT_SPREAD
            });
            let mut curve = Matrix::filled(FEATURES, 0.0);
            (0..FEATURES).for_each(|feature| curve[(feature, feature)] = 1.0 / WEIGHT_SPREAD);
            let (mut confused, mut look_alikes) = (FIRST_CONFUSION.0 * FIRST_CONFUSION.1, FIRST_CONFUSION.1);
            for (features, case) in &cases {
                let before = dot(&odds.weights, features);
                let (prior, posterior) =
                    (chance(before), chance(before + odds.of_answer(case.similarity, case.same)));
                confused += if case.same.is_some() { 1.0 - posterior } else { 0.0 };
                look_alikes += (1.0 - posterior) * likeness(case.similarity);
                for (row, value) in features.iter().enumerate() {
                    slope[row] += (posterior - prior) * value;
                    let weight = (prior * (1.0 - prior)).max((posterior - prior).abs() / 4.0) * value;
                    (0..FEATURES).for_each(|column| curve[(row, column)] += weight * features[column]);
                }
            }
            odds.weights
                .iter_mut()
                .zip(curve.inverse().times(&slope))
                .for_each(|(weight, step)| *weight += step);
            odds.confusion = (confused / look_alikes).min(MOST_CONFUSION);
        }
        odds
    }

    /// The log-odds of a match, before any answer.
    pub fn before(&self, index: &Index, units: (Unit, Unit), similarity: f32) -> f64 {
        dot(&self.weights, &features(index, units, similarity))
    }

    /// What an answer adds to the log-odds. `same` is its confidence, if it is a "same".
    pub fn of_answer(&self, similarity: f32, same: Option<f32>) -> f64 {
        let confused = self.confusion * likeness(similarity);
        let log_odds = |confidence: f64| (confidence / (1.0 - confidence)).ln();
        match same {
            Some(confidence) => {
                let sureness =
                    log_odds(f64::from(confidence).clamp(0.01, 0.9999)) - log_odds(USUAL_CONFIDENCE);
                ((1.0 - MISS_RATE) / confused).ln() + sureness * TRUST_IN_CONFIDENCE
            }
            None => (MISS_RATE / (1.0 - confused)).ln(),
        }
    }
}

pub fn chance(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// How easily a pair is confused. A "same" on rows that look nothing alike is no slip of that kind.
fn likeness(similarity: f32) -> f64 {
    f64::from(similarity / LOOK_ALIKE).powi(2).clamp(0.01, 1.0)
}

fn features(index: &Index, (one, other): (Unit, Unit), similarity: f32) -> [f64; FEATURES] {
    let (one, other) = (index.surroundings(one), index.surroundings(other));
    // 0 for a unit's nearest neighbour, and -1 for a usual one.
    let standing = |unit: Surroundings| {
        ((similarity - unit.nearest) / (unit.nearest - unit.usual + 0.1)).clamp(-3.0, 0.0)
    };
    let standings = (standing(one), standing(other));
    [
        1.0,
        similarity,
        standings.0.max(standings.1),
        standings.0.min(standings.1),
        one.usual.midpoint(other.usual),
    ]
    .map(f64::from)
}
