//! Admission and settlement. A ticket is the right to make one call, and settles when it is dropped.

use std::{sync::Arc, time::Instant};

use assay_model::{
    CallId, Error, Money,
    conversation::Usage,
    providers::Prices,
    usage::{CallState, Cost, CostBasis},
};
use tokio::sync::OwnedSemaphorePermit;

use super::{
    Budget, Call, Calls,
    budget::Reservation,
    catalog::SIMULATOR,
    ledger::{Entry, Place},
    pricing,
};
use crate::support::{milliseconds, new_id, now};

/// Several times the pace of the models that hide their reasoning.
const MOST_HIDDEN_TOKENS_PER_SECOND: u64 = 1_000;

/// Why a call was not made. Nothing was sent.
#[derive(Debug, Clone)]
pub enum Denied {
    CapReached(String),
    /// Its job is stopping.
    Halted,
    Error(Error),
}

pub struct Ticket {
    pub(super) entry: Entry,
    pub(super) progress: Progress,
    pub(super) sent_at: Instant,
    prices: Option<Prices>,
    most_cost: Option<Money>,
    usual_input_tokens: u64,
    /// Under a key's budget, its most output tokens and its number of choices.
    pub(super) budgeted_output: Option<(u64, u32)>,
    /// These two are taken when it settles.
    reservation: Option<Reservation>,
    held: Option<Held>,
}

/// How far a call has got, which decides what it costs if it ends here.
#[derive(Clone, Copy)]
pub(super) enum Progress {
    /// Not sent, or turned away.
    Unbilled,
    /// The model may be writing an answer that cannot be seen.
    Unseen,
    /// A stream is under way. Reasoning that it does not show may be billed too.
    Streaming {
        output_bytes: u64,
        usage: Option<Usage>,
    },
    /// All of its output was seen, but not the provider's final count.
    Seen {
        output_bytes: u64,
        usage: Option<Usage>,
    },
    Counted {
        usage: Option<Usage>,
        reported_cost: Option<Money>,
    },
}

struct Held {
    place: Place,
    _slot: Option<OwnedSemaphorePermit>,
}

impl Calls {
    /// Waits for the provider's limits and, under a job's budget, commits a reservation.
    /// Without one nothing is written until the call settles.
    pub async fn admit(&self, call: &Call, budget: Option<&Arc<Budget>>) -> Result<Ticket, Denied> {
        let slot = call.route.endpoint.limits.slot().await;
        let place = self.ledger.place().await?;
        let reservation = match budget {
            Some(budget) => Some(budget.reserve(&call.route.model.id, call.most_cost()).await?),
            None => None,
        };
        // From here on the ticket owns the reservation, so that dropping this future releases it.
        let mut ticket = Ticket::new(call, new_id(), place, slot);
        (ticket.entry.job, ticket.reservation) = (budget.map(|budget| budget.job), reservation);
        call.route.endpoint.limits.pace().await;
        if let Some(budget) = budget {
            self.ledger.commit(ticket.entry.clone()).await?;
            budget.wait_for_lease().await;
        }
        Ok(ticket)
    }
}

impl Ticket {
    pub(super) fn new(call: &Call, id: CallId, place: Place, slot: Option<OwnedSemaphorePermit>) -> Self {
        let (model, most_cost) = (&call.route.model, call.most_cost());
        Self {
            entry: Entry {
                id,
                created_at: now(),
                model: model.id.clone(),
                purpose: call.purpose,
                job: None,
                key: None,
                subject: call.subject.clone(),
                state: CallState::Reserved,
                simulated: model.id.provider == SIMULATOR,
                cost: most_cost.map(|usd| Cost { usd, basis: CostBasis::Reserved }),
                usage: None,
                http_status: None,
                latency_ms: None,
                first_token_ms: None,
            },
            progress: Progress::Unbilled,
            sent_at: Instant::now(),
            prices: model.prices,
            most_cost,
            usual_input_tokens: pricing::usual_input_tokens(&call.outgoing.size),
            budgeted_output: None,
            reservation: None,
            held: Some(Held { place, _slot: slot }),
        }
    }

    /// Gives it up without a row, for a call that its budget refused.
    pub(super) fn void(mut self) {
        self.held = None;
    }

    /// Records the call's end, once. A call that was never billed is `Refused`, whatever ended it.
    pub(super) fn settle(&mut self, state: CallState) {
        let Some(held) = self.held.take() else { return };
        self.entry.cost = self.cost(self.reservation.is_some());
        self.entry.latency_ms = Some(milliseconds(self.sent_at.elapsed()));
        (self.entry.state, self.entry.usage) = match self.progress {
            Progress::Unbilled => (CallState::Refused, None),
            Progress::Counted { usage, .. } => (state, usage),
            Progress::Unseen | Progress::Streaming { .. } | Progress::Seen { .. } => (state, None),
        };
        held.place.write(self.entry.clone());
        if let Some(reservation) = self.reservation.take() {
            reservation.settle(self.entry.cost.map(|cost| cost.usd));
        }
    }

    /// A job's cap must hold, so under one a stream that was cut keeps its reservation.
    fn cost(&self, is_capped: bool) -> Option<Cost> {
        let nothing = Cost { usd: Money::ZERO, basis: CostBasis::Usage };
        let reserved = self.most_cost.map(|usd| Cost { usd, basis: CostBasis::Reserved });
        match (self.progress, &self.prices) {
            (Progress::Unbilled, _) => Some(nothing),
            (Progress::Counted { reported_cost: Some(usd), .. }, _) => {
                Some(Cost { usd, basis: CostBasis::Reported })
            }
            (_, None) => None,
            (_, Some(prices)) if pricing::is_free(prices) => Some(nothing),
            (Progress::Counted { usage: Some(usage), .. }, Some(prices)) => {
                Some(Cost { usd: pricing::cost(prices, &usage), basis: CostBasis::Usage })
            }
            (Progress::Streaming { .. }, Some(_)) if is_capped => reserved,
            (
                Progress::Seen { output_bytes, usage } | Progress::Streaming { output_bytes, usage },
                Some(prices),
            ) => {
                let mut usage =
                    usage.unwrap_or(Usage { input_tokens: self.usual_input_tokens, ..Usage::default() });
                usage.output_tokens =
                    usage.output_tokens.max(pricing::usual_tokens(output_bytes)).max(self.unseen_tokens());
                Some(Cost { usd: pricing::cost(prices, &usage), basis: CostBasis::Estimated })
            }
            (Progress::Unseen | Progress::Counted { .. }, Some(_)) => reserved,
        }
    }

    /// A budget must hold, so a stream that was cut counts all the reasoning that it had time to hide.
    fn unseen_tokens(&self) -> u64 {
        match (self.progress, self.budgeted_output) {
            (Progress::Streaming { .. }, Some((most, choices))) => {
                let seconds = self.sent_at.elapsed().as_secs() + 1;
                most.min(seconds * MOST_HIDDEN_TOKENS_PER_SECOND * u64::from(choices))
            }
            _ => 0,
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.settle(CallState::Cancelled);
    }
}

impl From<Error> for Denied {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}
