//! What CSV and sheets share: a header somewhere near the top, and rows under it.

use assay_model::Result;
use csv::StringRecord;

use super::{Each, Layout, Row, Wanted};

/// The header is looked for among this many rows that hold anything.
pub const HEAD_ROWS: usize = 30;

pub struct Grid(Layout);

/// The header's position among the first rows, and how well it fits. A better fit compares higher.
pub fn find_header(rows: &[StringRecord], wanted: Wanted) -> Option<(usize, (bool, usize))> {
    let widest = rows.iter().map(filled).max()?;
    let by_name = rows.iter().position(|row| wanted.required > 0 && wanted.are_in(row.iter()));
    // A title fills one cell or a few, where a header fills most.
    let position = by_name.or_else(|| rows.iter().position(|row| filled(row) * 2 > widest))?;
    Some((position, (by_name.is_some(), filled(&rows[position]))))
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
    pub fn take(&self, cells: &StringRecord, number: u64, may_be_short: bool, each: Each) -> Result<()> {
        let (row, width) = (Row { layout: &self.0, cells, number }, self.0.columns.len());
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
