//! The SQL that finds a run's request without reading it.

use assay_model::{Error, JobId, Result, RunId, conversation::Protocol};

use crate::db::{Db, sql};

pub struct StoredRequest {
    pub batch: JobId,
    pub hash: String,
    pub protocol: Protocol,
}

pub async fn request_of(db: &Db, run: RunId) -> Result<StoredRequest> {
    sql!(
        "SELECT batch_id, request_hash, protocol FROM runs JOIN batches ON batches.id = batch_id WHERE runs.id = $1",
        run
    )
    .optional(db, |row| {
        Ok(StoredRequest {
            batch: row.get("batch_id")?,
            hash: row.get("request_hash")?,
            protocol: row.get("protocol")?,
        })
    })
    .await?
    .ok_or_else(|| Error::not_found(format_args!("the run {run}")))
}
