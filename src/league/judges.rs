//! What the matches and the audit's votes say about each judge.

use std::collections::BTreeMap;

use assay_model::{league::JudgeReport, shadow::MatchOutcome};

use super::evidence::Match;
use crate::{judging::pairwise::Pick, stats::share, support::count};

pub fn reports(matches: &[Match]) -> Vec<JudgeReport> {
    let mut by_judge: BTreeMap<_, Vec<&Match>> = BTreeMap::new();
    for played in matches {
        if let Some(judge) = &played.figures.judge {
            by_judge.entry((played.figures.simulated, judge)).or_default().push(played);
        }
    }
    let reports = by_judge.into_iter().map(|((simulated, judge), judged)| {
        let picks = || judged.iter().filter_map(|played| played.figures.picks);
        let is_consistent = |picks: [Pick; 2]| {
            matches!(
                picks,
                [Pick::First, Pick::Second] | [Pick::Second, Pick::First] | [Pick::Tie, Pick::Tie]
            )
        };
        JudgeReport {
            judge: judge.clone(),
            simulated,
            pairs: count(judged.len()),
            agreement: share(
                judged.iter().filter_map(|played| Some((played.vote? == played.outcome).into())),
            ),
            consistency: share(picks().map(|picks| is_consistent(picks).into())),
            prefers_first: share(
                picks().flatten().filter(|&pick| pick != Pick::Tie).map(|pick| (pick == Pick::First).into()),
            ),
            prefers_longer: share(judged.iter().filter_map(|played| longer_won(played, played.outcome))),
            votes_prefer_longer: share(judged.iter().filter_map(|played| longer_won(played, played.vote?))),
        }
    });
    reports.collect()
}

/// `None` for a tie, or answers of one length.
fn longer_won(played: &Match, outcome: MatchOutcome) -> Option<f64> {
    let (candidate, production) = (played.figures.candidate?.bytes, played.figures.production?.bytes);
    (outcome != MatchOutcome::Tie && candidate != production)
        .then(|| ((candidate > production) == (outcome == MatchOutcome::Win)).into())
}
