//! The blind lab: a few models answer one conversation, and are rated before they are named.

use crate::{ExperimentId, LabId, Money, Timestamp, conversation::Message, providers::ModelRef};

pub const LAB_OUTPUT_TOKENS: u32 = 2_048;
/// For each administrator.
pub const MAX_LAB_REPORTS: u32 = 100;
/// In milliseconds.
pub const UNSAVED_LAB_LIFETIME: i64 = Timestamp::DAY;

keywords! {
    pub enum Effort as "effort" {
        None = "none", "None";
        Minimal = "minimal", "Minimal";
        Low = "low", "Low";
        Medium = "medium", "Medium";
        High = "high", "High";
        Xhigh = "xhigh", "Extra high";
        Max = "max", "Max";
    }
}

keywords! {
    pub enum TrialState as "trial state" {
        Queued = "queued", "Waiting";
        Running = "running", "Writing";
        Completed = "completed", "Completed";
        /// It reached the output limit, or its stream died.
        Interrupted = "interrupted", "Cut off";
        Failed = "failed", "Failed";
        Cancelled = "cancelled", "Stopped";
    }
}

records! {
    #[serde(rename_all = "snake_case", deny_unknown_fields)]
    pub enum LabCase {
        /// The ID of a built-in, synthetic conversation.
        Scene(String),
        Prompt { system: String, user: String },
        /// Its baseline request.
        Experiment(ExperimentId),
    }

    #[serde(deny_unknown_fields)]
    pub struct LabSetup {
        /// 2 to 4. A route or an alias is pinned to its first model.
        pub routes: Vec<String>,
        pub case: LabCase,
        /// Each model's own default unless set.
        pub effort: Option<Effort>,
        /// 1 to 3 for each route.
        pub runs: u32,
        /// $5 unless set.
        pub max_cost_usd: Option<Money>,
    }

    pub struct LabPlan {
        /// The conversation's title.
        pub case: String,
        /// What each route is pinned to.
        pub models: Vec<ModelRef>,
        pub attempts: u32,
        /// With every answer at the output limit, of the models that have a price.
        pub most_cost_usd: Money,
        pub unpriced: Vec<ModelRef>,
        pub cap_usd: Money,
    }

    pub struct Scene {
        pub id: String,
        pub title: String,
        pub about: String,
    }

    /// Until `report` is set, nothing in it tells the models apart.
    pub struct Lab {
        pub id: LabId,
        pub created_at: Timestamp,
        pub case: String,
        pub criteria: Vec<String>,
        /// Empty once the ratings are given.
        pub conversation: Vec<Message>,
        pub trials: Vec<Trial>,
        pub report: Option<LabReport>,
        /// Otherwise it is deleted after a day.
        pub is_saved: bool,
    }

    /// `GET /events/labs/{id}/{label}` runs it, once, and streams [`TrialEvent`].
    pub struct Trial {
        pub label: String,
        pub state: TrialState,
    }

    /// The answer so far is its first `keep` bytes as they were, and then `add`.
    pub struct TrialEvent {
        pub keep: usize,
        pub add: String,
        pub state: TrialState,
    }

    #[serde(deny_unknown_fields)]
    pub struct TrialRating {
        pub label: String,
        /// From 1 to 5, one for each criterion.
        pub scores: Vec<u8>,
        /// As the client saw it.
        pub first_visible_ms: Option<u32>,
    }

    /// Ratings and numbers, never text.
    pub struct LabReport {
        pub id: LabId,
        pub created_at: Timestamp,
        pub case: String,
        pub effort: Option<Effort>,
        pub criteria: Vec<String>,
        /// The best rated first.
        pub models: Vec<LabStanding>,
        pub measurements: Vec<Measurement>,
    }

    pub struct LabStanding {
        pub model: ModelRef,
        pub rated: u32,
        pub failed: u32,
        /// The mean over criteria and runs, with the lowest and highest run's.
        pub rating: Option<(f64, f64, f64)>,
        /// The mean for each criterion. Empty if no answer was rated.
        pub scores: Vec<f64>,
    }

    pub struct Measurement {
        pub label: String,
        pub model: ModelRef,
        pub state: TrialState,
        pub scores: Vec<u8>,
        pub first_visible_ms: Option<u32>,
        pub figures: TrialFigures,
    }

    #[derive(Default)]
    pub struct TrialFigures {
        pub duration_ms: Option<u32>,
        /// As the provider reported them, which may include reasoning.
        pub output_tokens: Option<u64>,
        /// Those tokens, over the time from the first output to the last. Never an estimate.
        pub tokens_per_second: Option<f64>,
        pub cost_usd: Option<Money>,
        pub error: Option<String>,
        pub simulated: bool,
    }

    pub struct LabListing {
        pub id: LabId,
        pub created_at: Timestamp,
        pub case: String,
        pub is_saved: bool,
        /// The best rated first. Empty until the ratings are given.
        pub models: Vec<ModelRef>,
    }

    pub struct LabList {
        pub scenes: Vec<Scene>,
        pub labs: Vec<LabListing>,
    }
}

inputs! {
    pub struct ListLabs {}

    pub struct PlanLab {
        pub setup: LabSetup,
    }

    pub struct StartLab {
        pub setup: LabSetup,
        pub confirmed: bool,
    }

    pub struct GetLab {
        pub id: LabId,
    }

    pub struct StopLab {
        pub id: LabId,
    }

    /// The ratings are final.
    pub struct RevealLab {
        pub id: LabId,
        pub ratings: Vec<TrialRating>,
    }

    pub struct SaveLab {
        pub id: LabId,
    }

    pub struct DeleteLab {
        pub id: LabId,
    }
}

impl TrialState {
    pub fn is_over(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }

    /// A failure has nothing to rate, and a stop is not the model's doing.
    pub fn needs_rating(self) -> bool {
        matches!(self, Self::Completed | Self::Interrupted)
    }
}
