//! The SQL that reads batches, runs and their summaries.

use assay_model::{
    ExperimentId, JobId, Money, Result, RunId,
    checks::CheckResult,
    conversation::Reply,
    experiments::{
        Batch, CandidateRef, Run, RunCounts, RunListing, RunState, ScenarioRef, ShownRun, Summary, Tracking,
    },
    providers::ModelRef,
};

use super::evidence;
use crate::{
    db::{Db, Row, sql},
    jobs::read_job,
};

/// A run that has a reply.
pub struct Answer {
    pub run: ShownRun,
    pub reply: Reply,
    pub checks: Vec<CheckResult>,
}

/// The columns that [`read_counts`] reads.
macro_rules! counts {
    () => {
        "COUNT(*) FILTER (WHERE runs.state = 'pending') AS pending,
         COUNT(*) FILTER (WHERE runs.state = 'passed') AS passed,
         COUNT(*) FILTER (WHERE runs.state = 'failed') AS failed,
         COUNT(*) FILTER (WHERE runs.state = 'unscored') AS unscored,
         COUNT(*) FILTER (WHERE runs.state = 'check_error') AS check_error,
         COUNT(*) FILTER (WHERE runs.state = 'error') AS error,
         COUNT(*) FILTER (WHERE runs.state = 'interrupted') AS interrupted"
    };
}

macro_rules! has_reply {
    () => {
        "runs.state IN ('passed', 'failed', 'unscored', 'check_error')"
    };
}

/// The tables that [`read_listing`] reads, up to `WHERE`.
macro_rules! labelled_runs {
    () => {
        "runs.*, candidates.label AS candidate_label, scenarios.label AS scenario_label
         FROM runs LEFT JOIN candidates ON candidates.id = candidate_id LEFT JOIN scenarios ON scenarios.id = scenario_id"
    };
}

pub async fn summaries(db: &Db, experiment: ExperimentId) -> Result<Vec<Summary>> {
    let query = sql!(
        concat!(
            "SELECT candidate_id, scenario_id, model, simulated, ", counts!(),
            ", CAST(SUM(latency_ms) FILTER (WHERE ", has_reply!(), ") AS BIGINT) AS latency",
            ", CAST(SUM(cost) FILTER (WHERE ", has_reply!(), ") AS BIGINT) AS cost",
            ", COUNT(cost) FILTER (WHERE ", has_reply!(), ") AS priced
             FROM batches JOIN runs ON batch_id = batches.id WHERE experiment_id = $1 AND runs.state <> 'pending'
             GROUP BY candidate_id, scenario_id, model, simulated"
        ),
        experiment,
    );
    let read = |row: &Row| {
        let counts = read_counts(row)?;
        let replies = i64::from(counts.passed + counts.failed + counts.unscored + counts.check_error);
        let mean = |column| {
            Ok::<_, assay_model::Error>(row.optional::<i64>(column)?.and_then(|sum| sum.checked_div(replies)))
        };
        let all_priced = row.get::<i64>("priced")? == replies;
        Ok(Summary {
            candidate: row.optional("candidate_id")?.into(),
            scenario: row.optional("scenario_id")?.into(),
            model: row.get("model")?,
            simulated: row.get("simulated")?,
            counts,
            mean_latency_ms: mean("latency")?.and_then(|mean| mean.try_into().ok()),
            mean_cost_usd: mean("cost")?.filter(|_| all_priced).map(Money),
        })
    };
    let mut summaries = query.all(db, read).await?;
    summaries.sort_by_cached_key(|one| (one.scenario, one.model.clone(), one.simulated, one.candidate));
    Ok(summaries)
}

/// The latest run with a reply. Given `like`, it prefers that run's model, and is simulated only if that is.
pub async fn latest_answer(
    db: &Db,
    experiment: ExperimentId,
    candidate: CandidateRef,
    scenario: ScenarioRef,
    like: Option<&ShownRun>,
) -> Result<Option<Answer>> {
    sql!(
        concat!(
            "SELECT latest.*, checks, reply FROM (
                 SELECT runs.id, batch_id, model, simulated FROM batches JOIN runs ON batch_id = batches.id
                 WHERE experiment_id = $1 AND candidate_id IS NOT DISTINCT FROM $2
                     AND scenario_id IS NOT DISTINCT FROM $3 AND simulated = COALESCE($5, simulated) AND ",
            has_reply!(),
            "    ORDER BY model = COALESCE($4, model) DESC, finished_at DESC, runs.id DESC LIMIT 1
             ) AS latest JOIN run_outputs ON run_id = latest.id"
        ),
        experiment,
        candidate.id(),
        scenario.id(),
        like.map(|run| &run.model),
        like.map(|run| run.simulated),
    )
    .optional(db, read_answer)
    .await
}

/// `None` unless the run has a reply, and is one of this candidate in this scenario.
pub async fn answer(
    db: &Db,
    experiment: ExperimentId,
    candidate: CandidateRef,
    scenario: ScenarioRef,
    run: RunId,
) -> Result<Option<Answer>> {
    sql!(
        concat!(
            "SELECT runs.id, batch_id, model, simulated, checks, reply
             FROM batches JOIN runs ON batch_id = batches.id JOIN run_outputs ON run_id = runs.id
             WHERE runs.id = $4 AND experiment_id = $1 AND candidate_id IS NOT DISTINCT FROM $2
                 AND scenario_id IS NOT DISTINCT FROM $3 AND ",
            has_reply!(),
        ),
        experiment,
        candidate.id(),
        scenario.id(),
        run,
    )
    .optional(db, read_answer)
    .await
}

fn read_answer(row: &Row) -> Result<Answer> {
    let run = ShownRun {
        id: row.get("id")?,
        batch: row.get("batch_id")?,
        model: row.get("model")?,
        simulated: row.get("simulated")?,
    };
    Ok(Answer { run, reply: row.json("reply")?, checks: row.json("checks")? })
}

pub async fn latest_error(
    db: &Db,
    experiment: ExperimentId,
    candidate: CandidateRef,
    scenario: ScenarioRef,
) -> Result<Option<String>> {
    sql!(
        "SELECT error FROM batches JOIN runs ON batch_id = batches.id
         WHERE experiment_id = $1 AND candidate_id IS NOT DISTINCT FROM $2 AND scenario_id IS NOT DISTINCT FROM $3
             AND error IS NOT NULL
         ORDER BY runs.id DESC LIMIT 1",
        experiment,
        candidate.id(),
        scenario.id(),
    )
    .optional(db, |row| row.get("error"))
    .await
}

/// The first scenario of the latest batch in which the candidate got a reply.
pub async fn latest_scenario(
    db: &Db,
    experiment: ExperimentId,
    candidate: CandidateRef,
) -> Result<ScenarioRef> {
    let query = sql!(
        concat!(
            "SELECT scenario_id FROM batches JOIN runs ON batch_id = batches.id
             WHERE experiment_id = $1 AND candidate_id IS NOT DISTINCT FROM $2 AND ",
            has_reply!(),
            " ORDER BY batches.id DESC, position LIMIT 1"
        ),
        experiment,
        candidate.id(),
    );
    Ok(query.optional(db, |row| row.optional("scenario_id")).await?.flatten().into())
}

/// The fewest and most output tokens of a model's answers in an experiment.
pub async fn output_range(db: &Db, experiment: ExperimentId, model: &ModelRef) -> Result<Option<(u64, u64)>> {
    sql!(
        "SELECT MIN(output_tokens) AS shortest, MAX(output_tokens) AS longest
         FROM batches JOIN runs ON batch_id = batches.id WHERE experiment_id = $1 AND model = $2",
        experiment,
        model,
    )
    .one(db, |row| Ok(row.optional("shortest")?.zip(row.optional("longest")?)))
    .await
}

pub async fn batch_ids_before(
    db: &Db,
    experiment: ExperimentId,
    before: Option<JobId>,
    limit: u32,
) -> Result<Vec<JobId>> {
    let before = before.unwrap_or(uuid::Uuid::max().into());
    sql!(
        "SELECT id FROM batches WHERE experiment_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
        experiment,
        before,
        limit
    )
    .all(db, |row| row.get("id"))
    .await
}

pub async fn batch(db: &Db, id: JobId) -> Result<Option<Batch>> {
    let logs = evidence::batch_logs(db, id).await?;
    sql!(
        concat!(
            "SELECT jobs.*, experiment_id, model, repeats, totals.* FROM batches JOIN jobs ON jobs.id = batches.id, (
                 SELECT COUNT(DISTINCT COALESCE(candidate_id, '')) AS candidates,
                     COUNT(DISTINCT COALESCE(scenario_id, '')) AS scenarios,
                     COUNT(*) FILTER (WHERE simulated) AS simulated, ",
            counts!(),
            "    FROM runs WHERE batch_id = $1
             ) AS totals WHERE batches.id = $1"
        ),
        id,
    )
    .optional(db, |row| {
        Ok(Batch {
            job: read_job(row)?,
            experiment: row.get("experiment_id")?,
            model: row.get("model")?,
            simulated: row.get::<u32>("simulated")? > 0,
            candidates: row.get("candidates")?,
            scenarios: row.get("scenarios")?,
            repeats: row.get("repeats")?,
            counts: read_counts(row)?,
            logs,
        })
    })
    .await
}

pub async fn listings(db: &Db, batch: JobId, from: u32, limit: u32) -> Result<Vec<RunListing>> {
    sql!(
        concat!(
            "SELECT ",
            labelled_runs!(),
            " WHERE batch_id = $1 AND position >= $2 ORDER BY position LIMIT $3"
        ),
        batch,
        from,
        limit
    )
    .all(db, read_listing)
    .await
}

/// Its `messages` are left for the caller to fill in.
pub async fn run(db: &Db, id: RunId) -> Result<Option<Run>> {
    sql!(
        concat!(
            "SELECT batches.experiment_id, observers, model, protocol, notes, body, run_outputs.*, ",
            labelled_runs!(),
            " JOIN batches ON batches.id = runs.batch_id
              JOIN run_requests ON run_requests.batch_id = runs.batch_id AND hash = request_hash
              LEFT JOIN run_outputs ON run_id = runs.id WHERE runs.id = $1"
        ),
        id,
    )
    .optional(db, |row| {
        let reply: Option<Reply> = row.optional_json("reply")?;
        Ok(Run {
            listing: read_listing(row)?,
            experiment: row.get("experiment_id")?,
            model: row.get("model")?,
            protocol: row.get("protocol")?,
            request: row.json("body")?,
            request_hash: row.get("request_hash")?,
            translation_notes: row.json("notes")?,
            messages: Vec::new(),
            response: row.optional("response")?,
            http_status: row.optional("http_status")?,
            provider_request_id: row.optional("provider_request_id")?,
            started_at: row.optional("started_at")?,
            first_token_ms: row.optional("first_token_ms")?,
            usage: reply.as_ref().and_then(|reply| reply.usage),
            reply,
            tracking: read_tracking(row)?,
            checks: row.optional_json("checks")?.unwrap_or_default(),
        })
    })
    .await
}

fn read_listing(row: &Row) -> Result<RunListing> {
    Ok(RunListing {
        id: row.get("id")?,
        batch: row.get("batch_id")?,
        position: row.get("position")?,
        candidate: row.optional("candidate_id")?.into(),
        candidate_label: row.optional("candidate_label")?.unwrap_or_else(|| "Baseline".to_owned()),
        scenario: row.optional("scenario_id")?.into(),
        scenario_label: row.optional("scenario_label")?.unwrap_or_else(|| "Original input".to_owned()),
        repeat: row.get("repetition")?,
        state: row.get("state")?,
        simulated: row.get("simulated")?,
        latency_ms: row.optional("latency_ms")?,
        cost: row.cost()?,
        error: row.optional("error")?,
        external_evidence: row.optional_json("external_evidence")?.unwrap_or_default(),
    })
}

fn read_tracking(row: &Row) -> Result<Option<Tracking>> {
    let of_batch = row.optional_json("observers")?;
    let tracking: Option<Tracking> = row.optional_json("tracking")?;
    Ok(tracking.map(|tracking| Tracking { observers: tracking.observers.or(of_batch), ..tracking }))
}

fn read_counts(row: &Row) -> Result<RunCounts> {
    use assay_model::Keyword;
    let mut counts = RunCounts::default();
    for &state in RunState::ALL {
        *counts.get_mut(state) = row.get(state.as_str())?;
    }
    Ok(counts)
}
