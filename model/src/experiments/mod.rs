//! Experiments: an imported request, changes to it, and their replays.

mod changes;
mod experiment;
mod replay;
mod review;

pub use changes::*;
pub use experiment::*;
pub use replay::*;
pub use review::*;
