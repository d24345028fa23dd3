//! From an operator's result on units to rows: their new cells, and the order in which they are shown.

use std::{cmp::Reverse, collections::BTreeMap};

use assay_model::tasks::{Finding, Operator, PairReason, RowStatus, StepResult};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Output;
use crate::{
    support::count,
    tasks::{
        frame::{Frame, Record},
        graph::Task,
        judge::Units,
        semantic::{
            Unit,
            cluster::{Clustering, Clusters},
        },
    },
};

/// A row's position, status, cluster (its number and size) and depth. A list of these is the order of a result.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Place(pub u32, pub RowStatus, pub Option<(u32, u32)>, pub u32);

/// The rows that one was paired with, by why they ended as they did: each one's position, and its similarity in
/// thousandths. A pair is listed at only one of its rows.
pub type Pairs = BTreeMap<PairReason, Vec<(u32, u16)>>;

impl Place {
    pub fn new(position: u32, row: &Record) -> Self {
        Self(position, row.status(), None, 0)
    }
}

pub fn pairs(clustering: &Clustering, units: &Units, unchecked: &[bool], row: usize) -> Pairs {
    let own = units.of_row[row].filter(|&unit| units.first_row(unit) as usize == row);
    let mut pairs = Pairs::new();
    for (other, similarity, reason) in own.into_iter().flat_map(|unit| clustering.reasons(unit, unchecked)) {
        pairs.entry(reason).or_default().push((units.first_row(other), (similarity * 1e3).round() as u16));
    }
    pairs
}

/// Clusters are numbered from 1, by their first rows.
pub(super) fn clusters(
    mut frame: Frame,
    of_row: &[Option<Unit>],
    clusters: &Clusters,
    column: usize,
) -> Output {
    let (mut numbered, mut sizes, mut numbers) = (FxHashMap::default(), Vec::<u32>::new(), Vec::new());
    for (row, unit) in frame.rows.iter().zip(of_row) {
        let number =
            unit.map_or(sizes.len(), |unit| *numbered.entry(clusters.of(unit)).or_insert(sizes.len()));
        sizes.resize(sizes.len().max(number + 1), 0);
        sizes[number] += count(row.keys().count());
        numbers.push(number);
    }
    let places = (0..).zip(&mut frame.rows).zip(numbers).map(|((position, row), number)| {
        row.set_value(column, &(number + 1).into());
        row.mark(if sizes[number] > 1 { RowStatus::Matched } else { RowStatus::Unique });
        Place(position, row.status(), Some((count(number + 1), sizes[number])), 0)
    });
    let mut places: Vec<Place> = places.collect();
    places.sort_by_key(|place| place.2.map(|(number, size)| (Reverse(size), number)));
    sizes.retain(|&size| size > 1);
    let result =
        StepResult { clusters: Some((count(sizes.len()), sizes.iter().sum())), ..StepResult::default() };
    Output { frame, places, result, ..Output::default() }
}

/// Each row is shown once, under its deepest parent. In a tree it has no other.
pub(super) fn tree(
    mut frame: Frame,
    of_row: &[Option<Unit>],
    firsts: &[u32],
    parents: &[Vec<Unit>],
    is_tree: bool,
    column: usize,
) -> Output {
    let (mut children, mut roots) = (vec![Vec::new(); frame.rows.len()], Vec::new());
    for (row, unit) in of_row.iter().enumerate() {
        let above: Vec<usize> = unit
            .iter()
            .flat_map(|&unit| &parents[unit as usize])
            .map(|&parent| firsts[parent as usize] as usize)
            .collect();
        let mut keys = above.iter().map(|&parent| Value::from(frame.rows[parent].key.as_str()));
        let value = if is_tree { keys.next().unwrap_or_default() } else { keys.collect() };
        frame.rows[row].set_value(column, &value);
        above.first().map_or(&mut roots, |&parent| &mut children[parent]).push(row);
    }
    // Rows that stand alone come last.
    roots.sort_by_key(|&root| children[root].is_empty());
    let (mut waiting, mut places) =
        (Vec::from_iter(roots.into_iter().rev().map(|root| (root, 0))), Vec::new());
    while let Some((row, depth)) = waiting.pop() {
        places.push(Place(count(row), frame.rows[row].status(), None, depth));
        waiting.extend(children[row].iter().rev().map(|&child| (child, depth + 1)));
    }
    Output { frame, places, ..Output::default() }
}

/// Rows that look the same share a rank. An unchecked row may belong in the top, so it stays, without a rank.
pub(super) fn ranking(
    mut frame: Frame,
    of_row: &[Option<Unit>],
    order: &[Unit],
    top: usize,
    column: usize,
) -> Output {
    let (mut rows_of, mut ranks, mut next) = (vec![0; of_row.len()], vec![usize::MAX; of_row.len()], 1);
    of_row.iter().flatten().for_each(|&unit| rows_of[unit as usize] += 1);
    for &unit in order {
        (ranks[unit as usize], next) = (next, next + rows_of[unit as usize]);
    }
    let mut ranked: Vec<(usize, Record)> =
        of_row.iter().flatten().map(|&unit| ranks[unit as usize]).zip(frame.rows).collect();
    ranked.retain(|(rank, row)| *rank <= top || row.status() == RowStatus::Unchecked);
    ranked.iter_mut().for_each(|(rank, row)| row.set_value(column, &(*rank <= top).then_some(*rank).into()));
    let mut places: Vec<Place> =
        (0..).zip(&ranked).map(|(position, (_, row))| Place::new(position, row)).collect();
    places.sort_by_key(|place| ranked[place.0 as usize].0);
    frame.rows = ranked.into_iter().map(|(_, row)| row).collect();
    Output { frame, places, ..Output::default() }
}

/// A filter keeps a row that has no answer.
pub(super) fn per_row(
    mut frame: Frame,
    of_row: &[Option<Unit>],
    findings: &[Option<Finding>],
    task: &Task,
) -> Output {
    let mut values = of_row.iter().map(|&unit| findings[unit? as usize].as_ref()?.value.as_ref());
    frame.rows.retain_mut(|row| {
        let (value, column) = (values.next().flatten().unwrap_or(&Value::Null), task.input.len());
        match task.spec.kind {
            Operator::SemFilter => return *value != false,
            Operator::SemClassify => row.set_value(column, value),
            _ => (column..)
                .zip(&task.spec.fields)
                .for_each(|(column, field)| row.set_value(column, &value[&field.name])),
        }
        true
    });
    Output { frame, ..Output::default() }
}
