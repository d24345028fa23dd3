//! The SQL of drafts.

use assay_model::{
    CommentId, Error, ExperimentId, Result, ThreadId,
    experiments::{SavedDraft, Snapshot},
};

use crate::{
    db::{Db, Json, Tx, sql},
    support::now,
};

pub async fn insert_thread(
    tx: &mut Tx,
    experiment: ExperimentId,
    id: ThreadId,
    snapshot: &Snapshot,
) -> Result<()> {
    sql!(
        "INSERT INTO threads (id, experiment_id, snapshot, resolved) VALUES ($1, $2, $3, FALSE)",
        id,
        experiment,
        Json(snapshot)
    )
    .execute(tx)
    .await
    .map(drop)
}

/// False when the thread holds more than this draft.
pub async fn move_thread(tx: &mut Tx, id: ThreadId, draft: CommentId, snapshot: &Snapshot) -> Result<bool> {
    let update = sql!(
        "UPDATE threads SET snapshot = $3
         WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM comments WHERE thread_id = $1 AND comments.id <> $2)",
        id,
        draft,
        Json(snapshot),
    );
    Ok(update.execute(tx).await? == 1)
}

pub async fn insert(
    tx: &mut Tx,
    draft: &SavedDraft,
    text: &str,
    keeps_snapshot: bool,
    owner: &str,
    author: &str,
) -> Result<()> {
    sql!(
        "INSERT INTO comments (id, thread_id, owner, position, body, keeps_snapshot, created_by, created_at)
         VALUES ($1, $2, $3, 0, $4, $5, $6, $7)",
        draft.id,
        draft.thread,
        owner,
        text,
        keeps_snapshot,
        author,
        now(),
    )
    .execute(tx)
    .await
    .map(drop)
}

/// Oldest first.
pub async fn ids(tx: &mut Tx, experiment: ExperimentId, owner: &str) -> Result<Vec<CommentId>> {
    sql!(
        "SELECT comments.id FROM threads JOIN comments ON thread_id = threads.id
         WHERE experiment_id = $1 AND owner = $2 ORDER BY comments.id",
        experiment,
        owner,
    )
    .all(tx, |row| row.get("id"))
    .await
}

pub async fn place(db: &Db, id: CommentId, owner: &str) -> Result<(ExperimentId, ThreadId)> {
    let query = sql!(
        "SELECT experiment_id, thread_id FROM comments JOIN threads ON threads.id = thread_id
         WHERE comments.id = $1 AND owner = $2",
        id,
        owner,
    );
    query
        .optional(db, |row| Ok((row.get("experiment_id")?, row.get("thread_id")?)))
        .await?
        .ok_or_else(|| missing(id))
}

pub async fn update(
    tx: &mut Tx,
    id: CommentId,
    text: Option<&str>,
    keeps_snapshot: Option<bool>,
) -> Result<()> {
    let update = sql!(
        "UPDATE comments SET body = COALESCE($2, body), keeps_snapshot = COALESCE($3, keeps_snapshot)
         WHERE id = $1 AND review_id IS NULL",
        id,
        text,
        keeps_snapshot,
    );
    if update.execute(tx).await? == 0 { Err(missing(id)) } else { Ok(()) }
}

pub async fn delete(tx: &mut Tx, id: CommentId) -> Result<()> {
    let delete = sql!("DELETE FROM comments WHERE id = $1 AND review_id IS NULL", id);
    if delete.execute(tx).await? == 0 { Err(missing(id)) } else { Ok(()) }
}

fn missing(id: CommentId) -> Error {
    Error::not_found(format_args!("a draft of yours with the ID {id}"))
}
