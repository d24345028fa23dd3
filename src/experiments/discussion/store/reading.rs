//! The SQL that reads a discussion. Each list is oldest first, and comes without its children.

use assay_model::{
    ExperimentId, Result, ReviewId, ThreadId,
    experiments::{Activity, Comment, Review, ReviewReply, Thread},
};

use crate::{
    db::{Db, Row, Tx, sql},
    experiments::store::missing,
    markdown,
};

pub struct StoredComment {
    pub comment: Comment,
    pub keeps_snapshot: bool,
}

/// A review, and the index of one of its comments or `None` for the whole.
pub type Addressee = (ReviewId, Option<u32>);

pub async fn reviews(tx: &mut Tx, experiment: ExperimentId) -> Result<Vec<Review>> {
    sql!(
        "SELECT reviews.*, (SELECT COUNT(*) FROM comments WHERE review_id = reviews.id) AS comments
         FROM reviews WHERE experiment_id = $1 ORDER BY id",
        experiment,
    )
    .all(tx, |row| {
        Ok(Review {
            id: row.get("id")?,
            experiment,
            kind: row.get("kind")?,
            summary: markdown::rendered(row.get("summary")?),
            comments: row.get("comments")?,
            replies: Vec::new(),
            dispatches: Vec::new(),
            created_by: row.get("created_by")?,
            created_at: row.get("created_at")?,
        })
    })
    .await
}

pub async fn threads(tx: &mut Tx, experiment: ExperimentId) -> Result<Vec<Thread>> {
    let read = |row: &Row| {
        let (id, resolved) = (row.get("id")?, row.get("resolved")?);
        Ok(Thread { id, snapshot: row.json("snapshot")?, resolved, comments: Vec::new() })
    };
    sql!("SELECT * FROM threads WHERE experiment_id = $1 ORDER BY id", experiment).all(tx, read).await
}

/// The finished comments, then the drafts of `owner`.
pub async fn comments(
    tx: &mut Tx,
    experiment: ExperimentId,
    owner: Option<&str>,
) -> Result<Vec<(ThreadId, StoredComment)>> {
    sql!(
        "SELECT comments.* FROM threads JOIN comments ON thread_id = threads.id
         WHERE experiment_id = $1 AND (review_id IS NOT NULL OR owner = $2) ORDER BY review_id NULLS LAST, comments.id",
        experiment,
        owner,
    )
    .all(tx, |row| {
        let comment = Comment {
            id: row.get("id")?,
            review: row.optional("review_id")?,
            index: row.get("position")?,
            body: markdown::rendered(row.get("body")?),
            needs_reconciling: false,
            replies: Vec::new(),
            created_by: row.get("created_by")?,
            created_at: row.get("created_at")?,
        };
        Ok((row.get("thread_id")?, StoredComment { comment, keeps_snapshot: row.get("keeps_snapshot")? }))
    })
    .await
}

pub async fn replies(tx: &mut Tx, experiment: ExperimentId) -> Result<Vec<(Addressee, ReviewReply)>> {
    sql!(
        "SELECT replies.* FROM reviews JOIN replies ON review_id = reviews.id WHERE experiment_id = $1 ORDER BY replies.id",
        experiment,
    )
    .all(tx, |row| {
        let reply = ReviewReply {
            id: row.get("id")?,
            body: markdown::rendered(row.get("body")?),
            by_agent: row.get("by_agent")?,
            created_by: row.get("created_by")?,
            created_at: row.get("created_at")?,
        };
        Ok(((row.get("review_id")?, row.optional("comment_index")?), reply))
    })
    .await
}

/// IDs only grow, so a count and the highest ID together notice every addition and deletion.
pub async fn activity(db: &Db, experiment: ExperimentId) -> Result<Activity> {
    let query = sql!(
        "SELECT revision, discussion_revision, replays.*, agents.*,
             (SELECT COUNT(*) || ' ' || COALESCE(MAX(id) || ' ' || SUM(revision), '')
              FROM candidates WHERE experiment_id = $1) AS candidates,
             (SELECT COUNT(*) || ' ' || COALESCE(MAX(id), '') FROM scenarios WHERE experiment_id = $1) AS scenarios
         FROM experiments, (
             SELECT COUNT(lease_expires_at) AS replaying, COUNT(*) || ' ' || COALESCE(MAX(jobs.id), '') || ' '
                 || COALESCE(SUM(done + cap) FILTER (WHERE lease_expires_at IS NULL), 0) AS batches
             FROM batches JOIN jobs ON jobs.id = batches.id WHERE experiment_id = $1
         ) AS replays, (
             SELECT COUNT(lease_expires_at) AS answering, COUNT(lease_holder) || ' '
                 || COUNT(*) FILTER (WHERE cancel_requested) AS dispatches
             FROM reviews JOIN dispatches ON review_id = reviews.id JOIN jobs ON jobs.id = dispatches.id
             WHERE experiment_id = $1
         ) AS agents
         WHERE experiments.id = $1",
        experiment,
    );
    let read = |row: &Row| {
        let (text, number) = (|column| row.get::<String>(column), |column| row.get::<i64>(column));
        let (replaying, answering) = (number("replaying")?, number("answering")?);
        let changes = [text("candidates")?, text("scenarios")?, text("batches")?].join(" ");
        let experiment = format!("{} {replaying} {changes}", number("revision")?);
        // Runs decide whether a draft needs reconciling, and a dispatch lists its batches.
        let discussion =
            format!("{} {answering} {} {experiment}", number("discussion_revision")?, text("dispatches")?);
        Ok(Activity { experiment, discussion, is_busy: replaying + answering > 0 })
    };
    query.optional(db, read).await?.ok_or_else(|| missing(experiment))
}
