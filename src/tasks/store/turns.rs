//! The SQL by which runs that would buy the same judgments take turns.

use assay_model::{JobId, Result};

use crate::{
    db::{Db, Json, sql},
    support::now,
};

pub async fn join(db: &Db, run: JobId, context: &str, some_rows: &[u64]) -> Result<()> {
    let mut tx = db.begin_exclusive("step_turns").await?;
    sql!("DELETE FROM step_turns WHERE run_id = $1", run).execute(&mut tx).await?;
    sql!(
        "INSERT INTO step_turns (run_id, turn, context, some_rows) SELECT $1, COALESCE(MAX(turn), 0) + 1, $2, $3 FROM step_turns",
        run,
        context,
        Json(some_rows),
    )
    .execute(&mut tx)
    .await?;
    tx.commit().await
}

/// Some rows of each live run that came earlier, with the same context.
pub async fn ahead(db: &Db, run: JobId) -> Result<Vec<Vec<u64>>> {
    sql!(
        "SELECT other.some_rows FROM step_turns AS own
         JOIN step_turns AS other ON other.context = own.context AND other.turn < own.turn
         JOIN jobs ON jobs.id = other.run_id WHERE own.run_id = $1 AND state = 'running' AND lease_expires_at > $2",
        run,
        now(),
    )
    .all(db, |row| row.json("some_rows"))
    .await
}

pub async fn leave(db: &Db, run: JobId) -> Result<()> {
    sql!("DELETE FROM step_turns WHERE run_id = $1", run).execute(db).await.map(drop)
}
