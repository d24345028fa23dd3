//! The model league: ratings by task, the audit of its judge, and proposals for the policy.

use std::collections::BTreeMap;

use crate::{
    MatchId, Money, Timestamp,
    conversation::{Message, Part},
    policy::TaskKind,
    providers::ModelRef,
    shadow::{MatchOutcome, SamplingCounters},
};

/// A model's score changes only with this many new comparisons in the task.
pub const MIN_COMPARISONS: u32 = 20;

keywords! {
    pub enum Winner as "winner" {
        Left = "left", "Left";
        Right = "right", "Right";
        Tie = "tie", "Tie";
    }
}

records! {
    /// With its 95% interval.
    #[derive(Copy)]
    pub struct Estimate {
        pub value: f64,
        pub low: f64,
        pub high: f64,
    }

    pub struct Rating {
        pub model: String,
        /// Bradley-Terry, on Elo's scale. Its group's mean is 1500.
        pub rating: f64,
        /// The 95% interval. It is unknown while all of the model's votes are on one prompt.
        pub low: Option<f64>,
        pub high: Option<f64>,
        /// Sequential, from 1500 with K = 32, so it depends on the order.
        pub elo: f64,
        pub wins: u32,
        pub losses: u32,
        pub ties: u32,
        /// From 1, the largest first. No match connects two groups, so their ratings cannot be compared.
        pub group: u32,
    }

    pub struct VoteRatings {
        pub ratings: Vec<Rating>,
        pub votes: u64,
        /// What the intervals are clustered by. A vote without a prompt counts as one.
        pub prompts: u64,
        pub groups: u32,
        /// Votes with one model on both sides, which say nothing.
        pub skipped: u64,
    }

    pub struct Standing {
        pub model: ModelRef,
        /// `None` for a model without a judged match.
        pub rating: Option<Rating>,
        /// By the judge, with a tie as half.
        pub win_rate: Option<Estimate>,
        /// The same, corrected by the audit's votes. It needs five on this model's matches.
        pub audited_win_rate: Option<Estimate>,
        pub audited: u32,
        pub median_latency_ms: Option<u32>,
        /// Of one answer, over those whose cost is known.
        pub mean_cost_usd: Option<Money>,
        /// No other model in its group is rated higher at the same cost or less.
        pub is_on_frontier: bool,
        /// How often it was called as a candidate, which the next two are out of.
        pub replays: u32,
        pub failed: u32,
        pub truncated: u32,
        /// The share of drawn traffic that limits, secrets and media kept out of its rating.
        pub left_out: f64,
    }

    /// Two models' matches with each other.
    pub struct HeadToHead {
        pub model: ModelRef,
        pub opponent: ModelRef,
        pub wins: u32,
        pub losses: u32,
        pub ties: u32,
    }

    /// One task's matches. Simulated ones have a board of their own.
    pub struct Board {
        pub task: TaskKind,
        pub simulated: bool,
        /// By group, then by rating.
        pub standings: Vec<Standing>,
        pub pairs: Vec<HeadToHead>,
        pub outcomes: BTreeMap<MatchOutcome, u32>,
    }

    /// A share, with how many cases it rests on.
    #[derive(Copy)]
    pub struct Share {
        pub estimate: Estimate,
        pub of: u32,
    }

    pub struct JudgeReport {
        pub judge: ModelRef,
        pub simulated: bool,
        pub pairs: u32,
        /// Audited pairs on which the judge and the vote had the same outcome.
        pub agreement: Option<Share>,
        /// Pairs with the same verdict in both orders.
        pub consistency: Option<Share>,
        /// Single verdicts for the answer that came first, without ties. Half is no bias.
        pub prefers_first: Option<Share>,
        /// Decided pairs that the longer answer won, by the judge and by the votes.
        pub prefers_longer: Option<Share>,
        pub votes_prefer_longer: Option<Share>,
    }

    pub struct League {
        pub boards: Vec<Board>,
        pub judges: Vec<JudgeReport>,
        pub counters: SamplingCounters,
    }

    pub struct AuditPair {
        pub id: MatchId,
        pub task: TaskKind,
        pub messages: Vec<Message>,
        pub left: Vec<Part>,
        pub right: Vec<Part>,
    }

    pub struct AuditDraw {
        /// It stays the same until it has a vote, so that nobody picks their pairs.
        pub pair: Option<AuditPair>,
        pub waiting: u32,
        pub voted: u32,
    }

    pub struct ScoreChange {
        pub task: TaskKind,
        pub model: ModelRef,
        pub from: Option<u8>,
        pub to: u8,
        pub rating: f64,
        pub comparisons: u32,
        pub simulated: bool,
    }

    pub struct HeldBack {
        pub task: TaskKind,
        pub model: ModelRef,
        pub from: Option<u8>,
        /// What the formula gives, where it applies.
        pub to: Option<u8>,
        pub reason: String,
        /// About how many would settle it, if the ratings so far are right.
        pub more_comparisons: Option<u32>,
        pub more_cost_usd: Option<Money>,
    }

    pub struct Application {
        /// The version of the policy that it made.
        pub version: u32,
        pub changes: Vec<ScoreChange>,
        pub created_by: String,
        pub created_at: Timestamp,
        pub is_rolled_back: bool,
    }

    pub struct Proposal {
        /// A digest of the policy and the changes.
        pub revision: String,
        pub policy_version: u32,
        pub changes: Vec<ScoreChange>,
        pub held_back: Vec<HeldBack>,
        /// About the order of auto routes, which never changes by itself.
        pub suggestions: Vec<String>,
        /// Newest first.
        pub applied: Vec<Application>,
    }
}

inputs! {
    pub struct GetLeague {}

    pub struct DrawAudit {}

    pub struct VoteAudit {
        pub id: MatchId,
        pub winner: Winner,
    }

    pub struct ProposeUpdate {}

    pub struct ApplyProposal {
        pub revision: String,
        pub confirmed: bool,
    }

    /// Puts its scores back, as a new version. Its evidence then counts as unapplied.
    pub struct RollBack {
        pub version: u32,
    }
}

impl Rating {
    pub fn comparisons(&self) -> u32 {
        self.wins + self.losses + self.ties
    }
}
