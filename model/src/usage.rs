//! What the ledger says was spent.

use crate::{Money, Timestamp, providers::ModelRef};

keywords! {
    /// What a call's cost rests on.
    pub enum CostBasis as "cost basis" {
        Reported = "reported", "Reported by the provider";
        Usage = "usage", "Reported tokens at the model's prices";
        /// The provider gave no usage, so tokens were estimated from the text.
        Estimated = "estimated", "Estimated from the text";
        /// The call's end was never seen, so it keeps the most that it could have cost.
        Reserved = "reserved", "The most that it could have cost";
    }
}

keywords! {
    pub enum CallState as "call state" {
        /// Committed before dispatch. Until the call settles, it costs the most that it can.
        Reserved = "reserved", "Under way";
        Completed = "completed", "Completed";
        /// Never reached a model: turned away, or never sent. Only this state is safe to repeat.
        Refused = "refused", "Refused";
        Failed = "failed", "Failed";
        Cancelled = "cancelled", "Cancelled";
        /// Its process stopped before it settled.
        Interrupted = "interrupted", "Interrupted";
    }
}

keywords! {
    /// What a call was made for.
    pub enum Purpose as "purpose" {
        Gateway = "gateway", "Gateway";
        Embedding = "embedding", "Embeddings";
        /// A cascade's second call to a tier.
        Agreement = "agreement", "Agreement check";
        /// Of a conversation's old turns, to shrink it.
        Summary = "summary", "Summary";
        Shadow = "shadow", "Shadow replay";
        Lab = "lab", "Lab";
        Replay = "replay", "Replay";
        Judge = "judge", "Judge";
        Task = "task", "Pipeline task";
        Planner = "planner", "Planner";
    }
}

records! {
    #[derive(Copy)]
    pub struct Cost {
        pub usd: Money,
        pub basis: CostBasis,
    }

    #[derive(Default)]
    pub struct UsageTotals {
        /// Calls that may have reached a model. Refused attempts are counted apart.
        pub calls: u64,
        /// The known costs. `None` when there are calls and none has a known cost.
        pub cost_usd: Option<Money>,
        /// Calls whose cost is unknown, and so is not in `cost_usd`.
        pub unpriced_calls: u64,
        /// Calls whose cost in `cost_usd` is an estimate or a reservation.
        pub estimated_calls: u64,
        pub failed_calls: u64,
        pub refused_attempts: u64,
        pub input_tokens: u64,
        pub output_tokens: u64,
    }

    pub struct ModelUsage {
        pub model: ModelRef,
        pub simulated: bool,
        pub totals: UsageTotals,
    }

    /// The first figures are the sums of `models`, without the demo's built-in simulator.
    pub struct UsageReport {
        pub calls: u64,
        pub cost_usd: Option<Money>,
        pub unpriced_calls: u64,
        pub estimated_calls: u64,
        pub input_tokens: u64,
        pub output_tokens: u64,
        /// Calls of labs that are not yet rated. No other figure counts them until then.
        pub blind_calls: u64,
        pub models: Vec<ModelUsage>,
    }
}

inputs! {
    #[derive(Default)]
    pub struct GetUsage {
        pub since: Option<Timestamp>,
    }
}
