//! A step's distinct rows, as its model sees them. Rows that look the same are asked about once.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::Value;
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::tasks::{
    frame::{Frame, Record},
    graph::Task,
    semantic::{Unit, mix},
};

pub struct Units {
    pub frame: Frame,
    chosen: Vec<usize>,
    /// Each unit's first row and digest. Their order follows from their values, so a table's own order changes nothing.
    firsts: Vec<(u32, u64)>,
    by_digest: FxHashMap<u64, Unit>,
    /// Each row's unit, unless it is blank and left out.
    pub of_row: Vec<Option<Unit>>,
    pub usual_bytes: usize,
}

impl Units {
    /// A task with an index leaves out the rows that have nothing in its columns.
    pub fn new(frame: Frame, task: &Task) -> Self {
        let (chosen, takes_blanks) = (task.chosen.clone(), !task.spec.kind.is_indexed());
        // A gate sees more than the model does, and may keep apart rows that look the same to it.
        let is_gates_own = |column: &usize| {
            task.spec.function.is_some() && !chosen.contains(column) && Some(*column) != task.key
        };
        let gates_own: Vec<usize> = (0..task.input.len()).filter(is_gates_own).collect();
        let mut units = Self {
            frame,
            chosen,
            firsts: Vec::new(),
            by_digest: FxHashMap::default(),
            of_row: Vec::new(),
            usual_bytes: 0,
        };
        let rows = units.frame.rows.par_iter().enumerate().filter_map(|(number, row)| {
            let (fields, values) = (units.fields(row), units.values(row));
            let order = values.map(|value| hash(0, &composed(value))).reduce(u64::wrapping_add);
            let variant = gates_own.iter().fold(0, |before, &column| hash(mix(before ^ 1), row.text(column)));
            let digest = u64::from_le_bytes(*Sha256::digest(composed(&fields)).first_chunk()?);
            Some((order.or(takes_blanks.then_some(0))?, digest, variant, number as u32, fields.len()))
        });
        let mut rows: Vec<_> = rows.collect();
        rows.par_sort_unstable();
        units.usual_bytes = rows.iter().map(|row| row.4).sum::<usize>() / rows.len().max(1);
        units.of_row = vec![None; units.frame.rows.len()];
        let mut first = (0, 0);
        for (_, digest, variant, number, _) in rows {
            first = if first.0 == digest { first } else { (digest, variant) };
            let digest = if variant == first.1 { digest } else { mix(digest ^ variant) };
            let next = units.firsts.len() as Unit;
            let unit = *units.by_digest.entry(digest).or_insert(next);
            units.firsts.extend((unit == next).then_some((number, digest)));
            units.of_row[number as usize] = Some(unit);
        }
        units
    }

    pub fn count(&self) -> usize {
        self.firsts.len()
    }

    pub fn first_row(&self, unit: Unit) -> u32 {
        self.firsts[unit as usize].0
    }

    pub fn row(&self, unit: Unit) -> &Record {
        &self.frame.rows[self.first_row(unit) as usize]
    }

    pub fn digests(&self, hand: &[Unit]) -> Vec<u64> {
        hand.iter().map(|&unit| self.firsts[unit as usize].1).collect()
    }

    pub fn with_digest(&self, digest: u64) -> Option<Unit> {
        self.by_digest.get(&digest).copied()
    }

    /// Those that are not empty.
    pub fn values<'a>(&'a self, row: &'a Record) -> impl Iterator<Item = &'a str> {
        self.chosen.iter().map(|&column| row.text(column)).filter(|text| !text.is_empty())
    }

    /// The user message for a hand.
    pub fn message(&self, hand: &[Unit]) -> String {
        let rows = (1..)
            .zip(hand)
            .map(|(id, &unit)| format!(r#"{{"id":"{id}","fields":{}}}"#, self.fields(self.row(unit))));
        format!("[{}]", Vec::from_iter(rows).join(","))
    }

    fn fields(&self, row: &Record) -> String {
        let filled = self.chosen.iter().filter(|&&column| !row.text(column).is_empty());
        Value::from_iter(filled.map(|&column| (self.frame.columns[column].clone(), row.text(column))))
            .to_string()
    }
}

/// Some systems store an accent apart from its letter, which must not make two rows differ.
fn composed(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

fn hash(start: u64, text: &str) -> u64 {
    text.bytes().fold(start, |hash, byte| mix(hash.wrapping_add(byte.into())))
}
