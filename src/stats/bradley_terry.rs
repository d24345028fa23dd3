//! Bradley-Terry ratings by maximum likelihood, with errors that allow for votes sharing a prompt.

use std::{cmp::Reverse, f64::consts::LN_10};

use assay_model::league::Rating;

use super::{
    matrix::{Matrix, dot},
    t_quantile,
};

const CENTRE: f64 = 1_500.0;
/// Elo's scale: 400 points are odds of ten to one.
pub(super) const POINTS_PER_LOGIT: f64 = 400.0 / LN_10;
const ELO_K: f64 = 32.0;
const MAX_STEPS: usize = 100;

#[derive(Clone, Copy)]
pub struct Vote {
    /// Two different models, by their index.
    pub left: u32,
    pub right: u32,
    /// The left one's: 1, 0.5 or 0.
    pub score: f32,
    /// Votes with the same one are not independent.
    pub cluster: u32,
}

pub struct Fit {
    /// In logits, with a mean of zero in each group.
    strengths: Vec<f64>,
    /// From 0, the largest first.
    groups: Vec<usize>,
    /// The inverse of the information.
    bread: Matrix,
    /// The sum over clusters of their residuals' products.
    meat: Matrix,
    /// The votes' variance against a coin's, which ties lower.
    dispersion: f64,
    /// How many clusters each model is in.
    clusters: Vec<u32>,
    records: Vec<Record>,
}

/// A difference between ratings, in points.
#[derive(Debug, Clone, Copy)]
pub struct Contrast {
    pub value: f64,
    /// The standard error, widened for few clusters so that 1.96 of it is the 95% margin. Infinite with only one.
    pub error: f64,
}

#[derive(Clone, Default)]
struct Record {
    /// Losses, ties and wins.
    counts: [u32; 3],
    elo: f64,
}

impl Fit {
    pub fn new(models: usize, votes: &[Vote]) -> Self {
        let mut points = Matrix::filled(models, 0.0);
        let mut records = vec![Record::default(); models];
        for vote in votes {
            let (left, right, score) = vote.parts();
            points[(left, right)] += score;
            points[(right, left)] += 1.0 - score;
            let change =
                ELO_K * (score - chance((records[left].elo - records[right].elo) / POINTS_PER_LOGIT));
            for (model, score, change) in [(left, score, change), (right, 1.0 - score, -change)] {
                records[model].counts[(score * 2.0) as usize] += 1;
                records[model].elo += change;
            }
        }
        let groups = groups(models, &points);
        temper_sweeps(models, &mut points);
        let (strengths, bread) = solve(&points, &groups);
        let mut fit = Self {
            strengths,
            groups,
            bread,
            meat: Matrix::filled(models, 0.0),
            dispersion: 1.0,
            clusters: vec![0; models],
            records,
        };
        fit.measure_residuals(votes);
        fit
    }

    pub fn rating(&self, model: usize, name: String) -> Rating {
        let peers: Vec<usize> =
            (0..self.groups.len()).filter(|&other| self.are_connected(model, other)).collect();
        let Contrast { value, error } = self.contrast(model, &peers);
        let rounded = |points: f64| ((CENTRE + points) * 10.0).round() / 10.0;
        let bound = |sign: f64| error.is_finite().then(|| rounded(value + sign * 1.96 * error));
        let Record { counts: [losses, ties, wins], elo } = self.records[model];
        let group = self.groups[model] as u32 + 1;
        Rating {
            model: name,
            rating: rounded(value),
            low: bound(-1.0),
            high: bound(1.0),
            elo: rounded(elo),
            wins,
            losses,
            ties,
            group,
        }
    }

    pub fn are_connected(&self, one: usize, other: usize) -> bool {
        self.groups[one] == self.groups[other]
    }

    /// A model's rating less the mean of `others`, which are in its group and may include it.
    pub fn contrast(&self, model: usize, others: &[usize]) -> Contrast {
        let mut weights = vec![0.0; self.groups.len()];
        others.iter().for_each(|&other| weights[other] = -1.0 / others.len() as f64);
        weights[model] += 1.0;
        let influence = self.bread.times(&weights);
        let fewest = if let [only] = others { self.clusters[*only] } else { u32::MAX };
        let clusters = f64::from(self.clusters[model].min(fewest));
        let clustered = dot(&influence, &self.meat.times(&influence)) * clusters / (clusters - 1.0);
        // A few clusters can agree by chance, so the error is never less than that of independent votes.
        let variance = clustered.max(self.dispersion * dot(&weights, &influence));
        let error =
            if clusters < 2.0 { f64::INFINITY } else { variance.sqrt() * t_quantile(clusters - 1.0) / 1.96 };
        Contrast { value: dot(&weights, &self.strengths) * POINTS_PER_LOGIT, error: error * POINTS_PER_LOGIT }
    }

    fn measure_residuals(&mut self, votes: &[Vote]) {
        let mut votes = votes.to_vec();
        votes.sort_unstable_by_key(|vote| vote.cluster);
        // Four votes' worth of a coin's variance, so that a run of ties does not look like certainty.
        let (mut seen, mut expected) = (1.0, 1.0);
        let (mut sums, mut present) = (vec![None::<f64>; self.groups.len()], Vec::new());
        for cluster in votes.chunk_by(|one, next| one.cluster == next.cluster) {
            for (left, right, score) in cluster.iter().map(Vote::parts) {
                let chance = chance(self.strengths[left] - self.strengths[right]);
                (seen, expected) = (seen + (score - chance).powi(2), expected + chance * (1.0 - chance));
                for (model, residual) in [(left, score - chance), (right, chance - score)] {
                    present.extend(sums[model].is_none().then_some(model));
                    *sums[model].get_or_insert(0.0) += residual;
                }
            }
            let residuals: Vec<_> =
                present.drain(..).filter_map(|model| Some((model, sums[model].take()?))).collect();
            for &(model, residual) in &residuals {
                self.clusters[model] += 1;
                residuals.iter().for_each(|&(other, by)| self.meat[(model, other)] += residual * by);
            }
        }
        self.dispersion = seen / expected;
    }
}

impl Vote {
    fn parts(&self) -> (usize, usize, f64) {
        (self.left as usize, self.right as usize, self.score.into())
    }
}

fn chance(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// Newton's method. Also gives the inverse of the information, which is right for differences within a group.
fn solve(points: &Matrix, groups: &[usize]) -> (Vec<f64>, Matrix) {
    let mut strengths = vec![0.0; groups.len()];
    let mut steps = 0;
    loop {
        steps += 1;
        let (mut slope, mut information) = (vec![0.0; groups.len()], Matrix::filled(groups.len(), 0.0));
        for (one, other) in pairs(groups.len()).filter(|&(one, other)| groups[one] == groups[other]) {
            let (games, chance) =
                (points[(one, other)] + points[(other, one)], chance(strengths[one] - strengths[other]));
            let weight = games * chance * (1.0 - chance);
            slope[one] += points[(one, other)] - games * chance;
            information[(one, one)] += weight;
            // The constant pins each group's mean, which the votes leave free.
            information[(one, other)] += 1.0 - weight;
        }
        let inverse = information.inverse();
        let step = inverse.times(&slope);
        let longest = step.iter().fold(0.0, |longest: f64, step| longest.max(step.abs()));
        // A full step can overshoot where the votes are lopsided.
        strengths
            .iter_mut()
            .zip(&step)
            .for_each(|(strength, step)| *strength += step / longest.max(1.0).sqrt());
        if longest < 1e-7 || steps == MAX_STEPS {
            return (strengths, inverse);
        }
    }
}

fn pairs(models: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..models).flat_map(move |one| (0..models).map(move |other| (one, other)))
}

/// Each model's group: those that a chain of matches connects it to.
fn groups(models: usize, points: &Matrix) -> Vec<usize> {
    let labels = components(models, |one, other| points[(one, other)] + points[(other, one)] > 0.0);
    let mut order: Vec<usize> = (0..models).filter(|&model| labels[model] == model).collect();
    order.sort_by_cached_key(|label| Reverse(labels.iter().filter(|other| *other == label).count()));
    labels.iter().filter_map(|label| order.iter().position(|other| other == label)).collect()
}

/// Where one set of models has never taken a point from another, the likelihood has no maximum.
/// Only there, each such pair gets one imaginary tie.
fn temper_sweeps(models: usize, points: &mut Matrix) {
    let circles = components(models, |one, other| points[(one, other)] > 0.0);
    let swept =
        pairs(models).filter(|&(one, other)| circles[one] != circles[other] && points[(one, other)] > 0.0);
    for (winner, loser) in swept.collect::<Vec<_>>() {
        points[(winner, loser)] += 0.5;
        points[(loser, winner)] += 0.5;
    }
}

/// Labels each model with the first that it can both reach and be reached from.
fn components(models: usize, leads: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    let reached = |start: usize, leads: &dyn Fn(usize, usize) -> bool| {
        let (mut unseen, mut found, mut visited): (Vec<usize>, _, _) =
            ((start + 1..models).collect(), vec![start], 0);
        while let Some(&from) = found.get(visited) {
            found.extend(unseen.extract_if(.., |to| leads(from, *to)));
            visited += 1;
        }
        found
    };
    let mut labels = vec![usize::MAX; models];
    for start in 0..models {
        if labels[start] == usize::MAX {
            let backward = reached(start, &|from, to| leads(to, from));
            for model in reached(start, &leads).into_iter().filter(|model| backward.contains(model)) {
                labels[model] = start;
            }
        }
    }
    labels
}
