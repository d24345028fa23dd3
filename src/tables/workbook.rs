//! xlsx. Cells are read as they are stored, so a stray one far from the table costs nothing.

use std::io::{Read, Seek};

use assay_model::{Error, Result};
use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use csv::StringRecord;

use super::{
    Each, Kind, Wanted,
    grid::{Grid, HEAD_ROWS, check_titles, filled, find_header},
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
            if wanted.required == 0 && head.len() > position + 1 {
                check_titles(name, &head, position)?;
            }
            found.push((
                has_names || (wanted.required == 0 && head.len() > position + 1),
                sheet,
                head.swap_remove(position),
                numbers[position],
            ));
        }
    }
    // Beside a table, a sheet of one column is its notes.
    if found.iter().any(|sheet| sheet.0 && filled(&sheet.2) > 1) {
        found.retain(|sheet| filled(&sheet.2) > 1);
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
            DataRef::DateTime(_) => Kind::Date,
            _ => Kind::Text,
        });
    }
}

/// A date is written with its year first, and a time or a duration as hours, minutes and seconds.
fn text(value: &DataRef) -> String {
    let DataRef::DateTime(time) = value else { return Data::from(value.clone()).to_string() };
    let clock = |milliseconds: u64| {
        let (seconds, fraction) = (milliseconds / 1_000, format!(".{:03}", milliseconds % 1_000));
        format!(
            "{:02}:{:02}:{:02}{}",
            seconds / 3_600,
            seconds / 60 % 60,
            seconds % 60,
            fraction.trim_end_matches(".000")
        )
    };
    let (milliseconds, (year, month, day, ..)) =
        ((time.as_f64().abs() * 86_400e3).round() as u64, time.to_ymd_hms_milli());
    match milliseconds % 86_400_000 {
        _ if time.is_duration() || time.as_f64() < 1.0 => {
            format!("{}{}", if time.as_f64() < 0.0 { "-" } else { "" }, clock(milliseconds))
        }
        0 => format!("{year:04}-{month:02}-{day:02}"),
        of_day => format!("{year:04}-{month:02}-{day:02} {}", clock(of_day)),
    }
}

fn damaged(name: &str, error: &XlsxError) -> Error {
    Error::invalid(format!("{name} cannot be read as an xlsx workbook ({error}); save it as xlsx or CSV"))
}
