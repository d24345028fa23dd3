//! Dispatch: one request to a provider and its answer, as bytes in the caller's protocol.

use std::{
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use assay_model::{
    Result, Timestamp,
    conversation::{Part, Protocol, Reply},
    usage::{CallState, Cost},
};
use bytes::Bytes;
use reqwest::{
    Response,
    header::{CONTENT_TYPE, HeaderMap},
};

use super::{Call, Calls, Ticket, body, catalog::Route, ticket::Progress};
use crate::{
    protocol::{self, Fault, ProviderError, Relay},
    support::{milliseconds, now},
};

/// A simulator sends this with every response, so that its results are marked.
pub const SIMULATED_HEADER: &str = "x-assay-simulated";

/// A provider's answer, under way. Dropping it closes the connection and settles the call.
pub enum Exchange {
    /// A whole answer, or an error before any stream began. `body` is in the caller's protocol.
    Whole {
        body: Bytes,
        outcome: Box<Outcome>,
    },
    Stream(Box<Stream>),
}

pub struct Stream {
    attempt: Attempt,
    response: Response,
    relay: Relay,
    received: usize,
    failure: Option<ProviderError>,
}

/// How a call ended. It is settled.
pub struct Outcome {
    pub result: Result<Reply, ProviderError>,
    pub state: CallState,
    /// Set for a refusal that may pass: nothing was billed, so it is safe to try again or elsewhere.
    pub retry: Option<Retry>,
    pub cost: Option<Cost>,
    pub simulated: bool,
    pub http_status: Option<u16>,
    pub provider_request_id: Option<String>,
    pub started_at: Timestamp,
    pub latency_ms: u32,
    pub first_token_ms: Option<u32>,
    /// The provider's own bytes. A stream's are here only if they were asked for.
    pub raw: Vec<Bytes>,
    /// What the caller's protocol could not carry of the answer.
    pub notes: Vec<String>,
    headers: HeaderMap,
}

#[derive(Debug, Clone, Copy)]
pub struct Retry {
    pub after: Option<Duration>,
}

struct Attempt {
    ticket: Ticket,
    route: Arc<Route>,
    started_at: Timestamp,
    headers: HeaderMap,
    raw: Vec<Bytes>,
}

impl Calls {
    /// Sends the call once. It is never repeated here.
    pub async fn dispatch(&self, call: &Call, mut ticket: Ticket) -> Result<Exchange> {
        let endpoint = &call.route.endpoint;
        let request = self
            .clients
            .reaching(&endpoint.call_url)?
            .post(endpoint.call_url.clone())
            .headers(endpoint.headers.clone());
        let request = call.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let request = request.header(CONTENT_TYPE, "application/json").body(call.outgoing.body.clone());
        (ticket.progress, ticket.sent_at) = (Progress::Unseen, Instant::now());
        let mut attempt = Attempt {
            ticket,
            route: call.route.clone(),
            started_at: now(),
            headers: HeaderMap::new(),
            raw: Vec::new(),
        };

        let result = match tokio::time::timeout(endpoint.timeout, request.send()).await {
            Err(_) => Err(body::timed_out(endpoint)),
            Ok(Err(error)) if error.is_connect() => {
                attempt.ticket.progress = Progress::Unbilled;
                Err(ProviderError::new(Fault::Overloaded, endpoint.describe(&error)))
            }
            Ok(Err(error)) => Err(ProviderError::new(Fault::Failed, endpoint.describe(&error))),
            Ok(Ok(mut response)) => {
                let is_streamed = is_stream(&response, call.outgoing.stream);
                attempt.read_head(&mut response);
                if is_streamed {
                    attempt.ticket.progress = Progress::Streaming { output_bytes: 0, usage: None };
                    let relay = Relay::new(endpoint.protocol, call.client_protocol, call.outgoing.hide_usage);
                    return Ok(Exchange::Stream(Box::new(Stream {
                        attempt,
                        response,
                        relay,
                        received: 0,
                        failure: None,
                    })));
                }
                attempt.read_whole(&mut response).await
            }
        };
        Ok(attempt.finish_whole(result, call.client_protocol))
    }
}

impl Outcome {
    /// A response header as it came, so it may quote the provider's key.
    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }

    /// Refused at no cost, for a reason outside the request: load, a connection, a key, credit or a name.
    pub fn may_succeed_later(&self) -> bool {
        let is_about_access = self
            .result
            .as_ref()
            .is_err_and(|error| matches!(error.status, Some(300..=399 | 401..=404 | 429)));
        self.retry.is_some() || (self.state == CallState::Refused && is_about_access)
    }
}

impl Stream {
    /// The next bytes for the caller, or `None` when it is time to [`finish`](Self::finish).
    /// Nothing is read until this is called, so a slow caller slows the provider.
    pub async fn next(&mut self, keep_raw: bool) -> Option<Bytes> {
        let Self { attempt, response, relay, received, failure } = self;
        while failure.is_none() && !relay.is_over() {
            match body::read_chunk(response, &attempt.route.endpoint, received).await {
                Ok(None) => break,
                Ok(Some(chunk)) => {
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
                    if !bytes.is_empty() {
                        return Some(bytes);
                    }
                }
                Err(error) => *failure = Some(error),
            }
        }
        None
    }

    /// Settles the call. The bytes end the caller's stream, with an error if it died.
    pub fn finish(self) -> (Bytes, Outcome) {
        let Self { mut attempt, relay, failure, .. } = self;
        let had_output = relay.has_output();
        let (last, result, notes) = relay.finish(failure);
        if !had_output && result.as_ref().is_err_and(is_refusal) {
            attempt.ticket.progress = Progress::Unbilled;
        }
        (attempt.route.endpoint.scrub_bytes(last), attempt.settle(result, notes))
    }
}

impl Attempt {
    fn read_head(&mut self, response: &mut Response) {
        self.headers = std::mem::take(response.headers_mut());
        self.ticket.entry.http_status = Some(response.status().as_u16());
        self.ticket.entry.simulated |= self.headers.contains_key(SIMULATED_HEADER);
    }

    async fn read_whole(&mut self, response: &mut Response) -> Result<Reply, ProviderError> {
        let endpoint = &self.route.endpoint;
        let status = response.status();
        if status.is_redirection() {
            self.ticket.progress = Progress::Unbilled;
            let message = format!(
                "{} redirects elsewhere, and a key never follows; correct its base URL",
                endpoint.name
            );
            return Err(ProviderError {
                status: Some(status.as_u16()),
                ..ProviderError::new(Fault::Rejected, message)
            });
        }
        let body = body::read_all(response, endpoint).await?;
        let result = protocol::read_response(endpoint.protocol, status.as_u16(), &body);
        self.raw.push(body);
        self.ticket.progress = match &result {
            Err(error) if is_refusal(error) => Progress::Unbilled,
            // An error in place of an answer: the model may have read the prompt, but wrote nothing.
            Err(ProviderError { kind: Fault::Failed, status: Some(500..=503), .. }) => {
                Progress::Seen { output_bytes: 0, usage: None }
            }
            _ => Progress::Unseen,
        };
        result
    }

    fn finish_whole(self, result: Result<Reply, ProviderError>, client: Protocol) -> Exchange {
        let forwarded = self.raw.first().filter(|_| client == self.route.endpoint.protocol).cloned();
        let (body, notes) = match (&result, forwarded) {
            (Ok(_), Some(body)) => (body, Vec::new()),
            (Ok(reply), None) => protocol::write_response(client, reply),
            (Err(error), _) => (protocol::write_error(client, error), Vec::new()),
        };
        let body = self.route.endpoint.scrub_bytes(body);
        Exchange::Whole { body, outcome: Box::new(self.settle(result, notes)) }
    }

    fn settle(self, mut result: Result<Reply, ProviderError>, notes: Vec<String>) -> Outcome {
        let Self { mut ticket, route, started_at, headers, raw } = self;
        let mut provider_request_id =
            header(&headers, "x-request-id").or(header(&headers, "request-id")).map(str::to_owned);
        provider_request_id.iter_mut().for_each(|id| route.endpoint.scrub(id));
        match &mut result {
            Ok(reply) => {
                ticket.progress = match (reply.usage, reply.reported_cost_usd) {
                    (None, None) => Progress::Seen { output_bytes: output_bytes(reply), usage: None },
                    (usage, reported_cost) => Progress::Counted { usage, reported_cost },
                };
                texts(reply).for_each(|text| route.endpoint.scrub(text));
            }
            Err(error) => route.endpoint.scrub(&mut error.message),
        }
        ticket.settle(if result.is_ok() { CallState::Completed } else { CallState::Failed });

        let entry = &ticket.entry;
        let after = retry_after(&headers).or_else(|| result.as_ref().err()?.retry_after());
        let may_pass =
            result.as_ref().is_err_and(|error| matches!(error.kind, Fault::RateLimited | Fault::Overloaded));
        Outcome {
            result,
            state: entry.state,
            retry: (may_pass && entry.state == CallState::Refused).then_some(Retry { after }),
            cost: entry.cost,
            simulated: entry.simulated,
            http_status: entry.http_status,
            provider_request_id,
            started_at,
            latency_ms: entry.latency_ms.unwrap_or_default(),
            first_token_ms: entry.first_token_ms,
            raw,
            notes,
            headers,
        }
    }
}

/// The content type decides, since providers answer a streamed request with plain JSON errors.
fn is_stream(response: &Response, asked_for_one: bool) -> bool {
    let content_type = header(response.headers(), "content-type").unwrap_or_default();
    response.status().is_success()
        && (content_type.starts_with("text/event-stream")
            || (asked_for_one && !content_type.starts_with("application/json")))
}

fn is_refusal(error: &ProviderError) -> bool {
    matches!(error.kind, Fault::RateLimited | Fault::Overloaded | Fault::Rejected)
}

fn output_bytes(reply: &mut Reply) -> u64 {
    texts(reply).map(|text| text.len() as u64).sum()
}

/// Everything that the model wrote.
fn texts(reply: &mut Reply) -> impl Iterator<Item = &mut String> {
    reply.parts.iter_mut().filter_map(|part| match part {
        Part::Text(text) | Part::Refusal(text) | Part::Other { json: text, .. } => Some(text),
        Part::Reasoning(reasoning) => Some(&mut reasoning.text),
        Part::ToolCall(call) => Some(&mut call.arguments),
        Part::Image(_) | Part::ToolResult(_) => None,
    })
}

/// A header's value, if it is there and is text.
pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// `retry-after-ms`, then `retry-after` in seconds or as a date, as the providers' SDKs read them.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds = |name, scale: f64| {
        Duration::try_from_secs_f64(header(headers, name)?.parse::<f64>().ok()? * scale).ok()
    };
    seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)).or_else(|| {
        let date = httpdate::parse_http_date(header(headers, "retry-after")?).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}
