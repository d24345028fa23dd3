//! Calling a task's Python function on rows.

use std::path::Path;

use assay_model::{Error, Result, checks::quoted, tasks::FunctionRole};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::Runner;
use crate::{
    script::{Script, Setup},
    support::blocking,
    tasks::{frame::Record, graph::Task},
};

/// A cancellation is noticed between batches.
const BATCH_CALLS: usize = 512;

pub struct RowFunction {
    script: Script,
    columns: usize,
    abort: CancellationToken,
}

/// Loads a function, and calls it on a few rows or on each two of them that follow one another.
pub fn try_function(program: &Path, setup: &Setup, rows: &[Record]) -> Result<()> {
    let mut function = RowFunction::start(program, setup, CancellationToken::new())?;
    match setup.role {
        FunctionRole::Gate => function.call(rows.array_windows().map(|[one, other]| [one, other])),
        _ => function.call(rows.iter().map(|row| [row])),
    }
    .map(drop)
}

impl Runner<'_> {
    pub(super) async fn function(&self, task: &Task) -> Result<Option<RowFunction>> {
        let (setup, program, abort) =
            (task.script(), self.engine.script_host.clone(), self.job.abort.clone());
        blocking(move || setup.map(|setup| RowFunction::start(&program, &setup, abort)).transpose()).await
    }
}

impl RowFunction {
    fn start(program: &Path, setup: &Setup, abort: CancellationToken) -> Result<Self> {
        Ok(Self { script: Script::start(program, setup)?, columns: setup.columns.len(), abort })
    }

    pub fn call<'a, const ROWS: usize>(
        &mut self,
        calls: impl Iterator<Item = [&'a Record; ROWS]>,
    ) -> Result<Vec<Value>> {
        let (mut values, columns) = (Vec::new(), self.columns);
        for batch in Vec::from_iter(calls).chunks(BATCH_CALLS) {
            if !values.is_empty() && self.abort.is_cancelled() {
                return Err(Error::conflict("the run was stopped"));
            }
            let cells = |row: &&'a Record| (0..columns).map(|column| row.text(column)).collect();
            let name = |call: usize| {
                format!("the row {}", batch[call].map(|row| quoted(&row.key)).join(" and the row "))
            };
            values.extend(
                self.script
                    .call(&batch.iter().map(|rows| rows.iter().map(cells).collect()).collect(), name)?,
            );
        }
        Ok(values)
    }
}
