//! The SQL that the ledger's writer runs.

use std::collections::BTreeMap;

use assay_model::{CallId, KeyId, Money, Result, Timestamp, usage::CallState};

use super::{Entry, spending::Changes, totals::TotalsRow};
use crate::{
    calls::served::Served,
    db::{Db, Json, Tx, insert_rows, params, sql},
    support::now,
};

/// How long a key's reservation may go without being renewed before its process counts as gone.
const ABANDONED_AFTER_MS: i64 = 20_000;
/// A day's spending stops here, far above any budget, so that no sum can overflow.
const MOST_IN_A_DAY: i64 = 100_000_000_000_000_000;

pub async fn write_entries(tx: &mut Tx, entries: &[&Entry]) -> Result<()> {
    let rows = entries.iter().map(|entry| {
        params![
            entry.id,
            entry.created_at,
            entry.model.provider,
            entry.model.model,
            entry.purpose,
            entry.job,
            entry.key,
            entry.subject,
            entry.state,
            entry.simulated,
            entry.cost.map(|cost| cost.usd),
            entry.cost.map(|cost| cost.basis),
            entry.usage.map(|usage| usage.input_tokens),
            entry.usage.map(|usage| usage.output_tokens),
            entry.usage.map(|usage| usage.cache_read_tokens),
            entry.usage.map(|usage| usage.cache_write_tokens),
            entry.usage.map(|usage| usage.reasoning_tokens),
            entry.http_status,
            entry.latency_ms,
            entry.first_token_ms,
        ]
    });
    insert_rows(
        tx,
        "INSERT INTO calls (id, created_at, provider, model, purpose, job_id, key_id, subject, state, simulated,
             cost, cost_basis, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens,
             http_status, latency_ms, first_token_ms)",
        rows.collect(),
        " ON CONFLICT (id) DO UPDATE SET state = excluded.state, simulated = excluded.simulated,
              cost = excluded.cost, cost_basis = excluded.cost_basis, input_tokens = excluded.input_tokens,
              output_tokens = excluded.output_tokens, cache_read_tokens = excluded.cache_read_tokens,
              cache_write_tokens = excluded.cache_write_tokens, reasoning_tokens = excluded.reasoning_tokens,
              http_status = excluded.http_status, latency_ms = excluded.latency_ms,
              first_token_ms = excluded.first_token_ms",
    )
    .await
}

pub async fn write_requests(tx: &mut Tx, requests: &[Served]) -> Result<()> {
    let rows = requests.iter().map(|request| {
        params![
            request.id,
            request.key,
            request.protocol,
            request.asked,
            request.model,
            request.status,
            request.latency_ms,
            request.first_token_ms,
            request.details.as_ref().map(Json),
        ]
    });
    let head = "INSERT INTO requests (id, key_id, protocol, asked, model, status, latency_ms, first_token_ms, details)";
    insert_rows(tx, head, rows.collect(), " ON CONFLICT DO NOTHING").await?;

    let texts = requests.iter().filter_map(|request| {
        let (text, created_at) = (request.text.as_ref()?, now());
        let expires_at = created_at.plus(i64::from(text.days) * Timestamp::DAY);
        Some(params![
            request.id,
            request.key,
            created_at,
            expires_at,
            request.protocol,
            text.request,
            text.response
        ])
    });
    let head = "INSERT INTO request_texts (id, key_id, created_at, expires_at, protocol, request, response)";
    insert_rows(tx, head, texts.collect(), " ON CONFLICT DO NOTHING").await
}

pub async fn write_totals(tx: &mut Tx, process: &str, rows: &[TotalsRow]) -> Result<()> {
    let rows = rows.iter().map(|TotalsRow { span, start, dimensions, totals }| {
        let key = dimensions.key.map(|key| key.to_string()).unwrap_or_default();
        let model = dimensions.model.as_ref().map(ToString::to_string).unwrap_or_default();
        params![span, start, process, key, model, dimensions.purpose, Json(totals)]
    });
    insert_rows(
        tx,
        "INSERT INTO call_totals (span, starts_at, process, key_id, model, purpose, totals)",
        rows.collect(),
        " ON CONFLICT (span, starts_at, process, key_id, model, purpose) DO UPDATE SET totals = excluded.totals",
    )
    .await
}

pub async fn add_spending(tx: &mut Tx, changes: &Changes) -> Result<()> {
    let rows = changes.0.iter().map(|((key, day), nanos)| params![key, day, MOST_IN_A_DAY.min(*nanos)]);
    insert_rows(
        tx,
        "INSERT INTO key_spending (key_id, day, spent)",
        rows.collect(),
        " ON CONFLICT (key_id, day) DO UPDATE SET spent = key_spending.spent + excluded.spent
          WHERE key_spending.spent < 100000000000000000",
    )
    .await
}

pub async fn spending_by_day(
    tx: &mut Tx,
    key: KeyId,
    since: Timestamp,
) -> Result<BTreeMap<Timestamp, Money>> {
    let days = sql!("SELECT day, spent FROM key_spending WHERE key_id = $1 AND day >= $2", key, since);
    Ok(days.all(tx, |row| Ok((row.get("day")?, row.get("spent")?))).await?.into_iter().collect())
}

/// Here and below, SQLite uses the partial index only if its condition is repeated.
pub async fn in_flight(tx: &mut Tx, key: KeyId) -> Result<Money> {
    sql!(
        "SELECT CAST(COALESCE(SUM(cost), 0) AS BIGINT) AS cost FROM calls
         WHERE state IN ('reserved', 'interrupted') AND state = 'reserved' AND key_id = $1",
        key,
    )
    .one(tx, |row| row.get("cost"))
    .await
}

/// An open reservation's latency is how long it is known to have run.
pub async fn renew_reservations(tx: &mut Tx, process: &str) -> Result<()> {
    sql!(
        "UPDATE calls SET latency_ms = $2 - created_at
         WHERE state IN ('reserved', 'interrupted') AND state = 'reserved' AND key_id IS NOT NULL AND subject = $1",
        process,
        now(),
    )
    .execute(&mut *tx)
    .await?;
    sql!(
        "UPDATE calls SET state = 'interrupted'
         WHERE state IN ('reserved', 'interrupted') AND state = 'reserved' AND key_id IS NOT NULL
             AND created_at + COALESCE(latency_ms, 0) < $1",
        now().plus(-ABANDONED_AFTER_MS),
    )
    .execute(tx)
    .await
    .map(drop)
}

pub async fn state_of(db: &Db, call: CallId) -> Result<Option<CallState>> {
    sql!("SELECT state FROM calls WHERE id = $1", call).optional(db, |row| row.get("state")).await
}
