//! Langfuse's CSV export, also after a spreadsheet has saved it.

use std::collections::HashSet;

use assay_model::{Error, Result, checks::excerpt, experiments::ImportFormat};
use csv::{Reader, ReaderBuilder, StringRecord};
use serde_json::Value;

use super::{langfuse, no_calls};
use crate::experiments::import::record::{Record, check_count};

/// `None` unless one of the first rows is the header of such an export.
pub fn read(text: &str) -> Result<Option<Vec<Record<'static>>>> {
    let Some((header, mut reader)) = b",;\t|".iter().find_map(|separator| find_header(text, *separator))
    else {
        return Ok(None);
    };
    let mut seen = HashSet::new();
    if let Some(name) = header.iter().find(|name| COLUMNS.contains(&name.as_str()) && !seen.insert(*name)) {
        return Err(Error::invalid(format!("the CSV has two columns named `{}`; remove one", excerpt(name))));
    }
    let (mut records, mut skipped) = (Vec::new(), None);
    for row in reader.records() {
        let row = row.map_err(|error| Error::invalid(format!("the CSV cannot be read: {error}")))?;
        // An empty row, or a remark below the table.
        if row.iter().skip(1).all(|cell| cell.trim().is_empty())
            && (row.len() == 1 || row[0].trim().is_empty())
        {
            continue;
        }
        let observation = observation(&header, &row)?;
        if langfuse::is_call(&observation) {
            let note = "The CSV row is stored as JSON, with a field for each column.".to_owned();
            records.push(Record::rewritten(&observation, ImportFormat::Langfuse, vec![note]));
            check_count(records.len())?;
        } else {
            skipped = Some(ImportFormat::Langfuse);
        }
    }
    if records.is_empty() { Err(no_calls(skipped)) } else { Ok(Some(records)) }
}

/// The columns that are read, as the API spells them.
const COLUMNS: [&str; 13] = [
    "id",
    "traceId",
    "type",
    "startTime",
    "model",
    "providedModelName",
    "modelParameters",
    "input",
    "output",
    "metadata",
    "level",
    "statusMessage",
    "bookmarked",
];

const MAX_TITLE_ROWS: usize = 20;

fn find_header(text: &str, separator: u8) -> Option<(Vec<String>, Reader<&[u8]>)> {
    let mut reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let rows = reader.records().take(MAX_TITLE_ROWS).map_while(Result::ok);
    let header = rows.map(|row| row.iter().map(column_name).collect::<Vec<_>>()).find(|names| {
        let has = |wanted: &[&str]| names.iter().any(|name| wanted.contains(&name.as_str()));
        has(&["input", "traceId"]) && has(&["type", "model", "providedModelName", "bookmarked"])
    })?;
    Some((header, reader))
}

fn column_name(cell: &str) -> String {
    let letters = cell.trim().trim_matches('"').replace([' ', '_', '-'], "");
    COLUMNS.into_iter().find(|name| name.eq_ignore_ascii_case(&letters)).unwrap_or(cell.trim()).to_owned()
}

fn observation(header: &[String], row: &StringRecord) -> Result<Value> {
    let named = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    if row.len() < named || row.iter().skip(header.len()).any(|cell| !cell.trim().is_empty()) {
        let line = row.position().map_or(0, csv::Position::line);
        return Err(Error::invalid(format!(
            "line {line} of the CSV has {} cells, but the header has {named}; export it again, or as JSON",
            row.len()
        )));
    }
    let cells = header.iter().zip(row).filter(|(name, _)| !name.is_empty());
    Ok(cells.map(|(name, cell)| (name.clone(), cell_value(name, cell))).collect())
}

/// Langfuse writes a cell as JSON, and at times a text too.
fn cell_value(column: &str, cell: &str) -> Value {
    let is_prose = ["input", "output"].contains(&column);
    match crate::json::parse(cell, "the cell") {
        Ok(text @ Value::String(_)) => text,
        Ok(value @ (Value::Object(_) | Value::Array(_))) if column != "output" => value,
        _ => (if is_prose { cell } else { cell.trim() }).into(),
    }
}
