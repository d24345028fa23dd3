//! Sends an answer over HTTP with a rule's timing and faults.

use std::{io, iter, time::Duration};

use assay_core::protocol::{ProviderError, write_error, write_response, write_stream, write_stream_error};
use assay_model::{
    MAX_BODY_BYTES,
    conversation::{Part, Protocol, Reply},
};
use axum::{
    body::Body,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures::{StreamExt, stream};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{
    script::{Fault, Rule},
    traffic::InFlight,
};

const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream";
const FILLER_BYTES: usize = 1 << 16;

pub enum Payload {
    Json(Value),
    Reply(Reply),
    Stream { reply: Reply, hide_usage: bool },
}

pub struct Delivery {
    pub protocol: Protocol,
    pub _in_flight: InFlight,
    pub stopped: CancellationToken,
}

impl Delivery {
    pub fn refuse(self, error: &ProviderError) -> Response {
        let status = error.status.and_then(|status| StatusCode::from_u16(status).ok());
        let body = write_error(self.protocol, error);
        (status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), whole(JSON, body)).into_response()
    }

    pub async fn send(self, rule: &Rule, payload: Payload) -> Response {
        let delay = if rule.fault == Some(Fault::Hang) { u64::MAX } else { rule.delay_ms };
        if pause(delay, &self.stopped).await.is_err() || rule.fault == Some(Fault::Disconnect) {
            // The server drops a connection whose body fails at once, with the headers still unsent.
            return Body::from_stream(stream::iter([Err::<Bytes, _>(broken())])).into_response();
        }
        if let Some(location) = &rule.redirect {
            return (StatusCode::TEMPORARY_REDIRECT, [(header::LOCATION, location.clone())]).into_response();
        }
        let error = scripted_error(rule);
        match (rule.fault, payload) {
            (Some(Fault::ErrorWith200), _)
            | (Some(Fault::ErrorInStream), Payload::Json(_) | Payload::Reply(_)) => {
                whole(JSON, error_under_200(self.protocol, &error))
            }
            (None, _) if rule.status.is_some() => {
                let mut response = self.refuse(&error);
                response
                    .headers_mut()
                    .extend(rule.retry_after.map(|seconds| (header::RETRY_AFTER, seconds.into())));
                response
            }
            (_, Payload::Json(value)) => self.send_json(rule, value.to_string().into()),
            (_, Payload::Reply(reply)) => {
                let (body, _) = write_response(self.protocol, &reply);
                self.send_json(rule, body)
            }
            (_, Payload::Stream { reply, hide_usage }) => {
                let frames = self.frames(rule, reply, hide_usage);
                self.in_chunks(EVENT_STREAM, rule, frames)
            }
        }
    }

    fn send_json(self, rule: &Rule, body: Bytes) -> Response {
        let first_half = body.slice(..body.len() / 2);
        match rule.fault {
            Some(Fault::Malformed) => whole(JSON, first_half),
            Some(Fault::CutStream) => self.in_chunks(JSON, rule, vec![first_half]),
            Some(Fault::Oversized) => {
                self.in_chunks(JSON, rule, oversized(vec![b' '; FILLER_BYTES].into()).chain([body]).collect())
            }
            _ => whole(JSON, body),
        }
    }

    fn frames(&self, rule: &Rule, mut reply: Reply, hide_usage: bool) -> Vec<Bytes> {
        if rule.fault == Some(Fault::Oversized) {
            reply.parts = vec![Part::Text("x".repeat(FILLER_BYTES))];
        }
        let mut frames = write_stream(self.protocol, &reply, hide_usage);
        let Some(fault) = rule.fault else { return frames };
        // A fault strikes halfway through the output, or after the opening if there is none.
        let deltas: Vec<usize> =
            (1..frames.len()).filter(|position| holds_output(&frames[*position])).collect();
        let rest = frames
            .split_off(deltas.get(deltas.len().saturating_sub(1) / 2).map_or(1, |position| position + 1));
        match (fault, frames.last().cloned()) {
            (Fault::ErrorInStream, _) => {
                frames.push(write_stream_error(self.protocol, &scripted_error(rule), frames.len() as u64));
            }
            (Fault::Malformed, _) => frames.push(Bytes::from_static(b"data: {\"cut\": \n\n")),
            (Fault::Oversized, Some(delta)) => frames.extend(oversized(delta).chain(rest)),
            _ => {}
        }
        frames
    }

    fn in_chunks(self, content_type: &'static str, rule: &Rule, chunks: Vec<Bytes>) -> Response {
        let cut = (rule.fault == Some(Fault::CutStream)).then(|| Err(broken()));
        let chunks = chunks.into_iter().map(Ok).chain(cut).enumerate();
        let delay = rule.chunk_delay_ms;
        // The stream owns the delivery, so the request stays in flight until it ends or is dropped.
        let body = stream::unfold((self, chunks), move |(delivery, mut chunks)| async move {
            let (position, chunk) = chunks.next()?;
            if chunk.is_err() {
                // Lets the server flush what came before.
                tokio::task::yield_now().await;
            }
            let waited = pause(if position == 0 { 0 } else { delay }, &delivery.stopped).await;
            Some((waited.and(chunk), (delivery, chunks)))
        });
        ([(header::CONTENT_TYPE, content_type)], Body::from_stream(body.fuse())).into_response()
    }
}

fn whole(content_type: &'static str, body: Bytes) -> Response {
    ([(header::CONTENT_TYPE, content_type)], body).into_response()
}

/// Fails if the simulator stops meanwhile.
async fn pause(milliseconds: u64, stopped: &CancellationToken) -> io::Result<()> {
    if milliseconds == 0 {
        return Ok(());
    }
    stopped
        .run_until_cancelled(tokio::time::sleep(Duration::from_millis(milliseconds)))
        .await
        .ok_or_else(broken)
}

fn broken() -> io::Error {
    io::ErrorKind::ConnectionAborted.into()
}

fn scripted_error(rule: &Rule) -> ProviderError {
    let status = rule.status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR).as_u16();
    let message =
        rule.message.clone().unwrap_or_else(|| format!("a simulated error with the status {status}"));
    ProviderError::from_status(status, message)
}

/// As OpenRouter does it, with the status as a numeric `code`.
fn error_under_200(protocol: Protocol, error: &ProviderError) -> Bytes {
    let mut body: Value = serde_json::from_slice(&write_error(protocol, error)).unwrap_or_default();
    body["error"]["code"] = error.status.into();
    body.to_string().into()
}

fn holds_output(frame: &[u8]) -> bool {
    let frame = String::from_utf8_lossy(frame);
    match frame.lines().next().and_then(|line| line.strip_prefix("event: ")) {
        Some(event) => event == "content_block_delta" || event.ends_with(".delta"),
        None => frame.contains(r#""finish_reason":null"#),
    }
}

/// Copies that share one buffer, and together pass the largest body that Assay takes.
fn oversized(filler: Bytes) -> impl Iterator<Item = Bytes> {
    iter::repeat_n(filler, MAX_BODY_BYTES / FILLER_BYTES + 16)
}
