//! The SQL that makes batches and advances their runs. Reading results is in `results.rs`.

pub mod allowance;
pub mod evidence;
pub mod results;
pub mod saving;

use std::sync::Arc;

use assay_model::{
    Error, ExperimentId, JobId, Result, RunId, ScenarioId,
    conversation::Protocol,
    experiments::{Observer, RunState},
    providers::ModelRef,
};
use bytes::Bytes;

use super::plan::Case;
use crate::{
    Engine,
    calls::catalog::Route,
    db::{Db, Json, Tx, insert_rows, params, sql},
    support::{count, new_id, sha256},
};

pub struct BatchSettings {
    pub experiment: ExperimentId,
    pub model: ModelRef,
    /// The provider's protocol when the batch was planned, which its stored requests are in.
    pub protocol: Protocol,
    pub judge: ModelRef,
    pub repeats: u32,
    pub concurrency: u32,
}

pub struct Pending {
    pub id: RunId,
    pub scenario: Option<ScenarioId>,
    pub request_hash: String,
    /// Set when it has a reply: the index of the check whose judge is next.
    pub next_rubric: Option<u32>,
}

/// A batch whose runs no longer number what its job says.
pub struct Shrunk {
    pub id: JobId,
    pub done: u32,
    pub total: u32,
}

impl BatchSettings {
    pub async fn route(&self, engine: &Engine) -> Result<Arc<Route>> {
        let route = engine.calls.catalog.route(&self.model).await?;
        if route.endpoint.protocol != self.protocol {
            let provider = &self.model.provider;
            return Err(Error::conflict(format!(
                "{provider} has changed its protocol since this replay began; start a new one"
            )));
        }
        Ok(route)
    }
}

/// Runs are ordered so that the candidates of one scenario and repeat are sent together.
pub async fn insert_batch(
    tx: &mut Tx,
    id: JobId,
    settings: &BatchSettings,
    cases: &[Case],
    simulated: bool,
) -> Result<()> {
    let BatchSettings { experiment, model, protocol, judge, repeats, concurrency } = settings;
    sql!(
        "INSERT INTO batches (id, experiment_id, model, protocol, judge, repeats, concurrency, observers)
         VALUES ($1, $2, $3, $4, $5, $6, $7, (SELECT observers FROM provider_observers WHERE provider = $8))",
        id,
        experiment,
        model,
        protocol,
        judge,
        repeats,
        concurrency,
        model.provider,
    )
    .execute(&mut *tx)
    .await?;

    let (mut requests, mut runs) = (Vec::new(), Vec::new());
    for case in cases {
        let hashes: Vec<String> = case.calls.iter().map(|(_, call)| sha256(&call.outgoing.body)).collect();
        for ((_, call), hash) in case.calls.iter().zip(&hashes) {
            requests.push(params![
                id,
                hash,
                Json(&call.outgoing.notes),
                *String::from_utf8_lossy(&call.outgoing.body)
            ]);
        }
        for repeat in 1..=*repeats {
            for ((candidate, _), hash) in case.calls.iter().zip(&hashes) {
                let (run, position) = (new_id::<RunId>(), count(runs.len()));
                runs.push(params![
                    run,
                    id,
                    position,
                    candidate.id(),
                    case.scenario.id(),
                    repeat,
                    hash,
                    RunState::Pending,
                    simulated
                ]);
            }
        }
    }
    insert_rows(
        tx,
        "INSERT INTO run_requests (batch_id, hash, notes, body)",
        requests,
        " ON CONFLICT DO NOTHING",
    )
    .await?;
    let head = "INSERT INTO runs (id, batch_id, position, candidate_id, scenario_id, repetition, request_hash, state, simulated)";
    insert_rows(tx, head, runs, "").await
}

pub async fn settings(db: &Db, id: JobId) -> Result<BatchSettings> {
    sql!("SELECT * FROM batches WHERE id = $1", id)
        .optional(db, |row| {
            Ok(BatchSettings {
                experiment: row.get("experiment_id")?,
                model: row.get("model")?,
                protocol: row.get("protocol")?,
                judge: row.get("judge")?,
                repeats: row.get("repeats")?,
                concurrency: row.get("concurrency")?,
            })
        })
        .await?
        .ok_or_else(|| Error::not_found(format_args!("the batch {id}")))
}

/// Its provider's observers as they were when the batch began.
pub async fn observers(db: &Db, batch: JobId) -> Result<Vec<Observer>> {
    let query = sql!("SELECT observers FROM batches WHERE id = $1", batch);
    Ok(query.one(db, |row| row.optional_json("observers")).await?.unwrap_or_default())
}

pub async fn pending(db: &Db, batch: JobId) -> Result<Vec<Pending>> {
    sql!(
        "SELECT id, scenario_id, request_hash, next_rubric FROM runs WHERE batch_id = $1 AND NOT is_done ORDER BY position",
        batch
    )
    .all(db, |row| {
        Ok(Pending {
            id: row.get("id")?,
            scenario: row.optional("scenario_id")?,
            request_hash: row.get("request_hash")?,
            next_rubric: row.optional("next_rubric")?,
        })
    })
    .await
}

pub async fn request_body(db: &Db, batch: JobId, hash: &str) -> Result<Bytes> {
    sql!("SELECT body FROM run_requests WHERE batch_id = $1 AND hash = $2", batch, hash)
        .one(db, |row| row.get::<String>("body").map(Bytes::from))
        .await
}

/// A run without a result, whose call may have reached a model, is never sent again.
/// Returns the number of runs that are done.
pub async fn interrupt_dispatched(tx: &mut Tx, batch: JobId) -> Result<u32> {
    sql!(
        "UPDATE runs SET state = 'interrupted', is_done = TRUE, cost = calls.cost, cost_basis = calls.cost_basis,
             error = $2, external_evidence = NULL
         FROM calls
         WHERE runs.batch_id = $1 AND NOT runs.is_done AND runs.next_rubric IS NULL
             AND calls.job_id = $1 AND calls.subject = runs.id AND calls.state <> 'refused'",
        batch,
        "stopped while under way; it may have been billed, so it is not sent again",
    )
    .execute(&mut *tx)
    .await?;
    // What an earlier, refused attempt left does not belong to the interrupted one.
    sql!("DELETE FROM run_outputs WHERE run_id IN (SELECT id FROM runs WHERE batch_id = $1 AND state = 'interrupted')", batch)
        .execute(&mut *tx)
        .await?;
    // A simulator says what it is only when it answers, so a run without an answer goes with its batch.
    sql!(
        "UPDATE runs SET simulated = TRUE WHERE batch_id = $1 AND state IN ('interrupted', 'error') AND NOT simulated
             AND EXISTS (SELECT 1 FROM runs WHERE batch_id = $1 AND simulated)",
        batch,
    )
    .execute(&mut *tx)
    .await?;
    sql!("SELECT COUNT(*) AS done FROM runs WHERE batch_id = $1 AND is_done", batch)
        .one(tx, |row| row.get("done"))
        .await
}

pub async fn batch_ids(tx: &mut Tx, experiment: ExperimentId) -> Result<Vec<JobId>> {
    sql!("SELECT id FROM batches WHERE experiment_id = $1", experiment).all(tx, |row| row.get("id")).await
}

pub async fn shrunk_batches(tx: &mut Tx, experiment: ExperimentId) -> Result<Vec<Shrunk>> {
    sql!(
        "SELECT batches.id, COUNT(runs.id) AS remaining, COUNT(runs.id) FILTER (WHERE runs.is_done) AS finished
         FROM batches JOIN jobs ON jobs.id = batches.id LEFT JOIN runs ON runs.batch_id = batches.id
         WHERE experiment_id = $1 GROUP BY batches.id, jobs.total HAVING COUNT(runs.id) <> jobs.total",
        experiment,
    )
    .all(tx, |row| Ok(Shrunk { id: row.get("id")?, done: row.get("finished")?, total: row.get("remaining")? }))
    .await
}

pub async fn delete_unused_requests(tx: &mut Tx, batch: JobId) -> Result<()> {
    sql!("DELETE FROM run_requests WHERE batch_id = $1 AND hash NOT IN (SELECT request_hash FROM runs WHERE batch_id = $1)", batch)
        .execute(tx)
        .await
        .map(drop)
}
