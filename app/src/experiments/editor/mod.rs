//! The forms that make candidates and scenarios, and the editor that they share.

mod candidate;
mod check_draft;
mod checks;
mod draft;
mod preview;
mod scenario;
mod texts;

pub use candidate::CandidatePage;
pub use scenario::ScenarioPage;
