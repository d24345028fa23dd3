//! From a file's rows to records under one list of columns.

use std::io::{Read, Seek};

use assay_model::{
    Error, ErrorKind, Result,
    checks::excerpt,
    tasks::{MAX_TABLE_COLUMNS, MAX_TABLE_ROWS},
};
use rustc_hash::FxHashSet;

use crate::{
    tables::{self, Kind, Row, Style, Wanted, is_named},
    tasks::frame::{Record, Text},
};

const MAX_ROW_BYTES: usize = 1 << 20;
const KEY_NAMES: [&str; 3] = ["key", "id", "uuid"];

pub struct Outline {
    pub columns: Vec<String>,
    pub rows: u32,
    pub style: Style,
}

/// Finds a column that is named like a key, and is one.
#[derive(Default)]
pub struct KeyFinder(Option<Vec<(usize, String, FxHashSet<Text>)>>);

/// The columns so far, and where the latest row's own go. JSON's records may differ.
#[derive(Default)]
struct Columns {
    all: Vec<String>,
    latest: Vec<String>,
    places: Vec<usize>,
}

/// Gives each row, numbered from 1, with the columns so far.
pub fn read(
    file: impl Read + Seek,
    name: &str,
    mut take: impl FnMut(&[String], Record) -> Result<()>,
) -> Result<Outline> {
    let (mut columns, mut rows) = (Columns::default(), 0);
    let too_large = |error: Error| Error { kind: ErrorKind::TooLarge, ..error };
    let style = tables::read(file, name, Wanted::ALL, |row| {
        rows += 1;
        if rows > MAX_TABLE_ROWS {
            return Err(too_large(row.error("is past the limit of 2,000,000 rows")));
        }
        if row.cells().map(|(_, text)| text.len()).sum::<usize>() > MAX_ROW_BYTES {
            return Err(too_large(
                row.error("is larger than the limit of 1 MiB; look for a quote that never closes"),
            ));
        }
        if row.columns() != columns.latest {
            columns.take_up(row, name)?;
        }
        if row.cells().skip(columns.places.len()).any(|(_, text)| !text.trim().is_empty()) {
            return Err(
                row.error("has a cell to the right of the header; name that column, or clear the cell")
            );
        }
        let mut record = Record::numbered(rows);
        let cells = row.cells().chain(std::iter::repeat((Kind::Text, "")));
        columns.places.iter().zip(cells).for_each(|(&place, (kind, text))| record.set(place, kind, text));
        take(&columns.all, record)
    })?;
    match rows {
        0 => Err(Error::invalid(format!("{name} has no rows under a header"))),
        _ => Ok(Outline { columns: columns.all, rows, style }),
    }
}

impl Columns {
    fn take_up(&mut self, row: &Row, file: &str) -> Result<()> {
        (self.latest, self.places) = (row.columns().to_vec(), Vec::new());
        for (number, name) in (1..).zip(row.columns()) {
            let name =
                if name.trim().is_empty() { format!("column_{number}") } else { name.trim().to_owned() };
            let place = self.all.iter().position(|known| *known == name).unwrap_or(self.all.len());
            if self.places.contains(&place) {
                return Err(Error::invalid(format!(
                    "{file} has two columns named `{}`; rename one",
                    excerpt(&name)
                )));
            }
            if place == MAX_TABLE_COLUMNS {
                return Err(Error::new(
                    ErrorKind::TooLarge,
                    format!("{file} has more than the limit of 1,000 columns"),
                ));
            }
            self.all.extend((place == self.all.len()).then_some(name));
            self.places.push(place);
        }
        Ok(())
    }
}

impl KeyFinder {
    pub fn see(&mut self, columns: &[String], row: &Record) {
        let named = |name| columns.iter().position(|column| is_named(column, name));
        let first = || {
            KEY_NAMES
                .into_iter()
                .filter_map(named)
                .map(|place| (place, columns[place].clone(), FxHashSet::default()))
        };
        let candidates = self.0.get_or_insert_with(|| first().collect());
        candidates.retain_mut(|(place, _, seen)| {
            !row.text(*place).is_empty() && seen.insert(row.text(*place).into())
        });
    }

    pub fn found(self) -> Option<String> {
        self.0?.into_iter().next().map(|(_, name, _)| name)
    }
}
