//! SemSort. Rows of like standing meet in hands until each has met the next, as in a Swiss tournament.

use assay_model::Result;
use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use rustc_hash::FxHashSet;

use super::{Answer, Hand, Strategy, Unit, mix, most_hands, ration::Ration};

const FITTING_ROUNDS: usize = 60;
/// Towards 0, which keeps the score of a row that never lost finite.
const PULL: f32 = 0.01;

#[derive(Clone, Copy)]
pub struct Settings {
    pub hand_size: usize,
    /// How many of the first places matter.
    pub top: usize,
    pub max_passes: f64,
}

pub struct Sorting {
    /// The first place first.
    pub order: Vec<Unit>,
    settings: Settings,
    rankings: Vec<Hand>,
    is_consistent: bool,
    ration: Ration,
}

impl Sorting {
    pub fn new(units: usize, settings: Settings) -> Self {
        Self {
            order: (0..units as Unit).collect(),
            settings,
            rankings: Vec::new(),
            is_consistent: true,
            ration: Ration::default(),
        }
    }

    /// The order, without the units that were in no answer.
    pub fn ranked(mut self) -> Vec<Unit> {
        let (is_alone, shown) =
            (self.order.len() == 1, FxHashSet::from_iter(self.rankings.into_iter().flatten()));
        self.order.retain(|unit| is_alone || shown.contains(unit));
        self.order
    }

    /// Bradley-Terry scores from the pairs in every ranking, by Newton steps. One odd answer moves them little.
    fn scores(&self) -> Vec<f32> {
        let mut scores = vec![0.0_f32; self.order.len()];
        for _ in 0..FITTING_ROUNDS {
            let mut steps: Vec<(f32, f32)> = scores.iter().map(|score| (-score * PULL, PULL)).collect();
            let strengths: Vec<f32> = scores.iter().map(|score| score.exp()).collect();
            for (above, below) in self.rankings.iter().flat_map(|ranking| wins(ranking)) {
                let (above, below) = (above as usize, below as usize);
                let upset = strengths[below] / (strengths[above] + strengths[below]);
                let curve = (upset * (1.0 - upset)).max(upset / 4.0);
                steps[above] = (steps[above].0 + upset, steps[above].1 + curve);
                steps[below] = (steps[below].0 - upset, steps[below].1 + curve);
            }
            scores.iter_mut().zip(steps).for_each(|(score, (slope, curve))| {
                *score = (*score + 0.8 * slope / curve).clamp(-40.0, 40.0)
            });
        }
        scores
    }

    /// By score, but never against an answer unless other answers contradict that one.
    fn arrange(&mut self, scores: &[f32]) -> Vec<Unit> {
        let mut graph = DiGraph::<(), ()>::with_capacity(scores.len(), 0);
        scores.iter().for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(
            self.rankings.iter().flat_map(|ranking| ranking.windows(2)).map(|pair| (pair[0], pair[1])),
        );
        // From the bottom up: a unit in no circle of contradictions stands above all that it beat.
        let mut heights = vec![f32::MIN; scores.len()];
        for circle in kosaraju_scc(&graph) {
            self.is_consistent &= circle.len() == 1;
            let beaten = circle.iter().flat_map(|&node| graph.neighbors(node));
            let floor = beaten.map(|node| heights[node.index()]).fold(f32::MIN, f32::max);
            let floor = if circle.len() == 1 { floor } else { f32::MIN };
            circle.iter().for_each(|node| heights[node.index()] = scores[node.index()].max(floor.next_up()));
        }
        let mut order: Vec<Unit> = (0..scores.len() as Unit).collect();
        order.sort_by(|&one, &other| heights[other as usize].total_cmp(&heights[one as usize]));
        order
    }

    /// Whether each place's unit is still to be asked about.
    fn open_places(&self) -> Vec<bool> {
        // A judge that contradicts itself may have dropped a contender, so the places just outside count too.
        let top = if self.is_consistent {
            self.settings.top
        } else {
            self.settings.top * 2 + 2 * self.settings.hand_size
        }
        .min(self.order.len());
        let mut place_of = vec![0; self.order.len()];
        self.order.iter().enumerate().for_each(|(place, &unit)| place_of[unit as usize] = place);
        let (mut met_next, mut is_open) = (vec![false; self.order.len()], vec![true; self.order.len()]);
        for (above, below) in self.rankings.iter().flat_map(|ranking| wins(ranking)) {
            let (above, below) = (place_of[above as usize], place_of[below as usize]);
            met_next[above.min(below)] |= above.abs_diff(below) == 1;
            // Outside the top, it is enough to have lost to one that is no better than its last.
            is_open[below] &= !(top - 1..below).contains(&above);
        }
        let has_rivals = is_open[top..].contains(&true);
        for place in 0..top {
            is_open[place] = (place > 0 && !met_next[place - 1])
                || if place + 1 < top { !met_next[place] } else { has_rivals };
        }
        is_open
    }
}

impl Strategy for Sorting {
    fn learn(&mut self, answers: Vec<Answer>) -> Result<()> {
        let rankings = answers
            .iter()
            .flat_map(|answer| answer.findings.iter().map(|finding| answer.units(finding).collect()));
        self.rankings.extend(rankings.filter(|ranking: &Hand| ranking.len() > 1));
        self.rankings.sort();
        let scores = self.scores();
        self.order = self.arrange(&scores);
        Ok(())
    }

    fn deal(&mut self, retired: &[bool]) -> Vec<Hand> {
        let Settings { hand_size, max_passes, .. } = self.settings;
        let units = self.order.len();
        let shown: usize = self.rankings.iter().map(|ranking| ranking.len().max(hand_size / 2)).sum();
        if units < 2 {
            return Vec::new();
        }
        let is_open = self.open_places();
        let places = (0..units).filter(|&place| is_open[place] && !retired[self.order[place] as usize]);
        let mut places: Vec<usize> = places.collect();
        // Early standings are rough, so early hands reach far.
        let (seed, passes) = (mix(self.rankings.len() as u64 + 1), shown as f64 / units as f64);
        let reach = units as f64 / 3_f64.powf(passes);
        let jitter =
            |place: usize| (mix(seed.wrapping_add(place as u64)) >> 11) as f64 / (1_u64 << 53) as f64 * reach;
        places.sort_by_cached_key(|&place| ((place as f64 + jitter(place)) * 16.0) as u64);
        let open: Vec<Unit> = places.into_iter().map(|place| self.order[place]).collect();

        // The cuts between hands move from round to round.
        let first =
            if open.len() > hand_size { hand_size - seed as usize % (hand_size - 1) } else { open.len() };
        let (first, rest) = open.split_at(first);
        let mut hands: Vec<Hand> =
            [first].into_iter().chain(rest.chunks(hand_size)).map(Hand::from).collect();
        let asked: FxHashSet<Hand> = self.rankings.iter().cloned().map(sorted).collect();
        hands.retain(|hand| hand.len() > 1 && !asked.contains(&sorted(hand.clone())));
        let seen: FxHashSet<&Unit> = self.rankings.iter().flatten().collect();
        let most = |units| most_hands(units, hand_size, max_passes);
        self.ration.cut(&mut hands, shown / hand_size, units, |unit| !seen.contains(&unit), most);
        hands.into_iter().map(sorted).collect()
    }
}

/// A hand is shown in the units' own order, which says nothing of their standing.
fn sorted(mut hand: Hand) -> Hand {
    hand.sort_unstable();
    hand
}

fn wins(ranking: &[Unit]) -> impl Iterator<Item = (Unit, Unit)> {
    (1..ranking.len())
        .flat_map(move |below| ranking[..below].iter().map(move |&above| (above, ranking[below])))
}
