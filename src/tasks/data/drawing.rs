//! A run's rows: all of a table's, or a seeded sample.

use std::collections::BTreeMap;

use assay_model::{
    Result,
    tasks::{DataTable, RowSample},
};

use super::connectors;
use crate::{
    Engine,
    tasks::{
        frame::{Frame, Record},
        semantic::mix,
        store::tables,
    },
};

/// Keeps the rows whose seeded hashes are lowest, so a larger sample holds a smaller one of the same seed.
pub struct Sampler {
    sample: Option<RowSample>,
    seen: u64,
    all: Vec<Record>,
    lowest: BTreeMap<u64, (u64, Record)>,
}

/// With a note where a connector could not draw from all of its rows.
pub async fn draw(
    engine: &Engine,
    table: &DataTable,
    sample: Option<RowSample>,
) -> Result<(Frame, Option<String>)> {
    if let Some(connector) = &table.connector {
        let pulled = connectors::pull(engine, connector, sample).await?;
        let mut frame = Frame { columns: pulled.outline.columns, rows: pulled.rows };
        // JSON leaves out empty fields, so a draw may lack a column that the table is known to have.
        frame.columns.extend(Vec::from_iter(
            table.columns.iter().filter(|known| !frame.columns.contains(known)).cloned(),
        ));
        return Ok((frame, pulled.note));
    }
    let mut sampler = Sampler::new(sample);
    tables::rows(table.id)
        .each(&engine.db, |rows| rows.into_iter().for_each(|row| sampler.offer(row)))
        .await?;
    Ok((Frame { columns: table.columns.clone(), rows: sampler.rows() }, None))
}

impl Sampler {
    /// Without a sample, it keeps every row.
    pub fn new(sample: Option<RowSample>) -> Self {
        Self { sample, seen: 0, all: Vec::new(), lowest: BTreeMap::new() }
    }

    pub fn offer(&mut self, row: Record) {
        let Some(RowSample { size, seed }) = self.sample else { return self.all.push(row) };
        self.seen += 1;
        self.lowest.insert(mix(u64::from(seed) << 32 | self.seen), (self.seen, row));
        if self.lowest.len() > size as usize {
            self.lowest.pop_last();
        }
    }

    /// In the order that they came.
    pub fn rows(mut self) -> Vec<Record> {
        self.all.extend(BTreeMap::from_iter(self.lowest.into_values()).into_values());
        self.all
    }
}
