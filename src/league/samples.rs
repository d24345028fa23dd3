//! Looking at samples, and deleting them.

use assay_model::{
    CallId, Error, Result,
    conversation::Protocol,
    shadow::{
        CandidateAnswer, DeleteSample, GetSample, GetSampleText, ListSamples, PurgeEvaluation, Sample,
        SampleMatch, SamplePage, SampleText,
    },
};
use uuid::Uuid;

use super::{evidence::Match, replay::read_answer, settings, store};
use crate::{Context, Engine, json, protocol, support::page};

const PAGE_SIZE: u32 = 50;

pub async fn list_samples(context: &Context, input: ListSamples) -> Result<SamplePage> {
    let newest = input.before.map_or(u128::MAX, |before| before.0.as_u128().saturating_sub(1));
    let samples = with_matches(context, CallId(Uuid::from_u128(newest)), PAGE_SIZE + 1).await?;
    let (samples, next) = page(samples, PAGE_SIZE, |sample| sample.id);
    Ok(SamplePage { samples, next })
}

pub async fn get_sample(context: &Context, GetSample { id }: GetSample) -> Result<Sample> {
    with_matches(context, id, 1)
        .await?
        .pop()
        .filter(|sample| sample.id == id)
        .ok_or_else(|| store::missing(id))
}

pub async fn get_sample_text(context: &Context, GetSampleText { id }: GetSampleText) -> Result<SampleText> {
    let (sample, mut candidates) = (store::kept(&context.db, id).await?, Vec::new());
    for (model, text) in store::match_texts(&context.db, id).await? {
        if let Some(response) = text.response {
            candidates.push(CandidateAnswer {
                model,
                answer: read_answer(&response)?,
                reasons: text.reasons,
            });
        }
    }
    let messages = protocol::read_messages(Protocol::Chat, &json::parse(&sample.request, "the sample")?);
    Ok(SampleText { messages, answer: read_answer(&sample.response)?, candidates })
}

pub async fn delete_sample(context: &Context, DeleteSample { id }: DeleteSample) -> Result<()> {
    store::delete_sample(&context.db, id).await?.then_some(()).ok_or_else(|| store::missing(id))?;
    context.db.scrub().await
}

pub async fn purge_evaluation(context: &Context, input: PurgeEvaluation) -> Result<()> {
    if !input.confirmed {
        return Err(Error::invalid("this deletes every sample and result; confirm to go on").at("confirmed"));
    }
    store::request_stop(&context.db).await?;
    store::purge(&context.db).await?;
    context.db.scrub().await
}

pub async fn clean(engine: &Engine) -> Result<()> {
    store::retain(&engine.db, &settings::current(&engine.db).await?.limits).await
}

async fn with_matches(context: &Context, newest: CallId, limit: u32) -> Result<Vec<Sample>> {
    let mut samples = store::samples(&context.db, newest, limit).await?;
    let Some(oldest) = samples.last().map(|sample| sample.id) else { return Ok(samples) };
    for Match { id, sample, candidate, outcome, figures, .. } in
        store::matches_of(&context.db, oldest, newest).await?
    {
        if let Some(sample) = samples.iter_mut().find(|listed| listed.id == sample) {
            sample.matches.push(SampleMatch {
                id,
                candidate,
                outcome,
                judge: figures.judge,
                note: figures.note,
            });
        }
    }
    Ok(samples)
}
