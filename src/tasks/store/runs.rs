//! The SQL of runs and their steps.

use assay_model::{
    Error, JobId, PipelineId, Result,
    tasks::{PipelineRun, PipelineSpec, RunOptions, Step},
};
use serde::{Deserialize, Serialize};

use super::{
    chunks::{self, Part},
    judgments,
};
use crate::{
    db::{Db, Json, On, Row, Tx, sql},
    jobs,
};

pub struct Stored {
    pub run: PipelineRun,
    pub spec: PipelineSpec,
    pub options: RunOptions,
    pub drawn: Option<Drawn>,
}

/// The rows that a run starts from.
#[derive(Serialize, Deserialize)]
pub struct Drawn {
    pub columns: Vec<String>,
    pub rows: u32,
    pub note: Option<String>,
    /// They are a sample or a connector's, which the run keeps. Otherwise they are the table's.
    pub is_copy: bool,
}

pub fn input(run: JobId) -> Part {
    Part::new(run, "input")
}

pub fn rows(run: JobId, task: &str) -> Part {
    Part::new(run, format_args!("{task}/rows"))
}

pub fn places(run: JobId, task: &str) -> Part {
    Part::new(run, format_args!("{task}/places"))
}

pub fn pairs(run: JobId, task: &str) -> Part {
    Part::new(run, format_args!("{task}/pairs"))
}

pub async fn insert(tx: &mut Tx, run: &PipelineRun, spec: &PipelineSpec, options: &RunOptions) -> Result<()> {
    sql!(
        "INSERT INTO pipeline_runs (job_id, pipeline_id, version, table_id, spec, options) VALUES ($1, $2, $3, $4, $5, $6)",
        run.job.id,
        run.pipeline,
        run.version,
        run.table,
        Json(spec),
        Json(options),
    )
    .execute(&mut *tx)
    .await?;
    for (position, step) in (0_u32..).zip(&run.steps) {
        sql!(
            "INSERT INTO steps (run_id, task, position, step) VALUES ($1, $2, $3, $4)",
            run.job.id,
            step.task,
            position,
            Json(step)
        )
        .execute(&mut *tx)
        .await?;
    }
    Ok(())
}

pub async fn get(db: &Db, id: JobId) -> Result<Stored> {
    // The job first, so that a job that reads as ended never comes with steps from before its end.
    let found = sql!("SELECT * FROM pipeline_runs JOIN jobs ON id = job_id WHERE id = $1", id)
        .optional(db, read)
        .await?;
    let mut stored = found.ok_or_else(|| Error::not_found(format_args!("the run {id}")))?;
    stored.run.steps = steps(db.into(), id).await?;
    Ok(stored)
}

/// Newest first.
pub async fn of_version(db: &Db, pipeline: PipelineId, version: u32, most: u32) -> Result<Vec<Stored>> {
    let mut runs = sql!(
        "SELECT * FROM pipeline_runs JOIN jobs ON id = job_id WHERE pipeline_id = $1 AND version = $2 ORDER BY id DESC LIMIT $3",
        pipeline,
        version,
        most
    )
    .all(db, read)
    .await?;
    for stored in &mut runs {
        stored.run.steps = steps(db.into(), stored.run.job.id).await?;
    }
    Ok(runs)
}

pub async fn ids(tx: &mut Tx, pipeline: PipelineId) -> Result<Vec<JobId>> {
    sql!("SELECT job_id FROM pipeline_runs WHERE pipeline_id = $1", pipeline)
        .all(tx, |row| row.get("job_id"))
        .await
}

pub async fn steps(on: On<'_>, run: JobId) -> Result<Vec<Step>> {
    sql!("SELECT step FROM steps WHERE run_id = $1 ORDER BY position", run)
        .all(on, |row| row.json("step"))
        .await
}

pub async fn save_step(on: On<'_>, run: JobId, step: &Step) -> Result<()> {
    sql!("UPDATE steps SET step = $3 WHERE run_id = $1 AND task = $2", run, step.task, Json(step))
        .execute(on)
        .await
        .map(drop)
}

pub async fn save_drawn(db: &Db, run: JobId, drawn: &Drawn) -> Result<()> {
    sql!("UPDATE pipeline_runs SET drawn = $2 WHERE job_id = $1", run, Json(drawn))
        .execute(db)
        .await
        .map(drop)
}

/// Refuses one that is queued or running.
pub async fn delete(tx: &mut Tx, run: JobId) -> Result<()> {
    jobs::delete(tx, run).await?;
    chunks::delete(tx, run).await?;
    judgments::delete_unused(tx).await
}

fn read(row: &Row) -> Result<Stored> {
    let (options, drawn): (RunOptions, Option<Drawn>) = (row.json("options")?, row.optional_json("drawn")?);
    let run = PipelineRun {
        job: jobs::read_job(row)?,
        pipeline: row.get("pipeline_id")?,
        version: row.get("version")?,
        table: row.get("table_id")?,
        sample: options.sample,
        target: options.target.clone(),
        input_rows: drawn.as_ref().map(|drawn| drawn.rows),
        input_note: drawn.as_ref().and_then(|drawn| drawn.note.clone()),
        steps: Vec::new(),
    };
    Ok(Stored { run, spec: row.json("spec")?, options, drawn })
}
