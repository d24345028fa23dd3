//! CSV, with commas, semicolons, tabs or bars.

use std::io::Read;

use assay_model::{Error, Result, tasks::TableFormat};
use csv::{ErrorKind, Reader, ReaderBuilder, StringRecord};

use super::{
    Each, Style, Wanted,
    grid::{Grid, HEAD_ROWS, check_titles, filled, find_header},
};

/// Of two that fit alike, the later is taken.
const SEPARATORS: [u8; 4] = *b"|\t;,";

/// A line that is put after the text. The parser takes an open quote to run to the end, so that swallows it.
const END: &str = "\n\u{fdd1}\n";

/// `head` is the start of `whole`.
pub fn read(head: &[u8], whole: impl Read, name: &str, wanted: Wanted, each: Each) -> Result<Style> {
    let fit = |separator| {
        let rows = reader(head, separator)
            .into_byte_records()
            .map_while(Result::ok)
            .map(StringRecord::from_byte_record_lossy);
        let rows: Vec<_> =
            rows.filter(|row| filled(row) > 0 && !row[0].starts_with("sep=")).take(HEAD_ROWS).collect();
        let (position, fit) = find_header(&rows, wanted, false)?;
        Some((fit, separator, rows, position))
    };
    let best = SEPARATORS.into_iter().filter_map(fit).max_by_key(|(fit, ..)| *fit);
    let (_, separator, first, position) =
        best.ok_or_else(|| Error::invalid(format!("{name} has no rows")))?;
    let header = first[position].clone();
    if wanted.required == 0 {
        check_titles(name, &first, position)?;
    }
    let mut lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let is_remark = lines
        .next()
        .is_some_and(|line| [&b"//"[..], b"/*", b"```", b"#"].iter().any(|mark| line.starts_with(mark)));
    if is_remark
        && lines.take(HEAD_ROWS).any(|line| matches!(line, b"[" | b"{" | [b'[', b'{', ..] | [b'{', b'"', ..]))
    {
        return Err(Error::invalid(format!("{name} has JSON after a comment or a code fence; remove that")));
    }
    if head.contains(&0) && !wanted.are_in(header.iter()) {
        return Err(Error::invalid(format!("{name} is not UTF-8 text; save it as CSV in UTF-8")));
    }
    let grid = Grid::new(name, "line", &header, wanted)?;

    let (mut rows, mut row, mut is_past_header) =
        (reader(whole.chain(END.as_bytes()), separator), StringRecord::new(), false);
    let unreadable = |error: csv::Error| match error.kind() {
        ErrorKind::Utf8 { pos: Some(place), .. } => Error::invalid(format!(
            "line {} of {name} is not UTF-8 text; save the file as UTF-8",
            place.line()
        )),
        _ => Error::invalid(format!("cannot read {name}: {error}")),
    };
    while rows.read_record(&mut row).map_err(unreadable)? {
        let line = row.position().map_or(0, csv::Position::line);
        if row.as_slice().ends_with(END) {
            return Err(Error::invalid(format!("line {line} of {name} has a quote that never closes")));
        }
        if is_past_header && row.as_slice() != END.trim() {
            grid.take(&row, &[], line, each)?;
        }
        is_past_header = is_past_header || row == header;
    }
    // A single column shows no separator, so the usual one is for what is added to it.
    let separator = if header.len() > 1 { separator } else { b',' };
    Ok(Style { format: if separator == b'\t' { TableFormat::Tsv } else { TableFormat::Csv }, separator })
}

fn reader<R: Read>(text: R, separator: u8) -> Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}
