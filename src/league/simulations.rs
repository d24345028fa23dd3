//! Seeded leagues, in which an administrator asks for a proposal after every fifth comparison.

use assay_model::{
    Money,
    league::{HeldBack, ScoreChange},
    policy::{Policy, PolicyModel, TaskKind},
    providers::ModelRef,
    shadow::MatchOutcome::{self, Loss, Tie, Win},
};
use fastrand::Rng;

use super::{
    evidence::{Evidence, Figures, Match},
    proposal::propose,
};
use crate::{stats::mean, support::new_id};

fn model(number: usize) -> ModelRef {
    format!("p:m{number}").parse().unwrap()
}

/// A candidate's match against model 0.
fn played(candidate: usize, outcome: MatchOutcome) -> Match {
    let figures = Figures { cost_usd: Some(Money::dollars(1)), ..Figures::default() };
    Match {
        id: new_id(),
        sample: new_id(),
        task: TaskKind::Chat,
        production: model(0),
        candidate: model(candidate),
        outcome,
        vote: None,
        is_applied: false,
        figures,
    }
}

fn record(candidate: usize, wins: usize, losses: usize) -> Vec<Match> {
    [vec![Win; wins], vec![Loss; losses]]
        .concat()
        .into_iter()
        .map(|outcome| played(candidate, outcome))
        .collect()
}

fn proposed(scores: &[u8], matches: &[Match]) -> (Vec<ScoreChange>, Vec<HeldBack>) {
    let entry = |(number, &score)| PolicyModel {
        task_scores: [(TaskKind::Chat, score)].into(),
        ..PolicyModel::unscored(model(number))
    };
    let policy = Policy { models: scores.iter().enumerate().map(entry).collect(), ..Policy::default() };
    propose(TaskKind::Chat, &policy, &Evidence::new(matches))
}

/// The share of leagues in which a proposal, at some point, is one that `counts`.
fn share_of_leagues(
    chance: f64,
    ties: f64,
    comparisons: usize,
    counts: impl Fn(&[ScoreChange]) -> bool,
) -> f64 {
    let mut rng = Rng::with_seed(1);
    let leagues = (0..400).map(|_| {
        let outcome = |draw: f64| {
            if (draw - chance).abs() < ties / 2.0 {
                Tie
            } else if draw < chance {
                Win
            } else {
                Loss
            }
        };
        let matches: Vec<_> = (0..comparisons).map(|_| played(1, outcome(rng.f64()))).collect();
        f64::from((20..=comparisons).step_by(5).any(|seen| counts(&proposed(&[85, 80], &matches[..seen]).0)))
    });
    mean(leagues).unwrap()
}

#[test]
fn equal_models_get_a_change_in_at_most_one_league_of_twenty() {
    for ties in [0.0, 0.4] {
        let share = share_of_leagues(0.5, ties, 200, |changes| !changes.is_empty());
        println!("equal models, {ties} ties: {share}");
        assert!(share <= 0.05, "{share}");
    }
}

#[test]
fn a_model_that_wins_seven_in_ten_is_promoted_within_a_hundred_comparisons() {
    for ties in [0.0, 0.4] {
        let share = share_of_leagues(
            0.7,
            ties,
            100,
            |changes| matches!(changes, [leader, rival] if rival.to > leader.to),
        );
        println!("a 70% winner, {ties} ties: {share}");
        assert!(share >= 0.8, "{share}");
    }
}

#[test]
fn a_held_change_says_how_many_more_comparisons_would_settle_it_and_their_price() {
    let few = proposed(&[80, 80], &record(1, 12, 0)).1.remove(0);
    assert_eq!((few.more_comparisons, few.more_cost_usd), (Some(8), Some(Money::dollars(8))));

    let more = proposed(&[80, 80], &record(1, 21, 9)).1[0].more_comparisons.unwrap() as usize;
    let with = |total: usize| proposed(&[80, 80], &record(1, total * 7 / 10, total * 3 / 10)).0.len();
    assert_eq!((with((30 + more) / 10 * 10 - 10), with((30 + more).next_multiple_of(10))), (0, 2));
}

#[test]
fn the_audit_a_fitting_score_or_an_unclear_pair_holds_a_change_back() {
    let reason = |scores: &[u8], matches: &[Match]| proposed(scores, matches).1.remove(0).reason;
    let mut disputed = record(1, 36, 4);
    disputed.iter_mut().take(8).for_each(|played| played.vote = Some(Loss));
    assert!(reason(&[80, 80], &disputed).contains("audit's votes"));
    assert!(reason(&[70, 88], &record(1, 75, 25)).contains("within its rating's interval"));

    // Model 2 is clearly the worst, which says nothing about the other two.
    let three = [record(1, 52, 48), record(2, 10, 90)].concat();
    let (changes, held) = proposed(&[82, 80, 80], &three);
    let after = |number, from| {
        changes.iter().find(|change| change.model == model(number)).map_or(from, |change| change.to)
    };
    assert!(after(0, 82) > after(1, 80) && after(2, 80) < 80, "{changes:?} {held:?}");
}

#[test]
fn a_winner_that_often_fails_or_that_the_votes_call_even_is_not_promoted() {
    let flaky = [record(1, 41, 5), vec![played(1, MatchOutcome::CandidateFailed); 10]].concat();
    let (changes, held) = proposed(&[85, 80], &flaky);
    assert!(changes.is_empty() && held[1].reason.starts_with("20% of its latest replays failed"), "{held:?}");
    assert_eq!(proposed(&[85, 80], &[flaky, record(1, 45, 5)].concat()).0.len(), 2);

    let mut even = record(1, 41, 5);
    even.iter_mut().take(15).for_each(|played| played.vote = Some(Tie));
    assert!(proposed(&[85, 80], &even).0.is_empty());
}

#[test]
fn a_model_passes_one_that_it_never_met_only_where_a_clear_match_implies_that() {
    let (_, held) = proposed(&[95, 60, 90], &record(1, 15, 45));
    assert!(
        held[0].model == model(0) && held[0].reason.contains("p:m2, which no match connects"),
        "{held:?}"
    );
    let (changes, _) = proposed(&[90, 70, 80], &record(1, 45, 15));
    assert_eq!(Vec::from_iter(changes.iter().map(|change| change.to)), [75, 85]);
}

#[test]
fn a_leader_falls_only_where_its_traffic_goes_to_a_model_that_reliably_beat_it() {
    let flaky = [record(2, 25, 0), vec![played(2, MatchOutcome::CandidateFailed); 25]].concat();
    let cut = vec![played(2, MatchOutcome::CandidateTruncated); 50];
    for (third, its_matches) in [(75, flaky), (80, cut), (75, vec![]), (80, vec![])] {
        let (changes, held) = proposed(&[80, 55, third], &[record(1, 50, 0), its_matches].concat());
        assert_eq!(
            Vec::from_iter(changes.iter().map(|change| (&change.model, change.to))),
            [(&model(1), 70)]
        );
        assert!(held[0].reason.starts_with("Its traffic would go to p:m2"), "{held:?}");
    }
    let (changes, _) = proposed(&[90, 40, 90], &record(1, 15, 45));
    assert!(changes.iter().all(|change| change.model != model(0)), "{changes:?}");
}
