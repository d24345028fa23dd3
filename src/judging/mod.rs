//! Checks on a model's reply. Nothing here calls a model: a rubric says what to ask, and reads the answer.

mod blind;
mod compile;
mod conditions;
mod file;
pub mod pairwise;
mod rubric;
mod schema;
mod scoring;
#[cfg(test)]
mod tests;
mod verdict;

use assay_model::{
    checks::{CheckOutcome, CheckResult},
    conversation::Reply,
    experiments::RunState,
    usage::Cost,
};

pub use blind::Blind;
pub use compile::compile;
use conditions::Condition;
pub use file::parse_checks;
pub use rubric::{Rubric, tagged};
pub use schema::Schema;
pub use scoring::{read_score, scoring_request};
pub use verdict::{after_thinking, unfenced, without_thinking};

/// A valid check, with its pattern or schema compiled.
#[derive(Debug)]
pub struct CompiledCheck(Decider);

/// What a run produced.
pub struct Observed<'a> {
    pub reply: &'a Reply,
    pub latency_ms: u32,
    /// `None` is an unknown cost.
    pub cost: Option<Cost>,
}

#[derive(Debug)]
pub enum Step<'a> {
    Decided(CheckResult),
    /// Send [`Rubric::request`] to a judge, and give its answer to [`Rubric::conclude`].
    AskJudge(&'a Rubric),
}

impl CompiledCheck {
    pub fn evaluate(&self, observed: &Observed) -> Step<'_> {
        match &self.0 {
            Decider::Code(claim, condition) => Step::Decided(claim.result(condition.test(observed))),
            Decider::Judge(rubric) => Step::AskJudge(rubric),
        }
    }

    pub fn rubric(&self) -> Option<&Rubric> {
        match &self.0 {
            Decider::Code(..) => None,
            Decider::Judge(rubric) => Some(rubric),
        }
    }
}

/// The state of a run that has a reply.
pub fn run_state(results: &[CheckResult]) -> RunState {
    let any = |outcome| results.iter().any(|result| result.outcome == outcome);
    if results.is_empty() {
        RunState::Unscored
    } else if any(CheckOutcome::Failed) {
        RunState::Failed
    } else if any(CheckOutcome::Error) {
        RunState::CheckError
    } else {
        RunState::Passed
    }
}

#[derive(Debug)]
enum Decider {
    Code(Claim, Condition),
    Judge(Rubric),
}

/// What a check says about its condition.
#[derive(Debug)]
struct Claim {
    description: String,
    negated: bool,
}

/// Whether a condition holds, before any `not-`. The reason states what was seen, so it suits both.
#[derive(Debug, PartialEq)]
enum Finding {
    Decided { holds: bool, reason: String },
    Undecided(String),
}

impl Finding {
    fn new(holds: bool, reason: impl Into<String>) -> Self {
        Self::Decided { holds, reason: reason.into() }
    }
}

impl Claim {
    fn result(&self, finding: Finding) -> CheckResult {
        let (outcome, reason) = match finding {
            Finding::Decided { holds, reason } if holds != self.negated => (CheckOutcome::Passed, reason),
            Finding::Decided { reason, .. } => (CheckOutcome::Failed, reason),
            Finding::Undecided(reason) => (CheckOutcome::Error, reason),
        };
        CheckResult { description: self.description.clone(), outcome, reason, judge: None }
    }
}
