//! Statistics, with no I/O. `docs/league.md` states the methods.

mod bradley_terry;
mod matrix;
mod means;
mod sequential;
#[cfg(test)]
mod tests;

pub use bradley_terry::{Contrast, Fit, Vote};
pub use matrix::{Matrix, dot};
pub use means::{Correction, mean, median, share, t_quantile};
pub use sequential::{growth_needed, head_to_head, is_clear};
