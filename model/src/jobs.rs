//! Background work: its state and progress. `GET /events/jobs/{id}` streams [`Job`] as it changes.

use crate::{JobId, Money, Timestamp};

/// A job's spending cap unless one is set.
pub const DEFAULT_CAP: Money = Money::dollars(5);

keywords! {
    pub enum JobKind as "job kind" {
        Replay = "replay", "Replay";
        Agent = "agent", "Agent";
        Pipeline = "pipeline", "Pipeline run";
    }
}

keywords! {
    pub enum JobState as "job state" {
        Queued = "queued", "Queued";
        Running = "running", "Running";
        Completed = "completed", "Completed";
        Cancelled = "cancelled", "Cancelled";
        CapReached = "cap_reached", "Stopped at its cap";
        /// The process that ran it stopped.
        Interrupted = "interrupted", "Interrupted";
        Failed = "failed", "Failed";
    }
}

records! {
    pub struct Job {
        pub id: JobId,
        pub kind: JobKind,
        pub state: JobState,
        pub done: u32,
        pub total: u32,
        /// The known costs of its calls so far.
        pub spent_usd: Money,
        /// Calls whose cost is unknown. With any, `spent_usd` is only a lower bound.
        pub unpriced_calls: u32,
        pub cap_usd: Money,
        /// The cap was set by the user, so a model without a price is refused.
        pub cap_is_explicit: bool,
        pub cancel_requested: bool,
        /// It came in a bundle. It was paid for elsewhere, and cannot be resumed.
        pub is_imported: bool,
        /// Why it stopped early.
        pub message: Option<String>,
        pub created_by: String,
        pub created_at: Timestamp,
    }
}

inputs! {
    pub struct GetJob {
        pub id: JobId,
    }

    pub struct CancelJob {
        pub id: JobId,
    }

    /// Runs what is left, and what was refused at no cost. Nothing that may have reached a model is sent again.
    pub struct ResumeJob {
        pub id: JobId,
        /// A new cap for the whole job, including what it has spent.
        pub max_cost_usd: Option<Money>,
    }
}

impl JobState {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

impl Job {
    pub fn can_resume(&self) -> bool {
        self.kind != JobKind::Agent && !self.is_imported && !self.state.is_active() && self.done < self.total
    }
}
