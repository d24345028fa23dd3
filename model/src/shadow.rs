//! Shadow evaluation: sampled traffic is replayed on other models, and a judge compares the answers.

use std::collections::BTreeMap;

use crate::{
    CallId, MatchId, Money, Timestamp,
    conversation::{Message, Reply},
    policy::TaskKind,
    providers::ModelRef,
};

keywords! {
    /// A candidate's match against the production answer. Only the first three are rated.
    pub enum MatchOutcome as "outcome" {
        Win = "win", "Won";
        Loss = "loss", "Lost";
        Tie = "tie", "Tied";
        Running = "running", "Under way";
        SameModel = "same_model", "Same model";
        CandidateTruncated = "candidate_truncated", "Candidate cut off";
        CandidateFailed = "candidate_failed", "Candidate failed";
        JudgeFailed = "judge_failed", "No valid verdict";
        OwnMatch = "own_match", "The judge is a contestant";
        TooLarge = "too_large", "Too large to judge";
        Secret = "secret", "Answer held a secret";
        Interrupted = "interrupted", "Interrupted";
    }
}

macro_rules! limits {
    ($($name:ident = $default:literal, up to $most:literal, $label:literal;)+) => {
        records! {
            #[derive(Copy)]
            #[serde(default, deny_unknown_fields)]
            pub struct ShadowLimits {
                $(#[doc = $label] pub $name: u32,)+
            }
        }

        impl Default for ShadowLimits {
            fn default() -> Self {
                Self { $($name: $default,)+ }
            }
        }

        impl ShadowLimits {
            /// Each limit's name, label and highest value, with its place.
            pub fn fields(&mut self) -> Vec<(&'static str, &'static str, u32, &mut u32)> {
                vec![$((stringify!($name), $label, $most, &mut self.$name)),+]
            }
        }
    };
}

limits! {
    replays_per_run = 3, up to 20, "Replays in a run";
    replays_per_day = 50, up to 500, "Replays in a day";
    request_kib = 64, up to 1024, "Largest request, KiB";
    answer_kib = 32, up to 512, "Largest answer, KiB";
    replay_min_tokens = 1024, up to 65536, "Lowest replay limit, tokens";
    replay_max_tokens = 8192, up to 65536, "Highest replay limit, tokens";
    judge_system_kib = 8, up to 256, "Judge's system text, KiB";
    judge_messages = 8, up to 200, "Judge's messages";
    judge_messages_kib = 24, up to 1024, "Judge's messages, KiB";
    judge_payload_kib = 64, up to 2048, "Judge's whole view, KiB";
    judge_output_tokens = 1024, up to 16384, "Judge's answer, tokens";
    sample_days = 7, up to 90, "Days to keep samples";
    max_samples = 2000, up to 20000, "Samples kept";
    result_days = 90, up to 365, "Days to keep results";
    max_results = 10000, up to 100000, "Results kept";
}

records! {
    #[serde(default, deny_unknown_fields)]
    pub struct ShadowSettings {
        pub enabled: bool,
        /// Up to 8 for each task.
        pub candidates: BTreeMap<TaskKind, Vec<ModelRef>>,
        /// A model, an alias, or an auto or free route.
        pub judge: String,
        pub daily_budget_usd: Option<Money>,
        pub monthly_budget_usd: Option<Money>,
        /// The providers that were confirmed. Sampled text goes to no other.
        pub recipients: Vec<String>,
        pub limits: ShadowLimits,
    }

    /// Since this process started. They are diagnostics, and do not add up exactly.
    #[derive(Default, Copy)]
    pub struct SamplingCounters {
        pub eligible: u64,
        pub sampled: u64,
        pub skipped_rate: u64,
        pub skipped_secret: u64,
        pub skipped_oversize: u64,
        pub skipped_queue_full: u64,
        pub skipped_error: u64,
    }

    pub struct ShadowRun {
        pub started_at: Timestamp,
        pub is_active: bool,
        pub replays: u32,
        pub spent_usd: Money,
        /// Why it ended, and any candidate that could not be called.
        pub message: String,
    }

    pub struct Evaluation {
        pub settings: ShadowSettings,
        pub revision: u32,
        pub counters: SamplingCounters,
        /// Keys with a shadow evaluation rate above zero.
        pub sampling_keys: u32,
        pub samples: u32,
        pub replays_today: u32,
        pub spent_today_usd: Money,
        pub latest_run: Option<ShadowRun>,
    }

    pub struct Recipient {
        pub provider: String,
        pub candidates: Vec<String>,
        pub judges: Vec<String>,
    }

    pub struct EvaluationPlan {
        pub recipients: Vec<Recipient>,
        /// Of one candidate's answer and two verdicts, at the kept samples' mean size. `None` if a price is missing.
        pub replay_cost_usd: Option<Money>,
        /// Twice a full day's estimate, with room for the largest reservation.
        pub proposed_daily_budget_usd: Option<Money>,
        pub unpriced: Vec<ModelRef>,
    }

    pub struct Sample {
        /// The ID of the gateway's request.
        pub id: CallId,
        pub created_at: Timestamp,
        pub expires_at: Timestamp,
        pub key: String,
        pub route: String,
        pub task: TaskKind,
        pub model: ModelRef,
        pub request_bytes: u32,
        pub answer_bytes: u32,
        pub simulated: bool,
        pub matches: Vec<SampleMatch>,
    }

    pub struct SampleMatch {
        pub id: MatchId,
        pub candidate: ModelRef,
        pub outcome: MatchOutcome,
        pub judge: Option<ModelRef>,
        pub note: Option<String>,
    }

    pub struct SamplePage {
        pub samples: Vec<Sample>,
        /// Pass it as `before` for the next page.
        pub next: Option<CallId>,
    }

    pub struct SampleText {
        pub messages: Vec<Message>,
        pub answer: Reply,
        pub candidates: Vec<CandidateAnswer>,
    }

    pub struct CandidateAnswer {
        pub model: ModelRef,
        pub answer: Reply,
        /// The judge's.
        pub reasons: Vec<String>,
    }
}

inputs! {
    pub struct GetEvaluation {}

    pub struct PlanEvaluation {
        pub settings: ShadowSettings,
    }

    /// To enable it, `recipients` must hold every provider that `plan_evaluation` lists.
    pub struct SaveEvaluation {
        pub revision: u32,
        pub settings: ShadowSettings,
    }

    pub struct RunEvaluation {}

    pub struct StopEvaluation {}

    /// The day's allowance, the counters and the policy's versions stay.
    pub struct PurgeEvaluation {
        pub confirmed: bool,
    }

    /// Newest first, 50 to a page.
    #[derive(Default)]
    pub struct ListSamples {
        pub before: Option<CallId>,
    }

    pub struct GetSample {
        pub id: CallId,
    }

    pub struct GetSampleText {
        pub id: CallId,
    }

    pub struct DeleteSample {
        pub id: CallId,
    }
}

impl Default for ShadowSettings {
    fn default() -> Self {
        Self {
            enabled: false,
            candidates: BTreeMap::new(),
            judge: "free:json".to_owned(),
            daily_budget_usd: None,
            monthly_budget_usd: None,
            recipients: Vec::new(),
            limits: ShadowLimits::default(),
        }
    }
}

impl MatchOutcome {
    /// The candidate's points, for a match that is rated.
    pub fn score(self) -> Option<f64> {
        match self {
            Self::Win => Some(1.0),
            Self::Tie => Some(0.5),
            Self::Loss => Some(0.0),
            _ => None,
        }
    }
}

impl SamplingCounters {
    pub fn named(self) -> [(&'static str, u64); 7] {
        [
            ("eligible", self.eligible),
            ("sampled", self.sampled),
            ("skipped_rate", self.skipped_rate),
            ("skipped_secret", self.skipped_secret),
            ("skipped_oversize", self.skipped_oversize),
            ("skipped_queue_full", self.skipped_queue_full),
            ("skipped_error", self.skipped_error),
        ]
    }
}
