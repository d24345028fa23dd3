//! What a coding agent may do, and how much it may spend.

use assay_model::{
    Error, ErrorKind, ExperimentId, JobId, Money, Result, experiments::ReviewKind, operations::Access,
};

use crate::{Context, calls::Cap, support::new_id};

#[derive(Clone, Copy)]
pub struct Mandate {
    /// The dispatch, or an ID for the MCP session. The agent's batches are recorded under it.
    pub id: JobId,
    /// Bounds those batches together.
    pub allowance: Cap,
    /// Set for an agent that a review was sent to.
    pub assignment: Option<Assignment>,
}

#[derive(Clone, Copy)]
pub struct Assignment {
    pub experiment: ExperimentId,
    pub kind: ReviewKind,
    /// Its dispatch was cancelled or has ended, and this is a process that it left behind.
    pub is_over: bool,
}

impl Mandate {
    /// For an agent that a person works with directly.
    pub fn session(max_cost: Option<Money>) -> Self {
        Self { id: new_id(), allowance: Cap::new(max_cost), assignment: None }
    }
}

impl Context {
    /// Refuses, for an agent with a review to answer, each operation that is not declared open to it.
    pub fn allow(&self, access: Access) -> Result<()> {
        if self.assignment().is_some() && !matches!(access, Access::Reader | Access::Agent) {
            return Err(refusal(
                "an agent that answers a review cannot do this; it can read and reply, and where changes \
                 were requested, add candidates, scenarios and replays",
            ));
        }
        access.check(self.role())
    }

    pub fn allow_replies_in(&self, experiment: ExperimentId) -> Result<()> {
        match self.assignment() {
            Some(own) if own.experiment != experiment => Err(refusal(&format!(
                "this agent was sent a review of the experiment {}, and can only read others",
                own.experiment
            ))),
            _ => Ok(()),
        }
    }

    /// For candidates, scenarios and replays.
    pub fn allow_changes_to(&self, experiment: ExperimentId) -> Result<()> {
        match self.assignment() {
            Some(Assignment { kind: ReviewKind::Comment, .. }) => Err(refusal(
                "this review asks for an explanation only, so its agent cannot add candidates or scenarios, \
                 or replay; answer with `assay review reply`, and say there what you would change",
            )),
            Some(Assignment { is_over: true, .. }) => Err(refusal(
                "the dispatch that this agent belongs to has ended, so it can change nothing more",
            )),
            _ => self.allow_replies_in(experiment),
        }
    }

    fn assignment(&self) -> Option<Assignment> {
        self.mandate?.assignment
    }
}

pub fn refusal(message: &str) -> Error {
    Error::new(ErrorKind::Forbidden, message)
}
