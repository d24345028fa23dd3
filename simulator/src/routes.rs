//! Takes each request from its key check to the rule that answers it.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use assay_core::protocol::{self, ProviderError};
use assay_model::{Keyword, MAX_BODY_BYTES, conversation::Protocol};
use axum::{
    Router,
    body::to_bytes,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, request::Parts},
    response::Response,
};
use bytes::Bytes;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{
    SIMULATED_HEADER,
    answer::Question,
    delivery::{Delivery, Payload},
    embeddings, models,
    oracle::Truth,
    script::{Rule, Script},
    traffic::{Recorded, Traffic},
};

/// Above Assay's own limit, since translation can make a request grow.
const MAX_REQUEST_BYTES: usize = 2 * MAX_BODY_BYTES;

pub struct Provider {
    pub traffic: Traffic,
    script: Script,
    truth: Option<Truth>,
    /// How often each rule has matched.
    matches: Vec<AtomicU64>,
    stopped: CancellationToken,
}

pub fn router(provider: Arc<Provider>) -> Router {
    Router::new().fallback(handle).with_state(provider)
}

async fn handle(State(provider): State<Arc<Provider>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, MAX_REQUEST_BYTES).await.ok();
    let (path, headers) = (head.uri.path().to_owned(), head.headers.clone());
    let in_flight =
        provider.traffic.record(Recorded { path, headers, body: body.clone().unwrap_or_default() });
    let number = in_flight.number;

    let speaks_messages = head.headers.contains_key("anthropic-version");
    let fallback = if speaks_messages { Protocol::Messages } else { Protocol::Chat };
    let protocol = conversation_protocol(&head).unwrap_or(fallback);
    let delivery = Delivery { protocol, _in_flight: in_flight, stopped: provider.stopped.clone() };
    let mut response = match provider.answer(&head, body, protocol, number) {
        Ok((rule, payload)) => delivery.send(&rule, payload).await,
        Err(error) => delivery.refuse(&error),
    };
    response.headers_mut().insert(SIMULATED_HEADER, HeaderValue::from_static("true"));
    if let Ok(id) = format!("req_simulated_{number}").parse() {
        response.headers_mut().insert("x-request-id", id);
    }
    response
}

impl Provider {
    pub fn new(script: Script, stopped: CancellationToken) -> assay_model::Result<Self> {
        let truth = script.oracle.as_ref().map(Truth::read).transpose()?;
        let matches = script.rules.iter().map(|_| AtomicU64::new(0)).collect();
        Ok(Self { traffic: Traffic::default(), script, truth, matches, stopped })
    }

    fn answer(
        &self,
        head: &Parts,
        body: Option<Bytes>,
        protocol: Protocol,
        number: u64,
    ) -> Result<(Rule, Payload), ProviderError> {
        self.check_key(&head.headers)?;
        match (&head.method, head.uri.path()) {
            (&Method::GET, "/v1/models") => {
                Ok((Rule::default(), Payload::Json(models::list(&self.script.models, protocol, &head.uri)?)))
            }
            (&Method::POST, "/v1/embeddings") => {
                let (request, model) = parse(body)?;
                let inputs = embeddings::read_inputs(&request)?;
                let list = embeddings::embed(&request, &inputs)?;
                Ok((
                    self.scripted_rule(&model, &inputs).unwrap_or_else(|| Rule::for_model(&model)),
                    Payload::Json(list),
                ))
            }
            (&Method::POST, _) if conversation_protocol(head).is_some() => {
                let (request, model) = parse(body)?;
                let question = Question::read(protocol, &request, &model)?;
                let mut rule =
                    self.scripted_rule(&model, &question.texts).unwrap_or_else(|| question.built_in_rule());
                if rule.text.is_none() && rule.status.is_none() {
                    rule.text = question.ask_oracle(self.truth.as_ref())?;
                }
                let payload = question.answer(&rule, number);
                Ok((rule, payload))
            }
            (method, path) => {
                Err(ProviderError::from_status(404, format_args!("the simulator has no {method} {path}")))
            }
        }
    }

    fn check_key(&self, headers: &HeaderMap) -> Result<(), ProviderError> {
        let Some(key) = &self.script.api_key else { return Ok(()) };
        let holds = |name, expected: &str| headers.get(name).is_some_and(|given| given == expected);
        if holds("x-api-key", key) || holds("authorization", &format!("Bearer {key}")) {
            return Ok(());
        }
        Err(ProviderError::from_status(401, "the API key is missing or wrong; send the script's `api_key`"))
    }

    fn scripted_rule(&self, model: &str, texts: &[String]) -> Option<Rule> {
        let found = self.script.rules.iter().zip(&self.matches).find(|(rule, matches)| {
            rule.matches(model, texts)
                && rule.times.is_none_or(|times| matches.fetch_add(1, Ordering::Relaxed) < times)
        });
        found.map(|(rule, _)| rule.clone())
    }
}

fn conversation_protocol(head: &Parts) -> Option<Protocol> {
    let path = head.uri.path().strip_prefix("/v1")?;
    Protocol::ALL.iter().copied().find(|protocol| protocol::path(*protocol) == path)
}

/// The request and its model.
fn parse(body: Option<Bytes>) -> Result<(Value, String), ProviderError> {
    let body = body
        .ok_or_else(|| ProviderError::from_status(413, "the request is cut short or larger than 64 MiB"))?;
    let request: Value = assay_core::json::parse(&String::from_utf8_lossy(&body), "the request")
        .map_err(|error| ProviderError::from_status(400, error))?;
    let model = request["model"].as_str().map(str::to_owned);
    Ok((request, model.ok_or_else(|| ProviderError::from_status(400, "the request has no `model`"))?))
}
