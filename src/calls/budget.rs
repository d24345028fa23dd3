//! A job's spending cap, which holds under any concurrency because each call reserves first.

use std::sync::Arc;

use assay_model::{Error, JobId, Money, Result, Timestamp, jobs::DEFAULT_CAP, providers::ModelRef};
use tokio::sync::{Mutex, watch};

use super::Denied;
use crate::support::now;

const MAX_UNPRICED_CALLS: u32 = 100;

#[derive(Debug, Clone, Copy)]
pub struct Cap {
    pub amount: Money,
    pub is_explicit: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Spending {
    pub known: Money,
    pub unpriced_calls: u32,
}

pub struct Budget {
    pub job: JobId,
    cap: Cap,
    state: watch::Sender<State>,
    /// First come, first served, so that cheap calls cannot starve a dear one.
    queue: Mutex<()>,
    lease_expires_at: watch::Sender<Timestamp>,
}

/// One call's share of the cap, until it is settled.
pub struct Reservation {
    budget: Arc<Budget>,
    amount: Money,
}

struct State {
    spending: Spending,
    reserved: Money,
    in_flight: u32,
}

impl Cap {
    pub fn new(explicit: Option<Money>) -> Self {
        Self { amount: explicit.unwrap_or(DEFAULT_CAP), is_explicit: explicit.is_some() }
    }

    /// Whether this many calls may go to a model whose price is unknown.
    pub fn allow_unpriced(self, model: &ModelRef, calls: u32) -> Result<()> {
        let reason = if self.is_explicit {
            "a spending cap cannot hold".to_owned()
        } else if calls > MAX_UNPRICED_CALLS {
            format!("it is limited to {MAX_UNPRICED_CALLS} calls at a time")
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!(
            "{model} has no price, so {reason}; set one in Settings, or with \
             `assay model set {model} --input-price P --output-price P`"
        ))
        .at("model"))
    }
}

impl Budget {
    pub fn new(job: JobId, cap: Cap, spending: Spending, lease_expires_at: Timestamp) -> Arc<Self> {
        Arc::new(Self {
            job,
            cap,
            state: watch::Sender::new(State { spending, reserved: Money::ZERO, in_flight: 0 }),
            queue: Mutex::new(()),
            lease_expires_at: watch::Sender::new(lease_expires_at),
        })
    }

    pub fn spending(&self) -> Spending {
        self.state.borrow().spending
    }

    pub fn renew_lease(&self, expires_at: Timestamp) {
        self.lease_expires_at.send_replace(expires_at);
    }

    /// Waits for calls in flight, which usually settle far below their reservations, before refusing.
    pub(super) async fn reserve(
        self: &Arc<Self>,
        model: &ModelRef,
        most: Option<Money>,
    ) -> Result<Reservation, Denied> {
        let _turn = self.queue.lock().await;
        let amount = most.unwrap_or_default();
        let fits = |state: &State| state.spending.known + state.reserved + amount <= self.cap.amount;
        let _ = self.state.subscribe().wait_for(|state| fits(state) || state.in_flight == 0).await;

        let spending = self.spending();
        if most.is_none() {
            self.cap.allow_unpriced(model, spending.unpriced_calls + 1)?;
        }
        if !fits(&self.state.borrow()) {
            return Err(Denied::CapReached(format!(
                "{} of the {} cap is spent, and the next call could cost up to {amount}; \
                 resume with a higher cap, or give {model} a lower output limit",
                spending.known, self.cap.amount,
            )));
        }
        self.state.send_modify(|state| {
            state.reserved = state.reserved + amount;
            state.in_flight += 1;
        });
        Ok(Reservation { budget: self.clone(), amount })
    }

    /// Another process takes a job over only after its lease ends, and then reads the ledger. So a
    /// reservation that is committed while the lease still runs can never be dispatched twice.
    pub(super) async fn wait_for_lease(&self) {
        let _ = self.lease_expires_at.subscribe().wait_for(|&expires_at| now() < expires_at).await;
    }
}

impl Reservation {
    /// `None` is an unknown cost.
    pub fn settle(self, cost: Option<Money>) {
        self.budget.state.send_modify(|state| {
            state.reserved = state.reserved - self.amount;
            state.in_flight -= 1;
            state.spending.known = state.spending.known + cost.unwrap_or_default();
            state.spending.unpriced_calls += u32::from(cost.is_none());
        });
    }
}
