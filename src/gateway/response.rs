//! The gateway's responses: their bodies, and the headers that say which model answered and why.

use std::fmt::Display;

use assay_model::conversation::Protocol;
use bytes::Bytes;
use http::{
    HeaderName, HeaderValue, Response, StatusCode,
    header::{CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER},
};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::Flow;
use crate::{
    calls::{Refusal, Trail},
    protocol,
};

/// Proxies refuse a response whose headers pass a few kilobytes.
const MAX_HEADER_BYTES: usize = 600;
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

pub enum Payload {
    Whole(Bytes),
    Stream(Box<Flow>),
}

/// Builds a response's head.
pub struct Head(Response<()>);

impl Head {
    pub fn new(is_stream: bool) -> Self {
        let mut head = Self(Response::new(()));
        head.0.headers_mut().reserve(8);
        let kind = if is_stream { "text/event-stream" } else { "application/json" };
        head.0.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
        if is_stream {
            head.0.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
            // Asks nginx to pass each event on at once.
            head.set("x-accel-buffering", "no");
        }
        head
    }

    /// Whatever is not plain ASCII is percent-encoded.
    pub fn set(&mut self, name: &'static str, value: impl Display) {
        let mut text = value.to_string();
        if text.bytes().any(|byte| !(b' '..=b'~').contains(&byte)) {
            text = utf8_percent_encode(&text, ESCAPED).to_string();
        }
        text.truncate(MAX_HEADER_BYTES);
        if let Ok(value) = HeaderValue::try_from(text) {
            self.0.headers_mut().insert(HeaderName::from_static(name), value);
        }
    }

    /// What every recorded request says about itself.
    pub fn describe(&mut self, trail: &Trail) {
        let row = &trail.row;
        self.set(if row.protocol == Protocol::Messages { "request-id" } else { "x-request-id" }, row.id);
        self.set("x-assay-attempts", trail.attempts);
        if let Some(model) = &row.model {
            self.set("x-assay-model", model);
        }
        let Some(details) = &row.details else { return };
        if let Some(task) = details.task {
            self.set("x-assay-task", task);
        }
        if !details.steps.is_empty() {
            let step = |step: &crate::calls::served::Step| match step.is_passed_over {
                true => step.note.clone(),
                false => format!("{} {}", step.model, step.note),
            };
            self.set("x-assay-passed-over", details.steps.iter().map(step).collect::<Vec<_>>().join("; "));
        }
        if let Some(findings) = &details.findings {
            self.set(
                "x-assay-secrets",
                format_args!("high={}, heuristic={}", findings.high, findings.heuristic),
            );
        }
        if !details.notes.is_empty() {
            self.set("x-assay-notes", details.notes.join("; "));
        }
    }

    pub fn with(self, payload: Payload) -> Response<Payload> {
        self.0.map(|()| payload)
    }

    pub fn with_json(self, body: &serde_json::Value) -> Response<Payload> {
        self.with(Payload::Whole(body.to_string().into()))
    }

    /// Both official SDKs obey `x-should-retry`, and otherwise repeat every 429 and 5xx.
    pub fn refusing(mut self, protocol: Protocol, refusal: &Refusal) -> Response<Payload> {
        *self.0.status_mut() =
            StatusCode::from_u16(refusal.status(protocol)).unwrap_or(StatusCode::BAD_GATEWAY);
        self.set("x-should-retry", refusal.may_retry);
        if let Some(wait) = refusal.retry_after.filter(|_| refusal.may_retry) {
            self.0.headers_mut().insert(RETRY_AFTER, (wait.as_secs_f64().ceil() as u64).into());
        }
        self.with(Payload::Whole(protocol::write_error(protocol, &refusal.error)))
    }
}
