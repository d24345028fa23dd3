//! The SQL that reads traffic, and deletes what has expired.

use std::{collections::HashMap, ops::RangeInclusive};

use assay_model::{
    CallId, KeyId, Result, Timestamp,
    conversation::Usage,
    keys::MAX_KEPT_DAYS,
    providers::ModelRef,
    traffic::{Attempt, Facet, LedgerCall, ListRequests, ServedRequest},
    usage::CallState,
};

use super::{first_id_at, time_of};
use crate::{
    calls::{
        Dimensions, Totals, blind_since,
        served::{Details, Step, call_number},
    },
    db::{Db, Row, Sql, params, sql},
    support::now,
};

type TotalsRow = (Timestamp, Dimensions, Totals);

pub async fn key_names(db: &Db) -> Result<HashMap<KeyId, String>> {
    let names = sql!("SELECT * FROM key_names").all(db, |row| Ok((row.get("id")?, row.get("name")?)));
    Ok(names.await?.into_iter().collect())
}

pub async fn totals(db: &Db, span: i64, since: Timestamp) -> Result<Vec<TotalsRow>> {
    sql!(
        "SELECT starts_at, NULLIF(key_id, '') AS key_id, NULLIF(model, '') AS model, purpose, totals
         FROM call_totals WHERE span = $1 AND starts_at >= $2",
        span,
        since,
    )
    .all(db, |row| {
        let (key, model, purpose) = (row.optional("key_id")?, row.optional("model")?, row.get("purpose")?);
        Ok((row.get("starts_at")?, Dimensions { key, model, purpose }, row.json("totals")?))
    })
    .await
}

/// The calls that no process has counted: those that never settled, and those of rated labs.
pub async fn uncounted(db: &Db, since: Timestamp) -> Result<Vec<TotalsRow>> {
    sql!(
        "SELECT * FROM calls WHERE state IN ('reserved', 'interrupted') AND state = 'interrupted'
             AND created_at >= $1 AND purpose <> 'lab'
         UNION ALL SELECT * FROM calls WHERE purpose = 'lab' AND created_at >= $1 AND created_at < $2",
        since,
        blind_since(db).await?,
    )
    .all(db, |row| {
        let model = Some(ModelRef { provider: row.get("provider")?, model: row.get("model")? });
        let mut totals = Totals { simulated: row.get::<bool>("simulated")?.into(), ..Totals::default() };
        let state: CallState = row.get("state")?;
        let is_answered = (state != CallState::Cancelled).then_some(state == CallState::Completed);
        totals.add_request(
            is_answered,
            row.optional("latency_ms")?.unwrap_or(0),
            row.optional("first_token_ms")?,
        );
        totals.add_cost(row.cost()?);
        Ok((
            row.get("created_at")?,
            Dimensions { key: row.optional("key_id")?, model, purpose: row.get("purpose")? },
            totals,
        ))
    })
    .await
}

/// Newest first.
pub async fn requests(
    db: &Db,
    ids: RangeInclusive<CallId>,
    input: &ListRequests,
    limit: u32,
) -> Result<Vec<ServedRequest>> {
    // Each of these conditions has an index, which is used only where the statement spells it out.
    macro_rules! select {
        ($($condition:literal)*) => {
            concat!(
                "SELECT page.*, key_names.name AS key_name, expires_at, calls.id AS call_id, provider,
                     calls.model AS call_model, purpose, state, simulated, http_status, cost, cost_basis, input_tokens,
                     output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens,
                     calls.latency_ms AS call_latency_ms, calls.first_token_ms AS call_first_token_ms
                 FROM (SELECT * FROM requests WHERE id BETWEEN $1 AND $2 ", $($condition,)* "
                     AND ($3 IS NULL OR key_id = $3) AND ($4 IS NULL OR model = $4)
                     AND ($5 IS NULL OR EXISTS (SELECT 1 FROM calls
                         WHERE calls.id BETWEEN requests.id AND substr(requests.id, 1, 34) || 'ff' AND purpose = $5)
                         OR ($5 = 'gateway' AND model IS NULL))
                     ORDER BY id DESC LIMIT $6) AS page
                 LEFT JOIN key_names ON key_names.id = page.key_id
                 LEFT JOIN request_texts ON request_texts.id = page.id AND expires_at > $7
                 LEFT JOIN calls ON calls.id BETWEEN page.id AND substr(page.id, 1, 34) || 'ff'
                 ORDER BY page.id DESC, calls.id"
            )
        };
    }
    let text = match (input.errors_only, input.kept_only) {
        (false, false) => select!(),
        (true, false) => select!("AND status >= 400 AND status <> 499"),
        (false, true) => select!("AND id IN (SELECT id FROM request_texts WHERE expires_at > $7)"),
        (true, true) => {
            select!("AND status >= 400 AND status <> 499 " "AND id IN (SELECT id FROM request_texts WHERE expires_at > $7)")
        }
    };
    let filter = &input.filter;
    let values = params![ids.start(), ids.end(), filter.key, filter.model, filter.purpose, limit, now()];

    let mut found: Vec<(ServedRequest, Vec<Step>)> = Vec::new();
    let read = |row: &Row| {
        let id = row.get("id")?;
        if found.last().is_none_or(|(last, _)| last.id != id) {
            found.push(read_request(id, row)?);
        }
        if let (Some((request, steps)), Some(call)) = (found.last_mut(), row.optional("call_id")?) {
            add_call(request, steps, call_number(call), row)?;
        }
        Ok(())
    };
    Sql::new(text, values).all(db, read).await?;
    Ok(found.into_iter().map(finish).collect())
}

pub async fn delete_text(db: &Db, id: CallId) -> Result<u64> {
    sql!("DELETE FROM request_texts WHERE id = $1", id).execute(db).await
}

/// In small batches, so that the ledger never waits long for the store. The ledger's own rows stay.
pub async fn delete_expired(db: &Db) -> Result<()> {
    let oldest = now().plus(-i64::from(MAX_KEPT_DAYS) * Timestamp::DAY);
    let statements = [
        (
            "DELETE FROM request_texts WHERE id IN (SELECT id FROM request_texts WHERE expires_at <= $1 LIMIT 100)",
            params![now()],
        ),
        (
            "DELETE FROM requests WHERE id IN (SELECT id FROM requests WHERE id < $1 LIMIT 2000)",
            params![first_id_at(oldest)],
        ),
        (
            "DELETE FROM call_totals WHERE span = $1 AND starts_at < $2",
            params![Timestamp::MINUTE, now().plus(-2 * Timestamp::HOUR)],
        ),
        ("DELETE FROM call_totals WHERE span = $1 AND starts_at < $2", params![Timestamp::HOUR, oldest]),
    ];
    for (text, values) in statements {
        while Sql::new(text, values.clone()).execute(db).await? > 0 {}
    }
    Ok(())
}

fn read_request(id: CallId, row: &Row) -> Result<(ServedRequest, Vec<Step>)> {
    let Details { task, reason, error, steps, findings, notes } =
        row.optional_json("details")?.unwrap_or_default();
    let key: String = row.get("key_id")?;
    let request = ServedRequest {
        id,
        created_at: time_of(id),
        key: Facet { label: row.optional("key_name")?.unwrap_or_else(|| key.clone()), value: key },
        protocol: row.get("protocol")?,
        asked: row.get("asked")?,
        task,
        model: row.optional("model")?,
        reason,
        status: row.get("status")?,
        error,
        latency_ms: row.get("latency_ms")?,
        first_token_ms: row.optional("first_token_ms")?,
        cost_usd: None,
        attempts: Vec::new(),
        findings,
        notes,
        text_expires_at: row.optional("expires_at")?,
    };
    Ok((request, steps))
}

/// After the models that were passed over before it.
fn add_call(request: &mut ServedRequest, steps: &mut Vec<Step>, number: u8, row: &Row) -> Result<()> {
    let (passed, own): (Vec<_>, Vec<_>) =
        steps.extract_if(.., |step| step.call <= number).partition(|step| step.is_passed_over);
    let usage = |input_tokens| {
        Ok(Usage {
            hour_cache_write_tokens: 0,
            input_tokens,
            output_tokens: row.get("output_tokens")?,
            cache_read_tokens: row.get("cache_read_tokens")?,
            cache_write_tokens: row.get("cache_write_tokens")?,
            reasoning_tokens: row.get("reasoning_tokens")?,
        })
    };
    let call = LedgerCall {
        purpose: row.get("purpose")?,
        state: row.get("state")?,
        simulated: row.get("simulated")?,
        http_status: row.optional("http_status")?,
        cost: row.cost()?,
        usage: row.optional("input_tokens")?.map(usage).transpose()?,
        latency_ms: row.optional("call_latency_ms")?,
        first_token_ms: row.optional("call_first_token_ms")?,
    };
    let model = ModelRef { provider: row.get("provider")?, model: row.get("call_model")? };
    request.attempts.extend(passed.into_iter().map(passed_over));
    request.attempts.push(Attempt {
        model,
        note: own.into_iter().next().map(|step| step.note),
        call: Some(call),
    });
    Ok(())
}

fn finish((mut request, steps): (ServedRequest, Vec<Step>)) -> ServedRequest {
    request.attempts.extend(steps.into_iter().map(passed_over));
    let costs =
        request.attempts.iter().filter_map(|attempt| Some(attempt.call.as_ref()?.cost.map(|cost| cost.usd)));
    request.cost_usd = costs.sum();
    request
}

fn passed_over(step: Step) -> Attempt {
    Attempt { model: step.model, note: Some(step.note), call: None }
}
