//! Shares and means with their intervals, and a judge's mean corrected by a few votes.

use assay_model::league::{Estimate, Share};

const Z: f64 = 1.959_964;
/// With fewer, the votes' own variance is hardly known.
const MIN_VOTES: usize = 5;

/// The multiple of a standard error that gives a 95% interval.
pub fn t_quantile(freedom: f64) -> f64 {
    match freedom {
        ..1.5 => 12.706,
        ..2.5 => 4.303,
        // Fisher's expansion, within 1% from here on.
        _ => {
            Z + 2.372_3 / freedom
                + 2.822_5 / freedom.powi(2)
                + 2.555_8 / freedom.powi(3)
                + 1.589_5 / freedom.powi(4)
        }
    }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

pub fn median(mut values: Vec<u32>) -> Option<u32> {
    values.sort_unstable();
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

/// The mean of independent values from 0 to 1, with Wilson's interval.
pub fn share(values: impl IntoIterator<Item = f64>) -> Option<Share> {
    let values: Vec<f64> = values.into_iter().collect();
    let (value, count) = (mean(values.iter().copied())?, values.len() as f64);
    let centre = (value * count + Z * Z / 2.0) / (count + Z * Z);
    let margin = Z * (count * value * (1.0 - value) + Z * Z / 4.0).sqrt() / (count + Z * Z);
    Some(Share { estimate: within_unit(value, centre, margin), of: values.len() as u32 })
}

/// Prediction-powered inference (Angelopoulos et al., arXiv 2311.01453): the votes' mean, moved by how far
/// the judge's mean over everything is from its mean over the audited cases.
#[derive(Clone, Copy)]
pub struct Correction {
    /// How far the judge is trusted, from 0 to 1. At 0 only the votes count.
    trust: f64,
}

impl Correction {
    /// From audited cases, each as the judge's score and the vote's.
    pub fn new(audited: &[(f64, f64)]) -> Self {
        // Scores are centred on a tie, since which side a model is on is arbitrary.
        let together: f64 = audited.iter().map(|(judge, vote)| (judge - 0.5) * (vote - 0.5)).sum();
        let spread: f64 = audited.iter().map(|(judge, _)| (judge - 0.5).powi(2)).sum();
        Self { trust: (together / (spread + 0.25)).clamp(0.0, 1.0) }
    }

    /// What the votes' mean would be over all the cases. Those with a vote must be a random draw.
    pub fn mean(self, cases: &[(f64, Option<f64>)]) -> Option<Estimate> {
        let audited: Vec<(f64, f64)> =
            cases.iter().filter_map(|&(judge, vote)| Some((judge, vote?))).collect();
        if audited.len() < MIN_VOTES {
            return None;
        }
        let (votes, all) = (audited.len() as f64, cases.len() as f64);
        let gaps: Vec<f64> = audited.iter().map(|(judge, vote)| vote - self.trust * judge).collect();
        let value = self.trust * mean(cases.iter().map(|case| case.0))? + mean(gaps.iter().copied())?;
        let own: Vec<f64> = audited.iter().map(|case| case.1).collect();
        let variance = variance(&gaps)? * (1.0 / votes - 1.0 / all) + variance(&own)? / all;
        Some(within_unit(value, value, t_quantile(votes - 1.0) * variance.sqrt()))
    }
}

/// With one imaginary value that disagrees, so that a few alike do not look like certainty.
fn variance(values: &[f64]) -> Option<f64> {
    let centre = mean(values.iter().copied())?;
    Some((values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() + 1.0) / values.len() as f64)
}

fn within_unit(value: f64, centre: f64, margin: f64) -> Estimate {
    let [value, low, high] =
        [value, centre - margin, centre + margin].map(|end| (end.clamp(0.0, 1.0) * 1e4).round() / 1e4);
    Estimate { value, low, high }
}
