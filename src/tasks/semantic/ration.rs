//! How many hands a run may deal.

use rustc_hash::FxHashSet;

use super::{Hand, Unit};

/// Such a few calls cost too little to ration.
pub const FREE_CALLS: usize = 10;

/// Saved answers count against a table's hands, so that running it again buys nothing. But units that no saved
/// answer has seen bring hands of their own, or a table that keeps changing would soon get none.
#[derive(Default)]
pub struct Ration {
    /// The hands that were saved for units that are not new, and the most in all. Set by the first round.
    bounds: Option<(usize, usize)>,
}

/// The most hands that show each unit `passes` times on average.
pub fn most_hands(units: usize, hand_size: usize, passes: f64) -> usize {
    ((units as f64 * passes / hand_size as f64).ceil() as usize).max(FREE_CALLS)
}

impl Ration {
    /// Keeps the hands that fit after `used` others, those with new units first. `most` is for so many units.
    pub fn cut(
        &mut self,
        hands: &mut Vec<Hand>,
        used: usize,
        units: usize,
        is_new: impl Fn(Unit) -> bool,
        most: impl Fn(usize) -> usize,
    ) {
        let (_, limit) = *self.bounds.get_or_insert_with(|| {
            match hands.iter().flatten().filter(|&&unit| is_new(unit)).collect::<FxHashSet<_>>().len() {
                0 => (0, most(units)),
                new => (used, most(units).max(used + most(new))),
            }
        });
        let room = limit.saturating_sub(used);
        if hands.len() > room {
            hands.sort_by_cached_key(|hand| !hand.iter().any(|&unit| is_new(unit)));
            hands.truncate(room);
        }
    }

    /// How many of the hands so far went into the present work.
    pub fn spent(&self, used: usize) -> usize {
        used - self.bounds.map_or(0, |(before, _)| before)
    }
}
