//! Matches, which hold no text, and the ratings that a set of them gives.

use std::collections::{BTreeSet, HashMap};

use assay_model::{
    CallId, MatchId, Money, league::Rating, policy::TaskKind, providers::ModelRef, shadow::MatchOutcome,
};
use serde::{Deserialize, Serialize};

use crate::{
    judging::pairwise::Pick,
    stats::{Contrast, Correction, Fit, Vote, head_to_head},
    support::count,
};

/// So that an outage is not held against a model for good.
const LATEST_REPLAYS: usize = 50;

#[derive(Clone)]
pub struct Match {
    pub id: MatchId,
    pub sample: CallId,
    pub task: TaskKind,
    pub production: ModelRef,
    pub candidate: ModelRef,
    /// For the candidate, as is the vote.
    pub outcome: MatchOutcome,
    pub vote: Option<MatchOutcome>,
    pub is_applied: bool,
    pub figures: Figures,
}

/// Stored as JSON.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Figures {
    pub simulated: bool,
    pub production: Option<Side>,
    pub candidate: Option<Side>,
    pub judge: Option<ModelRef>,
    /// With the candidate's answer first, and then second.
    pub picks: Option<[Pick; 2]>,
    /// Of the candidate's answer and the verdicts.
    pub cost_usd: Option<Money>,
    pub note: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Side {
    pub latency_ms: u32,
    pub cost_usd: Option<Money>,
    pub bytes: u32,
}

/// The rated matches of one task.
pub struct Evidence<'a> {
    pub matches: Vec<&'a Match>,
    /// In the order of the fit's indices.
    pub models: Vec<&'a ModelRef>,
    pub fit: Fit,
    /// With those that are not rated.
    all: Vec<&'a Match>,
}

impl Match {
    pub fn involves(&self, model: &ModelRef) -> bool {
        self.candidate == *model || self.production == *model
    }

    /// A model's points by the judge, and by the audit's vote.
    pub fn scores(&self, model: &ModelRef) -> Option<(f64, Option<f64>)> {
        let own = |score: f64| if self.candidate == *model { score } else { 1.0 - score };
        let judged = self.outcome.score().filter(|_| self.involves(model))?;
        Some((own(judged), self.vote.and_then(MatchOutcome::score).map(own)))
    }
}

impl<'a> Evidence<'a> {
    /// `matches` come oldest first, for Elo.
    pub fn new(matches: impl IntoIterator<Item = &'a Match>) -> Self {
        let all = Vec::from_iter(matches);
        let matches: Vec<_> = all.iter().copied().filter(|played| played.outcome.score().is_some()).collect();
        let models: BTreeSet<_> =
            matches.iter().flat_map(|played| [&played.production, &played.candidate]).collect();
        let (models, mut samples) = (Vec::from_iter(models), HashMap::new());
        let votes = matches.iter().filter_map(|played| {
            let (index, next) = (|model| models.binary_search(&model).ok().map(count), count(samples.len()));
            Some(Vote {
                left: index(&played.candidate)?,
                right: index(&played.production)?,
                score: played.outcome.score()? as f32,
                cluster: *samples.entry(played.sample).or_insert(next),
            })
        });
        let fit = Fit::new(models.len(), &votes.collect::<Vec<_>>());
        Self { matches, models, fit, all }
    }

    pub fn index(&self, model: &ModelRef) -> Option<usize> {
        self.models.binary_search(&model).ok()
    }

    pub fn rating(&self, model: &ModelRef) -> Option<Rating> {
        Some(self.fit.rating(self.index(model)?, model.to_string()))
    }

    /// The sharper of two views of a difference: the fit's, and the two models' own matches if they agree with it.
    pub fn gap(&self, one: usize, other: usize) -> Contrast {
        let own = self.matches.iter().filter(|played| played.involves(self.models[other]));
        let scores: Vec<f64> = own.filter_map(|played| Some(played.scores(self.models[one])?.0)).collect();
        let (fitted, direct) = (self.fit.contrast(one, &[other]), head_to_head(&scores));
        let sharpness = |gap: Contrast| gap.value * fitted.value.signum() / gap.error;
        if sharpness(direct) > sharpness(fitted) { direct } else { fitted }
    }

    pub fn scores(&self, model: &ModelRef) -> Vec<(f64, Option<f64>)> {
        self.matches.iter().filter_map(|played| played.scores(model)).collect()
    }

    /// The share of a candidate's latest replays that failed or were cut off.
    pub fn unanswered(&self, model: &ModelRef) -> f64 {
        let replays = self.all.iter().rev().filter(|played| played.candidate == *model).filter_map(
            |played| match played.outcome {
                MatchOutcome::CandidateFailed | MatchOutcome::CandidateTruncated => Some(1.0),
                _ => played.outcome.score().map(|_| 0.0),
            },
        );
        crate::stats::mean(replays.take(LATEST_REPLAYS)).unwrap_or(0.0)
    }

    pub fn correction(&self) -> Correction {
        let audited =
            self.matches.iter().filter_map(|played| played.outcome.score().zip(played.vote?.score()));
        Correction::new(&audited.collect::<Vec<_>>())
    }
}

pub fn mean_cost(costs: impl IntoIterator<Item = Money>) -> Option<Money> {
    crate::stats::mean(costs.into_iter().map(|cost| cost.0 as f64)).map(|nanos| Money(nanos.round() as i64))
}
