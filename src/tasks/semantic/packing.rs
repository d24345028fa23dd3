//! Packing the pairs that are worth asking about into few hands.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Hand, Unit};

/// A pair to ask about, and what its answer is worth.
#[derive(Clone, Copy)]
pub struct Question {
    pub units: (Unit, Unit),
    pub worth: f32,
}

#[derive(Clone, Copy)]
pub struct Packing {
    pub units: usize,
    pub hand_size: usize,
    /// In how many of these hands a unit may be. With few, later hands can skip what these imply.
    pub appearances: u8,
}

/// The worthiest hand first, each with its worth. A hand starts from the worthiest open question, and then takes
/// whichever unit adds the most.
pub fn pack(mut questions: Vec<Question>, packing: Packing) -> Vec<(Hand, f32)> {
    questions.par_sort_unstable_by(|one, other| {
        other.worth.total_cmp(&one.worth).then(one.units.cmp(&other.units))
    });
    let mut packer = Packer {
        about: vec![Vec::new(); packing.units],
        is_covered: vec![false; questions.len()],
        turns_left: vec![packing.appearances; packing.units],
        gains: FxHashMap::default(),
        questions: &questions,
        next: 0,
    };
    for (number, Question { units, .. }) in (0..).zip(&questions) {
        packer.about[units.0 as usize].push(number);
        packer.about[units.1 as usize].push(number);
    }
    let mut hands = Vec::from_iter(std::iter::from_fn(|| packer.next_hand(packing.hand_size)));
    hands.sort_by(|one, other| other.1.total_cmp(&one.1));
    hands
}

struct Packer<'a> {
    questions: &'a [Question],
    /// Each unit's questions.
    about: Vec<Vec<u32>>,
    is_covered: Vec<bool>,
    turns_left: Vec<u8>,
    /// What each unit would add to the hand that is being made.
    gains: FxHashMap<Unit, f32>,
    /// No question before this one is open.
    next: usize,
}

impl Packer<'_> {
    fn next_hand(&mut self, size: usize) -> Option<(Hand, f32)> {
        let (mut hand, mut worth) = (Hand::new(), 0.0);
        self.gains.clear();
        while hand.len() < size {
            let best =
                self.gains.iter().max_by(|one, other| one.1.total_cmp(other.1).then(other.0.cmp(one.0)));
            let best = best.map(|(&unit, &gain)| (unit, gain));
            // A fresh pair takes two places, so it must be worth more than twice as much.
            let fresh = self.first_open().filter(|fresh| {
                hand.len() + 2 <= size && best.is_none_or(|(_, gain)| fresh.worth > 2.0 * gain)
            });
            let added = match (fresh, best) {
                (Some(Question { units, .. }), _) => vec![units.0, units.1],
                (None, Some((unit, _))) => vec![unit],
                (None, None) => break,
            };
            added.into_iter().for_each(|unit| worth += self.add(&mut hand, unit));
        }
        hand.iter().for_each(|&unit| self.turns_left[unit as usize] -= 1);
        (!hand.is_empty()).then_some((hand, worth))
    }

    fn first_open(&mut self) -> Option<Question> {
        loop {
            let question = *self.questions.get(self.next)?;
            let has_turn = |unit: Unit| self.turns_left[unit as usize] > 0;
            if !self.is_covered[self.next] && has_turn(question.units.0) && has_turn(question.units.1) {
                return Some(question);
            }
            self.next += 1;
        }
    }

    /// Gives the worth that it adds.
    fn add(&mut self, hand: &mut Hand, unit: Unit) -> f32 {
        if hand.contains(&unit) {
            return 0.0;
        }
        for &number in &self.about[unit as usize] {
            let Question { units, worth } = self.questions[number as usize];
            let other = if units.0 == unit { units.1 } else { units.0 };
            if hand.contains(&other) {
                self.is_covered[number as usize] = true;
            } else if !self.is_covered[number as usize] && self.turns_left[other as usize] > 0 {
                *self.gains.entry(other).or_default() += worth;
            }
        }
        hand.push(unit);
        self.gains.remove(&unit).unwrap_or_default()
    }
}
