//! The SQL that finds which private experiment something belongs to.

use assay_model::{ExperimentId, Result};
use uuid::Uuid;

use crate::db::{Db, sql};

pub async fn any_is_private(db: &Db) -> Result<bool> {
    sql!("SELECT id FROM experiments WHERE admin_only LIMIT 1").exists(db).await
}

pub async fn private_owner(db: &Db, id: Uuid) -> Result<Option<ExperimentId>> {
    sql!(
        "SELECT id FROM experiments WHERE admin_only AND id IN (
             SELECT id FROM experiments WHERE id = $1
             UNION ALL SELECT experiment_id FROM candidates WHERE id = $1
             UNION ALL SELECT experiment_id FROM scenarios WHERE id = $1
             UNION ALL SELECT experiment_id FROM batches WHERE id = $1
             UNION ALL SELECT experiment_id FROM reviews WHERE id = $1
             UNION ALL SELECT experiment_id FROM threads WHERE id = $1
             UNION ALL SELECT experiment_id FROM runs JOIN batches ON batches.id = batch_id WHERE runs.id = $1
             UNION ALL SELECT experiment_id FROM comments JOIN threads ON threads.id = thread_id WHERE comments.id = $1
             UNION ALL SELECT experiment_id FROM replies JOIN reviews ON reviews.id = review_id WHERE replies.id = $1
             UNION ALL SELECT experiment_id FROM dispatches JOIN reviews ON reviews.id = review_id WHERE dispatches.id = $1)",
        id.to_string(),
    )
    .optional(db, |row| row.get("id"))
    .await
}
