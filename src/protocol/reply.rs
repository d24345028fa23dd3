//! Reads and writes whole replies.

use assay_model::{
    Keyword,
    conversation::{FinishReason, Part, Protocol, Reply},
};
use bytes::Bytes;

use super::{
    chat,
    draft::Draft,
    emitter::{Settings, streamed_text},
    error::{Fault, ProviderError},
    lenient::Lenient,
    messages,
    notes::Notes,
    relay::Relay,
    responses, sse, usage,
};

/// Reads a reply that was not streamed. An error can come under any status.
pub fn read_response(protocol: Protocol, status: u16, body: &[u8]) -> Result<Reply, ProviderError> {
    let body = sse::decode(body);
    let body = body.trim_start_matches('\u{feff}').trim();
    if !(200..300).contains(&status) {
        return Err(ProviderError::from_body(status, body));
    }
    // Gemini wraps errors in an array of one.
    let object = body.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(body).trim();
    if !object.starts_with('{') {
        return Err(ProviderError::malformed("not a JSON object", body));
    }
    let mut draft = Draft::default();
    let outcome = match protocol {
        Protocol::Chat => chat::read_reply(object, &mut draft),
        Protocol::Responses => responses::read_reply(object, &mut draft),
        Protocol::Messages => messages::read_reply(object, &mut draft),
    };
    match outcome {
        Ok(()) if draft.finished => Ok(draft.into_reply()),
        Ok(()) => Err(ProviderError::malformed(format_args!("not a {} reply", protocol.label()), body)),
        Err(error) if draft.has_output => Err(error.after_output()),
        Err(error) => Err(error),
    }
}

/// Reads the usage of a list of embeddings, as a reply without parts.
pub fn read_embeddings(status: u16, body: &[u8]) -> Result<Reply, ProviderError> {
    #[derive(Default, serde::Deserialize)]
    #[serde(default, bound(deserialize = "'de: 'a"))]
    struct List<'a> {
        data: Lenient<'a>,
        usage: Lenient<'a>,
    }

    match serde_json::from_slice::<List>(body) {
        Ok(list) if (200..300).contains(&status) && list.data.is_present() => {
            let mut reply = Draft::default().into_reply();
            usage::read(Protocol::Chat, list.usage, &mut reply);
            Ok(reply)
        }
        _ => Err(match read_response(Protocol::Chat, status, body) {
            Err(error) if error.kind != Fault::Malformed => error,
            _ => ProviderError::malformed("not a list of embeddings", &sse::decode(body)),
        }),
    }
}

/// Reads a stored body of unknown protocol, JSON or a stream's text. `hint` is tried first.
pub fn read_recorded(hint: Protocol, text: &str) -> Result<Reply, ProviderError> {
    let attempt = |protocol| {
        if is_plain_body(text.as_bytes()) {
            let outcome = read_response(protocol, 200, text.as_bytes());
            return (outcome.as_ref().is_err_and(|error| error.kind != Fault::Malformed), outcome);
        }
        let mut relay = Relay::new(protocol, protocol, false);
        relay.push(Bytes::copy_from_slice(text.as_bytes()));
        (relay.has_output(), relay.finish(None).1)
    };
    // Failing all three, the best account of the failure is from a reader that understood something.
    let (mut understood, mut outcome) = attempt(hint);
    for protocol in Protocol::ALL.iter().filter(|protocol| **protocol != hint) {
        if outcome.is_err() {
            let next = attempt(*protocol);
            if next.1.is_ok() || (next.0 && !understood) {
                (understood, outcome) = next;
            }
        }
    }
    outcome
}

/// The body, and what it could not carry.
pub fn write_response(protocol: Protocol, reply: &Reply) -> (Bytes, Vec<String>) {
    write_response_with(protocol, reply, Settings::now(false))
}

pub(super) fn write_response_with(
    protocol: Protocol,
    reply: &Reply,
    settings: Settings,
) -> (Bytes, Vec<String>) {
    let mut notes = losses(protocol, reply);
    let Settings { created, stand_ins, .. } = settings;
    let body = match protocol {
        Protocol::Chat => chat::write_reply(reply, created),
        Protocol::Responses => responses::write_reply(reply, created, &stand_ins),
        Protocol::Messages => messages::write_reply(reply, &mut notes),
    };
    (body.to_string().into(), notes.into_list())
}

/// What `protocol` cannot say of a reply, streamed or not.
pub fn losses(protocol: Protocol, reply: &Reply) -> Notes {
    let mut notes = Notes::default();
    for part in &reply.parts {
        if streamed_text(part).is_none() {
            notes.lost_part(part, protocol);
        } else if protocol == Protocol::Messages && matches!(part, Part::Refusal(_)) {
            notes.add("a refusal became text, with the stop reason `refusal`");
        }
    }
    if reply.finish == FinishReason::Other {
        notes.no_place("the provider's own reason for stopping", protocol);
    }
    if protocol == Protocol::Messages && reply.usage.is_none() {
        notes.add("the token counts are zeros: Messages requires them, and the provider gave none");
    }
    notes
}

/// Whether bytes start as JSON or a web page does, and not as a stream.
pub fn is_plain_body(bytes: &[u8]) -> bool {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    matches!(bytes.trim_ascii_start(), [b'{' | b'[' | b'<', ..])
}
