//! From ratings to task scores: the formula, and the tests that a change must pass.

use assay_model::{
    league::{Estimate, HeldBack, MIN_COMPARISONS, Rating, ScoreChange},
    policy::{Policy, TaskKind},
    providers::ModelRef,
};

use super::evidence::{Evidence, mean_cost};
use crate::stats::{self, Contrast};

const DEFAULT_ANCHOR: f64 = 70.0;
const SCORE_PER_POINT: f64 = 0.1;
const MAX_STEP: u8 = 15;
/// Past this share of failed and cut-off replays, a rating says too little about what clients would get.
pub const MAX_UNANSWERED: f64 = 0.1;

/// One of the policy's models that has a rating in the task.
struct Entrant<'a> {
    model: &'a ModelRef,
    index: usize,
    from: Option<u8>,
    rating: Rating,
    unanswered: f64,
}

/// Why a change is held back, and how many times the present evidence might settle it.
type Objection = (String, Option<f64>);

/// `evidence` is what has not been applied.
pub fn propose(task: TaskKind, policy: &Policy, evidence: &Evidence) -> (Vec<ScoreChange>, Vec<HeldBack>) {
    let entrants = policy.models.iter().filter_map(|entry| {
        let (model, from) = (&entry.model, entry.task_scores.get(&task).copied());
        let (index, rating) = (evidence.index(model)?, evidence.rating(model)?);
        Some(Entrant { model, index, from, rating, unanswered: evidence.unanswered(model) })
    });
    let entrants: Vec<_> = entrants.collect();
    let mut rulings: Vec<_> =
        entrants.iter().map(|own| rule(own, &peers(own, &entrants, evidence), evidence)).collect();
    for (own, ruling) in entrants.iter().zip(&mut rulings).filter(|(_, ruling)| ruling.1.is_none()) {
        let stranger =
            passed_stranger(own, ruling.0, task, policy, &peers(own, &entrants, evidence), evidence);
        ruling.1 = stranger.map(|model| (format!("It would change places with {model}, which no match connects it to; make that a candidate."), None));
    }
    while let Some((place, objection)) = unsupported_reversal(&entrants, &rulings, evidence)
        .or_else(|| unearned_lead(task, policy, &entrants, &rulings, evidence))
    {
        rulings[place].1 = Some(objection);
    }

    let simulated = evidence.matches.iter().any(|played| played.figures.simulated);
    let (mut changes, mut held_back) = (Vec::new(), Vec::new());
    for (Entrant { model, from, rating, .. }, (to, objection)) in entrants.into_iter().zip(rulings) {
        let (model, comparisons) = (model.clone(), rating.comparisons());
        match (to, objection) {
            (Some(to), _) if Some(to) == from => {}
            (Some(to), None) => changes.push(ScoreChange {
                task,
                model,
                from,
                to,
                rating: rating.rating,
                comparisons,
                simulated,
            }),
            (to, objection) => {
                let (reason, growth) = objection.unwrap_or_default();
                let more_comparisons =
                    growth.map(|growth| ((growth - 1.0) * f64::from(comparisons)).round().max(1.0) as u32);
                let costs = evidence
                    .matches
                    .iter()
                    .filter(|played| played.involves(&model))
                    .map(|played| played.figures.cost_usd);
                let each = costs.collect::<Option<Vec<_>>>().and_then(mean_cost);
                let more_cost_usd = each.zip(more_comparisons).map(|(each, more)| each * more);
                held_back.push(HeldBack { task, model, from, to, reason, more_comparisons, more_cost_usd });
            }
        }
    }
    (changes, held_back)
}

/// Keeps the group's mean score, and gives ten points of score for a hundred of rating.
fn score((from, rating): (Option<u8>, f64), group: &[(Option<u8>, f64)]) -> u8 {
    let mean_rating = stats::mean(group.iter().map(|member| member.1)).unwrap_or(rating);
    let anchor = anchor(group.iter().map(|member| member.0));
    let score = (anchor + (rating - mean_rating) * SCORE_PER_POINT).round().clamp(0.0, 100.0) as u8;
    from.map_or(score, |from| score.clamp(from.saturating_sub(MAX_STEP), from.saturating_add(MAX_STEP)))
}

fn anchor(scores: impl Iterator<Item = Option<u8>>) -> f64 {
    stats::mean(scores.flatten().map(f64::from)).unwrap_or(DEFAULT_ANCHOR)
}

/// The reliable entrants with enough comparisons that matches connect it to, which may include itself.
fn peers<'a>(own: &Entrant, entrants: &'a [Entrant<'a>], evidence: &Evidence) -> Vec<&'a Entrant<'a>> {
    let is_peer = |other: &&Entrant| {
        other.rating.comparisons() >= MIN_COMPARISONS
            && other.unanswered <= MAX_UNANSWERED
            && evidence.fit.are_connected(own.index, other.index)
    };
    entrants.iter().filter(is_peer).collect()
}

/// How many differences within a group share the error rate.
fn pairs(models: usize) -> usize {
    (models * models.saturating_sub(1) / 2).max(1)
}

fn rule(own: &Entrant, peers: &[&Entrant], evidence: &Evidence) -> (Option<u8>, Option<Objection>) {
    let comparisons = own.rating.comparisons();
    if comparisons < MIN_COMPARISONS {
        let reason =
            format!("It has {comparisons} of the {MIN_COMPARISONS} new comparisons that a change needs.");
        return (None, Some((reason, Some(f64::from(MIN_COMPARISONS) / f64::from(comparisons)))));
    }
    if own.unanswered > MAX_UNANSWERED {
        let reason = format!(
            "{:.0}% of its latest replays failed or were cut off, which its rating leaves out.",
            own.unanswered * 100.0
        );
        return (None, Some((reason, None)));
    }
    if peers.len() < 2 {
        let reason = format!(
            "No match connects it to a reliable model of the policy with {MIN_COMPARISONS} new comparisons."
        );
        return (None, Some((reason, None)));
    }
    let group: Vec<_> = peers.iter().map(|peer| (peer.from, peer.rating.rating)).collect();
    (Some(score((own.from, own.rating.rating), &group)), objection(own, peers, evidence))
}

fn objection(own: &Entrant, peers: &[&Entrant], evidence: &Evidence) -> Option<Objection> {
    let (fit, rivals) = (&evidence.fit, pairs(peers.len()));
    let others = peers.iter().filter(|peer| peer.index != own.index);
    let gaps: Vec<Contrast> = others.map(|peer| evidence.gap(own.index, peer.index)).collect();
    if !gaps.iter().any(|&gap| stats::is_clear(gap, rivals)) {
        let growth = gaps.iter().filter_map(|&gap| stats::growth_needed(gap, rivals)).reduce(f64::min);
        return Some(("It is not yet clearly better or worse than any other model.".to_owned(), growth));
    }

    let scores = evidence.scores(own.model);
    let judged = stats::mean(scores.iter().map(|(judged, _)| *judged))?;
    let disputes = |audited: &Estimate| {
        let holds = |rate| (audited.low..=audited.high).contains(&rate);
        (audited.value - 0.5) * (judged - 0.5) < 0.0 || (holds(0.5) && !holds(judged))
    };
    if let Some(audited) = evidence.correction().mean(&scores).filter(disputes) {
        let (judged, audited) = (judged * 100.0, audited.value * 100.0);
        return Some((
            format!(
                "The judge gives it a win rate of {judged:.0}%, but the audit's votes give {audited:.0}%."
            ),
            None,
        ));
    }

    let standing = fit.contrast(own.index, &Vec::from_iter(peers.iter().map(|peer| peer.index)));
    let present = (f64::from(own.from?) - anchor(peers.iter().map(|peer| peer.from))) / SCORE_PER_POINT;
    let shortfall = 1.96 * standing.error / (standing.value - present).abs();
    (shortfall > 1.0).then(|| {
        (
            "Its present score is within its rating's interval.".to_owned(),
            Some(shortfall.powi(2)).filter(|growth| *growth < 1e4),
        )
    })
}

/// A model that it would pass without having been compared with it. Passing one is sound only if it
/// clearly beats a model that was scored as high, or clearly loses to one that was scored as low.
fn passed_stranger<'a>(
    own: &Entrant,
    to: Option<u8>,
    task: TaskKind,
    policy: &'a Policy,
    peers: &[&Entrant],
    evidence: &Evidence,
) -> Option<&'a ModelRef> {
    let is_connected =
        |model| evidence.index(model).is_some_and(|index| evidence.fit.are_connected(own.index, index));
    let mut strangers = policy.models.iter().filter(|entry| !entry.disabled && !is_connected(&entry.model));
    let passed = strangers.find(|stranger| {
        let (theirs, rises) = (stranger.task_scores.get(&task).copied(), to > own.from);
        let vouches = |peer: &&Entrant| {
            let gap = evidence.gap(own.index, peer.index);
            let is_beyond = if rises { peer.from >= theirs } else { peer.from <= theirs };
            peer.index != own.index
                && is_beyond
                && (gap.value > 0.0) == rises
                && stats::is_clear(gap, pairs(peers.len()))
        };
        own.from != theirs && own.from.cmp(&theirs) != to.cmp(&theirs) && !peers.iter().any(vouches)
    });
    passed.map(|entry| &entry.model)
}

/// A change that would put a model past another, when the difference between those two is not clear.
fn unsupported_reversal(
    entrants: &[Entrant],
    rulings: &[(Option<u8>, Option<Objection>)],
    evidence: &Evidence,
) -> Option<(usize, Objection)> {
    let after =
        |place: usize| rulings[place].0.filter(|_| rulings[place].1.is_none()).or(entrants[place].from);
    let mut changed = entrants.iter().enumerate().filter(|(place, own)| after(*place) != own.from);
    changed.find_map(|(place, own)| {
        let rivals = pairs(peers(own, entrants, evidence).len());
        entrants.iter().enumerate().find_map(|(other_place, other)| {
            let (before, now) = (own.from.cmp(&other.from), after(place).cmp(&after(other_place)));
            if before.is_eq() || before == now || !evidence.fit.are_connected(own.index, other.index) {
                return None;
            }
            let gap = evidence.gap(own.index, other.index);
            let reason = || {
                format!("It would change places with {}, and their difference is not yet clear.", other.model)
            };
            (!stats::is_clear(gap, rivals)).then(|| (place, (reason(), stats::growth_needed(gap, rivals))))
        })
    })
}

/// A leader's fall, if it would hand the task's traffic to a model that has not reliably and clearly beaten it.
fn unearned_lead(
    task: TaskKind,
    policy: &Policy,
    entrants: &[Entrant],
    rulings: &[(Option<u8>, Option<Objection>)],
    evidence: &Evidence,
) -> Option<(usize, Objection)> {
    let place_of = |model: &ModelRef| entrants.iter().position(|entrant| entrant.model == model);
    let scores = policy.models.iter().filter(|entry| !entry.disabled).map(|entry| {
        let (from, ruling) =
            (entry.task_scores.get(&task).copied(), place_of(&entry.model).map(|place| &rulings[place]));
        (&entry.model, from, ruling.filter(|ruling| ruling.1.is_none()).and_then(|ruling| ruling.0).or(from))
    });
    let (top_before, top_after) =
        (scores.clone().map(|score| score.1).max()?, scores.clone().map(|score| score.2).max()?);
    scores.clone().filter(|&(_, from, to)| from == top_before && to < from).find_map(|(leader, ..)| {
        let place = place_of(leader)?;
        let (own, rivals) = (&entrants[place], peers(&entrants[place], entrants, evidence));
        let has_earned_it = |model: &ModelRef| {
            let gap = rivals
                .iter()
                .find(|peer| peer.model == model)
                .map(|peer| evidence.gap(peer.index, own.index));
            gap.is_some_and(|gap| gap.value > 0.0 && stats::is_clear(gap, pairs(rivals.len())))
        };
        let (heir, ..) = scores
            .clone()
            .find(|&(model, _, to)| to == top_after && model != leader && !has_earned_it(model))?;
        Some((place, (format!("Its traffic would go to {heir}, which has not reliably beaten it."), None)))
    })
}

#[cfg(test)]
#[test]
fn scores_follow_the_formula() {
    let scores = |group: [(Option<u8>, f64); 2]| group.map(|member| score(member, &group));
    assert_eq!(scores([(Some(80), 1_550.0), (Some(90), 1_450.0)]), [90, 80]);
    assert_eq!(scores([(None, 1_550.0), (None, 1_450.0)]), [75, 65]);
    assert_eq!(scores([(Some(95), 1_900.0), (Some(95), 1_100.0)]), [100, 80]);
}
