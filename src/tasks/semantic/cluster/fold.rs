//! From answers to clusters. Links join clusters from the surest down, each weighed against all that is known
//! between the two: that is the repair. What no link separates is the closure.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{
    super::{Unit, ordered},
    Clustering,
    odds::{Odds, chance},
};

/// Errors follow entities, so a further vote on the same two clusters counts for less than the one before.
const ECHO_OF_SAME: f64 = 0.3;
const ECHO_OF_DIFFERENT: f64 = 0.7;
/// Two clusters of several members join only on a "same" for this many different pairs, from two hands.
const BRIDGE_PAIRS: usize = 4;
/// One hand is not enough for a row to join a cluster, if that was less likely than this beforehand.
const SURPRISING: f64 = 0.01;
/// In log-odds. It only orders the links, so that a lone one comes up after the clusters at its ends have formed.
const CORROBORATION: f32 = 2.0;

pub struct Clusters {
    /// Each unit's cluster, named by one of its members.
    of: Vec<Unit>,
    members: Vec<Vec<Unit>>,
}

/// All that the hands say between two clusters.
#[derive(Default)]
pub struct Tally {
    pub sames: usize,
    pub differents: usize,
    pub log_odds: f64,
    /// Too few members have confirmed it.
    pub is_thin: bool,
}

impl Clusters {
    pub fn apart(units: usize) -> Self {
        Self {
            of: (0..units as Unit).collect(),
            members: (0..units as Unit).map(|unit| vec![unit]).collect(),
        }
    }

    pub fn of(&self, unit: Unit) -> Unit {
        self.of[unit as usize]
    }

    /// Of the cluster that holds a unit.
    pub fn members(&self, unit: Unit) -> &[Unit] {
        &self.members[self.of(unit) as usize]
    }

    pub(super) fn between(&self, (one, other): (Unit, Unit)) -> (Unit, Unit) {
        ordered(self.of(one), self.of(other))
    }

    fn smaller_first(&self, one: Unit, other: Unit) -> (Unit, Unit) {
        let (one, other) = (self.of(one), self.of(other));
        if self.members(one).len() <= self.members(other).len() { (one, other) } else { (other, one) }
    }

    fn join(&mut self, one: Unit, other: Unit) {
        let (smaller, larger) = self.smaller_first(one, other);
        let moved = std::mem::take(&mut self.members[smaller as usize]);
        moved.iter().for_each(|&unit| self.of[unit as usize] = larger);
        self.members[larger as usize].extend(moved);
    }
}

impl Clustering {
    pub(super) fn fold(&self) -> Clusters {
        let links = self.evidence.hands.par_iter().flat_map_iter(|hand| hand.statements());
        let links =
            links.filter(|link| !link.is_gated && link.same >= Some(self.settings.confidence_threshold));
        let mut links: Vec<(f32, (Unit, Unit))> = links
            .map(|link| {
                let before = self.odds.before(&self.index, link.units, link.similarity);
                let own = (before + self.odds.of_answer(1.0, link.same)) as f32;
                (own + CORROBORATION * self.corroboration(link.units), link.units)
            })
            .collect();
        links.par_sort_unstable_by(surest_first);

        let (mut clusters, mut refused) = (Clusters::apart(self.index.units()), FxHashSet::default());
        let mut weigh = |clusters: &mut Clusters, (one, other): (Unit, Unit), closest: Option<f32>| {
            let sizes = clusters.members(one).len() + clusters.members(other).len();
            let state = (ordered(clusters.of(one), clusters.of(other)), sizes, closest.is_some());
            if clusters.of(one) == clusters.of(other) || refused.contains(&state) {
                return;
            }
            let tally = self.tally(clusters, (one, other), closest);
            if tally.joins() {
                clusters.join(one, other);
            } else if tally.sames + tally.differents > 0 {
                refused.insert(state);
            }
        };
        links.iter().for_each(|&(_, units)| weigh(&mut clusters, units, None));

        // What was refused is weighed again, now that the clusters have grown and their closest pair is known.
        let is_apart = |units: (Unit, Unit)| clusters.of(units.0) != clusters.of(units.1);
        links.retain(|link| is_apart(link.1));
        let linked: FxHashSet<_> = links.iter().map(|&(_, units)| clusters.between(units)).collect();
        let close =
            self.index.candidates.par_iter().filter(|pair| linked.contains(&clusters.between(pair.units)));
        let mut close: Vec<_> = close
            .map(|pair| (self.odds.before(&self.index, pair.units, pair.similarity) as f32, pair.units))
            .collect();
        close.par_sort_unstable_by(surest_first);
        close.into_iter().for_each(|(prior, units)| weigh(&mut clusters, units, Some(prior)));
        links.into_iter().for_each(|(_, units)| weigh(&mut clusters, units, None));
        clusters
    }

    /// From -2 to 2: the partners of either unit that are said to be the other's too, less those that are said not to be.
    fn corroboration(&self, (one, other): (Unit, Unit)) -> f32 {
        let through = |near: Unit, far: Unit| {
            let partners =
                self.evidence.about(near, move |unit| unit != far).filter(|(_, said)| said.same.is_some());
            let seconds = partners.take(4).filter_map(move |(_, said)| {
                self.evidence.about(far, move |unit| unit == said.units.1).next()
            });
            seconds.map(|(_, said)| if said.same.is_some() { 1.0 } else { -1.0 })
        };
        through(one, other).chain(through(other, one)).sum::<f32>().clamp(-2.0, 2.0)
    }

    /// Each hand has one vote, however many of the two clusters' members it held. `closest` is the prior log-odds
    /// of their most similar pair, where that is known.
    pub(super) fn tally(
        &self,
        clusters: &Clusters,
        (one, other): (Unit, Unit),
        closest: Option<f32>,
    ) -> Tally {
        let (smaller, larger) = clusters.smaller_first(one, other);
        let about = |&unit: &Unit| self.evidence.about(unit, move |other| clusters.of(other) == larger);
        let counts = |same: Option<f32>| same.is_none_or(|same| same >= self.settings.confidence_threshold);
        let mut statements: Vec<_> =
            clusters.members(smaller).iter().flat_map(about).filter(|(_, said)| counts(said.same)).collect();
        statements.sort_by_key(|&(hand, _)| hand);

        let (mut votes, mut priors) = (Vec::new(), Vec::new());
        for hand in statements.chunk_by(|one, other| one.0 == other.0) {
            let answers = hand.iter().map(|(_, said)| self.odds.of_answer(said.similarity, said.same));
            let (mut sames, mut differents): (Vec<f64>, Vec<f64>) = (Vec::new(), Vec::new());
            for (answer, (_, said)) in answers.zip(hand) {
                if said.same.is_some() { &mut sames } else { &mut differents }.push(answer);
                priors.push(self.odds.before(&self.index, said.units, said.similarity));
            }
            let is_same = sames.len() > differents.len();
            votes.push((is_same, sames.iter().chain(&differents).sum::<f64>() / hand.len() as f64));
        }
        votes.sort_by(|one, other| other.1.abs().total_cmp(&one.1.abs()));
        let side = |is_same: bool| votes.iter().filter(move |vote| vote.0 == is_same).map(|vote| vote.1);
        let echoed = |is_same, echo: f64| side(is_same).rev().fold(0.0, |later, vote| vote + later * echo);
        let (sames, differents) = (side(true).count(), side(false).count());

        let mean = priors.iter().sum::<f64>() / priors.len().max(1) as f64;
        let best = priors.into_iter().fold(closest.map_or(-20.0, f64::from), f64::max);
        let log_odds = mean.midpoint(best) + echoed(true, ECHO_OF_SAME) + echoed(false, ECHO_OF_DIFFERENT);

        let support = statements.iter().filter(|(_, said)| said.same.is_some()).map(|(_, said)| said.units);
        let pairs = support.clone().collect::<FxHashSet<_>>().len();
        let rests_on_one = |member: fn((Unit, Unit)) -> Unit| {
            support.clone().map(member).min() == support.clone().map(member).max()
        };
        // By the first odds too, since in a small table one wrong hand sways the fitted ones.
        let is_surprising = || {
            let first = statements
                .iter()
                .map(|(_, said)| Odds::default().before(&self.index, said.units, said.similarity));
            chance(first.fold(f64::MIN, f64::max).min(best)) < SURPRISING
        };
        let is_thin = match (clusters.members(smaller).len(), clusters.members(larger).len()) {
            (1, 1) => false,
            (1, _) => pairs < 2 || (sames < 2 && is_surprising()),
            _ => {
                pairs < BRIDGE_PAIRS
                    || rests_on_one(|units| units.0)
                    || rests_on_one(|units| units.1)
                    || sames < 2
            }
        };
        Tally { sames, differents, log_odds, is_thin }
    }
}

impl Tally {
    pub fn joins(&self) -> bool {
        (self.sames > self.differents || (self.sames == self.differents && self.sames > 2))
            && self.log_odds > 0.0
            && !self.is_thin
    }
}

fn surest_first(one: &(f32, (Unit, Unit)), other: &(f32, (Unit, Unit))) -> std::cmp::Ordering {
    other.0.total_cmp(&one.0).then(one.1.cmp(&other.1))
}
