//! SemTaxonomy and SemHierarchy. Neighbours meet first; then the broadest units found so far meet all the rest.

mod fold;

use std::collections::BTreeMap;

use assay_model::Result;
use rustc_hash::FxHashSet;

use super::{
    Answer, Gate, Hand, Strategy, Unit,
    index::Index,
    most_hands, ordered,
    packing::{Packing, Question, pack},
    ration::Ration,
};

/// How many of an edge's consequences are asked about.
const TESTS: usize = 3;
const SMALL_TABLE: usize = 120;
const SMALL_FAMILY: usize = 24;

#[derive(Clone, Copy)]
pub struct Settings {
    pub hand_size: usize,
    pub confidence_threshold: f32,
    /// How many of the broadest units are tried against those that the index did not pair with them.
    pub broad_units: usize,
    pub max_passes: f64,
}

pub struct Relating {
    pub index: Index,
    /// Each unit's direct parents, the deepest first. There is no cycle, and no parent that another implies.
    pub parents: Vec<Vec<Unit>>,
    /// Each sorted.
    ancestors: Vec<Vec<Unit>>,
    settings: Settings,
    gate: Option<Gate>,
    ration: Ration,
    hands: usize,
    was_shown: Vec<bool>,
    /// How many hands held each pair.
    meetings: rustc_hash::FxHashMap<(Unit, Unit), u16>,
    /// By narrower and broader unit.
    claims: BTreeMap<(Unit, Unit), Claim>,
}

#[derive(Default, Clone, Copy)]
struct Claim {
    /// The hands that say or imply it.
    hands: u16,
    /// Of those that say it outright, summed, in thousandths.
    confidence: u32,
}

impl Relating {
    pub fn new(mut index: Index, mut gate: Option<Gate>, settings: Settings) -> Result<Self> {
        if let Some(gate) = &mut gate {
            index.apply(gate)?;
        }
        let none = vec![Vec::new(); index.units()];
        let ((meetings, claims, ration), was_shown) = (Default::default(), vec![false; index.units()]);
        Ok(Self {
            index,
            parents: none.clone(),
            ancestors: none,
            settings,
            gate,
            ration,
            hands: 0,
            was_shown,
            meetings,
            claims,
        })
    }

    pub fn into_parents(self) -> Vec<Vec<Unit>> {
        self.parents
    }

    pub fn is_under(&self, narrower: Unit, broader: Unit) -> bool {
        self.ancestors[narrower as usize].binary_search(&broader).is_ok()
    }

    /// Of units that share a parent or have none, one may lie under another. In a large table only small families meet.
    fn sibling_questions(&self, retired: &[bool]) -> Vec<Question> {
        let mut families = BTreeMap::<Option<Unit>, Vec<Unit>>::new();
        (0..)
            .zip(&self.parents)
            .for_each(|(unit, parents)| families.entry(parents.first().copied()).or_default().push(unit));
        let most = if self.parents.len() <= SMALL_TABLE { SMALL_TABLE } else { SMALL_FAMILY };
        let pairs = families.values().filter(|family| family.len() <= most).flat_map(|family| {
            (0..family.len())
                .flat_map(move |one| family[..one].iter().map(move |&other| (family[one], other)))
        });
        pairs
            .filter(|&units| self.is_open(units, retired))
            .map(|units| Question { units, worth: 0.02 })
            .collect()
    }

    /// A few consequences of each edge are put to the test, so that one wrong answer cannot move a whole branch.
    fn test_questions(&self, retired: &[bool]) -> Vec<Question> {
        let descendants = self.descendants();
        let tests = self.edges().flat_map(|edge| {
            let (met, unmet): (Vec<_>, Vec<_>) = self
                .consequences(edge, &descendants)
                .into_iter()
                .partition(|pair| self.meetings.contains_key(&ordered(pair.0, pair.1)));
            let stake = ((descendants[edge.0 as usize].len() + 1)
                * (self.ancestors[edge.1 as usize].len() + 1)) as f32;
            let free =
                unmet.into_iter().filter(|pair| !retired[pair.0 as usize] && !retired[pair.1 as usize]);
            free.take(TESTS.saturating_sub(met.len()))
                .map(move |units| Question { units, worth: stake * 0.05 })
        });
        tests.collect()
    }

    fn is_open(&self, (one, other): (Unit, Unit), retired: &[bool]) -> bool {
        let is_known = one == other || self.is_under(one, other) || self.is_under(other, one);
        !(is_known
            || retired[one as usize]
            || retired[other as usize]
            || self.meetings.contains_key(&ordered(one, other)))
    }

    /// Pairs each unit with the broad units whose own parents it is known to be under, so it descends from the top.
    fn broad_questions(&self, retired: &[bool]) -> Vec<Question> {
        let mut sizes = vec![0_u32; self.parents.len()];
        self.ancestors.iter().flatten().for_each(|&unit| sizes[unit as usize] += 1);
        let mut broad: Vec<Unit> =
            (0..sizes.len() as Unit).filter(|&unit| sizes[unit as usize] > 0).collect();
        broad.sort_by_key(|&unit| std::cmp::Reverse(sizes[unit as usize]));
        broad.truncate(self.settings.broad_units);
        let mut questions = Vec::new();
        for unit in 0..sizes.len() as Unit {
            for &over in broad.iter().filter(|&&over| self.is_open((unit, over), retired)) {
                let is_placed_elsewhere =
                    self.parents[unit as usize].iter().any(|&parent| !self.is_under(over, parent));
                let is_ruled_out = self.parents[over as usize].iter().any(|&above| {
                    self.meetings.contains_key(&ordered(unit, above)) && !self.is_under(unit, above)
                });
                if !is_placed_elsewhere && !is_ruled_out {
                    let worth =
                        (sizes[over as usize] * (sizes[unit as usize] + 1)) as f32 / sizes.len() as f32;
                    questions.push(Question { units: (unit, over), worth });
                }
            }
        }
        questions
    }
}

impl Strategy for Relating {
    fn learn(&mut self, answers: Vec<Answer>) -> Result<()> {
        let mut said = Vec::new();
        for answer in &answers {
            let units: Vec<Unit> = answer.hand.iter().flatten().copied().collect();
            self.hands += usize::from(units.len() > 1);
            for (place, &one) in units.iter().enumerate() {
                self.was_shown[one as usize] = true;
                for &other in &units[..place] {
                    let meetings = self.meetings.entry(ordered(one, other)).or_default();
                    *meetings = meetings.saturating_add(1);
                }
            }
            let mut parents = vec![Vec::new(); answer.hand.len()];
            let sure = || {
                answer
                    .findings
                    .iter()
                    .filter(|finding| finding.confidence >= self.settings.confidence_threshold)
            };
            sure().for_each(|finding| parents[finding.rows[0] as usize].push(finding.rows[1]));
            for (place, narrower) in (0..).zip(&answer.hand) {
                for above in reached(&parents, place) {
                    let own = sure()
                        .find(|finding| finding.rows == [place, above])
                        .map_or(0.0, |finding| finding.confidence);
                    let units = narrower.zip(answer.hand[above as usize]).filter(|units| units.0 != units.1);
                    said.extend(units.map(|units| (units, (own * 1e3) as u32)));
                }
            }
        }
        if let Some(gate) = &mut self.gate {
            let mut verdicts =
                gate(&Vec::from_iter(said.iter().map(|(units, _)| ordered(units.0, units.1))))?.into_iter();
            said.retain(|_| verdicts.next() == Some(true));
        }
        for (units, confidence) in said {
            let claim = self.claims.entry(units).or_default();
            *claim =
                Claim { hands: claim.hands.saturating_add(1), confidence: claim.confidence + confidence };
        }
        self.fold();
        Ok(())
    }

    fn deal(&mut self, retired: &[bool]) -> Vec<Hand> {
        let Settings { hand_size, max_passes, .. } = self.settings;
        let units = self.index.units();
        let near =
            self.index.candidates.iter().filter(|pair| pair.is_admitted && self.is_open(pair.units, retired));
        let mut questions: Vec<_> =
            near.map(|pair| Question { units: pair.units, worth: pair.similarity.powi(2) + 0.02 }).collect();
        // A gate's purpose is to limit what the model sees, so under one only its candidates are dealt.
        if self.gate.is_none() {
            questions.extend(self.broad_questions(retired));
            questions.extend(self.test_questions(retired));
            questions.extend(self.sibling_questions(retired));
        }
        let hands = pack(questions, Packing { units, hand_size, appearances: u8::MAX });
        // A pass at a time, so that the next can skip what this one implies.
        let mut hands = hands.into_iter().take(units.div_ceil(hand_size)).map(|(hand, _)| hand).collect();
        let is_new = |unit: Unit| !self.was_shown[unit as usize];
        self.ration
            .cut(&mut hands, self.hands, units, is_new, |units| most_hands(units, hand_size, max_passes));
        hands
    }
}

/// All that lies above `start`, sorted.
fn reached(parents: &[Vec<u32>], start: u32) -> Vec<u32> {
    let (mut seen, mut waiting) = (FxHashSet::default(), vec![start]);
    while let Some(unit) = waiting.pop() {
        waiting.extend(parents[unit as usize].iter().filter(|&&parent| seen.insert(parent)));
    }
    let mut seen = Vec::from_iter(seen);
    seen.sort_unstable();
    seen
}
