//! Matches with their claims and votes, and the proposals that were applied.

use std::collections::BTreeMap;

use assay_model::{
    CallId, MatchId, Result, league::Application, policy::TaskKind, providers::ModelRef, shadow::MatchOutcome,
};

use crate::{
    db::{Db, Json, Row, Tx, sql},
    league::evidence::Match,
    support::now,
};

/// What is kept of a match for as long as its sample is.
#[derive(Default)]
pub struct MatchText {
    /// In Chat Completions.
    pub response: Option<String>,
    pub reasons: Vec<String>,
}

/// A judged pair that has no vote, and whose answers are still kept.
pub struct Unvoted {
    pub played: Match,
    pub is_candidate_left: bool,
    pub response: String,
}

pub async fn claim(tx: &mut Tx, played: &Match) -> Result<()> {
    sql!(
        "INSERT INTO shadow_claims (sample_id, candidate, match_id) VALUES ($1, $2, $3)",
        played.sample,
        played.candidate,
        played.id
    )
    .execute(&mut *tx)
    .await?;
    sql!(
        "INSERT INTO shadow_matches (id, sample_id, task, production, candidate, outcome, figures, lot, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        played.id, played.sample, played.task, played.production, played.candidate, played.outcome,
        Json(&played.figures), fastrand::u32(..), now(),
    )
    .execute(tx)
    .await
    .map(drop)
}

pub async fn release_claim(tx: &mut Tx, id: MatchId) -> Result<()> {
    sql!("DELETE FROM shadow_claims WHERE match_id = $1", id).execute(&mut *tx).await?;
    sql!("DELETE FROM shadow_matches WHERE id = $1", id).execute(tx).await.map(drop)
}

pub async fn finish_match(tx: &mut Tx, played: &Match, text: &MatchText) -> Result<()> {
    sql!(
        "UPDATE shadow_claims SET response = $2, reasons = $3 WHERE match_id = $1",
        played.id,
        text.response,
        Json(&text.reasons)
    )
    .execute(&mut *tx)
    .await?;
    sql!(
        "UPDATE shadow_matches SET outcome = $2, figures = $3 WHERE id = $1",
        played.id,
        played.outcome,
        Json(&played.figures)
    )
    .execute(tx)
    .await
    .map(drop)
}

/// They keep their claims, since their calls may have been billed.
pub async fn interrupt_matches(db: &Db, holder: &str) -> Result<()> {
    sql!(
        "UPDATE shadow_matches SET outcome = 'interrupted'
         WHERE outcome = 'running' AND EXISTS (SELECT 1 FROM shadow_state WHERE lease_holder = $1)",
        holder,
    )
    .execute(db)
    .await
    .map(drop)
}

/// Oldest first.
pub async fn matches(db: &Db) -> Result<Vec<Match>> {
    sql!("SELECT * FROM shadow_matches ORDER BY id").all(db, read_match).await
}

pub async fn matches_of(db: &Db, first: CallId, last: CallId) -> Result<Vec<Match>> {
    sql!(
        "SELECT shadow_matches.* FROM shadow_claims JOIN shadow_matches ON id = match_id
         WHERE shadow_claims.sample_id BETWEEN $1 AND $2 ORDER BY id",
        first,
        last,
    )
    .all(db, read_match)
    .await
}

pub async fn match_texts(db: &Db, sample: CallId) -> Result<Vec<(ModelRef, MatchText)>> {
    sql!("SELECT * FROM shadow_claims WHERE sample_id = $1 ORDER BY match_id", sample)
        .all(db, |row| {
            let reasons = row.optional_json("reasons")?.unwrap_or_default();
            Ok((row.get("candidate")?, MatchText { response: row.optional("response")?, reasons }))
        })
        .await
}

/// How often each candidate has been called for each task.
pub async fn replay_counts(db: &Db) -> Result<BTreeMap<(TaskKind, ModelRef), u32>> {
    let counts = sql!(
        "SELECT task, candidate, COUNT(*) AS replays FROM shadow_matches
         WHERE outcome NOT IN ('same_model', 'own_match') GROUP BY task, candidate"
    )
    .all(db, |row| Ok(((row.get("task")?, row.get("candidate")?), row.get("replays")?)));
    Ok(counts.await?.into_iter().collect())
}

/// The one with this ID or else the next by lot, and how many such there are.
pub async fn unvoted(db: &Db, id: Option<MatchId>) -> Result<Option<(Unvoted, u32)>> {
    sql!(
        "SELECT next.*, shadow_claims.response FROM (
             SELECT shadow_matches.*, COUNT(*) OVER () AS waiting FROM shadow_matches
             JOIN shadow_samples ON shadow_samples.id = shadow_matches.sample_id
             WHERE outcome IN ('win', 'loss', 'tie') AND vote IS NULL AND expires_at > $1
                 AND shadow_matches.id = COALESCE($2, shadow_matches.id)
             ORDER BY lot LIMIT 1
         ) AS next JOIN shadow_claims ON match_id = next.id",
        now(),
        id,
    )
    .optional(db, |row| {
        let is_candidate_left = row.get::<u32>("lot")?.is_multiple_of(2);
        Ok((
            Unvoted { played: read_match(row)?, is_candidate_left, response: row.get("response")? },
            row.get("waiting")?,
        ))
    })
    .await
}

pub async fn votes(db: &Db) -> Result<u32> {
    sql!("SELECT COUNT(vote) AS votes FROM shadow_matches").one(db, |row| row.get("votes")).await
}

/// False if it has one already.
pub async fn vote(db: &Db, id: MatchId, vote: MatchOutcome) -> Result<bool> {
    Ok(sql!("UPDATE shadow_matches SET vote = $2 WHERE id = $1 AND vote IS NULL", id, vote)
        .execute(db)
        .await?
        == 1)
}

pub async fn insert_application(tx: &mut Tx, application: &Application, evidence: &[MatchId]) -> Result<()> {
    let Application { version, changes, created_by, created_at, .. } = application;
    for id in evidence {
        sql!("UPDATE shadow_matches SET applied_in = $2 WHERE id = $1", id, version)
            .execute(&mut *tx)
            .await?;
    }
    sql!(
        "INSERT INTO league_applications (version, changes, is_rolled_back, created_by, created_at)
         VALUES ($1, $2, FALSE, $3, $4)",
        version,
        Json(changes),
        created_by,
        created_at,
    )
    .execute(tx)
    .await
    .map(drop)
}

/// The latest 20, newest first.
pub async fn applications(db: &Db) -> Result<Vec<Application>> {
    sql!("SELECT * FROM league_applications ORDER BY version DESC LIMIT 20")
        .all(db, |row| {
            Ok(Application {
                version: row.get("version")?,
                changes: row.json("changes")?,
                created_by: row.get("created_by")?,
                created_at: row.get("created_at")?,
                is_rolled_back: row.get("is_rolled_back")?,
            })
        })
        .await
}

pub async fn mark_rolled_back(tx: &mut Tx, version: u32) -> Result<()> {
    sql!("UPDATE shadow_matches SET applied_in = NULL WHERE applied_in = $1", version)
        .execute(&mut *tx)
        .await?;
    sql!("UPDATE league_applications SET is_rolled_back = TRUE WHERE version = $1", version)
        .execute(tx)
        .await
        .map(drop)
}

fn read_match(row: &Row) -> Result<Match> {
    Ok(Match {
        id: row.get("id")?,
        sample: row.get("sample_id")?,
        task: row.get("task")?,
        production: row.get("production")?,
        candidate: row.get("candidate")?,
        outcome: row.get("outcome")?,
        vote: row.optional("vote")?,
        is_applied: row.optional::<u32>("applied_in")?.is_some(),
        figures: row.json("figures")?,
    })
}
