//! Samples, which hold text. One is out of reach from its expiry, however late it is deleted.

use std::collections::BTreeMap;

use assay_model::{
    CallId, Error, Money, Result, Timestamp,
    policy::TaskKind,
    providers::ModelRef,
    shadow::{Sample, ShadowLimits},
};

use super::state::today;
use crate::{
    db::{Db, Row, Tx, sql},
    sampling::Drawn,
    support::now,
};

/// A sample with its text, which is in Chat Completions.
pub struct Kept {
    pub id: CallId,
    pub task: TaskKind,
    pub model: ModelRef,
    pub simulated: bool,
    pub latency_ms: u32,
    pub cost: Option<Money>,
    pub request: String,
    pub response: String,
}

pub async fn insert_sample(
    tx: &mut Tx,
    drawn: &Drawn,
    (request, response): (&str, &str),
    days: u32,
) -> Result<()> {
    let now = now();
    sql!(
        "INSERT INTO shadow_samples (id, key_id, route, task, model, simulated, latency_ms, cost, request_bytes,
             answer_bytes, created_at, expires_at, request, response)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)",
        drawn.id, drawn.key, drawn.route, drawn.task, drawn.model, drawn.simulated, drawn.latency_ms, drawn.cost,
        request.len() as u64, response.len() as u64, now, now.plus(i64::from(days) * Timestamp::DAY), request, response,
    )
    .execute(tx)
    .await
    .map(drop)
}

pub async fn count_draw(tx: &mut Tx, task: TaskKind, is_left_out: bool) -> Result<()> {
    sql!(
        "INSERT INTO shadow_coverage (day, task, drawn, left_out) VALUES ($1, $2, 1, $3)
         ON CONFLICT (day, task) DO UPDATE SET drawn = shadow_coverage.drawn + 1, left_out = shadow_coverage.left_out + $3",
        today(),
        task,
        u32::from(is_left_out),
    )
    .execute(tx)
    .await
    .map(drop)
}

/// The share of each task's drawn requests that could not be kept.
pub async fn left_out(db: &Db) -> Result<BTreeMap<TaskKind, f64>> {
    let shares = sql!(
        "SELECT task, CAST(SUM(drawn) AS BIGINT) AS drawn, CAST(SUM(left_out) AS BIGINT) AS left_out
         FROM shadow_coverage GROUP BY task"
    )
    .all(db, |row| {
        Ok((row.get("task")?, row.get::<u64>("left_out")? as f64 / row.get::<u64>("drawn")? as f64))
    });
    Ok(shares.await?.into_iter().collect())
}

/// Newest first, from `newest` on, without their matches.
pub async fn samples(db: &Db, newest: CallId, limit: u32) -> Result<Vec<Sample>> {
    sql!(
        "SELECT shadow_samples.id, created_at, expires_at, name, route, task, model, request_bytes, answer_bytes, simulated
         FROM shadow_samples JOIN key_names ON key_names.id = key_id
         WHERE shadow_samples.id <= $1 AND expires_at > $2 ORDER BY shadow_samples.id DESC LIMIT $3",
        newest,
        now(),
        limit,
    )
    .all(db, |row| {
        Ok(Sample {
            id: row.get("id")?,
            created_at: row.get("created_at")?,
            expires_at: row.get("expires_at")?,
            key: row.get("name")?,
            route: row.get("route")?,
            task: row.get("task")?,
            model: row.get("model")?,
            request_bytes: row.get("request_bytes")?,
            answer_bytes: row.get("answer_bytes")?,
            simulated: row.get("simulated")?,
            matches: Vec::new(),
        })
    })
    .await
}

/// How many there are, and the mean bytes of their requests and answers.
pub async fn sample_sizes(db: &Db) -> Result<(u32, Option<(u64, u64)>)> {
    sql!(
        "SELECT COUNT(*) AS samples, CAST(AVG(request_bytes) AS BIGINT) AS request, CAST(AVG(answer_bytes) AS BIGINT) AS answer
         FROM shadow_samples WHERE expires_at > $1",
        now(),
    )
    .one(db, |row| Ok((row.get("samples")?, row.optional("request")?.zip(row.optional("answer")?))))
    .await
}

pub async fn kept(db: &Db, id: CallId) -> Result<Kept> {
    let found = sql!("SELECT * FROM shadow_samples WHERE id = $1 AND expires_at > $2", id, now())
        .optional(db, read_kept);
    found.await?.ok_or_else(|| missing(id))
}

pub fn missing(id: CallId) -> Error {
    Error::not_found(format_args!("the sample {id}"))
}

/// The newest of a task that a candidate has not had.
pub async fn unclaimed(db: &Db, task: TaskKind, candidate: &ModelRef) -> Result<Option<Kept>> {
    sql!(
        "SELECT * FROM shadow_samples WHERE task = $1 AND expires_at > $2
             AND NOT EXISTS (SELECT 1 FROM shadow_claims WHERE sample_id = shadow_samples.id AND candidate = $3)
         ORDER BY id DESC LIMIT 1",
        task,
        now(),
        candidate,
    )
    .optional(db, read_kept)
    .await
}

/// False when there is no such sample.
pub async fn delete_sample(db: &Db, id: CallId) -> Result<bool> {
    Ok(sql!("DELETE FROM shadow_samples WHERE id = $1", id).execute(db).await? == 1)
}

pub async fn evict_samples(tx: &mut Tx, most: u32) -> Result<()> {
    let evict = sql!(
        "DELETE FROM shadow_samples WHERE id <= (SELECT id FROM shadow_samples ORDER BY id DESC LIMIT 1 OFFSET $1)",
        most
    );
    evict.execute(tx).await.map(drop)
}

/// Applies the limits to what is already kept. Results that cost no call are the first to go.
pub async fn retain(db: &Db, limits: &ShadowLimits) -> Result<()> {
    let (mut tx, now) = (db.begin().await?, now());
    let oldest_result = now.plus(-i64::from(limits.result_days) * Timestamp::DAY);
    evict_samples(&mut tx, limits.max_samples).await?;
    for statement in [
        sql!(
            "UPDATE shadow_samples SET expires_at = created_at + $1 WHERE expires_at > created_at + $1",
            i64::from(limits.sample_days) * Timestamp::DAY,
        ),
        sql!("DELETE FROM shadow_samples WHERE expires_at <= $1", now),
        sql!("DELETE FROM shadow_coverage WHERE day < $1", oldest_result.floor(Timestamp::DAY)),
        sql!("DELETE FROM shadow_matches WHERE created_at < $1", oldest_result),
        sql!(
            "DELETE FROM shadow_matches WHERE id IN (SELECT id FROM shadow_matches
                 ORDER BY outcome IN ('same_model', 'own_match'), id DESC LIMIT 1000000 OFFSET $1)",
            limits.max_results,
        ),
    ] {
        statement.execute(&mut tx).await?;
    }
    tx.commit().await
}

pub async fn purge(db: &Db) -> Result<()> {
    let mut tx = db.begin().await?;
    for statement in [
        sql!("DELETE FROM shadow_samples"),
        sql!("DELETE FROM shadow_matches"),
        sql!("DELETE FROM shadow_coverage"),
    ] {
        statement.execute(&mut tx).await?;
    }
    tx.commit().await
}

fn read_kept(row: &Row) -> Result<Kept> {
    Ok(Kept {
        id: row.get("id")?,
        task: row.get("task")?,
        model: row.get("model")?,
        simulated: row.get("simulated")?,
        latency_ms: row.get("latency_ms")?,
        cost: row.optional("cost")?,
        request: row.get("request")?,
        response: row.get("response")?,
    })
}
