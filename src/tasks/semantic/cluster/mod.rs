//! SemCluster. Each round fits the judge's reliability, folds all answers into clusters, and deals what is in doubt.

mod evidence;
mod explain;
mod fold;
mod odds;
mod questions;

use assay_model::Result;

use self::{evidence::Evidence, odds::Odds};
use super::{
    Answer, Gate, Hand, Strategy, Unit,
    index::{EXHAUSTIVE_UNITS, Index},
    most_hands,
    packing::{Packing, pack},
    ration::{FREE_CALLS, Ration},
};

pub use fold::Clusters;

/// Of the least yield of a hand: a question that is worth less is not packed.
const LEAST_QUESTION: f32 = 0.005;
/// A round works through the whole table, which is not worth it for less than one new hand to so many earlier ones.
const LAST_ROUND: usize = 500;

#[derive(Clone, Copy)]
pub struct Settings {
    pub hand_size: usize,
    pub confidence_threshold: f32,
    /// A hand is dealt if it is expected to settle this many matches.
    pub min_yield: f32,
    pub max_passes: f64,
}

pub struct Clustering {
    pub index: Index,
    settings: Settings,
    gate: Option<Gate>,
    evidence: Evidence,
    odds: Odds,
    ration: Ration,
    pub clusters: Clusters,
}

/// A table whose every pair is a candidate gets enough calls for them all to meet.
pub fn most_calls(units: usize, hand_size: usize, max_passes: f64) -> usize {
    let to_meet_all =
        if units <= EXHAUSTIVE_UNITS { 2 * units * units / (hand_size * (hand_size - 1)) } else { 0 };
    most_hands(units, hand_size, max_passes).max(to_meet_all)
}

impl Clustering {
    pub fn new(mut index: Index, mut gate: Option<Gate>, settings: Settings) -> Result<Self> {
        if let Some(gate) = &mut gate {
            index.apply(gate)?;
        }
        let (evidence, clusters) = (Evidence::new(index.units()), Clusters::apart(index.units()));
        Ok(Self {
            index,
            settings,
            gate,
            evidence,
            odds: Odds::default(),
            ration: Ration::default(),
            clusters,
        })
    }

    pub fn was_shown(&self, unit: Unit) -> bool {
        self.evidence.times_shown(unit) > 0
    }

    pub fn into_clusters(self) -> Clusters {
        self.clusters
    }

    /// Every unit can be shown in the few calls that are not rationed.
    fn is_small(&self) -> bool {
        self.index.units() <= FREE_CALLS * self.settings.hand_size
    }
}

impl Strategy for Clustering {
    fn learn(&mut self, answers: Vec<Answer>) -> Result<()> {
        self.evidence.add(&answers, &self.index, self.gate.as_mut())?;
        self.odds = Odds::fit(&self.evidence, &self.index);
        self.clusters = self.fold();
        Ok(())
    }

    fn deal(&mut self, retired: &[bool]) -> Vec<Hand> {
        let Settings { hand_size, min_yield, max_passes, .. } = self.settings;
        let (units, dealt) = (self.index.units(), self.evidence.hands.len());
        let free = if self.is_small() { FREE_CALLS.saturating_sub(dealt) } else { 0 };
        let floor = if free > 0 { 0.0 } else { min_yield * LEAST_QUESTION };
        let hands = pack(self.questions(retired, floor), Packing { units, hand_size, appearances: 1 });
        let worthy = hands
            .into_iter()
            .enumerate()
            .take_while(|(place, (_, worth))| *place < free || *worth >= min_yield);
        let (mut hands, used) = (worthy.map(|(_, (hand, _))| hand).collect(), self.evidence.calls(hand_size));
        let is_new = |unit| self.evidence.times_shown(unit) == 0;
        self.ration.cut(&mut hands, used, units, is_new, |units| most_calls(units, hand_size, max_passes));
        if hands.len() < self.ration.spent(used) / LAST_ROUND { Vec::new() } else { hands }
    }

    /// Whole clusters: those of retired units, and those that a question about them, or a stop, leaves in doubt.
    fn unchecked(&self, retired: &[bool], is_stopped: bool) -> Vec<bool> {
        let units = 0..self.index.units() as Unit;
        let cluster = |unit: Unit| self.clusters.of(unit) as usize;
        let mut is_retired = vec![false; retired.len()];
        units
            .clone()
            .filter(|&unit| retired[unit as usize])
            .for_each(|unit| is_retired[cluster(unit)] = true);
        let mut in_doubt = is_retired.clone();
        if is_stopped || retired.contains(&true) {
            let floor =
                if self.is_small() { 0.0 } else { self.settings.min_yield / self.settings.hand_size as f32 };
            for (one, other) in
                self.questions(&vec![false; retired.len()], floor).into_iter().map(|question| question.units)
            {
                if is_stopped || is_retired[cluster(one)] || is_retired[cluster(other)] {
                    (in_doubt[cluster(one)], in_doubt[cluster(other)]) = (true, true);
                }
            }
        }
        units.map(|unit| in_doubt[cluster(unit)]).collect()
    }
}
