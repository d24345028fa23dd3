//! Replays: the plan, the batch and its runs.

use serde_json::Value;

use super::{BatchLogs, CandidateRef, ExternalEvidence, ScenarioRef, Tracking};
use crate::{
    ExperimentId, JobId, Money, RunId, Timestamp,
    checks::CheckResult,
    conversation::{Message, Protocol, Reply, Usage},
    jobs::Job,
    providers::ModelRef,
    usage::Cost,
};

pub const DEFAULT_CONCURRENCY: u32 = 8;
pub const MAX_CONCURRENCY: u32 = 256;
pub const MAX_BATCH_RUNS: u32 = 100_000;

keywords! {
    pub enum RunState as "run state" {
        /// Not sent yet. In a stopped batch, Resume sends it.
        Pending = "pending", "Not run";
        Passed = "passed", "Passed";
        Failed = "failed", "Failed";
        /// It has a reply and no checks.
        Unscored = "unscored", "Unscored";
        /// It has a reply and no failed check, but one could not be decided.
        CheckError = "check_error", "Check error";
        /// The call failed. That is not a failed check.
        Error = "error", "Error";
        /// It was under way when its batch was cancelled or its process stopped.
        Interrupted = "interrupted", "Interrupted";
    }
}

records! {
    #[serde(deny_unknown_fields)]
    pub struct Replay {
        pub experiment: ExperimentId,
        /// Every candidate unless set.
        pub candidates: Option<Vec<CandidateRef>>,
        /// Every scenario unless set, or `original` where there is none.
        pub scenarios: Option<Vec<ScenarioRef>>,
        /// Leaves out the baseline, which otherwise always runs.
        #[serde(default)]
        pub skip_baseline: bool,
        /// 1 unless set.
        pub repeats: Option<u32>,
        /// The model to call. Otherwise the request's own model at `provider`, or at the only provider.
        pub model: Option<ModelRef>,
        pub provider: Option<String>,
        /// Judges the rubrics that name no model. The replayed model unless set.
        pub judge: Option<ModelRef>,
        pub concurrency: Option<u32>,
        pub max_cost_usd: Option<Money>,
    }

    /// What a replay will do, before anything is spent.
    pub struct ReplayPlan {
        pub model: ModelRef,
        pub simulated: bool,
        pub runs: u32,
        pub judge_calls: u32,
        /// `None` when a model has no price.
        pub estimate: Option<CostEstimate>,
        pub cap_usd: Money,
        /// What the provider's protocol cannot carry, and other things to know first.
        pub notes: Vec<String>,
    }

    pub struct CostEstimate {
        pub low_usd: Money,
        pub high_usd: Money,
        /// What the range rests on, as a sentence.
        pub basis: String,
    }

    /// How many runs are in each [`RunState`].
    #[derive(Copy, Default)]
    pub struct RunCounts {
        pub pending: u32,
        pub passed: u32,
        pub failed: u32,
        pub unscored: u32,
        pub check_error: u32,
        pub error: u32,
        pub interrupted: u32,
    }

    /// Every run ever made of one candidate in one scenario. Models are never pooled.
    pub struct Summary {
        pub candidate: CandidateRef,
        pub scenario: ScenarioRef,
        pub model: ModelRef,
        pub simulated: bool,
        pub counts: RunCounts,
        /// Means over the runs that have a reply.
        pub mean_latency_ms: Option<u32>,
        /// `None` when any of those runs has an unknown cost.
        pub mean_cost_usd: Option<Money>,
    }

    /// The runs of one replay. Its ID is its job's.
    pub struct Batch {
        pub job: Job,
        pub experiment: ExperimentId,
        pub model: ModelRef,
        pub simulated: bool,
        pub candidates: u32,
        pub scenarios: u32,
        pub repeats: u32,
        pub counts: RunCounts,
        /// One for each observer of its runs.
        pub logs: Vec<BatchLogs>,
    }

    pub struct BatchPage {
        pub batches: Vec<Batch>,
        /// Pass it as `before` for the next page.
        pub next: Option<JobId>,
    }

    pub struct RunListing {
        pub id: RunId,
        pub batch: JobId,
        /// Its place in the batch, from 0.
        pub position: u32,
        pub candidate: CandidateRef,
        pub candidate_label: String,
        pub scenario: ScenarioRef,
        pub scenario_label: String,
        /// From 1.
        pub repeat: u32,
        pub state: RunState,
        pub simulated: bool,
        pub latency_ms: Option<u32>,
        pub cost: Option<Cost>,
        pub error: Option<String>,
        /// One for each observer of its provider.
        pub external_evidence: Vec<ExternalEvidence>,
    }

    pub struct RunPage {
        pub runs: Vec<RunListing>,
        /// Pass it as `from` for the next page.
        pub next: Option<u32>,
    }

    pub struct Run {
        pub listing: RunListing,
        pub experiment: ExperimentId,
        pub model: ModelRef,
        pub protocol: Protocol,
        /// The body that was sent to the provider.
        pub request: Value,
        /// The SHA-256 of those bytes.
        pub request_hash: String,
        /// What translation to the provider's protocol changed or could not carry.
        pub translation_notes: Vec<String>,
        /// The request as a timeline.
        pub messages: Vec<Message>,
        /// The body that came back: JSON, or the text of a stream.
        pub response: Option<String>,
        pub reply: Option<Reply>,
        pub http_status: Option<u16>,
        /// From the provider's request-ID header.
        pub provider_request_id: Option<String>,
        pub started_at: Option<Timestamp>,
        /// For a stream, the time to its first output.
        pub first_token_ms: Option<u32>,
        pub usage: Option<Usage>,
        pub checks: Vec<CheckResult>,
        pub tracking: Option<Tracking>,
    }
}

inputs! {
    pub struct PlanReplay(pub Replay);

    pub struct StartReplay(pub Replay);

    /// Newest first, 50 to a page.
    pub struct ListBatches {
        pub experiment: ExperimentId,
        pub before: Option<JobId>,
    }

    pub struct GetBatch {
        pub id: JobId,
    }

    /// Deletes its runs. The ledger keeps their cost.
    pub struct DeleteBatch {
        pub id: JobId,
    }

    /// In order, 200 to a page.
    pub struct ListRuns {
        pub batch: JobId,
        pub from: Option<u32>,
    }

    pub struct GetRun {
        pub id: RunId,
    }
}

impl Replay {
    /// A replay with every default.
    pub fn of(experiment: ExperimentId) -> Self {
        Self {
            experiment,
            candidates: None,
            scenarios: None,
            skip_baseline: false,
            repeats: None,
            model: None,
            provider: None,
            judge: None,
            concurrency: None,
            max_cost_usd: None,
        }
    }
}

impl RunState {
    pub fn has_reply(self) -> bool {
        matches!(self, Self::Passed | Self::Failed | Self::Unscored | Self::CheckError)
    }
}

impl RunCounts {
    pub fn get(mut self, state: RunState) -> u32 {
        *self.get_mut(state)
    }

    pub fn get_mut(&mut self, state: RunState) -> &mut u32 {
        match state {
            RunState::Pending => &mut self.pending,
            RunState::Passed => &mut self.passed,
            RunState::Failed => &mut self.failed,
            RunState::Unscored => &mut self.unscored,
            RunState::CheckError => &mut self.check_error,
            RunState::Error => &mut self.error,
            RunState::Interrupted => &mut self.interrupted,
        }
    }
}
