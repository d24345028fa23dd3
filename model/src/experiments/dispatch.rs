//! Sending a review to the coding agent that this machine's command line has configured.

use crate::{ExperimentId, JobId, Money, ReviewId, jobs::Job};

records! {
    pub struct AgentState {
        /// `Codex`, `Claude Code` or a command's program. `None` until `assay agent configure` is run.
        pub name: Option<String>,
        /// Only administrators may, unless the agent was configured with `--members`.
        pub may_dispatch: bool,
    }

    /// One run of the agent. That it completed says only that its process exited with 0.
    pub struct Dispatch {
        /// Its cap and spending are those of the agent's replays together; what the agent's own model
        /// costs does not pass through Assay. `cancel_job` ends its processes.
        pub job: Job,
        pub review: ReviewId,
        pub agent: String,
        pub exit_code: Option<i64>,
        /// The batches that the agent started, oldest first. They hold the evidence.
        pub batches: Vec<JobId>,
    }

    pub struct OutputChunk {
        pub is_stderr: bool,
        /// Whole lines, without credentials or terminal control codes.
        pub text: String,
    }

    pub struct DispatchOutput {
        pub chunks: Vec<OutputChunk>,
        /// Pass it as `from` for what follows.
        pub next: u32,
        /// Nothing will follow.
        pub is_complete: bool,
    }
}

inputs! {
    pub struct GetAgent {}

    pub struct DispatchReview {
        pub experiment: ExperimentId,
        pub review: ReviewId,
        /// What the agent's replays may cost together. $5 unless set.
        pub max_cost_usd: Option<Money>,
    }

    pub struct GetDispatchOutput {
        pub id: JobId,
        #[serde(default)]
        pub from: u32,
    }
}
