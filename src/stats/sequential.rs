//! Whether a difference is real, at an error rate that holds however often one looks.
//!
//! This is the mixture sequential probability ratio test (Robbins, 1970), on a normal approximation.

use super::bradley_terry::{Contrast, POINTS_PER_LOGIT};

const ERROR_RATE: f64 = 0.05;
/// The size of difference that the test is quickest to find: a winner of about two matches in three.
const USUAL_DIFFERENCE: f64 = 0.7 * POINTS_PER_LOGIT;

/// A difference from one model's independent scores against another, with the error that it would have if
/// they were equal. A fitted difference's own error grows as fast as a lopsided record does, and so hides it.
pub fn head_to_head(scores: &[f64]) -> Contrast {
    let per_point = 4.0 * POINTS_PER_LOGIT / scores.len().max(1) as f64;
    let (lead, spread) = scores
        .iter()
        .fold((0.0, 0.0), |(lead, spread), score| (lead + score - 0.5, spread + (score - 0.5).powi(2)));
    Contrast { value: lead * per_point, error: (spread + 0.25_f64).sqrt() * per_point }
}

/// `rivals` is how many differences share the error rate.
pub fn is_clear(contrast: Contrast, rivals: usize) -> bool {
    let gain = (USUAL_DIFFERENCE / contrast.error).powi(2);
    let evidence = (contrast.value / contrast.error).powi(2) / 2.0 * gain / (1.0 + gain) - gain.ln_1p() / 2.0;
    evidence >= (rivals as f64 / ERROR_RATE).ln()
}

/// How many times the present evidence would make the difference clear, if it stays as it is.
pub fn growth_needed(contrast: Contrast, rivals: usize) -> Option<f64> {
    let mut growths =
        std::iter::successors(Some(1.0_f64), |growth| Some(growth * 1.05)).take_while(|&growth| growth < 1e4);
    growths.find(|growth| is_clear(Contrast { error: contrast.error / growth.sqrt(), ..contrast }, rivals))
}
