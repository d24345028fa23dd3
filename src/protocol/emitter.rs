//! Writes a growing reply as a stream, one part at a time, in any protocol.

use std::time::{SystemTime, UNIX_EPOCH};

use assay_model::conversation::{Part, Protocol, Reasoning, Reply, ToolCall};
use bytes::Bytes;

use super::{chat, draft::Draft, error::ProviderError, messages, responses, signature, sse};

/// A whole reply as the frames of a stream, with its text a word at a time.
pub fn write_stream(protocol: Protocol, reply: &Reply, hide_usage: bool) -> Vec<Bytes> {
    write_stream_with(protocol, reply, Settings::now(hide_usage))
}

pub(super) fn write_stream_with(protocol: Protocol, reply: &Reply, settings: Settings) -> Vec<Bytes> {
    let mut out = Vec::new();
    let mut emitter = Emitter::new(protocol, settings);
    emitter.word_by_word = true;
    emitter.end(reply, &mut out);
    let out = Bytes::from(out);
    sse::frames(&out).map(|frame| out.slice_ref(frame)).collect()
}

/// The frames that end a stream with an error, after `frames_sent` others.
pub fn write_stream_error(protocol: Protocol, error: &ProviderError, frames_sent: u64) -> Bytes {
    let mut out = Vec::new();
    let settings = Settings { frames_sent, ..Settings::now(false) };
    Emitter::new(protocol, settings).fail(&Draft::default().reply, error, &mut out);
    out.into()
}

/// One protocol's frames. Each part is opened, extended and closed before the next is opened.
pub trait Events: Send + Sync {
    fn start(&mut self, reply: &Reply, out: &mut Vec<u8>);
    fn open(&mut self, part: &Part, out: &mut Vec<u8>);
    fn extend(&mut self, part: &Part, text: &str, out: &mut Vec<u8>);
    fn close(&mut self, part: &Part, out: &mut Vec<u8>);
    fn end(&mut self, reply: &Reply, out: &mut Vec<u8>);
    fn fail(&mut self, reply: &Reply, error: &ProviderError, out: &mut Vec<u8>);
}

#[derive(Clone)]
pub struct Settings {
    /// Seconds since the Unix epoch.
    pub created: u64,
    pub hide_usage: bool,
    /// Frames that the client has had from elsewhere, since Responses numbers them.
    pub frames_sent: u64,
    pub stand_ins: responses::StandIns,
}

impl Settings {
    pub fn now(hide_usage: bool) -> Self {
        let created = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        Self { created, hide_usage, frames_sent: 0, stand_ins: Default::default() }
    }
}

pub struct Emitter {
    protocol: Protocol,
    events: Box<dyn Events>,
    started: bool,
    word_by_word: bool,
    /// The first part that is not closed, and how much of its text was sent if it is open.
    position: usize,
    sent: Option<usize>,
}

impl Emitter {
    pub fn new(protocol: Protocol, settings: Settings) -> Self {
        let events: Box<dyn Events> = match protocol {
            Protocol::Chat => Box::new(chat::StreamWriter::new(settings)),
            Protocol::Responses => Box::new(responses::StreamWriter::new(settings)),
            Protocol::Messages => Box::new(messages::StreamWriter::default()),
        };
        Self { protocol, events, started: false, word_by_word: false, position: 0, sent: None }
    }

    /// Writes what the draft has gained.
    pub fn follow(&mut self, draft: &Draft, out: &mut Vec<u8>) {
        if draft.reply.id.is_some() || draft.has_output {
            self.write_parts(&draft.reply, |position| draft.is_settled(position), out);
        }
    }

    pub fn end(&mut self, reply: &Reply, out: &mut Vec<u8>) {
        self.write_parts(reply, |_| true, out);
        // A call's signature may arrive after the call was closed, so all of them wait until now.
        if self.protocol != Protocol::Chat {
            for part in signature::detach_from_calls(&reply.parts) {
                self.events.open(&part, out);
                self.events.close(&part, out);
            }
        }
        self.events.end(reply, out);
    }

    pub fn fail(&mut self, reply: &Reply, error: &ProviderError, out: &mut Vec<u8>) {
        self.events.fail(reply, error, out);
    }

    fn write_parts(&mut self, reply: &Reply, is_settled: impl Fn(usize) -> bool, out: &mut Vec<u8>) {
        if !std::mem::replace(&mut self.started, true) {
            self.events.start(reply, out);
        }
        while let Some(part) = reply.parts.get(self.position) {
            let settled = is_settled(self.position);
            let awaits_name = !settled && matches!(part, Part::ToolCall(call) if call.name.is_empty());
            if let Some(text) = streamed_text(part).filter(|_| !awaits_name) {
                self.write_text(part, text, out);
                if settled {
                    self.events.close(part, out);
                }
            }
            if !settled {
                break;
            }
            (self.position, self.sent) = (self.position + 1, None);
        }
    }

    fn write_text(&mut self, part: &Part, text: &str, out: &mut Vec<u8>) {
        let sent = self.sent.replace(text.len());
        if sent.is_none() {
            self.events.open(part, out);
        }
        let unsent = &text[sent.unwrap_or(0)..];
        if self.word_by_word {
            unsent.split_inclusive([' ', ':']).for_each(|word| self.events.extend(part, word, out));
        } else if !unsent.is_empty() {
            self.events.extend(part, unsent, out);
        }
    }
}

/// `None` for a part that no reply can carry into another protocol.
pub fn streamed_text(part: &Part) -> Option<&str> {
    match part {
        Part::Text(text)
        | Part::Refusal(text)
        | Part::Reasoning(Reasoning { text, .. })
        | Part::ToolCall(ToolCall { arguments: text, .. }) => Some(text),
        Part::Image(_) | Part::ToolResult(_) | Part::Other { .. } => None,
    }
}
