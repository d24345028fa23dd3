//! Which pairs are worth asking about: one for each two clusters that may belong together.

use rayon::prelude::*;

use super::{
    super::{Unit, packing::Question},
    Clustering,
    odds::{Odds, chance},
};

/// After this many hands on two clusters, their answers stand.
const MAX_VOTES: usize = 7;
/// How many members of each cluster are tried, to find two that have not met.
const MAX_WITNESSES: usize = 8;
const OWED_LIKELIHOOD: f64 = 0.5;

impl Clustering {
    /// Leaves out what is worth less than `floor`.
    pub(super) fn questions(&self, retired: &[bool], floor: f32) -> Vec<Question> {
        let clusters = &self.clusters;
        let singles =
            (0..self.index.units() as Unit).filter(|&unit| clusters.members(unit).len() == 1).count();
        // Where nearly every unit has found a partner, one that has not probably has one too.
        let loneliness = (self.index.units() as f32 / (singles + 1) as f32).clamp(1.0, 30.0).sqrt();
        // More hangs on larger clusters.
        let stake = |(one, other): (Unit, Unit)| {
            let weight = |unit| match clusters.members(unit).len() {
                1 => loneliness,
                size => (size as f32).powf(0.25),
            };
            weight(one) * weight(other)
        };
        // However few matches the other rows had, one that no hand has held is owed a look at its likely partner.
        let is_owed = |units: (Unit, Unit), similarity| {
            let is_late =
                !(self.evidence.hands.is_empty() || (self.was_shown(units.0) && self.was_shown(units.1)));
            is_late && chance(Odds::default().before(&self.index, units, similarity)) > OWED_LIKELIHOOD
        };
        let is_free = |units: (Unit, Unit)| !retired[units.0 as usize] && !retired[units.1 as usize];
        let candidates =
            self.index.candidates.par_iter().filter(|pair| pair.is_admitted && is_free(pair.units));
        // A "same" that did not join is followed up even if the index never paired its units.
        let links = self.evidence.hands.par_iter().flat_map_iter(|hand| hand.statements());
        let links = links.filter(|link| link.same.is_some() && !link.is_gated);
        let mut pairs: Vec<(f32, (Unit, Unit), bool)> = candidates
            .map(|pair| (pair.units, pair.similarity, false))
            .chain(links.map(|link| (link.units, link.similarity, true)))
            .filter(|&(units, ..)| clusters.of(units.0) != clusters.of(units.1))
            .filter_map(|(units, similarity, is_link)| {
                let likelihood = chance(self.odds.before(&self.index, units, similarity)) as f32;
                let is_owed = is_owed(units, similarity);
                (is_link || is_owed || self.index.is_exhaustive() || likelihood * stake(units) >= floor)
                    .then_some((likelihood, units, is_owed))
            })
            .collect();
        pairs.par_sort_unstable_by_key(|&(likelihood, units, _)| {
            (clusters.between(units), !likelihood.to_bits(), units)
        });
        pairs.dedup_by_key(|pair| clusters.between(pair.1));

        let witnesses: Vec<Vec<Unit>> = (0..self.index.units() as Unit)
            .into_par_iter()
            .map(|unit| self.witnesses(unit, retired))
            .collect();
        let question = |(likelihood, units, is_owed): (f32, (Unit, Unit), bool)| {
            let tally = self.tally(clusters, units, Some((likelihood / (1.0 - likelihood)).ln().min(10.0)));
            let after = chance(tally.log_odds) as f32;
            let (likelihood, is_first) = match (tally.sames, tally.differents) {
                (0, 0) => (likelihood, true),
                (sames, differents) if sames + differents >= MAX_VOTES => return None,
                (0, differents) => (after.min(likelihood) * 0.5_f32.powi(differents as i32), false),
                _ => (after, false),
            };
            let [one, other] = [units.0, units.1].map(|unit| &witnesses[clusters.of(unit) as usize]);
            // Under a gate, only the pair that it admitted is sure to count.
            let admitted = (is_first && self.gate.is_some()).then_some(units).into_iter();
            let others = one.iter().flat_map(|&one| other.iter().map(move |&other| (one, other)));
            let mut choices = admitted.chain(others).filter(|&units| is_free(units));
            // Where one hand held them all, a second opinion can only come from the same members in another.
            let again =
                choices.clone().next().filter(|_| tally.is_thin && (tally.sames, tally.differents) == (1, 0));
            let units = choices.find(|units| !self.evidence.have_met(units.0, units.1)).or(again)?;
            let least = if is_first && (is_owed || self.index.is_exhaustive()) {
                self.settings.min_yield
            } else {
                0.0
            };
            Some(Question { units, worth: least + likelihood * stake(units) })
                .filter(|question| question.worth >= floor)
        };
        pairs.into_par_iter().filter_map(question).collect()
    }

    /// The members that speak for the cluster that `unit` names, the least shown first.
    fn witnesses(&self, unit: Unit, retired: &[bool]) -> Vec<Unit> {
        if self.clusters.of(unit) != unit {
            return Vec::new();
        }
        let mut members = self.clusters.members(unit).to_vec();
        members.sort_unstable_by_key(|&member| {
            (retired[member as usize], self.evidence.times_shown(member), member)
        });
        members.truncate(MAX_WITNESSES);
        members
    }
}
