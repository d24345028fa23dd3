//! Exchanges recorded from real providers, checked against facts that were not taken from Assay's readers.

use std::{env, fs, path::PathBuf};

use assay_core::protocol::*;
use assay_model::{
    Keyword, Money,
    conversation::{Part, Protocol, Reply, Speaker},
};
use bytes::Bytes;
use serde_json::Value;

/// Input, output, cache read, cache write and reasoning tokens, and the tool calls.
const REPLIES: &[(&str, [u64; 5], &[&str])] = &[
    ("openai-1", [24, 8, 0, 0, 0], &[]),
    ("openai-2", [50, 15, 0, 0, 0], &[r#"get_temperature {"city":"Tokyo"}"#]),
    ("openai-3", [503, 8, 0, 0, 0], &[]),
    ("openai-5", [53, 15, 0, 0, 0], &[r#"get_capital {"country":"UK"}"#]),
    ("openai-6", [78, 9, 0, 0, 0], &[]),
    ("openai-8", [7, 87, 0, 0, 64], &[]),
    ("openai-9", [40, 18, 0, 0, 0], &[r#"get_capital {"country":"PotatoLand"}"#]),
    ("openai-10", [67, 11, 0, 0, 0], &[]),
    ("openai-12", [278, 9, 0, 0, 0], &[]),
    ("openai-13", [663, 20, 0, 0, 0], &[]),
    (
        "anthropic-1",
        [423, 202, 0, 0, 0],
        &[
            r#"retrieve_entity_info {"name":"Alice"}"#,
            r#"retrieve_entity_info {"name":"Bob"}"#,
            r#"retrieve_entity_info {"name":"Charlie"}"#,
            r#"retrieve_entity_info {"name":"Daisy"}"#,
        ],
    ),
    ("anthropic-3", [566, 126, 0, 0, 0], &[]),
    ("anthropic-4", [43, 282, 0, 0, 0], &[]),
    ("anthropic-5", [296, 91, 0, 0, 0], &[]),
    ("anthropic-6", [3 + 1111 + 418, 33, 1111, 418, 0], &[]),
    ("anthropic-9", [20, 5, 0, 0, 0], &[]),
    ("openrouter-2", [43, 36, 0, 0, 13], &[]),
    (
        "openrouter-3",
        [134, 43, 0, 0, 0],
        &[r#"divide {"numerator":123,"denominator":456,"on_inf":"infinity"}"#],
    ),
    ("gemini-4", [35, 109 - 35, 0, 0, 109 - 35 - 12], &["get_current_time {}"]),
    ("deepseek-1", [12, 789, 0, 0, 415], &[]),
    ("deepseek-2", [6, 212, 0, 0, 198], &[]),
    ("groq-1", [749, 107, 0, 0, 0], &[]),
    ("groq-4", [304, 49, 0, 0, 23], &[r#"get_something_by_name {"name":"example"}"#]),
];

const ERRORS: &[(&str, Fault, u16, &str)] = &[
    ("openai-7", Fault::Rejected, 400, "Unsupported value"),
    ("openai-15", Fault::Rejected, 400, "Invalid 'temperature'"),
    ("anthropic-8", Fault::Rejected, 400, "effort level 'xhigh'"),
    ("openrouter-1", Fault::Failed, 400, "Token limit reached"),
    ("openrouter-4", Fault::RateLimited, 429, "rate-limited upstream"),
    ("groq-2", Fault::Rejected, 400, "Tool call validation failed"),
];

const SIGNED: &[&str] = &["anthropic-4", "openrouter-2", "gemini-4"];

struct Capture {
    name: String,
    protocol: Protocol,
    dialect: Dialect,
    status: u16,
    streamed: bool,
    request: Bytes,
    response: Bytes,
}

fn captures() -> Vec<Capture> {
    let Some(data) = env::var_os("ASSAY_TEST_DATA") else { return Vec::new() };
    let folder = PathBuf::from(data).join("captures");
    let index = fs::read_to_string(folder.join("index.csv")).unwrap();
    let captures = index.lines().skip(1).map(|row| {
        let cells: Vec<&str> = row.split(',').collect();
        let read = |file| Bytes::from(fs::read(folder.join(cells[0]).join(file)).unwrap());
        let hosts = [
            ("api.openai.com", Dialect::OpenAi),
            ("openrouter.ai", Dialect::OpenRouter),
            ("googleapis.com", Dialect::Gemini),
            ("deepseek.com", Dialect::DeepSeek),
        ];
        Capture {
            name: cells[0].to_owned(),
            protocol: cells[1].parse().unwrap(),
            dialect: hosts
                .iter()
                .find(|(host, _)| cells[2].contains(host))
                .map(|found| found.1)
                .unwrap_or_default(),
            status: cells[3].parse().unwrap(),
            streamed: cells[4].ends_with(".sse"),
            request: read("request.json"),
            response: read(cells[4]),
        }
    });
    captures.collect()
}

impl Capture {
    fn outcome(&self) -> Result<Reply, ProviderError> {
        match self.streamed {
            true => relay(self.protocol, self.protocol, [&self.response[..]]).1,
            false => read_response(self.protocol, self.status, &self.response),
        }
    }

    /// Joins the strings at these pointers, in the body or in each of its events.
    fn extract(&self, pointers: &[&str]) -> String {
        let body = str::from_utf8(&self.response).unwrap();
        let events = body.lines().filter_map(|line| line.strip_prefix("data: "));
        let documents = events.chain([body]).filter_map(|json| serde_json::from_str::<Value>(json).ok());
        let strings = |document: Value| -> String {
            pointers.iter().filter_map(|pointer| document.pointer(pointer)?.as_str()).collect()
        };
        documents.map(strings).collect()
    }
}

fn relay<'a>(
    provider: Protocol,
    client: Protocol,
    chunks: impl IntoIterator<Item = &'a [u8]>,
) -> (Vec<u8>, Result<Reply, ProviderError>) {
    let mut relay = Relay::new(provider, client, false).created_at(1);
    let mut sent = Vec::new();
    for chunk in chunks {
        sent.extend_from_slice(&relay.push(Bytes::copy_from_slice(chunk)));
    }
    let (last, outcome, _) = relay.finish(None);
    ([&sent[..], &last[..]].concat(), outcome)
}

/// Checks a reply or an error against what the recording holds.
fn check(capture: &Capture, outcome: &Result<Reply, ProviderError>) {
    let name = capture.name.as_str();
    if let Some((.., message)) = ERRORS.iter().find(|error| error.0 == name) {
        return assert!(outcome.as_ref().unwrap_err().message.contains(message), "{name}");
    }
    let reply = outcome.as_ref().unwrap();
    let (_, tokens, calls) = REPLIES.iter().find(|reply| reply.0 == name).expect(name);
    let usage = reply.usage.unwrap();
    let cached = [usage.cache_read_tokens, usage.cache_write_tokens];
    assert_eq!(
        [usage.input_tokens, usage.output_tokens, cached[0], cached[1], usage.reasoning_tokens],
        *tokens,
        "{name}"
    );
    let called = reply.tool_calls().inspect(|call| assert!(!call.id.is_empty()));
    let called = called
        .map(|call| format!("{} {}", call.name, serde_json::from_str::<Value>(&call.arguments).unwrap()));
    assert_eq!(called.collect::<Vec<_>>(), *calls, "{name}");
    assert_eq!(reply.finish.as_str(), if calls.is_empty() { "stop" } else { "tool_calls" }, "{name}");

    let text = capture.extract(&[
        "/choices/0/message/content",
        "/choices/0/delta/content",
        "/output/0/content/0/text",
        "/response/output/0/content/0/text",
        "/content/0/text",
        "/delta/text",
    ]);
    assert!(reply.text() == text && (!text.is_empty() || !calls.is_empty()), "{name}");
    let thoughts =
        reply.parts.iter().filter_map(|part| if let Part::Reasoning(it) = part { Some(it) } else { None });
    let (reasoning, signatures): (String, String) = thoughts
        .map(|it| (it.text.as_str(), it.signature.as_ref().map_or("", |signature| &signature.data)))
        .unzip();
    let places = [
        "/choices/0/message/reasoning_content",
        "/choices/0/delta/reasoning_content",
        "/choices/0/delta/reasoning",
        "/delta/thinking",
    ];
    assert_eq!(reasoning, capture.extract(&places), "{name}");
    let places = [
        "/delta/signature",
        "/choices/0/delta/reasoning_details/0/signature",
        "/choices/0/message/thought_signature",
    ];
    assert_eq!(
        (!signatures.is_empty(), signatures),
        (SIGNED.contains(&name), capture.extract(&places)),
        "{name}"
    );
}

#[test]
fn every_response_reads_to_its_text_calls_and_usage_or_its_error() {
    for capture in captures() {
        let outcome = capture.outcome();
        check(&capture, &outcome);
        if let Some((_, kind, status, _)) = ERRORS.iter().find(|error| error.0 == capture.name) {
            assert!(matches!(&outcome, Err(error) if error.kind == *kind && error.status == Some(*status)));
        } else {
            let cost = (capture.name == "openrouter-2").then_some(Money(669_000));
            assert_eq!(outcome.unwrap().reported_cost_usd, cost);
        }
        for hint in Protocol::ALL {
            check(&capture, &read_recorded(*hint, str::from_utf8(&capture.response).unwrap()));
        }
    }
}

#[test]
fn every_response_reaches_a_client_of_each_protocol() {
    for capture in captures() {
        for client in Protocol::ALL.iter().copied() {
            let received = match (capture.streamed, capture.outcome()) {
                (true, outcome) => {
                    let (sent, _) = relay(capture.protocol, client, [&capture.response[..]]);
                    assert!(client != capture.protocol || outcome.is_err() || sent == capture.response);
                    relay(client, client, [&sent[..]]).1
                }
                (false, Ok(reply)) => read_response(client, 200, &write_response(client, &reply).0),
                (false, Err(error)) => read_response(client, capture.status, &write_error(client, &error)),
            };
            check(&capture, &received);
        }
    }
}

/// A relay sees only what its framer gives it, so every two-way split is tried on the framer alone.
#[test]
fn every_two_way_split_gives_the_same_frames() {
    for Capture { name, response, .. } in captures().into_iter().filter(|capture| capture.streamed) {
        for split in 0..=response.len() {
            let mut framer = Framer::default();
            let (first, second) =
                (framer.push(response.slice(..split)), framer.push(response.slice(split..)));
            assert!(first.is_empty() || first.ends_with(b"\n\n"), "{name} at {split}");
            assert!(
                first == response[..first.len()] && second == response[first.len()..],
                "{name} at {split}"
            );
        }
    }
}

#[test]
fn every_stream_relays_alike_byte_by_byte_and_in_pieces() {
    for capture in captures().into_iter().filter(|capture| capture.streamed) {
        for client in Protocol::ALL.iter().copied() {
            let whole = relay(capture.protocol, client, [&capture.response[..]]);
            for size in [1, 2, 7, 61, 509, 4093] {
                let split = relay(capture.protocol, client, capture.response.chunks(size));
                assert!(split == whole, "{} to {client} in pieces of {size}", capture.name);
            }
        }
    }
}

#[test]
fn every_request_goes_out_whole_in_its_own_protocol() {
    for Capture { name, protocol, dialect, request, .. } in captures() {
        let original: Value = serde_json::from_slice(&request).unwrap();
        let target =
            Target { protocol, dialect, model: original["model"].as_str().unwrap(), max_output_tokens: None };
        let outgoing = prepare(protocol, &request, &target).unwrap();
        if outgoing.hide_usage {
            let mut sent: Value = serde_json::from_slice(&outgoing.body).unwrap();
            sent.as_object_mut().unwrap().shift_remove("stream_options");
            assert_eq!(sent.to_string(), original.to_string(), "{name}");
        } else {
            assert_eq!((outgoing.body, outgoing.notes), (request, Vec::new()), "{name}");
        }
    }
}

#[test]
fn every_request_keeps_its_conversation_and_tools_in_the_other_protocols() {
    let conversation = |protocol, request: &Value| -> Vec<(Speaker, Value)> {
        let parts = read_messages(protocol, request).into_iter().flat_map(|message| {
            message.parts.into_iter().filter_map(move |part| match part {
                Part::Reasoning(_) => None,
                Part::Image(image) => Some((message.speaker, image.url.into())),
                part => Some((message.speaker, serde_json::to_value(part).unwrap())),
            })
        });
        parts.collect()
    };
    for Capture { name, protocol: from, request, .. } in captures() {
        let original: Value = serde_json::from_slice(&request).unwrap();
        for to in Protocol::ALL.iter().copied().filter(|to| *to != from) {
            let target =
                Target { protocol: to, dialect: Dialect::Standard, model: "m", max_output_tokens: None };
            let outgoing = prepare(from, &request, &target).unwrap();
            let sent: Value = serde_json::from_slice(&outgoing.body).unwrap();
            let expected = conversation(from, &original);
            assert!(!expected.is_empty());
            assert_eq!(conversation(to, &sent), expected, "{name} to {to}");
            assert_eq!(
                sent["tools"].as_array().map(Vec::len),
                original["tools"].as_array().map(Vec::len),
                "{name}"
            );
            assert_eq!(outgoing.stream, original["stream"] == true);
            let unknown = outgoing.notes.iter().filter(|note| note.contains("translation does not carry"));
            assert_eq!(unknown.count(), usize::from(name == "anthropic-6"), "{name}: {:?}", outgoing.notes);
        }
    }
}
