//! The SQL that changes reviews, threads and replies.

pub mod drafts;
pub mod reading;

use assay_model::{
    CommentId, Error, ExperimentId, ReplyId, Result, ReviewId, ThreadId,
    experiments::{Review, ReviewReply},
};

use crate::{
    db::{Db, On, Tx, sql},
    experiments::store::{begin_on, missing, not_in_experiment},
};

/// Every change to a discussion goes through this, which is how open pages learn of it.
pub async fn begin_change(db: &Db, experiment: ExperimentId) -> Result<Tx> {
    let mut tx = begin_on(db, experiment).await?;
    let update = sql!(
        "UPDATE experiments SET discussion_revision = discussion_revision + 1 WHERE id = $1",
        experiment
    );
    if update.execute(&mut tx).await? == 0 { Err(missing(experiment)) } else { Ok(tx) }
}

/// Refuses a review that is not this experiment's, and counts its comments.
pub async fn check_review(tx: &mut Tx, experiment: ExperimentId, id: ReviewId) -> Result<u32> {
    let query = sql!(
        "SELECT (SELECT COUNT(*) FROM comments WHERE review_id = $1) AS comments
         FROM reviews WHERE id = $1 AND experiment_id = $2",
        id,
        experiment,
    );
    query.optional(tx, |row| row.get("comments")).await?.ok_or_else(|| not_in_experiment("review", id))
}

/// Makes the drafts its comments. A follow-up opens a resolved thread again.
pub async fn insert_review(tx: &mut Tx, review: &Review, drafts: &[CommentId]) -> Result<()> {
    sql!(
        "INSERT INTO reviews (id, experiment_id, kind, summary, created_by, created_at) VALUES ($1, $2, $3, $4, $5, $6)",
        review.id,
        review.experiment,
        review.kind,
        review.summary.text,
        review.created_by,
        review.created_at,
    )
    .execute(&mut *tx)
    .await?;
    for (draft, position) in drafts.iter().zip(0_u32..) {
        sql!(
            "UPDATE comments SET review_id = $2, owner = NULL, position = $3, created_at = $4 WHERE id = $1",
            draft,
            review.id,
            position,
            review.created_at,
        )
        .execute(&mut *tx)
        .await?;
    }
    sql!("UPDATE threads SET resolved = FALSE WHERE id IN (SELECT thread_id FROM comments WHERE review_id = $1)", review.id)
        .execute(tx)
        .await
        .map(drop)
}

pub async fn insert_reply(
    tx: &mut Tx,
    review: ReviewId,
    comment_index: Option<u32>,
    reply: &ReviewReply,
) -> Result<()> {
    sql!(
        "INSERT INTO replies (id, review_id, comment_index, body, by_agent, created_by, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7)",
        reply.id,
        review,
        comment_index,
        reply.body.text,
        reply.by_agent,
        reply.created_by,
        reply.created_at,
    )
    .execute(tx)
    .await
    .map(drop)
}

pub async fn set_resolved(tx: &mut Tx, id: ThreadId, resolved: bool) -> Result<()> {
    sql!("UPDATE threads SET resolved = $2 WHERE id = $1", id, resolved).execute(tx).await.map(drop)
}

/// Its experiment, and its author.
pub async fn origin_of_review(db: &Db, id: ReviewId) -> Result<(ExperimentId, String)> {
    let query = sql!("SELECT experiment_id, created_by FROM reviews WHERE id = $1", id);
    let origin = query.optional(db, |row| Ok((row.get("experiment_id")?, row.get("created_by")?))).await?;
    origin.ok_or_else(|| Error::not_found(format_args!("the review {id}")))
}

/// Its experiment, and its author. An agent's reply counts as the reviewer's.
pub async fn origin_of_reply(db: &Db, id: ReplyId) -> Result<(ExperimentId, String)> {
    let query = sql!(
        "SELECT experiment_id, CASE WHEN by_agent THEN reviews.created_by ELSE replies.created_by END AS author
         FROM replies JOIN reviews ON reviews.id = review_id WHERE replies.id = $1",
        id,
    );
    let origin = query.optional(db, |row| Ok((row.get("experiment_id")?, row.get("author")?))).await?;
    origin.ok_or_else(|| Error::not_found(format_args!("the reply {id}")))
}

/// `None` also for a thread that holds only a draft.
pub async fn experiment_of_thread(on: On<'_>, id: ThreadId) -> Result<Option<ExperimentId>> {
    sql!(
        "SELECT experiment_id FROM threads JOIN comments ON thread_id = threads.id
         WHERE threads.id = $1 AND review_id IS NOT NULL LIMIT 1",
        id,
    )
    .optional(on, |row| row.get("experiment_id"))
    .await
}

pub async fn delete_review(tx: &mut Tx, id: ReviewId) -> Result<()> {
    sql!("DELETE FROM reviews WHERE id = $1", id).execute(tx).await.map(drop)
}

pub async fn delete_reply(tx: &mut Tx, id: ReplyId) -> Result<()> {
    sql!("DELETE FROM replies WHERE id = $1", id).execute(tx).await.map(drop)
}

pub async fn delete_empty_threads(tx: &mut Tx, experiment: ExperimentId) -> Result<()> {
    sql!(
        "DELETE FROM threads WHERE experiment_id = $1 AND NOT EXISTS (SELECT 1 FROM comments WHERE thread_id = threads.id)",
        experiment,
    )
    .execute(tx)
    .await
    .map(drop)
}
