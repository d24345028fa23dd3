//! The SQL of jobs and their leases.

use std::time::Duration;

use assay_model::{
    Error, JobId, Result, Timestamp,
    jobs::{Job, JobKind, JobState},
};

use crate::{
    calls::{Cap, Spending},
    db::{Db, Row, Tx, sql},
    support::{after, new_id, now},
};

/// A queued job that no worker takes within this time reads as interrupted, and can be resumed.
const QUEUED_LEASE: Duration = Duration::from_secs(30);

pub async fn insert(tx: &mut Tx, kind: JobKind, total: u32, cap: Cap, author: &str) -> Result<Job> {
    sql!(
        "INSERT INTO jobs (id, kind, state, done, total, spent, unpriced_calls, cap, cap_is_explicit,
             cancel_requested, lease_expires_at, created_by, created_at)
         VALUES ($1, $2, $3, 0, $4, 0, 0, $5, $6, FALSE, $7, $8, $9) RETURNING *",
        new_id::<JobId>(),
        kind,
        JobState::Queued,
        total,
        cap.amount,
        cap.is_explicit,
        after(QUEUED_LEASE),
        author,
        now(),
    )
    .one(tx, read_job)
    .await
}

pub async fn get(db: &Db, id: JobId) -> Result<Job> {
    let job = sql!("SELECT * FROM jobs WHERE id = $1", id).optional(db, read_job).await?;
    job.ok_or_else(|| Error::not_found(format_args!("the job {id}")))
}

/// Refuses a job that is queued or running.
pub async fn delete(tx: &mut Tx, id: JobId) -> Result<()> {
    match sql!("DELETE FROM jobs WHERE id = $1 AND lease_expires_at IS NULL", id).execute(tx).await? {
        0 => Err(is_running(id)),
        _ => Ok(()),
    }
}

/// For a job whose items were deleted. Refuses one that is queued or running.
pub async fn set_progress(tx: &mut Tx, id: JobId, done: u32, total: u32) -> Result<()> {
    let update = sql!(
        "UPDATE jobs SET done = $2, total = $3 WHERE id = $1 AND lease_expires_at IS NULL",
        id,
        done,
        total
    );
    match update.execute(tx).await? {
        0 => Err(is_running(id)),
        _ => Ok(()),
    }
}

pub async fn request_cancel(db: &Db, id: JobId) -> Result<()> {
    sql!("UPDATE jobs SET cancel_requested = TRUE WHERE id = $1 AND lease_expires_at IS NOT NULL", id)
        .execute(db)
        .await
        .map(drop)
}

/// `None` when it is queued or running already.
pub async fn requeue(db: &Db, id: JobId, cap: Cap) -> Result<Option<Job>> {
    sql!(
        "UPDATE jobs SET state = $2, cap = $3, cap_is_explicit = $4, lease_expires_at = $5, cancel_requested = FALSE,
             message = NULL
         WHERE id = $1 AND lease_expires_at IS NULL RETURNING *",
        id,
        JobState::Queued,
        cap.amount,
        cap.is_explicit,
        after(QUEUED_LEASE),
    )
    .optional(db, read_job)
    .await
}

/// `None` when it is not queued, so a job that is delivered twice still runs once.
pub async fn claim(db: &Db, id: JobId, holder: &str, expires_at: Timestamp) -> Result<Option<Job>> {
    sql!(
        "UPDATE jobs SET state = $3, lease_holder = $4, lease_expires_at = $5 WHERE id = $1 AND state = $2 RETURNING *",
        id,
        JobState::Queued,
        JobState::Running,
        holder,
        expires_at,
    )
    .optional(db, read_job)
    .await
}

/// Saves progress and extends the lease. `None` when the lease is lost.
pub async fn renew(
    db: &Db,
    id: JobId,
    holder: &str,
    expires_at: Timestamp,
    done: u32,
    spending: Spending,
) -> Result<Option<Job>> {
    sql!(
        "UPDATE jobs SET lease_expires_at = $3, done = $4, spent = $5, unpriced_calls = $6
         WHERE id = $1 AND lease_holder = $2 RETURNING *",
        id,
        holder,
        expires_at,
        done,
        spending.known,
        spending.unpriced_calls,
    )
    .optional(db, read_job)
    .await
}

pub async fn abandoned(db: &Db) -> Result<Vec<JobId>> {
    sql!("SELECT id FROM jobs WHERE lease_expires_at < $1", now()).all(db, |row| row.get("id")).await
}

/// Ends the lease, if `holder` has it or, without a holder, if it has run out.
pub async fn release(tx: &mut Tx, id: JobId, holder: Option<&str>) -> Result<Option<Job>> {
    sql!(
        "UPDATE jobs SET lease_holder = NULL, lease_expires_at = NULL
         WHERE id = $1 AND (lease_holder = $2 OR ($2 IS NULL AND lease_expires_at < $3)) RETURNING *",
        id,
        holder,
        now(),
    )
    .optional(tx, read_job)
    .await
}

pub async fn save_ending(
    tx: &mut Tx,
    id: JobId,
    state: JobState,
    message: Option<&str>,
    done: u32,
    spending: Spending,
) -> Result<()> {
    sql!(
        "UPDATE jobs SET state = $2, message = $3, done = $4, spent = $5, unpriced_calls = $6 WHERE id = $1",
        id,
        state,
        message,
        done,
        spending.known,
        spending.unpriced_calls,
    )
    .execute(tx)
    .await
    .map(drop)
}

/// Reads `jobs.*`.
pub fn read_job(row: &Row) -> Result<Job> {
    Ok(Job {
        id: row.get("id")?,
        kind: row.get("kind")?,
        state: row.get("state")?,
        done: row.get("done")?,
        total: row.get("total")?,
        spent_usd: row.get("spent")?,
        unpriced_calls: row.get("unpriced_calls")?,
        cap_usd: row.get("cap")?,
        cap_is_explicit: row.get("cap_is_explicit")?,
        cancel_requested: row.get("cancel_requested")?,
        is_imported: row.get("is_imported")?,
        message: row.optional("message")?,
        created_by: row.get("created_by")?,
        created_at: row.get("created_at")?,
    })
}

fn is_running(id: JobId) -> Error {
    Error::conflict(format!("the job {id} is still running; cancel it first"))
}
