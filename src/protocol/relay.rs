//! One provider stream on its way to a client.

use assay_model::{
    Money,
    conversation::{Protocol, Reply, Usage},
};
use bytes::Bytes;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{
    chat,
    draft::{Draft, Step},
    emitter::{Emitter, Settings},
    error::{Fault, ProviderError},
    messages,
    repeat::Repeat,
    reply::{is_plain_body, losses, read_response},
    responses,
    sse::{self, Frame, Framer},
};

/// Matching protocols forward whole frames and only watch them; otherwise the events are translated.
/// The result is the same for every split of the bytes. The caller bounds the stream's size.
pub struct Relay {
    provider: Protocol,
    client: Protocol,
    settings: Settings,
    framer: Framer,
    reader: Reader,
    repeat: Repeat,
    draft: Draft,
    /// Made when first needed, which is never for a forwarded stream that ends well.
    emitter: Option<Emitter>,
    state: State,
}

enum Reader {
    Chat(chat::StreamReader),
    Responses(responses::StreamReader),
    Messages(messages::StreamReader),
}

enum State {
    Streaming,
    /// The provider is sending JSON or a web page instead of frames.
    Plain(Vec<u8>),
    Ended,
    Failed(ProviderError),
}

impl Relay {
    pub fn new(provider: Protocol, client: Protocol, hide_usage: bool) -> Self {
        Self::with(provider, client, Settings::now(hide_usage))
    }

    pub(super) fn with(provider: Protocol, client: Protocol, settings: Settings) -> Self {
        let reader = match provider {
            Protocol::Chat => Reader::Chat(Default::default()),
            Protocol::Responses => Reader::Responses(Default::default()),
            Protocol::Messages => Reader::Messages(Default::default()),
        };
        let (framer, draft) = (Framer::default(), Draft::default());
        Self {
            provider,
            client,
            settings,
            framer,
            reader,
            repeat: Repeat::default(),
            draft,
            emitter: None,
            state: State::Streaming,
        }
    }

    /// Sets the time that translated frames give for the reply, which is otherwise the present.
    #[must_use]
    pub fn created_at(mut self, unix_seconds: u64) -> Self {
        self.settings.created = unix_seconds;
        self
    }

    /// What to send to the client now, which may be nothing. Errors wait for [`Self::finish`].
    pub fn push(&mut self, chunk: Bytes) -> Bytes {
        let whole = self.framer.push(chunk);
        // `whole[..unchanged]` goes out as it is. It is copied only if a later frame does not.
        let (mut unchanged, mut out) = (Some(0), Vec::new());
        for frame in sse::frames(&whole) {
            match (self.take_frame(frame, &mut out), unchanged) {
                (true, Some(length)) => unchanged = Some(length + frame.len()),
                (true, None) => out.extend_from_slice(frame),
                (false, Some(length)) => {
                    out.extend_from_slice(&whole[..length]);
                    unchanged = None;
                }
                (false, None) => {}
            }
        }
        unchanged.map_or_else(|| out.into(), |_| whole)
    }

    /// Whether any text, reasoning or tool call was seen.
    pub fn has_output(&self) -> bool {
        self.draft.has_output
    }

    /// Whether the provider has sent its last frame or an error, so that nothing more need be read.
    pub fn is_over(&self) -> bool {
        matches!(self.state, State::Ended | State::Failed(_))
    }

    /// For estimating the cost of a stream that gave no final usage.
    pub fn output_bytes(&self) -> u64 {
        self.draft.output_bytes
    }

    /// The memory that it holds, roughly.
    pub fn held_bytes(&self) -> usize {
        let plain = if let State::Plain(body) = &self.state { body.len() } else { 0 };
        self.draft.output_bytes as usize + self.framer.pending_bytes() + plain
    }

    /// So far. Messages counts its input at the start, but its output only at the end.
    pub fn usage(&self) -> Option<Usage> {
        self.draft.reply.usage
    }

    /// The answer so far.
    pub fn reply(&self) -> &Reply {
        &self.draft.reply
    }

    pub fn reported_cost(&self) -> Option<Money> {
        self.draft.reply.reported_cost_usd
    }

    /// Call at the end of the stream, or with `failure` if the transport failed. Returns the client's last
    /// bytes, the outcome, and what translation could not carry. A dead stream ends in an error frame.
    pub fn finish(
        mut self,
        failure: Option<ProviderError>,
    ) -> (Bytes, Result<Reply, ProviderError>, Vec<String>) {
        let mut out = self.take_unterminated_frame();
        let mut rewritten = self.provider != self.client;
        let outcome = match (std::mem::replace(&mut self.state, State::Ended), failure) {
            (State::Ended, _) => Ok(()),
            (State::Failed(error), _) | (_, Some(error)) => Err(error),
            (State::Plain(body), None) => match read_response(self.provider, 200, &body) {
                Ok(reply) if !self.has_output() => {
                    (self.draft.reply, rewritten) = (reply, true);
                    Ok(())
                }
                outcome => outcome.and(Err(truncated())),
            },
            (State::Streaming, None) if self.is_finished() => {
                out.extend_from_slice(if rewritten { b"" } else { last_frame(self.client) });
                Ok(())
            }
            (State::Streaming, None) => Err(truncated()),
        };
        let mut emitter =
            || self.emitter.take().unwrap_or_else(|| Emitter::new(self.client, self.settings.clone()));
        if let Err(error) = outcome {
            let error = if self.draft.has_output { error.after_output() } else { error };
            emitter().fail(&self.draft.reply, &error, &mut out);
            return (out.into(), Err(error), Vec::new());
        }
        let mut notes = Vec::new();
        if rewritten {
            self.draft.finish(self.draft.reply.finish);
            emitter().end(&self.draft.reply, &mut out);
            notes = losses(self.client, &self.draft.reply).into_list();
        }
        (out.into(), Ok(self.draft.into_reply()), notes)
    }

    /// Reads a frame and writes its translation, if any. Returns whether to forward the frame itself.
    fn take_frame(&mut self, frame: &[u8], out: &mut Vec<u8>) -> bool {
        let forwarding = self.provider == self.client;
        match &mut self.state {
            State::Streaming if is_plain_body(frame) => self.state = State::Plain(frame.to_vec()),
            State::Plain(body) => body.extend_from_slice(frame),
            State::Ended => return forwarding,
            State::Failed(_) => {}
            State::Streaming => match self.read_frame(frame) {
                Err(error) => self.state = State::Failed(error),
                Ok(step) if forwarding => return !(step == Step::UsageOnly && self.settings.hide_usage),
                Ok(Step::KeepAlive) => out.extend_from_slice(b": keep-alive\n\n"),
                Ok(_) => {
                    let emitter =
                        self.emitter.get_or_insert_with(|| Emitter::new(self.client, self.settings.clone()));
                    emitter.follow(&self.draft, out);
                }
            },
        }
        false
    }

    fn read_frame(&mut self, frame: &[u8]) -> Result<Step, ProviderError> {
        let step = if let Some((kind, text)) = self.repeat.read(frame) {
            self.draft.append(kind, &text);
            Step::Content
        } else {
            let (step, added) = self.draft.watch(|draft| self.reader.read(frame, draft));
            self.repeat.learn(frame, added);
            step?
        };
        if step == Step::End {
            if !self.is_finished() {
                return Err(truncated());
            }
            self.state = State::Ended;
        }
        self.settings.frames_sent += u64::from(self.provider == self.client && step != Step::KeepAlive);
        Ok(step)
    }

    /// Takes a last frame that lacks only its blank line. One that was cut short is dropped.
    fn take_unterminated_frame(&mut self) -> Vec<u8> {
        let rest = self.framer.take_rest();
        let text = sse::decode(&rest);
        let data = Frame::parse(&text).data;
        let is_whole = data == "[DONE]" || serde_json::from_str::<IgnoredAny>(&data).is_ok();
        if !is_whole && !is_plain_body(&rest) && !matches!(self.state, State::Plain(_)) {
            return Vec::new();
        }
        self.push([rest.trim_ascii_end(), b"\n\n"].concat().into()).into()
    }

    /// Whether the model has stopped. Its usage may still be to come.
    pub fn is_finished(&self) -> bool {
        self.draft.finished && !matches!(&self.reader, Reader::Chat(reader) if reader.has_open_choices())
    }
}

impl Reader {
    fn read(&mut self, frame: &[u8], draft: &mut Draft) -> Result<Step, ProviderError> {
        let text = sse::decode(frame);
        let Frame { event, data } = Frame::parse(&text);
        match (event, &*data, self) {
            ("ping", ..) | (_, "", _) => Ok(Step::KeepAlive),
            ("error", ..) => {
                let body = serde_json::from_str(&data).unwrap_or_else(|_| Value::from(&*data));
                Err(ProviderError::read(None, &body))
            }
            (_, "[DONE]", _) => Ok(Step::End),
            (_, data, _) if !data.starts_with('{') => {
                Err(ProviderError::malformed("not a JSON object", data))
            }
            (_, data, Self::Chat(reader)) => reader.read(data, draft),
            (_, data, Self::Responses(reader)) => reader.read(data, draft),
            (_, data, Self::Messages(reader)) => reader.read(data, draft),
        }
    }
}

fn truncated() -> ProviderError {
    ProviderError::new(Fault::Truncated, "the provider's stream ended before the answer was complete")
}

/// For a provider that gave a reason for stopping, and then closed the stream without this.
fn last_frame(protocol: Protocol) -> &'static [u8] {
    match protocol {
        Protocol::Chat => b"data: [DONE]\n\n",
        Protocol::Messages => b"event: message_stop\ndata: {\"type\":\"message_stop\"}\n\n",
        Protocol::Responses => b"",
    }
}
