//! Traffic: totals over time, and the requests that the gateway served.

use crate::{
    CallId, KeyId, Money, Timestamp,
    conversation::{Message, Protocol, Reply, Usage},
    policy::TaskKind,
    providers::ModelRef,
    usage::{CallState, Cost, Purpose},
};

keywords! {
    #[derive(Default)]
    pub enum Window as "period" {
        Hour = "1h", "Last hour";
        #[default]
        Day = "24h", "Last 24 hours";
        Week = "7d", "Last 7 days";
        Month = "30d", "Last 30 days";
    }
}

keywords! {
    #[derive(Default)]
    pub enum Breakdown as "breakdown" {
        #[default]
        Model = "model", "Model";
        Key = "key", "Key";
        Purpose = "purpose", "Purpose";
    }
}

records! {
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct TrafficFilter {
        pub window: Window,
        pub key: Option<KeyId>,
        pub model: Option<ModelRef>,
        pub purpose: Option<Purpose>,
    }

    /// A request is what a client asked of the gateway, or else a call that Assay made by itself.
    #[derive(Default)]
    pub struct Figures {
        pub requests: u64,
        /// Requests that ended in an error. One that its client left is not an error.
        pub errors: u64,
        /// The known costs of every attempt.
        pub cost_usd: Money,
        /// Calls whose cost is unknown, and so is not in `cost_usd`.
        pub unpriced_calls: u64,
        /// Calls whose cost in `cost_usd` is an estimate or a reservation.
        pub estimated_calls: u64,
        /// Of the requests that were answered.
        pub latency: Option<Percentiles>,
        /// Of the streams that were answered.
        pub first_token: Option<Percentiles>,
        pub simulated: bool,
    }

    /// Each is within about 3% of the exact figure.
    #[derive(Copy)]
    pub struct Percentiles {
        pub median_ms: u32,
        pub p95_ms: u32,
    }

    /// A key, a model or a purpose.
    #[derive(Eq, PartialOrd, Ord)]
    pub struct Facet {
        pub label: String,
        /// What a filter takes to select it. Empty where there is none.
        pub value: String,
    }

    pub struct Series {
        pub facet: Facet,
        pub total: Figures,
        /// One for each step.
        pub points: Vec<Figures>,
    }

    pub struct Traffic {
        pub start: Timestamp,
        pub step_ms: u32,
        pub total: Figures,
        /// The busiest first. Where there are more than six, the sixth holds all the rest.
        pub series: Vec<Series>,
        /// Every key, model or purpose, the busiest first.
        pub breakdown: Vec<(Facet, Figures)>,
        /// Those with traffic in the period, whatever the filter.
        pub keys: Vec<Facet>,
        pub models: Vec<Facet>,
    }

    /// What the scanner found in a request. It says where, never what.
    pub struct Findings {
        pub high: u32,
        pub heuristic: u32,
        pub types: Vec<String>,
        /// Up to 20 JSON Pointers.
        pub paths: Vec<String>,
        /// The request was too large for the counts to be complete.
        pub incomplete: bool,
    }

    /// One model that a request was sent to, or that was passed over.
    pub struct Attempt {
        pub model: ModelRef,
        /// What came of it, where that is not simply an answer.
        pub note: Option<String>,
        /// `None` for a model that was passed over.
        pub call: Option<LedgerCall>,
    }

    pub struct LedgerCall {
        pub purpose: Purpose,
        pub state: CallState,
        pub simulated: bool,
        pub http_status: Option<u16>,
        pub cost: Option<Cost>,
        pub usage: Option<Usage>,
        pub latency_ms: Option<u32>,
        pub first_token_ms: Option<u32>,
    }

    pub struct ServedRequest {
        /// Also in its response's `x-request-id`.
        pub id: CallId,
        pub created_at: Timestamp,
        pub key: Facet,
        pub protocol: Protocol,
        /// The model, route or alias that the client named.
        pub asked: String,
        pub task: Option<TaskKind>,
        /// The model that answered, or the last that was tried.
        pub model: Option<ModelRef>,
        /// Why that model.
        pub reason: Option<String>,
        /// The HTTP status, or the error's own within a stream. 499 if the client left.
        pub status: u16,
        pub error: Option<String>,
        pub latency_ms: u32,
        pub first_token_ms: Option<u32>,
        /// Of all its calls. `None` when the cost of one is unknown.
        pub cost_usd: Option<Money>,
        pub attempts: Vec<Attempt>,
        pub findings: Option<Findings>,
        /// What was changed, lost in translation, or not kept.
        pub notes: Vec<String>,
        /// Set while its text is kept.
        pub text_expires_at: Option<Timestamp>,
    }

    pub struct RequestPage {
        pub requests: Vec<ServedRequest>,
        /// Pass it as `before` for the next page.
        pub next: Option<CallId>,
    }

    pub struct RequestText {
        pub messages: Vec<Message>,
        pub reply: Option<Reply>,
        /// What the client was told in place of a reply.
        pub error: Option<String>,
    }
}

/// The status of a request whose client left before its end.
pub const CLIENT_LEFT: u16 = 499;

inputs! {
    #[derive(Default)]
    #[serde(default)]
    pub struct GetTraffic {
        pub filter: TrafficFilter,
        pub by: Breakdown,
    }

    /// Newest first, 50 to a page.
    #[derive(Default)]
    #[serde(default)]
    pub struct ListRequests {
        pub filter: TrafficFilter,
        pub errors_only: bool,
        pub kept_only: bool,
        pub before: Option<CallId>,
    }

    pub struct GetRequest {
        pub id: CallId,
    }

    pub struct GetRequestText {
        pub id: CallId,
    }

    pub struct DeleteRequestText {
        pub id: CallId,
    }

    /// The experiment is for administrators only, and outlives the text's retention period.
    pub struct OpenRequest {
        pub id: CallId,
        pub confirmed: bool,
    }
}
