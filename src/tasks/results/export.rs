//! A step's result as a file.

use std::{fs::File, path::Path};

use assay_model::{
    JobId, Keyword, Result,
    operations::Access,
    tasks::{ExportRows, TableFormat},
};
use rustc_hash::FxHashMap;

use crate::{
    Context, json,
    support::blocking,
    tables::{Cell, Kind, Style, Writer},
    tasks::{
        frame::{Frame, unused_name},
        steps::{drawn_rows, output_rows},
        store::{runs, tables},
    },
};

pub struct Export {
    pub run: JobId,
    pub task: String,
    /// The table's own unless given.
    pub format: Option<TableFormat>,
    pub rows: ExportRows,
}

/// Gives a name for the file.
pub async fn export(context: &Context, export: Export, file: File) -> Result<String> {
    Access::Member.check(context.role())?;
    let (db, stored) = (&context.db, runs::get(&context.db, export.run).await?);
    let (table, output) =
        (tables::get(db, stored.run.table).await?, output_rows(db, &stored, &export.task).await?);
    let style = match export.format.filter(|&format| format != table.format) {
        Some(format) => format.into(),
        None => Style { format: table.format, separator: table.separator as u8 },
    };
    let is_text = |format| matches!(format, TableFormat::Csv | TableFormat::Tsv);
    match export.rows {
        ExportRows::Input => {
            let (input, is_verbatim) = (
                drawn_rows(db, &stored).await?,
                is_text(table.format) == is_text(style.format)
                    && (is_text(style.format) || table.format == style.format),
            );
            blocking(move || write_input(file, style, &input, &output, is_verbatim)).await?;
        }
        ExportRows::Output => {
            let is_numbered = stored.spec.key.is_none();
            blocking(move || write_output(file, style, &output, is_numbered)).await?;
        }
    }
    let stem = Path::new(&table.name).file_stem().unwrap_or_default().to_string_lossy();
    Ok(format!("{stem}-{}.{}", export.task, style.format))
}

/// The rows that got this far, members included.
fn write_input(file: File, style: Style, input: &Frame, output: &Frame, is_verbatim: bool) -> Result<()> {
    let added: Vec<usize> = (0..output.columns.len())
        .filter(|&column| !input.columns.contains(&output.columns[column]))
        .collect();
    let status = unused_name("status", &[&input.columns[..], &output.columns].concat());
    let own = input.columns.iter().map(|name| Cell { is_verbatim, ..Cell::text(name) });
    let header = own.chain(
        added.iter().map(|&column| &output.columns[column]).chain([&status]).map(|name| Cell::text(name)),
    );
    let mut writer = Writer::new(file, style, &Vec::from_iter(header))?;
    let results: FxHashMap<_, _> =
        output.rows.iter().flat_map(|row| row.keys().map(move |key| (key, row))).collect();
    for (row, result) in input.rows.iter().filter_map(|row| Some((row, results.get(&row.key)?))) {
        let own = (0..input.columns.len()).map(|column| Cell { is_verbatim, ..row.cell(column) });
        let cells = own
            .chain(added.iter().map(|&column| result.cell(column)))
            .chain([Cell::text(result.status().as_str())]);
        writer.write(&Vec::from_iter(cells))?;
    }
    writer.finish()
}

fn write_output(file: File, style: Style, output: &Frame, is_numbered: bool) -> Result<()> {
    let has_members = output.rows.iter().any(|row| !row.members.is_empty());
    let extra = |name, is_there: bool| is_there.then(|| unused_name(name, &output.columns));
    let names = extra("row", is_numbered)
        .into_iter()
        .chain(output.columns.clone())
        .chain(extra("members", has_members));
    let names: Vec<String> = names.chain(extra("status", true)).collect();
    let mut writer = Writer::new(file, style, &Vec::from_iter(names.iter().map(|name| Cell::text(name))))?;
    for row in &output.rows {
        let members = json::to_text(&row.members)?;
        let as_json = |text| Cell { kind: Kind::Json, ..Cell::text(text) };
        let cells = is_numbered
            .then(|| as_json(&row.key))
            .into_iter()
            .chain((0..output.columns.len()).map(|column| row.cell(column)));
        let cells =
            cells.chain(has_members.then(|| as_json(&members))).chain([Cell::text(row.status().as_str())]);
        writer.write(&Vec::from_iter(cells))?;
    }
    writer.finish()
}
