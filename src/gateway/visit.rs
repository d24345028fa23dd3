//! A request whose key is known, and the response that ends it.

use std::sync::Arc;

use http::{HeaderMap, Response};
use serde_json::json;

use super::{Door, Flow, Payload, flow::Record, response::Head};
use crate::{
    auth::Key,
    calls::{Refusal, SIMULATED_HEADER},
    protocol::USAGE_NOTE,
    routing::{Answer, Answered},
};

pub(super) struct Visit<'a> {
    pub door: &'a Door,
    pub headers: &'a HeaderMap,
    pub key: Arc<Key>,
    pub record: Record,
    /// Headers for the response, however it ends.
    pub head: Vec<(&'static str, String)>,
}

pub(super) enum Served {
    Answer(Box<Answered>),
    Count(u64),
}

impl From<Answered> for Served {
    fn from(answered: Answered) -> Self {
        Self::Answer(Box::new(answered))
    }
}

impl Visit<'_> {
    pub fn respond(self, served: Result<Served, Refusal>) -> Response<Payload> {
        let Self { mut record, head: extras, .. } = self;
        let is_stream = matches!(&served, Ok(Served::Answer(answered)) if answered.call.outgoing.stream);
        let mut head = Head::new(is_stream);
        let is_routed = !extras.is_empty();
        extras.into_iter().for_each(|(name, value)| head.set(name, value));
        let Answered { answer, call, reason } = match served {
            Ok(Served::Answer(answered)) => *answered,
            Ok(Served::Count(tokens)) => {
                return head.with_json(&json!({ "object": "response.input_tokens", "input_tokens": tokens }));
            }
            Err(mut refusal) => {
                refusal.may_retry &= !record.trail.is_billed;
                record.refused(&refusal);
                head.describe(&record.trail);
                return head.refusing(record.trail.row.protocol, &refusal);
            }
        };

        head.set("x-assay-reason", &reason);
        if is_routed {
            record.trail.details().reason = Some(reason);
        }
        for note in call.outgoing.notes.into_iter().filter(|note| note != USAGE_NOTE) {
            record.trail.details().notes.push(note);
        }
        let is_simulated = match &answer {
            Answer::Whole(whole) => whole.outcome.simulated,
            Answer::Flowing { stream, .. } => stream.is_simulated(),
        };
        if is_simulated {
            head.set(SIMULATED_HEADER, true);
        }
        match answer {
            Answer::Flowing { held, stream } => {
                head.describe(&record.trail);
                head.with(Payload::Stream(Box::new(Flow::new(held, stream, record))))
            }
            Answer::Whole(whole) => {
                if whole.is_stream {
                    record.saw_output();
                }
                record.answered(&whole.outcome);
                head.describe(&record.trail);
                if let Some(cost) = record.trail.cost {
                    head.set("x-assay-cost-usd", cost.exact());
                }
                head.with(Payload::Whole(whole.body))
            }
        }
    }
}
