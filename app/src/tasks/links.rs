//! The addresses of these pages, and of their downloads.

use assay_model::{JobId, PipelineId, TableId};

use crate::{format::or_empty, location::link};

pub const HOME: &str = "/tasks";
pub const DUPLICATES: &str = "/tasks/duplicates";
pub const NEW: &str = "/tasks/new";
pub const TABLES: &str = "/tasks/tables";

pub fn table(id: TableId) -> String {
    format!("{TABLES}/{id}")
}

/// A page that works on a table, with that table chosen.
pub fn with_table(page: &str, id: TableId) -> String {
    link(page, &[("table", &id.to_string())])
}

/// A run as Find duplicates shows it.
pub fn duplicates(table: TableId, run: JobId) -> String {
    link(DUPLICATES, &[("table", &table.to_string()), ("run", &run.to_string())])
}

/// The form of Find duplicates, filled in as it was for a run.
pub fn duplicates_like(table: TableId, run: JobId) -> String {
    link(DUPLICATES, &[("table", &table.to_string()), ("like", &run.to_string())])
}

pub fn pipeline(id: PipelineId, version: Option<u32>) -> String {
    link(&format!("/tasks/pipelines/{id}"), &[("version", &or_empty(version))])
}

pub fn edit(id: PipelineId) -> String {
    format!("/tasks/pipelines/{id}/edit")
}

pub fn run(id: JobId) -> String {
    format!("/tasks/runs/{id}")
}

pub fn step(id: JobId, task: &str) -> String {
    link(&run(id), &[("task", task)])
}

/// Without parameters: the table's own rows, in its own format.
pub fn download(run: JobId, task: &str, parameters: &[(&str, &str)]) -> String {
    link(&format!("/download/results/{run}/{task}"), parameters)
}
