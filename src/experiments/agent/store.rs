//! The SQL of dispatches and their output.

use assay_model::{
    Error, ExperimentId, JobId, Result, ReviewId,
    experiments::{Dispatch, OutputChunk},
};

use super::processes::Leader;
use crate::{
    Assignment, Mandate,
    calls::Cap,
    db::{Db, Row, Tx, insert_rows, params, sql},
    jobs::read_job,
};

/// What a dispatch gives its agent to do.
pub struct Charge {
    pub agent: String,
    pub experiment: ExperimentId,
    pub review: ReviewId,
    pub mandate: Mandate,
    pub has_ended: bool,
}

pub async fn insert(tx: &mut Tx, id: JobId, review: ReviewId, agent: &str) -> Result<()> {
    sql!("INSERT INTO dispatches (id, review_id, agent) VALUES ($1, $2, $3)", id, review, agent)
        .execute(tx)
        .await
        .map(drop)
}

pub async fn is_answering(tx: &mut Tx, review: ReviewId) -> Result<bool> {
    sql!(
        "SELECT 1 FROM dispatches JOIN jobs ON jobs.id = dispatches.id WHERE review_id = $1 AND lease_expires_at IS NOT NULL",
        review,
    )
    .exists(tx)
    .await
}

/// Of one review, or of them all.
pub async fn ids(tx: &mut Tx, experiment: ExperimentId, review: Option<ReviewId>) -> Result<Vec<JobId>> {
    sql!(
        "SELECT dispatches.id FROM reviews JOIN dispatches ON review_id = reviews.id
         WHERE experiment_id = $1 AND review_id = COALESCE($2, review_id)",
        experiment,
        review,
    )
    .all(tx, |row| row.get("id"))
    .await
}

/// Oldest first. What each one spent is what its batches did.
pub async fn dispatches(tx: &mut Tx, experiment: ExperimentId) -> Result<Vec<Dispatch>> {
    let mut dispatches = sql!(
        "SELECT jobs.*, review_id, agent, exit_code
         FROM reviews JOIN dispatches ON review_id = reviews.id JOIN jobs ON jobs.id = dispatches.id
         WHERE experiment_id = $1 ORDER BY jobs.id",
        experiment,
    )
    .all(&mut *tx, |row| {
        Ok(Dispatch {
            job: read_job(row)?,
            review: row.get("review_id")?,
            agent: row.get("agent")?,
            exit_code: row.optional("exit_code")?,
            batches: Vec::new(),
        })
    })
    .await?;
    let batches = sql!(
        "SELECT jobs.*, allowance_id FROM batches JOIN jobs ON jobs.id = batches.id
         WHERE experiment_id = $1 AND allowance_id IS NOT NULL ORDER BY jobs.id",
        experiment,
    );
    for (id, batch) in batches.all(tx, |row| Ok((row.get::<JobId>("allowance_id")?, read_job(row)?))).await? {
        if let Ok(index) = dispatches.binary_search_by_key(&id, |dispatch| dispatch.job.id) {
            let Dispatch { job, batches, .. } = &mut dispatches[index];
            job.spent_usd = job.spent_usd + batch.spent_usd;
            job.unpriced_calls = job.unpriced_calls.saturating_add(batch.unpriced_calls);
            batches.push(batch.id);
        }
    }
    Ok(dispatches)
}

pub async fn charge(db: &Db, id: JobId) -> Result<Option<Charge>> {
    sql!(
        "SELECT jobs.*, agent, review_id, experiment_id, reviews.kind AS review_kind
         FROM dispatches JOIN jobs ON jobs.id = dispatches.id JOIN reviews ON reviews.id = review_id WHERE jobs.id = $1",
        id,
    )
    .optional(db, |row| {
        let (job, experiment) = (read_job(row)?, row.get("experiment_id")?);
        let has_ended = !job.state.is_active();
        let assignment = Assignment { experiment, kind: row.get("review_kind")?, is_over: has_ended || job.cancel_requested };
        let allowance = Cap { amount: job.cap_usd, is_explicit: job.cap_is_explicit };
        let mandate = Mandate { id, allowance, assignment: Some(assignment) };
        Ok(Charge { agent: row.get("agent")?, experiment, review: row.get("review_id")?, mandate, has_ended })
    })
    .await
}

/// The agents that are running, on any machine.
pub async fn processes(db: &Db) -> Result<Vec<Leader>> {
    sql!("SELECT id, process_id, process_started_at FROM dispatches WHERE process_id IS NOT NULL")
        .all(db, read_leader)
        .await
}

pub async fn save_process(db: &Db, Leader { dispatch, id, started_at }: Leader) -> Result<()> {
    sql!(
        "UPDATE dispatches SET process_id = $2, process_started_at = $3 WHERE id = $1",
        dispatch,
        id,
        started_at
    )
    .execute(db)
    .await
    .map(drop)
}

pub async fn save_exit(db: &Db, id: JobId, exit_code: Option<i32>) -> Result<()> {
    sql!(
        "UPDATE dispatches SET exit_code = $2, process_id = NULL, process_started_at = NULL WHERE id = $1",
        id,
        exit_code.map(i64::from),
    )
    .execute(db)
    .await
    .map(drop)
}

/// Forgets the process that a crash has left on record. Returns it, and the exit code.
pub async fn take_process(tx: &mut Tx, id: JobId) -> Result<(Option<Leader>, Option<i64>)> {
    let read = |row: &Row| {
        let leader = row.optional::<u32>("process_id")?.map(|_| read_leader(row)).transpose()?;
        Ok((leader, row.optional("exit_code")?))
    };
    let found = sql!("SELECT * FROM dispatches WHERE id = $1", id).one(&mut *tx, read).await?;
    sql!("UPDATE dispatches SET process_id = NULL, process_started_at = NULL WHERE id = $1", id)
        .execute(tx)
        .await?;
    Ok(found)
}

pub async fn append_output(db: &Db, id: JobId, first: u32, chunks: &[OutputChunk]) -> Result<()> {
    let rows = chunks
        .iter()
        .zip(first..)
        .map(|(chunk, position)| params![id, position, chunk.is_stderr, chunk.text]);
    let rows = rows.collect();
    let mut tx = db.begin().await?;
    insert_rows(&mut tx, "INSERT INTO dispatch_output (dispatch_id, position, is_stderr, body)", rows, "")
        .await?;
    tx.commit().await
}

pub async fn output(db: &Db, id: JobId, from: u32, limit: u32) -> Result<Vec<OutputChunk>> {
    sql!(
        "SELECT * FROM dispatch_output WHERE dispatch_id = $1 AND position >= $2 ORDER BY position LIMIT $3",
        id,
        from,
        limit
    )
    .all(db, |row| Ok(OutputChunk { is_stderr: row.get("is_stderr")?, text: row.get("body")? }))
    .await
}

pub fn missing(id: JobId) -> Error {
    Error::not_found(format_args!("the dispatch {id}"))
}

fn read_leader(row: &Row) -> Result<Leader> {
    Ok(Leader {
        dispatch: row.get("id")?,
        id: row.get("process_id")?,
        started_at: row.get("process_started_at")?,
    })
}
