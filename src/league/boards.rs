//! The league's tables.

use std::collections::{BTreeMap, BTreeSet};

use assay_model::{
    Result,
    league::{Board, GetLeague, HeadToHead, League, Standing},
    policy::TaskKind,
    providers::ModelRef,
    shadow::MatchOutcome::{self, *},
};

use super::{
    evidence::{Evidence, Match, Side, mean_cost},
    judges, store,
};
use crate::{
    Context, stats,
    support::{blocking, count},
};

pub async fn get_league(context: &Context, _: GetLeague) -> Result<League> {
    let (matches, left_out) = (store::matches(&context.db).await?, store::left_out(&context.db).await?);
    let counters = context.sampler.counters();
    blocking(move || {
        let mut grouped: BTreeMap<_, Vec<&Match>> = BTreeMap::new();
        for played in &matches {
            grouped.entry((played.figures.simulated, played.task)).or_default().push(played);
        }
        let boards = grouped.iter().map(|(&(simulated, task), matches)| {
            board(task, simulated, matches, left_out.get(&task).copied().unwrap_or(0.0))
        });
        Ok(League { boards: boards.collect(), judges: judges::reports(&matches), counters })
    })
    .await
}

fn board(task: TaskKind, simulated: bool, matches: &[&Match], unsampled: f64) -> Board {
    let evidence = Evidence::new(matches.iter().copied());
    let models: BTreeSet<_> =
        matches.iter().flat_map(|played| [&played.production, &played.candidate]).collect();
    let mut standings: Vec<_> =
        models.into_iter().map(|model| standing(model, matches, &evidence, unsampled)).collect();
    let place = |standing: &Standing| {
        standing.rating.as_ref().map_or((u32::MAX, 0), |own| (own.group, -(own.rating * 10.0) as i64))
    };
    standings.sort_by_key(place);

    let priced: Vec<_> = standings
        .iter()
        .map(|standing| Some((place(standing), standing.rating.as_ref().and(standing.mean_cost_usd)?)))
        .collect();
    for (standing, own) in standings.iter_mut().zip(&priced) {
        standing.is_on_frontier = own.is_some_and(|((group, rank), cost)| {
            !priced
                .iter()
                .flatten()
                .any(|&(other, other_cost)| other.0 == group && other.1 < rank && other_cost <= cost)
        });
    }

    let mut outcomes = BTreeMap::new();
    matches.iter().for_each(|played| *outcomes.entry(played.outcome).or_default() += 1);
    Board { task, simulated, standings, pairs: pairs(&evidence), outcomes }
}

fn standing(model: &ModelRef, matches: &[&Match], evidence: &Evidence, unsampled: f64) -> Standing {
    let is_played = |played: &&&Match| {
        played.involves(model) && !matches!(played.outcome, SameModel | OwnMatch | Running | Interrupted)
    };
    let own: Vec<&Match> = matches.iter().filter(is_played).copied().collect();
    let as_candidate = |wanted: Option<MatchOutcome>| {
        count(
            own.iter()
                .filter(|played| {
                    played.candidate == *model && wanted.is_none_or(|wanted| played.outcome == wanted)
                })
                .count(),
        )
    };
    // Production gave one answer to a sample, however many candidates it met.
    let answers: BTreeMap<_, Side> = own
        .iter()
        .filter_map(|played| {
            Some((
                played.sample,
                if played.candidate == *model {
                    played.figures.candidate?
                } else {
                    played.figures.production?
                },
            ))
        })
        .collect();
    let unjudged = stats::mean(
        own.iter().map(|played| matches!(played.outcome, TooLarge | Secret | JudgeFailed).into()),
    )
    .unwrap_or(0.0);
    let scores = evidence.scores(model);
    Standing {
        model: model.clone(),
        rating: evidence.rating(model),
        win_rate: stats::share(scores.iter().map(|(judged, _)| *judged)).map(|share| share.estimate),
        audited_win_rate: evidence.correction().mean(&scores),
        audited: count(scores.iter().filter(|(_, vote)| vote.is_some()).count()),
        median_latency_ms: stats::median(answers.values().map(|answer| answer.latency_ms).collect()),
        mean_cost_usd: mean_cost(answers.values().filter_map(|answer| answer.cost_usd)),
        is_on_frontier: false,
        replays: as_candidate(None),
        failed: as_candidate(Some(CandidateFailed)),
        truncated: as_candidate(Some(CandidateTruncated)),
        left_out: 1.0 - (1.0 - unsampled) * (1.0 - unjudged),
    }
}

/// Each pair twice, once from either side.
fn pairs(evidence: &Evidence) -> Vec<HeadToHead> {
    let mut counts: BTreeMap<_, [u32; 3]> = BTreeMap::new();
    for played in &evidence.matches {
        for pair in [(&played.candidate, &played.production), (&played.production, &played.candidate)] {
            if let Some((score, _)) = played.scores(pair.0) {
                counts.entry(pair).or_default()[(score * 2.0) as usize] += 1;
            }
        }
    }
    let pairs = counts.into_iter().map(|((model, opponent), [losses, ties, wins])| HeadToHead {
        model: model.clone(),
        opponent: opponent.clone(),
        wins,
        losses,
        ties,
    });
    pairs.collect()
}
