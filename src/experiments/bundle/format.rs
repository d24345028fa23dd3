//! The bundle file: an experiment's records, in lists that refer to each other by ID.
//!
//! Files of a released version must always import. Add a field as optional; anything else takes a new version.

use assay_model::{
    CandidateId, CommentId, ExperimentId, JobId, Money, ReplyId, Result, ReviewId, RunId, ScenarioId,
    ThreadId, Timestamp,
    conversation::Protocol,
    experiments::{ImportFormat, Provenance, ReviewKind, RunState, Snapshot},
    jobs::{JobKind, JobState},
    providers::ModelRef,
    usage::CostBasis,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::db::{Json, Param, Row, params};

pub const FORMAT: &str = "assay-bundle";
pub const VERSION: u32 = 1;

/// JSON that is carried as it is, however deep it nests.
pub type Raw = Json<Box<RawValue>>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bundle {
    pub format: String,
    pub version: u32,
    pub assay_version: String,
    pub exported_by: String,
    pub exported_at: Timestamp,
    pub experiment: Experiment,
    pub source: Source,
    pub candidates: Vec<Candidate>,
    pub scenarios: Vec<Scenario>,
    pub jobs: Vec<Job>,
    pub batches: Vec<Batch>,
    pub run_requests: Vec<RunRequest>,
    pub runs: Vec<Run>,
    pub run_outputs: Vec<RunOutput>,
    pub reviews: Vec<Review>,
    pub threads: Vec<Thread>,
    pub comments: Vec<Comment>,
    pub replies: Vec<Reply>,
    pub dispatches: Vec<Dispatch>,
    pub dispatch_output: Vec<DispatchOutput>,
}

/// A record whose fields are columns of one table.
pub trait Record: Sized {
    const COLUMNS: &'static [&'static str];

    fn read(row: &Row) -> Result<Self>;
    fn values(&self) -> Vec<Param>;
}

macro_rules! records {
    ($($name:ident { $($field:ident: $type:ty),+ $(; optional $($optional:ident: $inner:ty),+)? })+) => {$(
        #[derive(Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $(pub $field: $type,)+
            $($(
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $optional: Option<$inner>,
            )+)?
        }

        impl Record for $name {
            const COLUMNS: &'static [&'static str] = &[$(stringify!($field),)+ $($(stringify!($optional),)+)?];

            fn read(row: &Row) -> Result<Self> {
                Ok(Self {
                    $($field: row.get(stringify!($field))?,)+
                    $($($optional: row.optional(stringify!($optional))?,)+)?
                })
            }

            fn values(&self) -> Vec<Param> {
                params![$(self.$field,)+ $($(self.$optional,)+)?]
            }
        }
    )+};
}

records! {
    Experiment {
        id: ExperimentId, title: String, synthetic: bool, format: ImportFormat, protocol: Protocol,
        notes: Json<Vec<String>>, provenance: Json<Vec<Provenance>>, revision: u32, created_by: String,
        created_at: Timestamp;
        optional model: String, admin_only: bool
    }
    Source { request: Raw, original: String; optional response: String }
    Candidate {
        id: CandidateId, label: String, rationale: String, patch: Raw, edit_groups: Raw, revision: u32,
        created_by: String, created_at: Timestamp
    }
    Scenario { id: ScenarioId, label: String, patch: Raw, checks: Raw, created_by: String, created_at: Timestamp }
    Job {
        id: JobId, kind: JobKind, state: JobState, done: u32, total: u32, spent: Money, unpriced_calls: u32,
        cap: Money, cap_is_explicit: bool, cancel_requested: bool, created_by: String, created_at: Timestamp;
        optional message: String
    }
    Batch {
        id: JobId, model: ModelRef, protocol: Protocol, judge: ModelRef, repeats: u32, concurrency: u32;
        optional allowance_id: JobId, observers: Raw
    }
    RunRequest { batch_id: JobId, hash: String, notes: Json<Vec<String>>, body: String }
    Run {
        id: RunId, batch_id: JobId, position: u32, repetition: u32, request_hash: String, state: RunState,
        is_done: bool, simulated: bool;
        optional candidate_id: CandidateId, scenario_id: ScenarioId, next_rubric: u32, finished_at: Timestamp,
        latency_ms: u32, output_tokens: u64, cost: Money, cost_basis: CostBasis, error: String,
        external_evidence: Raw
    }
    RunOutput {
        run_id: RunId, started_at: Timestamp, checks: Raw;
        optional first_token_ms: u32, http_status: u16, provider_request_id: String, reply: Raw, response: String,
        tracking: Raw
    }
    Review { id: ReviewId, kind: ReviewKind, summary: String, created_by: String, created_at: Timestamp }
    Thread { id: ThreadId, snapshot: Json<Snapshot>, resolved: bool }
    Comment {
        id: CommentId, thread_id: ThreadId, review_id: ReviewId, position: u32, body: String, keeps_snapshot: bool,
        created_by: String, created_at: Timestamp
    }
    Reply {
        id: ReplyId, review_id: ReviewId, body: String, by_agent: bool, created_by: String, created_at: Timestamp;
        optional comment_index: u32
    }
    Dispatch { id: JobId, review_id: ReviewId, agent: String; optional exit_code: i64 }
    DispatchOutput { dispatch_id: JobId, position: u32, is_stderr: bool, body: String }
}
