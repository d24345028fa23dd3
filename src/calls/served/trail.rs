//! A request under way. It admits the request's calls, and is written when it is dropped.

use std::time::{Duration, Instant};

use assay_model::{
    Money,
    conversation::Protocol,
    providers::ModelRef,
    traffic::CLIENT_LEFT,
    usage::{CallState, Purpose},
};

use super::{Details, Served, Step, call_id};
use crate::{
    calls::{
        Call, Calls, Outcome, Refusal, Ticket,
        ledger::{Payer, Place},
    },
    support::{milliseconds, new_id},
};

/// How long a reservation may wait for the store.
const RESERVE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Trail {
    /// Until it is given another status, it reads as left by its client.
    pub row: Served,
    pub payer: Payer,
    /// A call of its may have been charged for, so the request must not be repeated by itself.
    pub is_billed: bool,
    /// Of its settled calls. `None` once one is unknown.
    pub cost: Option<Money>,
    pub tokens: u64,
    /// Calls for an answer, without those that judge or prepare one.
    pub attempts: u8,
    calls: u8,
    started: Instant,
    place: Option<Place>,
}

impl Trail {
    pub fn begin(calls: &Calls, payer: Payer, protocol: Protocol, purpose: Purpose) -> Result<Self, Refusal> {
        let place = calls.ledger.try_place().ok_or_else(Refusal::ledger_is_behind)?;
        let row = Served {
            id: call_id(new_id(), 0),
            key: payer.key,
            protocol,
            purpose,
            asked: String::new(),
            model: None,
            status: CLIENT_LEFT,
            latency_ms: 0,
            first_token_ms: None,
            details: None,
            text: None,
        };
        let (cost, started) = (Some(Money::ZERO), Instant::now());
        Ok(Self {
            row,
            payer,
            is_billed: false,
            cost,
            tokens: 0,
            attempts: 0,
            calls: 0,
            started,
            place: Some(place),
        })
    }

    /// Waits for the provider's limits, until its timeout or the request's `deadline`.
    /// Under a budget, it then commits a reservation.
    pub async fn admit(&mut self, calls: &Calls, call: &Call, deadline: Duration) -> Result<Ticket, Refusal> {
        let endpoint = &call.route.endpoint;
        let turn = async {
            let slot = endpoint.limits.slot().await;
            endpoint.limits.pace().await;
            slot
        };
        let patience = endpoint.timeout.min(deadline.saturating_sub(self.elapsed()));
        let slot = tokio::time::timeout(patience, turn).await.map_err(|_| Refusal::busy(&endpoint.name))?;
        let take_place = || calls.ledger.try_place().ok_or_else(Refusal::ledger_is_behind);
        let claim = self.payer.has_budget().then(take_place).transpose()?;
        let mut ticket = Ticket::new(call, call_id(self.row.id, self.calls), take_place()?, slot);
        ticket.entry.key = Some(self.payer.key);
        self.calls += 1;
        if let Some(claim) = claim {
            ticket.budgeted_output = Some((call.most_output_tokens(), call.outgoing.choices));
            let reserving = calls.ledger.reserve(claim, &ticket.entry, self.payer);
            let verdict = tokio::time::timeout(RESERVE_TIMEOUT, reserving).await;
            if let Err(overdrawn) = verdict.map_err(|_| Refusal::ledger_is_behind())?? {
                ticket.void();
                self.calls -= 1;
                return Err(Refusal::over_budget(overdrawn, call.most_cost().unwrap_or_default()));
            }
        }
        if call.purpose == self.row.purpose {
            self.attempts += 1;
            self.row.model = Some(call.route.model.id.clone());
        }
        Ok(ticket)
    }

    /// For a request that makes no call.
    pub fn leave_unrecorded(&mut self) {
        self.place = None;
    }

    pub fn settled(&mut self, outcome: &Outcome) {
        self.is_billed |= outcome.state != CallState::Refused;
        self.cost = self.cost.zip(outcome.cost).map(|(sum, cost)| sum + cost.usd);
        let usage = outcome.result.as_ref().ok().and_then(|reply| reply.usage).unwrap_or_default();
        self.tokens += usage.input_tokens + usage.output_tokens;
    }

    /// How many calls it has made, which is also the next one's number.
    pub fn calls(&self) -> u8 {
        self.calls
    }

    pub fn note_call(&mut self, call: u8, model: &ModelRef, note: String) {
        self.details().steps.push(Step { call, model: model.clone(), is_passed_over: false, note });
    }

    pub fn pass_over(&mut self, model: &ModelRef, note: String) {
        let step = Step { call: self.calls, model: model.clone(), is_passed_over: true, note };
        self.details().steps.push(step);
    }

    pub fn details(&mut self) -> &mut Details {
        self.row.details.get_or_insert_default()
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }
}

impl Drop for Trail {
    fn drop(&mut self) {
        let row = &mut self.row;
        let served = Served {
            asked: std::mem::take(&mut row.asked),
            model: row.model.take(),
            latency_ms: milliseconds(self.started.elapsed()),
            details: row.details.take(),
            text: row.text.take(),
            ..*row
        };
        if let Some(place) = self.place.take() {
            place.write_request(served);
        }
    }
}
