//! Experiments: import a request, change it, replay it, and review the diff.

mod bundles;
mod counts;
mod discussion;
mod editor;
mod frame;
mod header;
mod home;
mod import;
mod links;
mod list;
mod live;
mod replay;
mod review;
mod runs;

pub use bundles::{ExportPage, ImportBundlePage};
pub use editor::{CandidatePage, ScenarioPage};
pub use frame::ExperimentFrame;
pub use home::HomePage;
pub use import::ImportPage;
pub use review::ReviewPage;
pub use runs::HistoryPage;
