//! The SQL that makes batches and advances their runs. Reading results is in `results.rs`.

pub mod results;

use std::sync::Arc;

use assay_model::{
    Error, ExperimentId, JobId, Result, RunId, ScenarioId, checks::CheckResult, conversation::Protocol,
    experiments::RunState, providers::ModelRef,
};
use bytes::Bytes;

use super::plan::Case;
use crate::{
    Engine,
    calls::{Completion, catalog::Route},
    db::{Db, Json, Tx, insert_rows, params, sql},
    support::{count, new_id, now, sha256},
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
}

#[derive(Clone)]
pub struct Finished {
    pub id: RunId,
    pub state: RunState,
    pub simulated: bool,
    pub checks: Vec<CheckResult>,
    pub completion: Arc<Completion>,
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
        "INSERT INTO batches (id, experiment_id, model, protocol, judge, repeats, concurrency) VALUES ($1, $2, $3, $4, $5, $6, $7)",
        id,
        experiment,
        model,
        protocol,
        judge,
        repeats,
        concurrency,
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

pub async fn pending(db: &Db, batch: JobId) -> Result<Vec<Pending>> {
    sql!(
        "SELECT id, scenario_id, request_hash FROM runs WHERE batch_id = $1 AND state = $2 ORDER BY position",
        batch,
        RunState::Pending
    )
    .all(db, |row| {
        Ok(Pending {
            id: row.get("id")?,
            scenario: row.optional("scenario_id")?,
            request_hash: row.get("request_hash")?,
        })
    })
    .await
}

pub async fn request_body(db: &Db, batch: JobId, hash: &str) -> Result<Bytes> {
    sql!("SELECT body FROM run_requests WHERE batch_id = $1 AND hash = $2", batch, hash)
        .one(db, |row| row.get::<String>("body").map(Bytes::from))
        .await
}

pub async fn save_runs(db: &Db, runs: &[Finished]) -> Result<()> {
    let (mut states, mut outputs) = (Vec::new(), Vec::new());
    for run in runs {
        let Completion { outcome, response } = &*run.completion;
        let (reply, error) = (outcome.result.as_ref().ok(), outcome.result.as_ref().err());
        states.push(params![
            run.id,
            run.state,
            run.simulated,
            now(),
            outcome.latency_ms,
            reply.and_then(|reply| reply.usage).map(|usage| usage.output_tokens),
            outcome.cost.map(|cost| cost.usd),
            outcome.cost.map(|cost| cost.basis),
            error.map(|error| &error.message),
        ]);
        outputs.push(params![
            run.id,
            outcome.started_at,
            outcome.first_token_ms,
            outcome.http_status,
            outcome.provider_request_id,
            Json(&run.checks),
            reply.map(Json),
            response,
        ]);
    }
    let mut tx = db.begin().await?;
    insert_rows(
        &mut tx,
        "WITH new (id, state, simulated, finished_at, latency_ms, output_tokens, cost, cost_basis, error) AS (",
        states,
        ") UPDATE runs SET state = new.state, simulated = new.simulated, finished_at = new.finished_at,
             latency_ms = new.latency_ms, output_tokens = new.output_tokens, cost = new.cost,
             cost_basis = new.cost_basis, error = new.error
         FROM new WHERE runs.id = new.id",
    )
    .await?;
    insert_rows(
        &mut tx,
        "INSERT INTO run_outputs (run_id, started_at, first_token_ms, http_status, provider_request_id, checks, reply, response)",
        outputs,
        " ON CONFLICT (run_id) DO UPDATE SET checks = excluded.checks",
    )
    .await?;
    tx.commit().await
}

/// A run without a result, whose call may have reached a model, is never sent again.
/// Returns the number of runs that are no longer pending.
pub async fn interrupt_dispatched(tx: &mut Tx, batch: JobId) -> Result<u32> {
    sql!(
        "UPDATE runs SET state = 'interrupted', cost = calls.cost, cost_basis = calls.cost_basis,
             error = $2,
             simulated = calls.simulated OR EXISTS (SELECT 1 FROM runs AS other WHERE other.batch_id = $1 AND other.simulated)
         FROM calls
         WHERE runs.batch_id = $1 AND runs.state = 'pending'
             AND calls.job_id = $1 AND calls.subject = runs.id AND calls.state <> 'refused'",
        batch,
        "stopped while under way; it may have been billed, so it is not sent again",
    )
    .execute(&mut *tx)
    .await?;
    sql!("SELECT COUNT(*) AS done FROM runs WHERE batch_id = $1 AND state <> 'pending'", batch)
        .one(tx, |row| row.get("done"))
        .await
}

pub async fn batch_ids(tx: &mut Tx, experiment: ExperimentId) -> Result<Vec<JobId>> {
    sql!("SELECT id FROM batches WHERE experiment_id = $1", experiment).all(tx, |row| row.get("id")).await
}

pub async fn shrunk_batches(tx: &mut Tx, experiment: ExperimentId) -> Result<Vec<Shrunk>> {
    sql!(
        "SELECT batches.id, COUNT(runs.id) AS remaining, COUNT(runs.id) FILTER (WHERE runs.state <> 'pending') AS finished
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
