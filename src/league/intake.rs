//! From the gateway's draws to stored samples, and the screening that any kept answer gets.

use assay_model::{
    Result,
    conversation::{Part, Protocol, Reply},
    shadow::ShadowLimits,
};
use serde_json::Value;

use super::{settings, store};
use crate::{
    Engine, protocol,
    sampling::Drawn,
    secrets::{self, Known},
    support::blocking,
    wiring,
};

/// Why a text is not kept.
#[derive(Clone, Copy)]
pub enum Skip {
    Oversize,
    Secret,
    /// It cannot be read, or cannot be scanned to its end.
    Error,
}

/// It never returns.
pub async fn store_samples(engine: &Engine) {
    loop {
        let batch = engine.sampler.take().await;
        let drawn = batch.len() as u64;
        if let Err(error) = store_batch(engine, batch).await {
            engine.sampler.count(|counters| counters.skipped_error += drawn);
            tracing::error!("{drawn} samples were not stored: {error}");
        }
    }
}

async fn store_batch(engine: &Engine, batch: Vec<Drawn>) -> Result<()> {
    let (limits, known) = (settings::current(&engine.db).await?.limits, wiring::own_secrets(engine).await?);
    let screened = blocking(move || {
        Ok(Vec::from_iter(batch.into_iter().map(|drawn| (screen_sample(&drawn, &limits, &known), drawn))))
    })
    .await?;

    let mut tx = engine.db.begin().await?;
    let consenting = store::sampling_keys(&mut tx).await?;
    let screened: Vec<_> =
        screened.into_iter().filter(|(_, drawn)| consenting.contains(&drawn.key)).collect();
    for (text, drawn) in &screened {
        store::count_draw(&mut tx, drawn.task, text.is_err()).await?;
        if let Ok((request, response)) = text {
            store::insert_sample(&mut tx, drawn, (request, response), limits.sample_days).await?;
        }
    }
    store::evict_samples(&mut tx, limits.max_samples).await?;
    tx.commit().await?;
    engine.sampler.count(|counters| {
        for (text, _) in screened {
            *match text {
                Ok(_) => &mut counters.sampled,
                Err(Skip::Oversize) => &mut counters.skipped_oversize,
                Err(Skip::Secret) => &mut counters.skipped_secret,
                Err(Skip::Error) => &mut counters.skipped_error,
            } += 1;
        }
    });
    Ok(())
}

fn screen_sample(drawn: &Drawn, limits: &ShadowLimits, known: &Known) -> Result<(String, String), Skip> {
    let (protocol, body, reply) = drawn.text.as_ref().ok_or(Skip::Oversize)?;
    let request = protocol::portable(*protocol, body).map_err(|_| Skip::Error)?;
    Ok((screen(&request, limits.request_kib, known)?, screen_answer(reply, limits, known)?))
}

/// As Chat Completions, without its reasoning, which no judge sees.
pub fn screen_answer(reply: &Reply, limits: &ShadowLimits, known: &Known) -> Result<String, Skip> {
    let mut visible = reply.clone();
    visible.parts.retain(|part| !matches!(part, Part::Reasoning(_)));
    let body = serde_json::from_slice(&protocol::write_response(Protocol::Chat, &visible).0);
    screen(&body.map_err(|_| Skip::Error)?, limits.answer_kib, known)
}

fn screen(value: &Value, most_kib: u32, known: &Known) -> Result<String, Skip> {
    let text = value.to_string();
    if text.len() > most_kib as usize * 1024 {
        return Err(Skip::Oversize);
    }
    match secrets::scan(value) {
        report if report.high > 0 || known.are_in(&text) => Err(Skip::Secret),
        report if report.incomplete => Err(Skip::Error),
        _ => Ok(text),
    }
}
