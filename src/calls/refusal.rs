//! An error for a client of the gateway, with what its SDK needs to know about trying again.

use std::{fmt::Display, time::Duration};

use assay_model::{Error, ErrorKind, Money, conversation::Protocol};

use super::{Outcome, ledger::Overdrawn};
use crate::protocol::{Fault, ProviderError};

#[derive(Debug, Clone)]
pub struct Refusal {
    pub error: ProviderError,
    /// What may be stored. Unlike the message, it never quotes the request.
    pub summary: String,
    /// Nothing was billed, and the cause may pass.
    pub may_retry: bool,
    pub retry_after: Option<Duration>,
}

impl Refusal {
    /// One of Assay's own, whose message holds none of the client's text.
    pub fn new(status: u16, code: &str, message: impl Display) -> Self {
        let error = ProviderError::from_status(status, message).coded(code);
        Self { summary: error.message.clone(), error, may_retry: false, retry_after: None }
    }

    #[must_use]
    pub fn for_now(self, retry_after: Duration) -> Self {
        Self { may_retry: true, retry_after: Some(retry_after), ..self }
    }

    pub fn ledger_is_behind() -> Self {
        let message = "Assay's database is not keeping up, so no new call can be recorded; try again shortly";
        Self::new(503, "ledger_unavailable", message).for_now(Duration::from_secs(1))
    }

    pub(super) fn busy(provider: &str) -> Self {
        let message = format!("{provider} is at its limit of calls, and no turn came in time");
        Self::new(503, "provider_busy", message).for_now(Duration::from_secs(1))
    }

    pub fn of_provider(provider: &str, error: &ProviderError, outcome: &Outcome) -> Self {
        let mut error = error.clone();
        if error.status == Some(401) {
            error.message = format!("the provider {provider} refused Assay's key for it: {}", error.message);
        }
        Self {
            summary: format!("{provider}: {}", error.summary()),
            may_retry: outcome.retry.is_some(),
            retry_after: outcome.retry.and_then(|retry| retry.after),
            error,
        }
    }

    pub(super) fn over_budget(overdrawn: Overdrawn, most: Money) -> Self {
        let Overdrawn { is_monthly, budget, spent, in_flight } = overdrawn;
        let (period, settled) = (if is_monthly { "monthly" } else { "daily" }, spent - in_flight);
        let is_only_held = budget > Money::ZERO && settled + most <= budget;
        let message = if budget == Money::ZERO {
            format!("this key is frozen: its {period} budget is 0")
        } else if is_only_held {
            format!(
                "calls in flight have reserved {in_flight} of this key's {period} budget of {budget}, and this one \
                 could cost up to {most}; try again when they end, or lower its output limit"
            )
        } else {
            format!(
                "{settled} of this key's {period} budget of {budget} is spent, and this call could cost up to \
                 {most}; lower its output limit, such as `max_tokens`, or have the budget raised"
            )
        };
        let mut refusal = Self::new(429, "budget_exceeded", message);
        refusal.error.kind = Fault::Rejected;
        if is_only_held { refusal.for_now(Duration::from_secs(1)) } else { refusal }
    }

    pub fn is_over_budget(&self) -> bool {
        self.error.code.as_deref() == Some("budget_exceeded")
    }

    pub fn status(&self, client: Protocol) -> u16 {
        match (self.error.status, self.error.kind) {
            (Some(529), _) if client != Protocol::Messages => 503,
            // 499 is how a request whose client left is recorded.
            (Some(status @ 400..600), _) if status != 499 => status,
            (None, Fault::RateLimited) => 429,
            (None, Fault::Overloaded) => 503,
            (None, Fault::Rejected) => 400,
            _ => 502,
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let refusal = |code| Self::new(error.kind.http_status(), code, &error.message);
        match error.kind {
            ErrorKind::Invalid => {
                let place = error.field.as_ref().map(|field| format!(", at `{field}`")).unwrap_or_default();
                Self { summary: format!("the request is invalid{place}"), ..refusal("invalid_request") }
            }
            ErrorKind::Unauthenticated => refusal("invalid_api_key"),
            ErrorKind::NotFound => refusal("model_not_found"),
            ErrorKind::Internal => {
                tracing::error!("the gateway turned a request away: {error}");
                let message = "Assay cannot serve this now; its log has the details";
                Self::new(503, "unavailable", message).for_now(Duration::from_secs(1))
            }
            kind => refusal(assay_model::Keyword::as_str(kind)),
        }
    }
}
