//! Dispatch: one request to a provider and its answer, as bytes in the caller's protocol.

use std::{
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use assay_model::{
    MAX_BODY_BYTES, Result, Timestamp,
    conversation::{Part, Reply},
    usage::{CallState, Cost, Purpose},
};
use bytes::Bytes;
use reqwest::{
    RequestBuilder, Response,
    header::{CONTENT_TYPE, HeaderMap, HeaderValue},
};
use url::Url;

use super::{Call, Calls, Stream, Ticket, body, catalog::Route, ticket::Progress};
use crate::{
    protocol::{self, Fault, NO_CONNECTION, ProviderError},
    support::now,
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
    /// A stream closed without its protocol's last frame.
    pub lacks_last_frame: bool,
    headers: HeaderMap,
}

#[derive(Debug, Clone, Copy)]
pub struct Retry {
    pub after: Option<Duration>,
}

pub(super) struct Attempt {
    pub ticket: Ticket,
    pub route: Arc<Route>,
    has_own_headers: bool,
    started_at: Timestamp,
    headers: HeaderMap,
    pub raw: Vec<Bytes>,
}

impl Calls {
    /// Sends the call once. It is never repeated here.
    pub async fn dispatch(&self, call: &Call, mut ticket: Ticket) -> Result<Exchange> {
        let endpoint = &call.route.endpoint;
        let url = match call.purpose {
            Purpose::Embedding => endpoint.url("/embeddings")?,
            _ => endpoint.call_url.clone(),
        };
        let request = self.request(call, url)?;
        ticket.sent_at = Instant::now();
        ticket.progress = match call.outgoing.stream {
            true => Progress::Streaming { output_bytes: 0, usage: None },
            false => Progress::Unseen,
        };
        let mut attempt = Attempt {
            ticket,
            route: call.route.clone(),
            has_own_headers: !call.headers.is_empty(),
            started_at: now(),
            headers: HeaderMap::new(),
            raw: Vec::new(),
        };

        let result = match tokio::time::timeout(endpoint.timeout, request.send()).await {
            Err(_) => Err(body::timed_out(endpoint)),
            Ok(Err(error)) if error.is_connect() => {
                attempt.ticket.progress = Progress::Unbilled;
                Err(ProviderError::new(Fault::Overloaded, endpoint.describe(&error)).coded(NO_CONNECTION))
            }
            Ok(Err(error)) => Err(ProviderError::new(Fault::Failed, endpoint.describe(&error))),
            Ok(Ok(mut response)) => {
                let is_streamed = !attempt.is_embedding() && is_stream(&response, call.outgoing.stream);
                attempt.read_head(&mut response);
                if is_streamed {
                    attempt.ticket.progress = Progress::Streaming { output_bytes: 0, usage: None };
                    let relay = call.outgoing.relay(endpoint.protocol, call.client_protocol);
                    return Ok(Exchange::Stream(Box::new(Stream::new(attempt, response, relay))));
                }
                attempt.read_whole(&mut response).await
            }
        };
        Ok(attempt.finish_whole(result, call))
    }

    pub(super) fn request(&self, call: &Call, url: Url) -> Result<RequestBuilder> {
        let request = self.clients.reaching(&url)?.post(url).headers(call.route.endpoint.headers.clone());
        let request = call.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let json = HeaderValue::from_static("application/json");
        Ok(request.header(CONTENT_TYPE, json).body(call.outgoing.body.clone()))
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
        self.ticket.progress = Progress::Unseen;
        let limit = if self.is_embedding() { body::MAX_RELAYED_BYTES } else { MAX_BODY_BYTES };
        let body = body::read_all(response, endpoint, limit).await?;
        let result = match self.is_embedding() {
            true => protocol::read_embeddings(status.as_u16(), &body),
            false => protocol::read_response(endpoint.protocol, status.as_u16(), &body),
        };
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

    fn finish_whole(self, result: Result<Reply, ProviderError>, call: &Call) -> Exchange {
        let client = call.client_protocol;
        let is_forwarded = client == self.route.endpoint.protocol || self.is_embedding();
        let forwarded = self.raw.first().filter(|_| is_forwarded).cloned();
        let (body, notes) = match (&result, forwarded) {
            (Ok(_), Some(body)) => (body, Vec::new()),
            (Ok(reply), None) => call.outgoing.write_response(client, reply),
            (Err(error), _) => (protocol::write_error(client, error), Vec::new()),
        };
        let body = self.route.endpoint.scrub_bytes(body);
        Exchange::Whole { body, outcome: Box::new(self.settle(result, notes)) }
    }

    fn is_embedding(&self) -> bool {
        self.ticket.entry.purpose == Purpose::Embedding
    }

    pub fn settle(self, mut result: Result<Reply, ProviderError>, notes: Vec<String>) -> Outcome {
        let Self { mut ticket, route, has_own_headers, started_at, headers, raw } = self;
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
        let (cooldowns, model) = (&route.endpoint.cooldowns, &route.model.id.model);
        match &result {
            // The list of cooldowns would say which model a blind trial had.
            _ if entry.purpose == Purpose::Lab => {}
            Ok(_) => cooldowns.answered(model, ticket.sent_at),
            Err(error) if entry.state == CallState::Refused => {
                cooldowns.refused(model, error, after, has_own_headers)
            }
            Err(_) => {}
        }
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
            lacks_last_frame: false,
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

pub(super) fn is_refusal(error: &ProviderError) -> bool {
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
