//! The SQL that ties batches to the agent that started them.

use assay_model::{JobId, Money, Result};

use crate::db::{On, Tx, sql};

/// What the allowance's stopped batches spent, and what its running ones still may.
pub async fn committed(on: On<'_>, allowance: JobId) -> Result<Money> {
    sql!(
        "SELECT CAST(COALESCE(SUM(CASE WHEN lease_expires_at IS NULL THEN spent ELSE cap END), 0) AS BIGINT) AS total
         FROM batches JOIN jobs ON jobs.id = batches.id WHERE allowance_id = $1",
        allowance,
    )
    .one(on, |row| row.get("total"))
    .await
}

pub async fn charge(tx: &mut Tx, batch: JobId, allowance: JobId) -> Result<()> {
    sql!("UPDATE batches SET allowance_id = $2 WHERE id = $1", batch, allowance).execute(tx).await.map(drop)
}
