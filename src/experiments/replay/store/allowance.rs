//! The SQL that ties batches to the agent that started them.

use assay_model::{JobId, Result};

use crate::{
    calls::Spending,
    db::{On, Tx, sql},
};

/// What the allowance's stopped batches spent, and the most that its running ones still may.
pub async fn committed(on: On<'_>, allowance: JobId) -> Result<Spending> {
    sql!(
        "SELECT CAST(COALESCE(SUM(CASE WHEN lease_expires_at IS NULL THEN spent ELSE cap END), 0) AS BIGINT) AS known,
             CAST(COALESCE(SUM(CASE WHEN lease_expires_at IS NULL THEN unpriced_calls ELSE total END), 0) AS BIGINT) AS unpriced
         FROM batches JOIN jobs ON jobs.id = batches.id WHERE allowance_id = $1",
        allowance,
    )
    .one(on, |row| Ok(Spending { known: row.get("known")?, unpriced_calls: row.get("unpriced")? }))
    .await
}

pub async fn charge(tx: &mut Tx, batch: JobId, allowance: JobId) -> Result<()> {
    sql!("UPDATE batches SET allowance_id = $2 WHERE id = $1", batch, allowance).execute(tx).await.map(drop)
}
