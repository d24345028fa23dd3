//! The SQL that sums the ledger, and squares it with a job.

use assay_model::{
    JobId, Money, Result, Timestamp,
    lab::UNSAVED_LAB_LIFETIME,
    providers::ModelRef,
    usage::{CallState, ModelUsage, UsageTotals},
};

use super::Spending;
use crate::{
    db::{Db, On, Tx, sql},
    support::now,
};

/// Marks the calls that a stopped process left under way. They keep their reserved cost.
pub async fn interrupt_reserved(tx: &mut Tx, job: JobId) -> Result<()> {
    sql!(
        "UPDATE calls SET state = $3 WHERE job_id = $1 AND state = $2",
        job,
        CallState::Reserved,
        CallState::Interrupted
    )
    .execute(tx)
    .await
    .map(drop)
}

pub async fn may_have_reached_a_model(db: &Db, job: JobId, subject: &str) -> Result<bool> {
    sql!(
        "SELECT id FROM calls WHERE job_id = $1 AND subject = $2 AND state <> $3",
        job,
        subject,
        CallState::Refused
    )
    .exists(db)
    .await
}

/// The subject and cost of each of a job's calls that may have reached a model.
pub async fn reached_by_job(db: &Db, job: JobId) -> Result<Vec<(String, Option<Money>)>> {
    sql!("SELECT subject, cost FROM calls WHERE job_id = $1 AND state <> $2", job, CallState::Refused)
        .all(db, |row| Ok((row.get("subject")?, row.optional("cost")?)))
        .await
}

pub async fn spending_of_job(on: On<'_>, job: JobId) -> Result<Spending> {
    sql!(
        "SELECT CAST(COALESCE(SUM(cost), 0) AS BIGINT) AS known, COUNT(*) - COUNT(cost) AS unpriced
         FROM calls WHERE job_id = $1",
        job,
    )
    .one(on, |row| Ok(Spending { known: row.get("known")?, unpriced_calls: row.get("unpriced")? }))
    .await
}

/// No report may count a lab's call from this time on: even its cost alone could name a trial's model.
pub async fn blind_since(db: &Db) -> Result<Timestamp> {
    sql!(
        "SELECT COALESCE(MIN(created_at), $2) AS since FROM unrated_labs WHERE created_at > $1",
        now().plus(-UNSAVED_LAB_LIFETIME),
        now().plus(1),
    )
    .one(db, |row| row.get("since"))
    .await
}

pub async fn count_blind(db: &Db, since: Timestamp) -> Result<u64> {
    sql!("SELECT COUNT(*) AS calls FROM calls WHERE purpose = 'lab' AND created_at >= $1", since)
        .one(db, |row| row.get("calls"))
        .await
}

pub async fn usage_by_model(db: &Db, since: Timestamp, blind_since: Timestamp) -> Result<Vec<ModelUsage>> {
    sql!(
        "SELECT provider, model, simulated,
             COUNT(*) FILTER (WHERE state <> 'refused') AS calls,
             COUNT(*) FILTER (WHERE state = 'refused') AS refused,
             COUNT(*) FILTER (WHERE state IN ('failed', 'cancelled', 'interrupted')) AS failed,
             COUNT(*) - COUNT(cost) AS unpriced,
             COUNT(*) FILTER (WHERE cost_basis IN ('estimated', 'reserved')) AS estimated,
             CAST(COALESCE(SUM(cost), 0) AS BIGINT) AS cost,
             CAST(COALESCE(SUM(input_tokens), 0) AS BIGINT) AS input_tokens,
             CAST(COALESCE(SUM(output_tokens), 0) AS BIGINT) AS output_tokens
         FROM calls WHERE created_at >= $1 AND (purpose <> 'lab' OR created_at < $2)
         GROUP BY provider, model, simulated ORDER BY cost DESC, calls DESC",
        since,
        blind_since,
    )
    .all(db, |row| {
        let (calls, unpriced_calls) = (row.get("calls")?, row.get("unpriced")?);
        Ok(ModelUsage {
            model: ModelRef { provider: row.get("provider")?, model: row.get("model")? },
            simulated: row.get("simulated")?,
            totals: UsageTotals {
                calls,
                cost_usd: super::usage::known_cost(row.get("cost")?, calls, unpriced_calls),
                unpriced_calls,
                estimated_calls: row.get("estimated")?,
                failed_calls: row.get("failed")?,
                refused_attempts: row.get("refused")?,
                input_tokens: row.get("input_tokens")?,
                output_tokens: row.get("output_tokens")?,
            },
        })
    })
    .await
}
