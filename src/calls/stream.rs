//! A provider's stream under way.

use assay_model::{MAX_BODY_BYTES, Money, conversation::Reply};
use bytes::Bytes;
use reqwest::Response;

use super::{
    Outcome, body,
    exchange::{Attempt, is_refusal},
    ticket::Progress,
};
use crate::{
    protocol::{ProviderError, Relay},
    support::milliseconds,
};

/// Dropping it closes the connection and settles the call.
pub struct Stream {
    attempt: Attempt,
    response: Response,
    relay: Relay,
    received: usize,
    failure: Option<ProviderError>,
}

impl Stream {
    pub(super) fn new(attempt: Attempt, response: Response, relay: Relay) -> Self {
        Self { attempt, response, relay, received: 0, failure: None }
    }

    /// The next bytes for the caller, or `None` when it is time to [`finish`](Self::finish).
    /// Nothing is read until this is called, so a slow caller slows the provider.
    pub async fn next(&mut self, keep_raw: bool) -> Option<Bytes> {
        let limit = if keep_raw { MAX_BODY_BYTES } else { body::MAX_RELAYED_BYTES };
        while !self.is_over() {
            let Self { attempt, response, relay, received, failure } = self;
            let endpoint = &attempt.route.endpoint;
            let chunk = match body::read_chunk(response, endpoint, received, limit).await {
                Ok(chunk) => chunk?,
                Err(error) => {
                    *failure = Some(error);
                    return None;
                }
            };
            if keep_raw {
                attempt.raw.push(chunk.clone());
            }
            let bytes = relay.push(chunk);
            let ticket = &mut attempt.ticket;
            ticket.progress =
                Progress::Streaming { output_bytes: relay.output_bytes(), usage: relay.usage() };
            if ticket.entry.first_token_ms.is_none() && relay.has_output() {
                ticket.entry.first_token_ms = Some(milliseconds(ticket.sent_at.elapsed()));
            }
            if relay.held_bytes() > MAX_BODY_BYTES {
                *failure = Some(body::too_large(endpoint, MAX_BODY_BYTES));
            }
            if !bytes.is_empty() {
                return Some(endpoint.scrub_bytes(bytes));
            }
        }
        None
    }

    pub fn has_output(&self) -> bool {
        self.relay.has_output()
    }

    /// The answer so far.
    pub fn reply(&self) -> &Reply {
        self.relay.reply()
    }

    pub fn is_simulated(&self) -> bool {
        self.attempt.ticket.entry.simulated
    }

    /// Whether the model has stopped, and its usage is still to come.
    pub fn awaits_usage(&self) -> bool {
        self.relay.is_finished() && !self.is_over()
    }

    /// Whether nothing more need be read.
    pub fn is_over(&self) -> bool {
        self.failure.is_some() || self.relay.is_over()
    }

    /// Settles the call. The bytes end the caller's stream, with an error if it died.
    pub fn finish(self) -> (Bytes, Outcome) {
        let Self { mut attempt, response, relay, failure, .. } = self;
        let (had_output, usage, reported_cost) = (relay.has_output(), relay.usage(), relay.reported_cost());
        let lacks_last_frame = !relay.is_over();
        let (last, result, notes) = relay.finish(failure);
        match &result {
            Ok(_) => body::release(response),
            Err(_) if reported_cost.is_some_and(|cost| cost > Money::ZERO) => {
                attempt.ticket.progress = Progress::Counted { usage, reported_cost };
            }
            Err(error) if !had_output && is_refusal(error) => attempt.ticket.progress = Progress::Unbilled,
            Err(_) => {}
        }
        let last = attempt.route.endpoint.scrub_bytes(last);
        let mut outcome = attempt.settle(result, notes);
        outcome.lacks_last_frame = lacks_last_frame;
        (last, outcome)
    }
}
