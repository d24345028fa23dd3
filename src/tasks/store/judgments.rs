//! The SQL of judgments, and of which steps use them.

use assay_model::{
    Error, JobId, JudgmentId, Money, Result,
    providers::ModelRef,
    tasks::{Finding, HandJudgment, HandRow, JudgmentState},
};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    db::{Db, Json, Tx, insert_rows, params, sql},
    support::now,
    tasks::{frame::Text, judge::Setting},
};

const PAGE: u32 = 2_000;

/// What a step needs of a saved judgment.
pub struct Saved {
    pub id: JudgmentId,
    /// The digests of its rows.
    pub hand: Vec<u64>,
    pub state: JudgmentState,
    pub findings: Vec<Finding>,
    pub simulated: bool,
    /// This step made it, before its run stopped.
    pub is_own: bool,
}

pub struct New {
    pub saved: Saved,
    pub message: String,
    pub error: Option<String>,
    pub raw: Option<String>,
    pub cost: Option<Money>,
}

pub struct Link {
    pub judgment: JudgmentId,
    pub keys: Vec<Option<Text>>,
}

pub struct Filter<'a> {
    /// Every one of these is in the hand.
    pub keys: &'a [&'a str],
    pub incomplete_only: bool,
    pub after: Option<JudgmentId>,
}

/// Gives, oldest first, a context's answered judgments and all of this step's own.
pub async fn each_compatible(
    db: &Db,
    context: &str,
    run: JobId,
    task: &str,
    mut take: impl FnMut(Saved),
) -> Result<()> {
    let mut after = String::new();
    loop {
        let page = sql!(
            "SELECT id, hand, state, findings, simulated, COALESCE(NOT is_reused, FALSE) AS is_own FROM judgments
             LEFT JOIN step_judgments ON judgment_id = id AND run_id = $2 AND task = $3
             WHERE context = $1 AND id > $4 AND (state = 'answered' OR NOT is_reused) ORDER BY id LIMIT $5",
            context,
            run,
            task,
            after,
            PAGE,
        )
        .all(db, |row| {
            Ok(Saved {
                id: row.get("id")?,
                hand: row.json("hand")?,
                state: row.get("state")?,
                findings: row.json("findings")?,
                simulated: row.get("simulated")?,
                is_own: row.get("is_own")?,
            })
        })
        .await?;
        let Some(last) = page.last() else { return Ok(()) };
        after = last.id.to_string();
        page.into_iter().for_each(&mut take);
    }
}

pub async fn insert(tx: &mut Tx, setting: &Setting, judgments: &[New]) -> Result<()> {
    sql!(
        "INSERT INTO judge_contexts (digest, model, form, system_message) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
        setting.context,
        setting.route.model.id,
        setting.form.name(),
        setting.system,
    )
    .execute(&mut *tx)
    .await?;
    let rows = judgments.iter().map(|New { saved, message, error, raw, cost }| {
        let Saved { id, hand, state, findings, simulated, .. } = saved;
        params![
            id,
            setting.context,
            Json(hand),
            message,
            state,
            Json(findings),
            error,
            raw,
            cost,
            simulated,
            now()
        ]
    });
    let head = "INSERT INTO judgments (id, context, hand, message, state, findings, error, raw, cost, simulated, created_at)";
    insert_rows(tx, head, rows.collect(), "").await
}

pub async fn link(tx: &mut Tx, run: JobId, task: &str, links: &[Link], is_reused: bool) -> Result<()> {
    let rows = links.iter().map(|link| params![run, task, link.judgment, Json(&link.keys), is_reused]);
    let head = "INSERT INTO step_judgments (run_id, task, judgment_id, row_keys, is_reused)";
    insert_rows(tx, head, rows.collect(), " ON CONFLICT DO NOTHING").await
}

/// Oldest first, without prompt revisions. Embeddings are left out unless they failed.
pub async fn list(
    db: &Db,
    run: JobId,
    task: &str,
    filter: &Filter<'_>,
    limit: u32,
) -> Result<Vec<HandJudgment>> {
    #[derive(Deserialize)]
    struct Shown {
        fields: Map<String, Value>,
    }

    // Removing a key's JSON changes the list only if it is there. Unlike LIKE, that needs no escapes.
    let key = |place: usize| filter.keys.get(place).map(|key| Value::from(*key).to_string());
    sql!(
        "SELECT judgments.*, model, row_keys, is_reused FROM step_judgments
         JOIN judgments ON id = judgment_id JOIN judge_contexts ON digest = context
         WHERE run_id = $1 AND task = $2 AND judgment_id > $3 AND (state <> 'answered' OR (NOT $4 AND form <> 'embeddings'))
             AND ($5 IS NULL OR REPLACE(row_keys, $5, '') <> row_keys) AND ($6 IS NULL OR REPLACE(row_keys, $6, '') <> row_keys)
         ORDER BY judgment_id LIMIT $7",
        run,
        task,
        filter.after.map(|after| after.to_string()).unwrap_or_default(),
        filter.incomplete_only,
        key(0),
        key(1),
        limit,
    )
    .all(db, |row| {
        let keys: Vec<Option<String>> = row.json("row_keys")?;
        let hand = keys.into_iter().zip(row.json::<Vec<Shown>>("message")?).map(|(key, Shown { fields })| {
            let fields = fields.into_iter().map(|(name, text)| (name, text.as_str().unwrap_or_default().to_owned()));
            HandRow { key, fields: fields.collect() }
        });
        Ok(HandJudgment {
            id: row.get("id")?,
            state: row.get("state")?,
            model: row.get("model")?,
            prompt_revision: None,
            hand: hand.collect(),
            findings: row.json("findings")?,
            error: row.optional("error")?,
            raw: row.optional("raw")?,
            cost_usd: row.optional("cost")?,
            is_reused: row.get("is_reused")?,
            simulated: row.get("simulated")?,
            created_at: row.get("created_at")?,
        })
    })
    .await
}

/// Its model, its system message and its user message.
pub async fn request(db: &Db, id: JudgmentId) -> Result<(ModelRef, String, String)> {
    sql!("SELECT * FROM judgments JOIN judge_contexts ON digest = context WHERE id = $1 AND form <> 'embeddings'", id)
        .optional(db, |row| Ok((row.get("model")?, row.get("system_message")?, row.get("message")?)))
        .await?
        .ok_or_else(|| Error::not_found(format_args!("a chat call {id}")))
}

pub async fn delete_unused(tx: &mut Tx) -> Result<()> {
    sql!("DELETE FROM judgments WHERE NOT EXISTS (SELECT 1 FROM step_judgments WHERE judgment_id = judgments.id)")
        .execute(&mut *tx)
        .await?;
    sql!("DELETE FROM judge_contexts WHERE NOT EXISTS (SELECT 1 FROM judgments WHERE context = digest)")
        .execute(tx)
        .await
        .map(drop)
}
