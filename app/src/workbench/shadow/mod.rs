//! Shadow evaluation, which feeds the league: its state, its settings and its samples.

mod consent;
mod evaluation;
mod sample;
mod samples;
mod settings;

pub use evaluation::EvaluationPage;
pub use samples::SamplesPage;
