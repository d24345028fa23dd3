//! One match: the candidate answers a sample, and the judge compares that with production's answer.

use assay_model::{
    Error,
    conversation::{FinishReason, Protocol, Reply},
    providers::ModelRef,
    shadow::{MatchOutcome, ShadowLimits},
    usage::Purpose,
};
use bytes::Bytes;
use serde_json::Value;

use super::{
    evidence::{Match, Side},
    intake::{Skip, screen_answer},
    judge,
    store::{Kept, MatchText},
};
use crate::{
    Engine,
    calls::{Outcome, Refusal, Trail},
    json,
    judging::pairwise::{self, View},
    protocol::{self, Incoming},
    routing::{Answer, Errand, Plan},
    secrets,
    support::count,
    wiring,
};

pub struct Replay<'a> {
    pub engine: &'a Engine,
    pub trail: Trail,
    pub played: Match,
    pub text: MatchText,
}

impl Replay<'_> {
    /// Whatever ends it, `played` then says how.
    pub async fn play(&mut self, sample: &Kept, judges: Plan, limits: &ShadowLimits) -> Result<(), Refusal> {
        let Self { engine, trail, played, text } = self;
        let (request, production) =
            (json::parse::<Value>(&sample.request, "the sample")?, read_answer(&sample.response)?);
        let known = wiring::own_secrets(engine).await?;
        let side = |reply: &Reply, latency_ms, cost_usd| {
            Some(Side { latency_ms, cost_usd, bytes: count(protocol::words(&reply.parts).len()) })
        };
        played.figures.production = side(&production, sample.latency_ms, sample.cost);

        played.outcome = MatchOutcome::CandidateFailed;
        let (plan, replayed) =
            (Plan::pinned(&played.candidate), replayed(request.clone(), &production, limits));
        let (_, answer, outcome) = ask(engine, trail, &plan, &replayed, Purpose::Shadow).await?;
        played.figures.simulated |= outcome.simulated;
        played.figures.candidate = side(&answer, outcome.latency_ms, outcome.cost.map(|cost| cost.usd));

        let kept = screen_answer(&answer, limits, &known);
        text.response = kept.clone().ok();
        played.outcome = match (kept, View::new(&request, [&answer, &production], limits)) {
            _ if answer.finish == FinishReason::Length && production.finish != FinishReason::Length => {
                MatchOutcome::CandidateTruncated
            }
            (Err(Skip::Secret), _) => MatchOutcome::Secret,
            (Err(Skip::Oversize | Skip::Error), _) | (_, None) => MatchOutcome::TooLarge,
            (Ok(_), Some(view)) => {
                played.outcome = MatchOutcome::JudgeFailed;
                let judgment =
                    judge::judge(engine, trail, judges, played.task, &view, limits.judge_output_tokens)
                        .await?;
                text.reasons = judgment
                    .reasons
                    .iter()
                    .map(|reason| known.redact(secrets::redact_text(reason)).into())
                    .collect();
                played.figures.simulated |= judgment.simulated;
                (played.figures.judge, played.figures.picks) = (Some(judgment.judge), Some(judgment.picks));
                pairwise::outcome(judgment.picks[0], judgment.picks[1])
            }
        };
        Ok(())
    }
}

pub fn read_answer(stored: &str) -> Result<Reply, Error> {
    protocol::read_recorded(Protocol::Chat, stored).map_err(Error::internal)
}

/// Gives the model that answered, too.
pub async fn ask(
    engine: &Engine,
    trail: &mut Trail,
    plan: &Plan,
    request: &Value,
    purpose: Purpose,
) -> Result<(ModelRef, Reply, Box<Outcome>), Refusal> {
    let body = Bytes::from(request.to_string());
    let answered =
        Errand::own(engine, trail).walk(plan, &Incoming::parse(Protocol::Chat, &body)?, purpose).await?;
    let Answer::Whole(whole) = answered.answer else {
        return Err(Error::internal("a stream was not asked for").into());
    };
    let reply = whole.outcome.result.clone().map_err(Error::internal)?;
    Ok((answered.call.route.model.id.clone(), reply, whole.outcome))
}

/// With room for twice production's answer, within the settings and the request's own limit.
fn replayed(mut request: Value, production: &Reply, limits: &ShadowLimits) -> Value {
    let (least, most) = (u64::from(limits.replay_min_tokens), u64::from(limits.replay_max_tokens));
    let mut limit = production.usage.map_or(most, |usage| (2 * usage.output_tokens).min(most).max(least));
    if let Some(fields) = request.as_object_mut() {
        for own in ["max_tokens", "max_completion_tokens"].map(|name| fields.remove(name)) {
            limit =
                own.and_then(|own| own.as_u64()).filter(|&own| own > 0).map_or(limit, |own| own.min(limit));
        }
        fields.insert("max_completion_tokens".to_owned(), limit.into());
    }
    request
}

#[cfg(test)]
#[test]
fn a_replay_gets_twice_productions_tokens_within_every_limit() {
    use serde_json::json;
    for (tokens, own, limit) in [
        (10, None, 1_024),
        (3_000, None, 6_000),
        (5_000, None, 8_192),
        (0, None, 8_192),
        (3_000, Some(500), 500),
    ] {
        let answer =
            json!({"choices": [{"message": {"content": "Hi"}}], "usage": {"completion_tokens": tokens}});
        let sent = replayed(
            json!({"max_tokens": own}),
            &read_answer(&answer.to_string()).unwrap(),
            &ShadowLimits::default(),
        );
        assert_eq!(sent, json!({"max_completion_tokens": limit}));
    }
}
