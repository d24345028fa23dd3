//! Why each pair that was considered ended merged or apart.

use assay_model::tasks::PairReason;

use super::{super::Unit, Clustering};

impl Clustering {
    /// For the units that the index paired with `unit`, or that a hand called the same. Only those after it.
    pub fn reasons(&self, unit: Unit, unchecked: &[bool]) -> Vec<(Unit, f32, PairReason)> {
        let candidates = &self.index.candidates;
        let own = candidates[candidates.partition_point(|pair| pair.units.0 < unit)..].iter();
        let own = own
            .take_while(|pair| pair.units.0 == unit)
            .map(|pair| (pair.units.1, pair.similarity, pair.is_admitted));
        let sames = self.evidence.about(unit, |other| other > unit).filter(|(_, said)| said.same.is_some());
        let mut pairs: Vec<_> =
            sames.map(|(_, said)| (said.units.1, said.similarity, !said.is_gated)).chain(own).collect();
        pairs.sort_by_key(|pair| pair.0);
        pairs.dedup_by_key(|pair| pair.0);
        let explained = pairs.into_iter().map(|(other, similarity, is_admitted)| {
            let is_unchecked = unchecked[unit as usize] || unchecked[other as usize];
            (other, similarity, self.reason(unit, other, is_admitted, is_unchecked))
        });
        explained.collect()
    }

    fn reason(&self, one: Unit, other: Unit, is_admitted: bool, is_unchecked: bool) -> PairReason {
        let confidences = self.evidence.about(one, |unit| unit == other).filter_map(|(_, said)| said.same);
        let is_sure = confidences.reduce(f32::max).map(|best| best >= self.settings.confidence_threshold);
        if self.clusters.of(one) == self.clusters.of(other) {
            return if is_admitted && is_sure == Some(true) {
                PairReason::Judged
            } else {
                PairReason::Implied
            };
        }
        let tally = self.tally(&self.clusters, (one, other), None);
        match is_sure {
            _ if !is_admitted => PairReason::Gated,
            Some(false) => PairReason::BelowThreshold,
            Some(true) if tally.differents > 0 => PairReason::Contradicted,
            Some(true) if tally.log_odds <= 0.0 => PairReason::Doubted,
            Some(true) if is_unchecked => PairReason::Incomplete,
            Some(true) => PairReason::ThinBridge,
            None if tally.differents > 0 => PairReason::Different,
            None if is_unchecked => PairReason::Incomplete,
            None if tally.sames > 0 => PairReason::ThinBridge,
            None => PairReason::Unlikely,
        }
    }
}
