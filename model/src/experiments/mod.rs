//! Experiments: an imported request, changes to it, their replays and their reviews.

mod bundles;
mod changes;
mod discussion;
mod dispatch;
mod experiment;
mod groups;
mod importing;
mod observers;
mod ranges;
mod replay;
mod review;
mod run_media;
mod sources;

pub use bundles::*;
pub use changes::*;
pub use discussion::*;
pub use dispatch::*;
pub use experiment::*;
pub use groups::*;
pub use importing::*;
pub use observers::*;
pub use ranges::*;
pub use replay::*;
pub use review::*;
pub use run_media::*;
pub use sources::*;
