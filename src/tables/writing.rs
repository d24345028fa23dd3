//! Writing a table. Text stays text in every format.

use std::{
    fs::File,
    io::{BufWriter, Write},
};

use assay_model::{Error, Result, tasks::TableFormat};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet, XlsxError};
use serde_json::Value;

use super::{Kind, Style};

/// Excel keeps no more of a number.
const EXACT_DIGITS: usize = 15;

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// It goes back to the kind of file that it came from, so it is untouched, even if it looks like a formula.
    pub is_verbatim: bool,
}

pub struct Writer {
    sink: Sink,
    columns: Vec<String>,
    rows: u32,
}

enum Sink {
    Delimited(Box<csv::Writer<File>>),
    Objects { file: BufWriter<File>, is_list: bool },
    Workbook(Box<Workbook>, File),
}

impl Writer {
    pub fn new(mut file: File, style: Style, header: &[Cell]) -> Result<Self> {
        let sink = match style.format {
            TableFormat::Csv | TableFormat::Tsv => {
                // Semicolons come from spreadsheets, which need the mark to read UTF-8. Scripts trip over it.
                file.write_all(if style.separator == b';' { "\u{feff}" } else { "" }.as_bytes())
                    .map_err(unwritable)?;
                Sink::Delimited(Box::new(
                    csv::WriterBuilder::new().delimiter(style.separator).from_writer(file),
                ))
            }
            TableFormat::Lines | TableFormat::Json => {
                Sink::Objects { file: BufWriter::new(file), is_list: style.format == TableFormat::Json }
            }
            TableFormat::Xlsx => {
                let mut book = Box::new(Workbook::new());
                book.add_worksheet_with_constant_memory().map_err(unwritable)?;
                Sink::Workbook(book, file)
            }
        };
        let mut writer =
            Self { sink, columns: header.iter().map(|cell| cell.text.to_owned()).collect(), rows: 0 };
        if !matches!(writer.sink, Sink::Objects { .. }) {
            writer.write(header)?;
        }
        Ok(writer)
    }

    pub fn write(&mut self, cells: &[Cell]) -> Result<()> {
        match &mut self.sink {
            Sink::Delimited(writer) => writer.write_record(cells.iter().map(defused)).map_err(unwritable)?,
            Sink::Objects { file, is_list } => {
                let present = self.columns.iter().zip(cells).filter(|(_, cell)| cell.kind != Kind::Absent);
                let object: Value = present.map(|(name, cell)| (name.clone(), cell.value())).collect();
                match (*is_list, self.rows) {
                    (false, _) => writeln!(file, "{object}"),
                    (true, 0) => write!(file, "[\n{object}"),
                    (true, _) => write!(file, ",\n{object}"),
                }
                .map_err(unwritable)?;
            }
            Sink::Workbook(book, _) => {
                let number = self.rows;
                let write = |sheet: &mut Worksheet| {
                    (0..).zip(cells).try_for_each(|(column, cell)| cell.put(sheet, number, column))
                };
                book.worksheet_from_index(0).and_then(write).map_err(|error| {
                    Error::invalid(format!(
                        "row {} does not fit in a workbook ({error}); choose CSV",
                        number + 1
                    ))
                })?;
            }
        }
        self.rows += 1;
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        match self.sink {
            Sink::Delimited(mut writer) => writer.flush().map_err(unwritable),
            Sink::Objects { mut file, is_list } => {
                let end = if !is_list {
                    ""
                } else if self.rows == 0 {
                    "[]\n"
                } else {
                    "\n]\n"
                };
                file.write_all(end.as_bytes()).and_then(|()| file.flush()).map_err(unwritable)
            }
            Sink::Workbook(mut book, file) => book.save_to_writer(file).map_err(unwritable),
        }
    }
}

impl<'a> Cell<'a> {
    pub fn text(text: &'a str) -> Self {
        Self { kind: Kind::Text, text, is_verbatim: false }
    }

    fn value(&self) -> Value {
        match self.kind {
            Kind::Json => serde_json::from_str(self.text).unwrap_or_else(|_| self.text.into()),
            Kind::Null | Kind::Absent => Value::Null,
            Kind::Text | Kind::Date => self.text.into(),
        }
    }

    fn put(&self, sheet: &mut Worksheet, row: u32, column: u16) -> Result<(), XlsxError> {
        let is_exact = self.is_verbatim
            || self.text.contains('.')
            || self.text.bytes().filter(u8::is_ascii_digit).count() <= EXACT_DIGITS;
        let number = self.text.parse::<f64>().ok().filter(|number| is_exact && number.is_finite());
        let date = (self.kind == Kind::Date).then(|| ExcelDateTime::parse_from_str(self.text).ok()).flatten();
        match (self.kind, number, self.text.parse(), date) {
            (Kind::Json, Some(number), ..) => sheet.write_number(row, column, number),
            (Kind::Json, _, Ok(truth), _) => sheet.write_boolean(row, column, truth),
            (.., Some(date)) => {
                let pattern = match (self.text.contains('-'), self.text.contains(':')) {
                    (true, true) => "yyyy-mm-dd hh:mm:ss",
                    (true, false) => "yyyy-mm-dd",
                    (false, _) => "[hh]:mm:ss",
                };
                sheet.write_datetime_with_format(row, column, date, &Format::new().set_num_format(pattern))
            }
            _ => sheet.write_string(row, column, self.text),
        }
        .map(drop)
    }
}

/// A spreadsheet would run a cell that starts like a formula, unless an apostrophe comes first.
fn defused(cell: &Cell) -> Vec<u8> {
    let is_formula =
        cell.text.trim_start().starts_with(['=', '+', '-', '@']) && cell.text.trim().parse::<f64>().is_err();
    [if is_formula && !cell.is_verbatim { "'" } else { "" }, cell.text].concat().into_bytes()
}

fn unwritable(error: impl std::fmt::Display) -> Error {
    Error::internal(format_args!("cannot write the table: {error}"))
}
