//! The semantic operators: which hands to deal, and what the answers come to. No I/O.
//!
//! They work on *units*, the distinct rows as a model sees them. Each plan depends only on the set of answers so
//! far, so a run that already has every answer deals nothing, and a resumed run deals what it dealt before.

pub mod cluster;
pub mod index;
mod packing;
pub mod per_row;
mod ration;
pub mod relations;
pub mod sort;
#[cfg(test)]
mod tests;

use assay_model::{Result, tasks::Finding};

pub use ration::most_hands;

pub type Unit = u32;
pub type Hand = Vec<Unit>;
/// Whether each pair may go to the model.
pub type Gate = Box<dyn FnMut(&[(Unit, Unit)]) -> Result<Vec<bool>> + Send + Sync>;

/// A valid answer. A saved one may hold rows that this run lacks.
pub struct Answer {
    pub hand: Vec<Option<Unit>>,
    pub findings: Vec<Finding>,
}

pub trait Strategy: Send + 'static {
    fn learn(&mut self, answers: Vec<Answer>) -> Result<()>;

    /// The hands that can be asked at once, without the units that are `retired`. None means that it is done.
    fn deal(&mut self, retired: &[bool]) -> Vec<Hand>;

    /// The units whose result may be lacking, at the end of a run or where one was stopped.
    fn unchecked(&self, retired: &[bool], is_stopped: bool) -> Vec<bool> {
        retired.iter().map(|&is_retired| is_retired || is_stopped).collect()
    }
}

impl Answer {
    fn units<'a>(&'a self, finding: &'a Finding) -> impl Iterator<Item = Unit> + 'a {
        finding.rows.iter().filter_map(|&place| *self.hand.get(place as usize)?)
    }
}

/// SplitMix64's finish. Unlike a hasher's, its values are the same in every build.
pub fn mix(value: u64) -> u64 {
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

fn ordered(one: Unit, other: Unit) -> (Unit, Unit) {
    (one.min(other), one.max(other))
}
