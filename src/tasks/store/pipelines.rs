//! The SQL of pipelines, their versions and their prompts.

use assay_model::{
    Error, PipelineId, Result,
    tasks::{DataTable, Operator, PipelineListing, PipelineSpec, PromptRevision},
};

use crate::{
    db::{Db, Json, Tx, sql},
    support::now,
};

pub struct Version {
    pub number: u32,
    pub latest: u32,
    pub spec: PipelineSpec,
    pub is_declared: bool,
    pub revision: u32,
}

pub async fn insert(db: &Db, id: PipelineId, spec: &PipelineSpec, author: &str) -> Result<()> {
    let mut tx = db.begin().await?;
    sql!("INSERT INTO pipelines (id, created_by, created_at) VALUES ($1, $2, $3)", id, author, now())
        .execute(&mut tx)
        .await?;
    add_version(&mut tx, id, 1, 1, spec).await?;
    publish_prompts(&mut tx, id, spec).await?;
    tx.commit().await
}

/// False if that version exists.
pub async fn add_version(
    tx: &mut Tx,
    id: PipelineId,
    version: u32,
    revision: u32,
    spec: &PipelineSpec,
) -> Result<bool> {
    let insert = sql!(
        "INSERT INTO pipeline_versions (pipeline_id, version, table_id, spec, is_declared, revision)
         VALUES ($1, $2, $3, $4, FALSE, $5) ON CONFLICT DO NOTHING",
        id,
        version,
        spec.table,
        Json(spec),
        revision,
    );
    Ok(insert.execute(tx).await? == 1)
}

/// False unless the pipeline has a draft at that revision.
pub async fn save(
    db: &Db,
    id: PipelineId,
    revision: u32,
    spec: &PipelineSpec,
    is_declared: bool,
) -> Result<bool> {
    let mut tx = db.begin().await?;
    let update = sql!(
        "UPDATE pipeline_versions SET spec = $3, table_id = $4, is_declared = $5, revision = revision + 1
         WHERE pipeline_id = $1 AND revision = $2 AND NOT is_declared",
        id,
        revision,
        Json(spec),
        spec.table,
        is_declared,
    );
    if update.execute(&mut tx).await? == 0 {
        return Ok(false);
    }
    publish_prompts(&mut tx, id, spec).await?;
    tx.commit().await.map(|()| true)
}

pub async fn version(db: &Db, id: PipelineId, number: Option<u32>) -> Result<Version> {
    let found = sql!(
        "SELECT *, (SELECT MAX(version) FROM pipeline_versions WHERE pipeline_id = $1) AS latest FROM pipeline_versions
         WHERE pipeline_id = $1 AND version = COALESCE($2, version) ORDER BY version DESC LIMIT 1",
        id,
        number,
    )
    .optional(db, |row| {
        Ok(Version {
            number: row.get("version")?,
            latest: row.get("latest")?,
            spec: row.json("spec")?,
            is_declared: row.get("is_declared")?,
            revision: row.get("revision")?,
        })
    });
    let version = number.map(|number| format!("version {number} of ")).unwrap_or_default();
    found.await?.ok_or_else(|| Error::not_found(format_args!("{version}the pipeline {id}")))
}

pub async fn list(db: &Db) -> Result<Vec<PipelineListing>> {
    sql!(
        "SELECT pipelines.*, version, spec, is_declared, details, jobs.id AS run_id, state FROM pipelines
         LEFT JOIN jobs ON jobs.id = (SELECT MAX(job_id) FROM pipeline_runs WHERE pipeline_id = pipelines.id)
         JOIN pipeline_versions ON pipeline_id = pipelines.id JOIN data_tables ON data_tables.id = table_id
         WHERE version = (SELECT MAX(version) FROM pipeline_versions WHERE pipeline_id = pipelines.id)
         ORDER BY pipelines.id DESC"
    )
    .all(db, |row| {
        let (spec, table): (PipelineSpec, DataTable) = (row.json("spec")?, row.json("details")?);
        Ok(PipelineListing {
            id: row.get("id")?,
            operators: spec.tasks.iter().map(|task| task.kind).collect(),
            finds_duplicates: spec.tasks.len() == 1
                && spec.task(PipelineSpec::DUPLICATES).is_some_and(|task| task.kind == Operator::SemCluster),
            latest_run: row.optional("run_id")?.zip(row.optional("state")?),
            table: table.id,
            name: spec.name,
            table_name: table.name,
            version: row.get("version")?,
            is_declared: row.get("is_declared")?,
            created_by: row.get("created_by")?,
            created_at: row.get("created_at")?,
        })
    })
    .await
}

pub async fn prompts(db: &Db, id: PipelineId) -> Result<Vec<PromptRevision>> {
    sql!("SELECT * FROM prompt_revisions WHERE pipeline_id = $1 ORDER BY task, revision", id)
        .all(db, |row| {
            Ok(PromptRevision {
                task: row.get("task")?,
                revision: row.get("revision")?,
                text: row.get("prompt")?,
                created_at: row.get("created_at")?,
            })
        })
        .await
}

pub async fn delete(tx: &mut Tx, id: PipelineId) -> Result<()> {
    sql!("DELETE FROM pipelines WHERE id = $1", id).execute(tx).await.map(drop)
}

/// A text that its task has had before keeps that revision.
async fn publish_prompts(tx: &mut Tx, id: PipelineId, spec: &PipelineSpec) -> Result<()> {
    for task in spec.tasks.iter().filter(|task| task.kind.is_semantic()) {
        sql!(
            "INSERT INTO prompt_revisions (pipeline_id, task, revision, prompt, created_at)
             SELECT $1, $2, COUNT(*) + 1, $3, $4 FROM prompt_revisions WHERE pipeline_id = $1 AND task = $2
             HAVING COUNT(*) FILTER (WHERE prompt = $3) = 0",
            id,
            task.id,
            task.prompt,
            now(),
        )
        .execute(&mut *tx)
        .await?;
    }
    Ok(())
}
