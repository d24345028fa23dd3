//! The SQL of labs. No answer is stored, and the conversation only until the ratings are given.

use assay_model::{
    Error, LabId, Money, Result, Timestamp,
    lab::{Effort, TrialFigures, TrialRating, TrialState, UNSAVED_LAB_LIFETIME},
    providers::ModelRef,
};
use serde_json::Value;

use crate::{
    Context,
    db::{Db, Json, sql},
    support::now,
};

pub struct Stored {
    pub id: LabId,
    pub created_at: Timestamp,
    pub title: String,
    pub criteria: Vec<String>,
    pub effort: Option<Effort>,
    /// For Chat Completions. `None` once it is rated, and in a list.
    pub request: Option<Value>,
    pub is_saved: bool,
    pub trials: Vec<StoredTrial>,
}

#[derive(Clone)]
pub struct StoredTrial {
    pub label: String,
    pub model: ModelRef,
    pub state: TrialState,
    /// What it was confirmed at.
    pub most_cost: Option<Money>,
    pub figures: TrialFigures,
    pub scores: Vec<u8>,
    pub first_visible_ms: Option<u32>,
}

pub async fn insert(db: &Db, lab: &Stored, owner: &str) -> Result<()> {
    let mut tx = db.begin().await?;
    sql!(
        "INSERT INTO labs (id, owner, title, criteria, effort, lab_case, is_saved, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, FALSE, $7)",
        lab.id,
        owner,
        lab.title,
        Json(&lab.criteria),
        lab.effort,
        lab.request.as_ref().map(Json),
        lab.created_at,
    )
    .execute(&mut tx)
    .await?;
    for trial in &lab.trials {
        sql!(
            "INSERT INTO lab_trials (lab_id, label, model, state, most_cost) VALUES ($1, $2, $3, $4, $5)",
            lab.id,
            trial.label,
            trial.model,
            trial.state,
            trial.most_cost
        )
        .execute(&mut tx)
        .await?;
    }
    tx.commit().await
}

/// One of the caller's own.
pub async fn lab(context: &Context, id: LabId) -> Result<Stored> {
    let found = labs(&context.db, &context.author(), Some(id)).await?.pop();
    found.ok_or_else(|| Error::not_found(format_args!("the lab {id}")))
}

/// Newest first. Without `id`, an unrated lab's request is left empty.
pub async fn labs(db: &Db, owner: &str, id: Option<LabId>) -> Result<Vec<Stored>> {
    let mut tx = db.begin_snapshot().await?;
    let mut labs = sql!(
        "SELECT id, title, criteria, effort, is_saved, created_at,
             CASE WHEN id = $2 OR lab_case IS NULL THEN lab_case ELSE '{}' END AS lab_case
         FROM labs WHERE owner = $1 AND id = COALESCE($2, id) AND (is_saved OR created_at > $3) ORDER BY id DESC",
        owner,
        id,
        oldest_unsaved(),
    )
    .all(&mut tx, |row| {
        Ok(Stored {
            id: row.get("id")?,
            created_at: row.get("created_at")?,
            title: row.get("title")?,
            criteria: row.json("criteria")?,
            effort: row.optional("effort")?,
            request: row.optional_json("lab_case")?,
            is_saved: row.get("is_saved")?,
            trials: Vec::new(),
        })
    })
    .await?;
    let trials = sql!("SELECT lab_trials.* FROM lab_trials JOIN labs ON id = lab_id WHERE owner = $1 AND id = COALESCE($2, id) ORDER BY label", owner, id)
        .all(&mut tx, |row| {
            let trial = StoredTrial {
                label: row.get("label")?,
                model: row.get("model")?,
                state: row.get("state")?, most_cost: row.optional("most_cost")?,
                figures: row.optional_json("figures")?.unwrap_or_default(),
                scores: row.optional_json("scores")?.unwrap_or_default(),
                first_visible_ms: row.optional("first_visible_ms")?,
            };
            Ok((row.get::<LabId>("lab_id")?, trial))
        });
    for (id, trial) in trials.await? {
        if let Some(lab) = labs.iter_mut().find(|lab| lab.id == id) {
            lab.trials.push(trial);
        }
    }
    Ok(labs)
}

/// False unless it is waiting, and none of its lab is running.
pub async fn claim(db: &Db, id: LabId, label: &str) -> Result<bool> {
    let mut tx = db.begin_exclusive("labs").await?;
    let claimed = sql!(
        "UPDATE lab_trials SET state = 'running' WHERE lab_id = $1 AND label = $2 AND state = 'queued'
             AND NOT EXISTS (SELECT 1 FROM lab_trials WHERE lab_id = $1 AND state = 'running')",
        id,
        label,
    )
    .execute(&mut tx)
    .await?;
    tx.commit().await.map(|()| claimed == 1)
}

pub async fn is_running(db: &Db, id: LabId, label: &str) -> Result<bool> {
    sql!("SELECT 1 FROM lab_trials WHERE lab_id = $1 AND label = $2 AND state = 'running'", id, label)
        .exists(db)
        .await
}

/// A trial that was stopped stays so.
pub async fn finish(
    db: &Db,
    id: LabId,
    label: &str,
    state: TrialState,
    figures: &TrialFigures,
) -> Result<()> {
    sql!(
        "UPDATE lab_trials SET figures = $4, state = CASE WHEN state = 'running' THEN $3 ELSE state END
         WHERE lab_id = $1 AND label = $2",
        id,
        label,
        state,
        Json(figures),
    )
    .execute(db)
    .await
    .map(drop)
}

pub async fn cancel_trials(db: &Db, id: LabId) -> Result<()> {
    sql!("UPDATE lab_trials SET state = 'cancelled' WHERE lab_id = $1 AND state IN ('queued', 'running')", id)
        .execute(db)
        .await
        .map(drop)
}

/// False if it has been rated.
pub async fn rate(db: &Db, id: LabId, ratings: &[TrialRating]) -> Result<bool> {
    let mut tx = db.begin().await?;
    if sql!("UPDATE labs SET lab_case = NULL WHERE id = $1 AND lab_case IS NOT NULL", id)
        .execute(&mut tx)
        .await?
        == 0
    {
        return Ok(false);
    }
    for TrialRating { label, scores, first_visible_ms } in ratings {
        sql!(
            "UPDATE lab_trials SET scores = $3, first_visible_ms = $4 WHERE lab_id = $1 AND label = $2",
            id,
            label,
            Json(scores),
            first_visible_ms
        )
        .execute(&mut tx)
        .await?;
    }
    tx.commit().await.map(|()| true)
}

/// False if its owner has `most` others.
pub async fn save(db: &Db, id: LabId, owner: &str, most: u32) -> Result<bool> {
    let mut tx = db.begin_exclusive("labs").await?;
    let saved = sql!(
        "UPDATE labs SET is_saved = TRUE
         WHERE id = $1 AND (SELECT COUNT(*) FROM labs WHERE owner = $2 AND is_saved AND id <> $1) < $3",
        id,
        owner,
        most,
    )
    .execute(&mut tx)
    .await?;
    tx.commit().await.map(|()| saved == 1)
}

pub async fn delete(db: &Db, id: LabId) -> Result<()> {
    sql!("DELETE FROM labs WHERE id = $1", id).execute(db).await.map(drop)
}

pub async fn delete_expired(db: &Db) -> Result<()> {
    sql!("DELETE FROM labs WHERE NOT is_saved AND created_at <= $1", oldest_unsaved())
        .execute(db)
        .await
        .map(drop)
}

fn oldest_unsaved() -> Timestamp {
    now().plus(-UNSAVED_LAB_LIFETIME)
}
