//! The SQL of shadow evaluation and the league.

mod matches;
mod samples;
mod state;

pub use matches::*;
pub use samples::*;
pub use state::*;
