//! The SQL of experiments, candidates and scenarios.

use assay_model::{
    CandidateId, Error, ExperimentId, Result, ScenarioId,
    conversation::Protocol,
    experiments::{Candidate, EditGroup, Experiment, ExperimentListing, Scenario, Source},
};
use serde_json::Value;

use crate::{
    db::{Db, Json, Row, Tx, sql},
    markdown,
};

/// What patches apply to.
pub struct Base {
    pub protocol: Protocol,
    pub request: Value,
    pub response: Option<String>,
    pub synthetic: bool,
}

pub async fn insert_experiment(tx: &mut Tx, experiment: &Experiment, source: &Source) -> Result<()> {
    sql!(
        "INSERT INTO experiments (id, title, search_text, synthetic, format, protocol, model, notes, has_response,
             revision, created_by, created_at, admin_only)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
        experiment.id,
        experiment.title,
        search_text(experiment.id, experiment.model.as_deref(), &experiment.title),
        experiment.synthetic,
        experiment.format,
        experiment.protocol,
        experiment.model,
        Json(&experiment.notes),
        experiment.has_historical_response,
        experiment.revision,
        experiment.created_by,
        experiment.created_at,
        experiment.admin_only.then_some(true),
    )
    .execute(&mut *tx)
    .await?;
    sql!(
        "INSERT INTO sources (experiment_id, request, response, original) VALUES ($1, $2, $3, $4)",
        experiment.id,
        Json(&source.request),
        source.response,
        source.original,
    )
    .execute(tx)
    .await
    .map(drop)
}

pub async fn listings(
    db: &Db,
    search: &str,
    before: Option<ExperimentId>,
    limit: u32,
    with_private: bool,
) -> Result<Vec<ExperimentListing>> {
    let literal = search.trim().to_lowercase().replace('!', "!!").replace('%', "!%").replace('_', "!_");
    sql!(
        "SELECT id, title, synthetic, model, created_at,
             (SELECT COUNT(*) FROM candidates WHERE experiment_id = experiments.id) AS candidates,
             (SELECT COUNT(*) FROM batches WHERE experiment_id = experiments.id) AS batches,
             (SELECT CAST(COALESCE(SUM(done), 0) AS BIGINT) FROM batches JOIN jobs ON jobs.id = batches.id
              WHERE experiment_id = experiments.id) AS runs
         FROM experiments WHERE id < $1 AND search_text LIKE $2 ESCAPE '!' AND ($4 OR admin_only IS NOT TRUE)
         ORDER BY id DESC LIMIT $3",
        before.unwrap_or(uuid::Uuid::max().into()),
        format!("%{literal}%"),
        limit,
        with_private,
    )
    .all(db, |row| {
        Ok(ExperimentListing {
            id: row.get("id")?,
            title: row.get("title")?,
            synthetic: row.get("synthetic")?,
            model: row.optional("model")?,
            candidates: row.get("candidates")?,
            batches: row.get("batches")?,
            runs: row.get("runs")?,
            created_at: row.get("created_at")?,
        })
    })
    .await
}

/// Without its candidates, scenarios and summaries.
pub async fn heading(db: &Db, id: ExperimentId) -> Result<Experiment> {
    let query = sql!(
        "SELECT experiments.*, (SELECT COUNT(*) FROM batches WHERE experiment_id = $1) AS batches
         FROM experiments WHERE id = $1",
        id,
    );
    let read = |row: &Row| {
        Ok(Experiment {
            id,
            title: row.get("title")?,
            revision: row.get("revision")?,
            synthetic: row.get("synthetic")?,
            admin_only: row.optional("admin_only")?.unwrap_or(false),
            format: row.get("format")?,
            protocol: row.get("protocol")?,
            model: row.optional("model")?,
            notes: row.json("notes")?,
            has_historical_response: row.get("has_response")?,
            provenance: row.json("provenance")?,
            created_by: row.get("created_by")?,
            created_at: row.get("created_at")?,
            candidates: Vec::new(),
            scenarios: Vec::new(),
            batches: row.get("batches")?,
            summaries: Vec::new(),
        })
    };
    query.optional(db, read).await?.ok_or_else(|| missing(id))
}

pub async fn base(db: &Db, id: ExperimentId) -> Result<Base> {
    sql!("SELECT protocol, synthetic, request, response FROM experiments JOIN sources ON experiment_id = id WHERE id = $1", id)
        .optional(db, |row| {
            Ok(Base {
                protocol: row.get("protocol")?,
                request: row.json("request")?,
                response: row.optional("response")?,
                synthetic: row.get("synthetic")?,
            })
        })
        .await?
        .ok_or_else(|| missing(id))
}

pub async fn check_exists(db: &Db, id: ExperimentId) -> Result<()> {
    sql!("SELECT id FROM experiments WHERE id = $1", id)
        .exists(db)
        .await?
        .then_some(())
        .ok_or_else(|| missing(id))
}

pub async fn historical_response(db: &Db, id: ExperimentId) -> Result<Option<(Protocol, String)>> {
    sql!("SELECT protocol, response FROM experiments JOIN sources ON experiment_id = id WHERE id = $1 AND has_response", id)
        .optional(db, |row| Ok((row.get("protocol")?, row.get("response")?)))
        .await
}

pub async fn source(db: &Db, id: ExperimentId) -> Result<Source> {
    sql!("SELECT * FROM sources WHERE experiment_id = $1", id)
        .optional(db, |row| {
            Ok(Source {
                original: row.get("original")?,
                request: row.json("request")?,
                response: row.optional("response")?,
            })
        })
        .await?
        .ok_or_else(|| missing(id))
}

/// False when the revision is stale.
pub async fn rename(db: &Db, experiment: &Experiment, revision: u32, title: &str) -> Result<bool> {
    let update = sql!(
        "UPDATE experiments SET title = $3, search_text = $4, revision = revision + 1 WHERE id = $1 AND revision = $2",
        experiment.id,
        revision,
        title,
        search_text(experiment.id, experiment.model.as_deref(), title),
    );
    Ok(update.execute(db).await? == 1)
}

/// Serialises starting replays with deleting what they use.
pub async fn begin_on(db: &Db, id: ExperimentId) -> Result<Tx> {
    db.begin_exclusive(&id.to_string()).await
}

pub async fn delete_experiment(tx: &mut Tx, id: ExperimentId) -> Result<()> {
    match sql!("DELETE FROM experiments WHERE id = $1", id).execute(tx).await? {
        0 => Err(missing(id)),
        _ => Ok(()),
    }
}

pub async fn insert_candidate(tx: &mut Tx, experiment: ExperimentId, candidate: &Candidate) -> Result<()> {
    sql!(
        "INSERT INTO candidates (id, experiment_id, label, rationale, patch, edit_groups, created_by, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        candidate.id,
        experiment,
        candidate.label,
        candidate.rationale,
        Json(&candidate.patch),
        Json(&candidate.groups),
        candidate.created_by,
        candidate.created_at,
    )
    .execute(tx)
    .await
    .map(drop)
}

/// False when the revision is stale.
pub async fn set_groups(db: &Db, id: CandidateId, revision: u32, groups: &[EditGroup]) -> Result<bool> {
    let update = sql!(
        "UPDATE candidates SET edit_groups = $3, revision = revision + 1 WHERE id = $1 AND revision = $2",
        id,
        revision,
        Json(groups),
    );
    Ok(update.execute(db).await? == 1)
}

pub async fn insert_scenario(tx: &mut Tx, experiment: ExperimentId, scenario: &Scenario) -> Result<()> {
    sql!(
        "INSERT INTO scenarios (id, experiment_id, label, patch, checks, created_by, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7)",
        scenario.id,
        experiment,
        scenario.label,
        Json(&scenario.patch),
        Json(&scenario.checks),
        scenario.created_by,
        scenario.created_at,
    )
    .execute(tx)
    .await
    .map(drop)
}

pub async fn candidates(db: &Db, experiment: ExperimentId) -> Result<Vec<Candidate>> {
    sql!("SELECT * FROM candidates WHERE experiment_id = $1 ORDER BY id", experiment)
        .all(db, read_candidate)
        .await
}

pub async fn latest_candidate(db: &Db, experiment: ExperimentId) -> Result<Option<CandidateId>> {
    sql!("SELECT MAX(id) AS id FROM candidates WHERE experiment_id = $1", experiment)
        .one(db, |row| row.optional("id"))
        .await
}

pub async fn scenarios(db: &Db, experiment: ExperimentId) -> Result<Vec<Scenario>> {
    sql!("SELECT * FROM scenarios WHERE experiment_id = $1 ORDER BY id", experiment)
        .all(db, read_scenario)
        .await
}

pub async fn candidate(db: &Db, experiment: ExperimentId, id: CandidateId) -> Result<Candidate> {
    let query = sql!("SELECT * FROM candidates WHERE id = $1 AND experiment_id = $2", id, experiment);
    query.optional(db, read_candidate).await?.ok_or_else(|| not_in_experiment("candidate", id))
}

pub async fn scenario(db: &Db, experiment: ExperimentId, id: ScenarioId) -> Result<Scenario> {
    let query = sql!("SELECT * FROM scenarios WHERE id = $1 AND experiment_id = $2", id, experiment);
    query.optional(db, read_scenario).await?.ok_or_else(|| not_in_experiment("scenario", id))
}

pub async fn experiment_of_candidate(db: &Db, id: CandidateId) -> Result<ExperimentId> {
    let query = sql!("SELECT experiment_id FROM candidates WHERE id = $1", id);
    let experiment = query.optional(db, |row| row.get("experiment_id")).await?;
    experiment.ok_or_else(|| Error::not_found(format_args!("the candidate {id}")))
}

pub async fn experiment_of_scenario(db: &Db, id: ScenarioId) -> Result<ExperimentId> {
    let query = sql!("SELECT experiment_id FROM scenarios WHERE id = $1", id);
    let experiment = query.optional(db, |row| row.get("experiment_id")).await?;
    experiment.ok_or_else(|| Error::not_found(format_args!("the scenario {id}")))
}

pub async fn delete_candidate(tx: &mut Tx, id: CandidateId) -> Result<()> {
    sql!("DELETE FROM candidates WHERE id = $1", id).execute(tx).await.map(drop)
}

pub async fn delete_scenario(tx: &mut Tx, id: ScenarioId) -> Result<()> {
    sql!("DELETE FROM scenarios WHERE id = $1", id).execute(tx).await.map(drop)
}

pub fn not_in_experiment(noun: &str, id: impl std::fmt::Display) -> Error {
    Error::new(assay_model::ErrorKind::NotFound, format_args!("this experiment has no {noun} {id}"))
}

fn read_candidate(row: &Row) -> Result<Candidate> {
    let rationale: String = row.get("rationale")?;
    Ok(Candidate {
        id: row.get("id")?,
        label: row.get("label")?,
        rationale_html: markdown::to_html(&rationale),
        rationale,
        patch: row.json("patch")?,
        groups: row.json("edit_groups")?,
        revision: row.get("revision")?,
        created_by: row.get("created_by")?,
        created_at: row.get("created_at")?,
    })
}

fn read_scenario(row: &Row) -> Result<Scenario> {
    Ok(Scenario {
        id: row.get("id")?,
        label: row.get("label")?,
        patch: row.json("patch")?,
        checks: row.json("checks")?,
        created_by: row.get("created_by")?,
        created_at: row.get("created_at")?,
    })
}

/// Lower-cased here, because SQLite folds only ASCII.
pub fn search_text(id: ExperimentId, model: Option<&str>, title: &str) -> String {
    format!("{title}\n{}\n{id}", model.unwrap_or_default()).to_lowercase()
}

pub fn missing(id: ExperimentId) -> Error {
    Error::not_found(format_args!("the experiment {id}"))
}
