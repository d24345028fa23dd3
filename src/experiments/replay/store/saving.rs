//! The SQL that saves what runs bring back.

use assay_model::{Result, RunId, checks::CheckResult, conversation::Reply, experiments::RunState};

use crate::{
    calls::Completion,
    db::{Db, Json, insert_rows, params, sql},
    experiments::observers::Tracked,
    support::now,
};

/// Where a run stands.
#[derive(Clone)]
pub struct Standing {
    pub id: RunId,
    pub state: RunState,
    pub simulated: bool,
    pub checks: Vec<CheckResult>,
    pub left: Left,
}

/// What Resume would still do for a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Left {
    Nothing,
    /// It was refused at no cost.
    TheCall,
    /// The index of the next check that needs a judge.
    Rubrics(u32),
}

/// A run's call with its first standing, or a later standing alone.
pub struct Update {
    pub standing: Standing,
    pub call: Option<(Completion, Tracked)>,
}

impl Left {
    fn next_rubric(self) -> Option<u32> {
        if let Self::Rubrics(index) = self { Some(index) } else { None }
    }
}

pub async fn save(db: &Db, updates: &[Update]) -> Result<()> {
    let (mut runs, mut outputs) = (Vec::new(), Vec::new());
    for Update { standing, call } in updates {
        let Some((Completion { outcome, response }, tracked)) = call else { continue };
        let (reply, error) = (outcome.result.as_ref().ok(), outcome.result.as_ref().err());
        runs.push(params![
            standing.id,
            standing.state,
            standing.left == Left::Nothing,
            standing.left.next_rubric(),
            standing.simulated,
            now(),
            outcome.latency_ms,
            reply.and_then(|reply| reply.usage).map(|usage| usage.output_tokens),
            outcome.cost.map(|cost| cost.usd),
            outcome.cost.map(|cost| cost.basis),
            error.map(|error| &error.message),
            (!tracked.evidence.is_empty()).then_some(Json(&tracked.evidence)),
        ]);
        outputs.push(params![
            standing.id,
            outcome.started_at,
            outcome.first_token_ms,
            outcome.http_status,
            outcome.provider_request_id,
            Json(&standing.checks),
            reply.map(Json),
            response,
            Json(&tracked.tracking),
        ]);
    }
    let mut tx = db.begin().await?;
    insert_rows(
        &mut tx,
        "WITH new (id, state, is_done, next_rubric, simulated, finished_at, latency_ms, output_tokens, cost,
             cost_basis, error, external_evidence) AS (",
        runs,
        ") UPDATE runs SET state = new.state, is_done = new.is_done, next_rubric = new.next_rubric,
             simulated = new.simulated, finished_at = new.finished_at, latency_ms = new.latency_ms,
             output_tokens = new.output_tokens, cost = new.cost, cost_basis = new.cost_basis, error = new.error,
             external_evidence = new.external_evidence
         FROM new WHERE runs.id = new.id",
    )
    .await?;
    // Only a refusal is ever replaced.
    insert_rows(
        &mut tx,
        "INSERT INTO run_outputs (run_id, started_at, first_token_ms, http_status, provider_request_id, checks,
             reply, response, tracking)",
        outputs,
        " ON CONFLICT (run_id) DO UPDATE SET started_at = excluded.started_at,
              first_token_ms = excluded.first_token_ms, http_status = excluded.http_status,
              provider_request_id = excluded.provider_request_id, checks = excluded.checks,
              reply = excluded.reply, response = excluded.response, tracking = excluded.tracking
          WHERE run_outputs.reply IS NULL",
    )
    .await?;

    for update in updates.iter().filter(|update| update.call.is_none()) {
        let Standing { id, state, simulated, checks, left } = &update.standing;
        sql!(
            "UPDATE runs SET state = $2, simulated = $3, is_done = $4, next_rubric = $5 WHERE id = $1",
            id,
            state,
            simulated,
            *left == Left::Nothing,
            left.next_rubric(),
        )
        .execute(&mut tx)
        .await?;
        sql!("UPDATE run_outputs SET checks = $2 WHERE run_id = $1", id, Json(checks))
            .execute(&mut tx)
            .await?;
    }
    tx.commit().await
}

/// A run whose judges have still to be asked, with its reply.
pub async fn unjudged(db: &Db, id: RunId) -> Result<(Standing, Reply)> {
    sql!("SELECT state, simulated, next_rubric, checks, reply FROM runs JOIN run_outputs ON run_id = id WHERE id = $1", id)
        .one(db, |row| {
            let (state, simulated, left) = (row.get("state")?, row.get("simulated")?, Left::Rubrics(row.get("next_rubric")?));
            Ok((Standing { id, state, simulated, checks: row.json("checks")?, left }, row.json("reply")?))
        })
        .await
}
