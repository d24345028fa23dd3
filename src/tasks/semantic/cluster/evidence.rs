//! The answered hands, as statements about pairs.

use assay_model::Result;
use rayon::prelude::*;

use super::super::{Answer, Gate, Unit, index::Index, mix, ordered};

pub struct Evidence {
    /// In an order that depends only on what they hold.
    pub hands: Vec<Judged>,
    /// Each unit's hands, and its place in them.
    seats: Vec<Vec<(u32, u8)>>,
}

pub struct Judged {
    order: u64,
    seats: Box<[Seat]>,
    /// Of each pair of seats: (1, 0), (2, 0), (2, 1) and so on. Negative where the gate refused a "same".
    similarities: Box<[f32]>,
}

#[derive(Clone, Copy)]
struct Seat {
    unit: Unit,
    /// Its group's number and confidence, unless it stood alone.
    group: Option<(u8, f32)>,
}

/// What one hand says of two of its units.
#[derive(Clone, Copy)]
pub struct Statement {
    pub units: (Unit, Unit),
    pub similarity: f32,
    /// The confidence of a "same".
    pub same: Option<f32>,
    pub is_gated: bool,
}

impl Evidence {
    pub fn new(units: usize) -> Self {
        Self { hands: Vec::new(), seats: vec![Vec::new(); units] }
    }

    pub fn add(&mut self, answers: &[Answer], index: &Index, gate: Option<&mut Gate>) -> Result<()> {
        let mut new: Vec<Judged> =
            answers.par_iter().filter_map(|answer| Judged::new(answer, index)).collect();
        if let Some(gate) = gate {
            let is_same = |statement: &Statement| statement.same.is_some();
            let pairs =
                new.iter().flat_map(Judged::statements).filter(is_same).map(|statement| statement.units);
            let mut verdicts = gate(&Vec::from_iter(pairs))?.into_iter();
            for hand in &mut new {
                let sames = Vec::from_iter(hand.statements().map(|statement| is_same(&statement)));
                for (similarity, _) in hand.similarities.iter_mut().zip(sames).filter(|(_, is_same)| *is_same)
                {
                    *similarity = similarity.copysign(if verdicts.next() == Some(true) { 1.0 } else { -1.0 });
                }
            }
        }
        self.hands.extend(new);
        self.hands.sort_by_key(|hand| hand.order);
        self.seats.iter_mut().for_each(Vec::clear);
        for (number, hand) in (0..).zip(&self.hands) {
            (0..)
                .zip(&hand.seats)
                .for_each(|(place, seat)| self.seats[seat.unit as usize].push((number, place)));
        }
        Ok(())
    }

    /// How many full hands they come to.
    pub fn calls(&self, hand_size: usize) -> usize {
        self.hands.iter().map(|hand| hand.seats.len().max(hand_size / 2)).sum::<usize>().div_ceil(hand_size)
    }

    pub fn times_shown(&self, unit: Unit) -> usize {
        self.seats[unit as usize].len()
    }

    /// With each statement's hand. `unit` comes first in it.
    pub fn about(
        &self,
        unit: Unit,
        is_other: impl Fn(Unit) -> bool + Copy,
    ) -> impl Iterator<Item = (u32, Statement)> {
        self.seats[unit as usize].iter().flat_map(move |&(number, place)| {
            let (hand, own) = (&self.hands[number as usize], usize::from(place));
            let others =
                (0..hand.seats.len()).filter(move |&other| other != own && is_other(hand.seats[other].unit));
            others.map(move |other| (number, hand.statement(own, other)))
        })
    }

    pub fn have_met(&self, one: Unit, other: Unit) -> bool {
        self.about(one, |unit| unit == other).next().is_some()
    }
}

impl Judged {
    pub fn statements(&self) -> impl Iterator<Item = Statement> {
        places(self.seats.len()).map(|(one, other)| {
            let statement = self.statement(one, other);
            Statement { units: ordered(statement.units.0, statement.units.1), ..statement }
        })
    }

    fn new(answer: &Answer, index: &Index) -> Option<Self> {
        let mut seats: Box<[Seat]> =
            answer.hand.iter().flatten().map(|&unit| Seat { unit, group: None }).collect();
        for (number, finding) in (0..).zip(&answer.findings) {
            for unit in answer.units(finding) {
                seats.iter_mut().find(|seat| seat.unit == unit)?.group = Some((number, finding.confidence));
            }
        }
        let similarities =
            places(seats.len()).map(|(one, other)| index.similarity(seats[one].unit, seats[other].unit));
        let order = seats.iter().fold(1, |hash: u64, seat| mix(hash.wrapping_add(seat.unit.into())));
        let similarities = similarities.collect();
        (seats.len() > 1).then_some(Self { order, similarities, seats })
    }

    fn statement(&self, one: usize, other: usize) -> Statement {
        let (low, high) = (one.min(other), one.max(other));
        let similarity = self.similarities[high * (high - 1) / 2 + low];
        let (one, other) = (self.seats[one], self.seats[other]);
        Statement {
            units: (one.unit, other.unit),
            similarity: similarity.abs(),
            same: one
                .group
                .zip(other.group)
                .filter(|(one, other)| one.0 == other.0)
                .map(|(group, _)| group.1),
            is_gated: similarity.is_sign_negative(),
        }
    }
}

fn places(seats: usize) -> impl Iterator<Item = (usize, usize)> {
    (1..seats).flat_map(|one| (0..one).map(move |other| (one, other)))
}
