//! Tests of the three protocols, through the public API.

mod forwarding;
mod properties;
mod replies;
mod signatures;
mod stand_ins;
mod streams;
mod translation;

use assay_model::{
    Keyword,
    conversation::{
        Protocol::{self, Chat, Messages, Responses},
        *,
    },
};
use bytes::Bytes;
use serde_json::{Value, json};

use super::*;

fn pairings() -> impl Iterator<Item = (Protocol, Protocol)> {
    Protocol::ALL.iter().flat_map(|one| Protocol::ALL.iter().map(|other| (*one, *other)))
}

fn target(protocol: Protocol, dialect: Dialect, model: &str) -> Target<'_> {
    Target { protocol, dialect, model, max_output_tokens: Some(8000) }
}

fn standard(protocol: Protocol) -> Target<'static> {
    target(protocol, Dialect::Standard, "m")
}

/// The body that the provider gets, and the notes as one text.
fn send(from: Protocol, request: &Value, target: &Target) -> (Value, String) {
    let outgoing = prepare(from, &request.to_string().into(), target).unwrap();
    (serde_json::from_slice(&outgoing.body).unwrap(), outgoing.notes.join("\n"))
}

/// What the client gets, and the outcome.
fn relay<'a>(
    (provider, client): (Protocol, Protocol),
    chunks: impl IntoIterator<Item = &'a [u8]>,
) -> (String, Result<Reply, ProviderError>) {
    let mut relay = Relay::new(provider, client, false).created_at(1);
    let mut sent: Vec<u8> =
        chunks.into_iter().flat_map(|chunk| relay.push(Bytes::copy_from_slice(chunk))).collect();
    let (last, outcome, _) = relay.finish(None);
    sent.extend(last);
    (String::from_utf8_lossy(&sent).into_owned(), outcome)
}

fn read_stream(protocol: Protocol, stream: &str) -> Result<Reply, ProviderError> {
    relay((protocol, protocol), [stream.as_bytes()]).1
}

fn stream_of(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

fn events_in(stream: &str) -> Vec<Value> {
    stream.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok()).collect()
}

fn chunk(delta: Value) -> Value {
    json!({ "id": "r", "choices": [{ "index": 0, "delta": delta }] })
}

fn finish_chunk(reason: &str) -> Value {
    json!({ "id": "r", "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] })
}

fn reply_of(parts: Vec<Part>) -> Reply {
    let called = parts.iter().any(|part| matches!(part, Part::ToolCall(_)));
    Reply {
        id: Some("r".to_owned()),
        model: Some("m".to_owned()),
        parts,
        finish: if called { FinishReason::ToolCalls } else { FinishReason::Stop },
        usage: Some(Usage { input_tokens: 7, output_tokens: 3, ..Usage::default() }),
        reported_cost_usd: None,
    }
}

fn text(text: &str) -> Part {
    Part::Text(text.to_owned())
}

fn reasoning(text: &str, signature: Option<Signature>) -> Part {
    Part::Reasoning(Reasoning { text: text.to_owned(), signature })
}

fn call(id: &str, arguments: &str, signature: Option<Signature>) -> Part {
    Part::ToolCall(ToolCall {
        id: id.to_owned(),
        name: "f".to_owned(),
        arguments: arguments.to_owned(),
        signature,
    })
}

fn signature(kind: SignatureKind) -> Option<Signature> {
    let id = (kind == SignatureKind::OpenAi).then(|| "rs_1".to_owned());
    Some(Signature { kind, data: "opaque+token/==".to_owned(), id })
}
