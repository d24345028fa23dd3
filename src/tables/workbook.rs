//! xlsx. Cells are read as they are stored, so a stray one far from the table costs nothing.

use std::io::{Read, Seek};

use assay_model::{Error, Result};
use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use csv::StringRecord;

use super::{
    Each, Kind, Wanted,
    grid::{Grid, HEAD_ROWS, filled, find_header},
};

/// Excel's own limit.
const MAX_COLUMNS: u32 = 16_384;

/// Reads the one visible sheet that has the wanted columns.
pub fn read<F: Read + Seek>(file: F, name: &str, wanted: Wanted, each: Each) -> Result<()> {
    let mut book = Xlsx::new(file).map_err(|error| damaged(name, &error))?;
    let sheets = book
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
    let sheets: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();

    let mut found = Vec::new();
    for sheet in sheets {
        let (mut head, mut numbers) = (Vec::new(), Vec::new());
        rows(&mut book, name, &sheet, |row, _, number| {
            head.push(row.clone());
            numbers.push(number);
            Ok(head.len() < HEAD_ROWS)
        })?;
        if let Some((position, (has_names, ..))) = find_header(&head, wanted, true) {
            found.push((
                has_names || (wanted.required == 0 && head.len() > position + 1),
                sheet,
                head.swap_remove(position),
                numbers[position],
            ));
        }
    }
    if found.iter().any(|sheet| sheet.0) {
        found.retain(|sheet| sheet.0);
    }
    let (_, sheet, header, header_number) = match found.as_slice() {
        [] => return Err(Error::invalid(format!("{name} is empty"))),
        [(true, one, ..), (_, other, ..), ..] => {
            return Err(Error::invalid(format!(
                "the sheets “{one}” and “{other}” of {name} both hold a table; keep one"
            )));
        }
        [first, ..] => first,
    };
    let grid = Grid::new(name, "row", header, wanted)?;
    rows(&mut book, name, sheet, |row, kinds, number| {
        if number > *header_number { grid.take(row, kinds, number, each) } else { Ok(()) }.map(|()| true)
    })
}

/// Gives each row that holds anything, with its number, for as long as `take` returns true.
fn rows<F: Read + Seek>(
    book: &mut Xlsx<F>,
    name: &str,
    sheet: &str,
    mut take: impl FnMut(&StringRecord, &[Kind], u64) -> Result<bool>,
) -> Result<()> {
    let mut cells = book.worksheet_cells_reader(sheet).map_err(|error| damaged(name, &error))?;
    let (mut row, mut kinds, mut index) = (StringRecord::new(), Vec::new(), 0);
    loop {
        let cell = cells.next_cell().map_err(|error| damaged(name, &error))?;
        if cell.as_ref().is_none_or(|cell| cell.get_position().0 != index) {
            if filled(&row) > 0 && !take(&row, &kinds, u64::from(index) + 1)? {
                return Ok(());
            }
            row.clear();
            kinds.clear();
        }
        let Some(cell) = cell else { return Ok(()) };
        index = cell.get_position().0;
        (row.len()..cell.get_position().1.min(MAX_COLUMNS) as usize).for_each(|_| row.push_field(""));
        kinds.resize(row.len(), Kind::Text);
        row.push_field(&text(cell.get_value()));
        kinds.push(match cell.get_value() {
            DataRef::Int(_) | DataRef::Float(_) | DataRef::Bool(_) => Kind::Json,
            DataRef::DateTime(time) if !time.is_duration() => Kind::Date,
            _ => Kind::Text,
        });
    }
}

/// A date is written with its year first.
fn text(value: &DataRef) -> String {
    match value {
        DataRef::DateTime(time) if !time.is_duration() => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        other => Data::from(other.clone()).to_string(),
    }
}

fn damaged(name: &str, error: &XlsxError) -> Error {
    Error::invalid(format!("{name} cannot be read as an xlsx workbook ({error}); save it as xlsx or CSV"))
}
