//! Reads and writes tables a row at a time: CSV with any usual separator, JSON, JSON Lines or xlsx, told apart by content.

mod delimited;
mod grid;
mod objects;
#[cfg(test)]
mod tests;
mod workbook;
mod writing;

use std::{
    fmt::Display,
    io::{BufRead, BufReader, Read, Seek},
};

use assay_model::{Error, Result, checks::excerpt, tasks::TableFormat};
use csv::StringRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub use objects::only_list;
pub use writing::{Cell, Writer};

/// How much of a text is looked at to find its format, separator and header.
const HEAD_BYTES: u64 = 256 << 10;
const MAX_LISTED_COLUMNS: usize = 12;

/// The columns that a caller reads. Names match in any case, and without their spaces, dashes and underscores.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub names: &'a [&'a str],
    /// How many of the first of them the table must have.
    pub required: usize,
}

/// How a file is written, so that results can go back the same way.
#[derive(Clone, Copy)]
pub struct Style {
    pub format: TableFormat,
    pub separator: u8,
}

/// What a cell held in a format that has types. It is stored as its letter.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Kind {
    Text = b't',
    /// A number, a truth value, a list or an object, as JSON.
    Json = b'j',
    Date = b'd',
    Null = b'n',
    /// Its record lacked the field.
    Absent = b'-',
}

pub struct Row<'a> {
    layout: &'a Layout,
    cells: &'a StringRecord,
    /// Empty where all is text.
    kinds: &'a [Kind],
    /// As an editor or a spreadsheet would number it.
    number: u64,
}

struct Layout {
    file: String,
    /// What a row is called in this format.
    noun: &'static str,
    columns: Vec<String>,
    /// Where each wanted column is.
    places: Vec<Option<usize>>,
}

type Each<'a> = &'a mut dyn FnMut(&Row) -> Result<()>;

/// Calls `each` with every row that holds anything. `name` is the file's, for errors.
pub fn read(
    mut file: impl Read + Seek,
    name: &str,
    wanted: Wanted,
    mut each: impl FnMut(&Row) -> Result<()>,
) -> Result<Style> {
    let unreadable = |error: std::io::Error| Error::invalid(format!("cannot read {name}: {error}"));
    let mut start = Vec::new();
    file.by_ref().take(4).read_to_end(&mut start).and_then(|_| file.rewind()).map_err(unreadable)?;
    match start.as_slice() {
        b"PK\x03\x04" => {
            return workbook::read(BufReader::new(file), name, wanted, &mut each)
                .map(|()| TableFormat::Xlsx.into());
        }
        b"\xd0\xcf\x11\xe0" => {
            return Err(Error::invalid(format!(
                "{name} is an old or a password-protected workbook; save it as xlsx or CSV"
            )));
        }
        [0x1f, 0x8b, ..] => return Err(Error::invalid(format!("{name} is compressed; unpack it first"))),
        _ => {}
    }

    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let mut head = Vec::new();
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
    let whole: &mut dyn BufRead = &mut BufReader::with_capacity(1 << 16, head.as_slice().chain(text));
    let mut marks = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    match (marks.next(), marks.next()) {
        (None, _) => Err(Error::invalid(format!("{name} is empty"))),
        (Some(b'['), Some(b'{' | b']')) => {
            objects::read_array(whole, name, wanted, &mut each).map(|()| TableFormat::Json.into())
        }
        (Some(b'{'), Some(b'"' | b'}')) => {
            objects::read_lines(whole, name, wanted, &mut each).map(Style::from)
        }
        _ => delimited::read(&head, whole, name, wanted, &mut each),
    }
}

impl From<TableFormat> for Style {
    fn from(format: TableFormat) -> Self {
        Self { format, separator: if format == TableFormat::Tsv { b'\t' } else { b',' } }
    }
}

impl Kind {
    pub fn of_letter(letter: u8) -> Self {
        [Self::Json, Self::Date, Self::Null, Self::Absent]
            .into_iter()
            .find(|&kind| kind as u8 == letter)
            .unwrap_or(Self::Text)
    }

    pub fn of(value: &serde_json::Value) -> (Self, std::borrow::Cow<'_, str>) {
        match value {
            serde_json::Value::Null => (Self::Null, "".into()),
            serde_json::Value::String(text) => (Self::Text, text.into()),
            other => (Self::Json, other.to_string().into()),
        }
    }
}

impl Row<'_> {
    /// The header, or this record's own keys.
    pub fn columns(&self) -> &[String] {
        &self.layout.columns
    }

    /// Every cell, as it was written.
    pub fn cells(&self) -> impl Iterator<Item = (Kind, &str)> {
        self.cells
            .iter()
            .enumerate()
            .map(|(place, cell)| (self.kinds.get(place).copied().unwrap_or(Kind::Text), cell))
    }

    /// The wanted column at `index`, without the space around it. Empty if the table lacks it.
    pub fn get(&self, index: usize) -> &str {
        self.layout.places[index].and_then(|place| self.cells.get(place)).unwrap_or_default().trim()
    }

    /// `fault` reads on from the row's name: `has no winner`.
    pub fn error(&self, fault: impl Display) -> Error {
        Error::invalid(format!("{} {} of {} {fault}", self.layout.noun, self.number, self.layout.file))
    }
}

impl Wanted<'_> {
    /// For a caller that takes whatever columns there are.
    pub const ALL: Self = Self { names: &[], required: 0 };

    fn are_in<'a>(self, columns: impl Iterator<Item = &'a str> + Clone) -> bool {
        self.names[..self.required].iter().all(|name| columns.clone().any(|column| is_named(column, name)))
    }
}

impl Layout {
    fn new(file: &str, noun: &'static str, columns: Vec<String>, wanted: Wanted) -> Result<Self> {
        let mut places = Vec::new();
        for (index, name) in wanted.names.iter().enumerate() {
            let mut found = (0..columns.len()).filter(|&place| is_named(&columns[place], name));
            places.push(found.next());
            if found.next().is_some() {
                return Err(Error::invalid(format!("{file} has two columns named `{name}`; remove one")));
            }
            if places[index].is_none() && index < wanted.required {
                let named = columns.iter().filter(|column| !column.trim().is_empty());
                let listed: Vec<_> =
                    named.take(MAX_LISTED_COLUMNS).map(|column| excerpt(column.trim())).collect();
                let (needed, listed) = (wanted.names[..wanted.required].join(", "), listed.join(", "));
                return Err(Error::invalid(format!(
                    "{file} has no column `{name}`; it needs {needed}, and has: {listed}"
                )));
            }
        }
        Ok(Self { file: file.to_owned(), noun, columns, places })
    }
}

pub fn is_named(column: &str, name: &str) -> bool {
    let letters =
        |text| str::chars(text).filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase);
    letters(column).eq(letters(name))
}
