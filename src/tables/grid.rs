//! What CSV and sheets share: a header somewhere near the top, and rows under it.

use assay_model::{Error, Result, checks::quoted};
use csv::StringRecord;

use super::{Each, Kind, Layout, Row, Wanted};

/// The header is looked for among this many rows that hold anything.
pub const HEAD_ROWS: usize = 30;

pub struct Grid(Layout);

/// Whether it has the wanted names and several cells, how many rows are as wide as it, and its filled cells.
pub type Fit = (bool, bool, usize, usize);

/// The header's position among the first rows, and how well it fits. A better fit compares higher.
pub fn find_header(rows: &[StringRecord], wanted: Wanted, may_be_short: bool) -> Option<(usize, Fit)> {
    let as_wide = |row: &StringRecord| rows.iter().filter(|other| other.len() == row.len()).count();
    let usual = rows.iter().rev().max_by_key(|row| as_wide(row))?.len();
    let whole = || rows.iter().enumerate().filter(|(_, row)| may_be_short || row.len() == usual);
    let widest = whole().map(|(_, row)| filled(row)).max()?;
    let by_name = rows.iter().position(|row| wanted.required > 0 && wanted.are_in(row.iter()));
    // A title fills one cell or a few, where a header fills most, and nearly as many as any row under it.
    let is_header = |row: &StringRecord| match filled(row) {
        cells if may_be_short || row.len() == usual => {
            let lacks_only_first = cells + 1 == widest && row[0].trim().is_empty();
            lacks_only_first || (cells * 2 > widest && cells + 1 + widest / 4 >= widest)
        }
        cells => cells >= widest.max(2),
    };
    let position = by_name.or_else(|| rows.iter().position(is_header))?;
    let header = &rows[position];
    Some((position, (by_name.is_some(), filled(header) > 1, as_wide(header), filled(header))))
}

/// Refuses to skip rows as titles where the row that would then be the header reads like data.
pub fn check_titles(file: &str, rows: &[StringRecord], header: usize) -> Result<()> {
    let Some(above) = header.checked_sub(1).map(|above| &rows[above]) else { return Ok(()) };
    let is_number = |cell: &str| {
        cell.trim()
            .parse::<f64>()
            .is_ok_and(|number| number.is_finite() && !(1900.0..2100.0).contains(&number))
    };
    let is_one_word = above.len() == 1 && above[0].chars().all(|sign| sign.is_alphanumeric() || sign == '_');
    let is_adjacent = above
        .position()
        .zip(rows[header].position())
        .is_some_and(|(above, own)| own.line() == above.line() + 1);
    if rows[header].iter().any(is_number)
        || (header == 1 && is_one_word && is_adjacent && rows[header].len() == 2)
    {
        return Err(Error::invalid(format!(
            "{} in {file} could be a title or the header; remove it if it is a title, or else name every column and quote \
             the cells that hold a separator",
            quoted(above.iter().find(|cell| !cell.trim().is_empty()).unwrap_or_default())
        )));
    }
    Ok(())
}

pub fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

impl Grid {
    pub fn new(file: &str, noun: &'static str, header: &StringRecord, wanted: Wanted) -> Result<Self> {
        let mut columns: Vec<String> = header.iter().map(str::to_owned).collect();
        while columns.pop_if(|last| last.trim().is_empty()).is_some() {}
        Layout::new(file, noun, columns, wanted).map(Self)
    }

    /// Skips an empty row, and the header where files were joined. Only a sheet leaves out empty cells at a row's end.
    pub fn take(&self, cells: &StringRecord, kinds: &[Kind], number: u64, each: Each) -> Result<()> {
        let (row, width) = (Row { layout: &self.0, cells, kinds, number }, self.0.columns.len());
        let may_be_short = !kinds.is_empty();
        if cells.iter().all(|cell| cell.trim().is_empty()) || cells.iter().take(width).eq(&self.0.columns) {
            return Ok(());
        }
        let is_long = cells.len() > width && cells.iter().skip(width).any(|cell| !cell.trim().is_empty());
        if !may_be_short && (is_long || cells.len() < width) {
            let noun = if cells.len() == 1 { "cell" } else { "cells" };
            return Err(row.error(format_args!("has {} {noun}, but the header has {width}", cells.len())));
        }
        each(&row)
    }
}
