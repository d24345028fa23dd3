//! The tasks that call no model.

use assay_model::{Result, tasks::Operator};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::functions::RowFunction;
use crate::{
    tables::Kind,
    tasks::{
        frame::{Frame, Record},
        graph::Task,
    },
};

/// Soft hyphens, zero-width spaces and byte-order marks. Joiners stay, since some scripts are spelled with them.
const INVISIBLE: [char; 4] = ['\u{ad}', '\u{200b}', '\u{2060}', '\u{feff}'];

pub fn apply(task: &Task, mut frame: Frame, function: Option<RowFunction>) -> Result<Frame> {
    let values =
        function.map(|mut function| function.call(frame.rows.iter().map(|row| [row]))).transpose()?;
    let mut values = values.into_iter().flatten();
    match task.spec.kind {
        Operator::Clean => frame.rows.par_iter_mut().for_each(|row| clean(task, row)),
        Operator::Select => {
            let kept: Vec<usize> =
                (0..task.input.len()).filter(|&column| task.output.contains(&task.input[column])).collect();
            frame.rows.par_iter_mut().for_each(|row| row.keep(&kept));
        }
        Operator::Derive => {
            frame.rows.iter_mut().zip(values).for_each(|(row, value)| row.set_value(task.input.len(), &value))
        }
        Operator::Filter => frame.rows.retain(|_| values.next() == Some(true.into())),
        _ => frame.rows = contract(frame.rows, &task.chosen),
    }
    Ok(frame)
}

/// The rows that both have, with the columns of both.
pub fn join(mut frame: Frame, other: &Frame) -> Frame {
    let added: Vec<usize> =
        (0..other.columns.len()).filter(|&column| !frame.columns.contains(&other.columns[column])).collect();
    let by_key: FxHashMap<_, _> = other.rows.iter().map(|row| (&row.key, row)).collect();
    frame.rows.retain_mut(|row| {
        let Some(partner) = by_key.get(&row.key) else { return false };
        for (place, cell) in (frame.columns.len()..).zip(added.iter().map(|&column| partner.cell(column))) {
            row.set(place, cell.kind, cell.text);
        }
        row.mark(partner.status());
        true
    });
    frame.columns.extend(added.iter().map(|&column| other.columns[column].clone()));
    frame
}

fn clean(task: &Task, row: &mut Record) {
    for &column in &task.chosen {
        if row.cell(column).kind != Kind::Text {
            continue;
        }
        let (strips_accents, strips_punctuation) =
            (task.is_set("strip_accents"), task.is_set("strip_punctuation"));
        let is_dropped =
            |sign: char| INVISIBLE.contains(&sign) || (strips_accents && is_combining_mark(sign));
        let is_space = |sign: char| {
            sign.is_control() || (strips_punctuation && !sign.is_alphanumeric() && !is_combining_mark(sign))
        };
        let signs = row.text(column).nfd().filter(|&sign| !is_dropped(sign));
        let text: String = signs.map(|sign| if is_space(sign) { ' ' } else { sign }).nfc().collect();
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        row.set(column, Kind::Text, &if task.is_set("lowercase") { text.to_lowercase() } else { text });
    }
}

/// Rows with nothing in these columns are not known to be equal, so they stay apart.
fn contract(rows: Vec<Record>, columns: &[usize]) -> Vec<Record> {
    let mut first_with = FxHashMap::default();
    let firsts = rows.iter().enumerate().map(|(number, row)| {
        let cells: Vec<&str> = columns.iter().map(|&column| row.text(column)).collect();
        if cells.iter().all(|cell| cell.is_empty()) {
            number
        } else {
            *first_with.entry(cells).or_insert(number)
        }
    });
    let firsts: Vec<usize> = firsts.collect();
    let mut kept: Vec<Option<Record>> = Vec::with_capacity(rows.len());
    for (row, first) in rows.into_iter().zip(firsts) {
        match kept.get_mut(first).and_then(Option::as_mut) {
            Some(first) => {
                first.members.extend(row.keys().cloned());
                first.mark(row.status());
                kept.push(None);
            }
            None => kept.push(Some(row)),
        }
    }
    kept.into_iter().flatten().collect()
}
