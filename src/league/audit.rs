//! An administrator's blind votes on pairs that the judge has judged.

use assay_model::{
    Error, Result,
    conversation::{Part, Protocol},
    league::{AuditDraw, AuditPair, DrawAudit, VoteAudit, Winner},
    shadow::MatchOutcome,
};

use super::{
    replay::read_answer,
    store::{self, Unvoted},
};
use crate::{Context, json, judging::Blind, protocol};

pub async fn draw_audit(context: &Context, _: DrawAudit) -> Result<AuditDraw> {
    let voted = store::votes(&context.db).await?;
    let Some((Unvoted { played, is_candidate_left, response }, waiting)) =
        store::unvoted(&context.db, None).await?
    else {
        return Ok(AuditDraw { pair: None, waiting: 0, voted });
    };
    let (sample, blind) =
        (store::kept(&context.db, played.sample).await?, Blind::new([&played.production, &played.candidate]));
    let show =
        |stored: &str| read_answer(stored).map(|reply| vec![Part::Text(blind.show(&reply.parts, true))]);
    let (candidate, production) = (show(&response)?, show(&sample.response)?);
    let (left, right) = if is_candidate_left { (candidate, production) } else { (production, candidate) };
    let messages = protocol::read_messages(Protocol::Chat, &json::parse(&sample.request, "the sample")?);
    Ok(AuditDraw {
        pair: Some(AuditPair { id: played.id, task: played.task, messages, left, right }),
        waiting,
        voted,
    })
}

pub async fn vote_audit(context: &Context, VoteAudit { id, winner }: VoteAudit) -> Result<()> {
    let gone = || Error::conflict("this pair has a vote already, or its text is gone; draw the next");
    let (pair, _) = store::unvoted(&context.db, Some(id)).await?.ok_or_else(gone)?;
    let vote = match (winner, pair.is_candidate_left) {
        (Winner::Tie, _) => MatchOutcome::Tie,
        (Winner::Left, true) | (Winner::Right, false) => MatchOutcome::Win,
        (Winner::Left, false) | (Winner::Right, true) => MatchOutcome::Loss,
    };
    store::vote(&context.db, id, vote).await?.then_some(()).ok_or_else(gone)
}
