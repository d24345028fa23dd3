//! A reply under construction. Its parts only grow, so a writer can follow it with a cursor.

use std::{
    collections::{BTreeMap, HashSet},
    ops::Range,
};

use assay_model::conversation::{FinishReason, Part, Reasoning, Reply, Signature, SignatureKind, ToolCall};

use super::{content::derived_id, lenient::Lenient, signature};

pub struct Draft {
    pub reply: Reply,
    /// Whether the provider has said why the model stopped.
    pub finished: bool,
    /// Whether the model is known to have worked, even if only on hidden reasoning.
    pub has_output: bool,
    pub output_bytes: u64,
    /// Whether more text of the last part's kind continues that part.
    open: bool,
    /// The kind of the latest text, and the addresses that it was read from.
    latest_text: Option<(TextKind, Range<usize>)>,
    /// By position in the parts.
    calls: BTreeMap<usize, Nesting>,
    call_ids: HashSet<String>,
}

/// What a stream's frame turned out to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Content,
    UsageOnly,
    KeepAlive,
    /// The protocol's last frame.
    End,
}

#[derive(Clone, Copy)]
pub enum TextKind {
    Answer,
    Refusal,
    Reasoning,
}

impl Default for Draft {
    fn default() -> Self {
        let (parts, finish) = (Vec::new(), FinishReason::Stop);
        Self {
            reply: Reply { id: None, model: None, parts, finish, usage: None, reported_cost_usd: None },
            finished: false,
            has_output: false,
            output_bytes: 0,
            open: false,
            latest_text: None,
            calls: BTreeMap::new(),
            call_ids: HashSet::new(),
        }
    }
}

impl Draft {
    pub fn identify(&mut self, id: Lenient, model: Lenient) {
        for (known, given) in [(&mut self.reply.id, id), (&mut self.reply.model, model)] {
            if known.is_none() {
                *known = given.non_empty();
            }
        }
    }

    pub fn append(&mut self, kind: TextKind, text: &str) {
        if text.is_empty() {
            return;
        }
        self.count(text.len());
        self.latest_text = Some((kind, text.as_ptr().addr()..text.as_ptr().addr() + text.len()));
        match (kind, self.reply.parts.last_mut().filter(|_| self.open)) {
            (TextKind::Answer, Some(Part::Text(open)))
            | (TextKind::Refusal, Some(Part::Refusal(open)))
            | (TextKind::Reasoning, Some(Part::Reasoning(Reasoning { text: open, .. }))) => {
                open.push_str(text)
            }
            (TextKind::Answer, _) => self.add(Part::Text(text.to_owned())),
            (TextKind::Refusal, _) => self.add(Part::Refusal(text.to_owned())),
            (TextKind::Reasoning, _) => {
                self.add(Part::Reasoning(Reasoning { text: text.to_owned(), signature: None }))
            }
        }
    }

    /// Runs `read`, and also gives the text that it added if it did nothing but continue the last part.
    pub fn watch<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> (T, Option<(TextKind, Range<usize>)>) {
        let (parts, bytes) = (self.reply.parts.len(), self.output_bytes);
        self.latest_text = None;
        let outcome = read(self);
        let only_continues = |(_, text): &(_, Range<usize>)| {
            self.open && self.reply.parts.len() == parts && self.output_bytes == bytes + text.len() as u64
        };
        (outcome, self.latest_text.clone().filter(only_continues))
    }

    /// Makes the next text start a new part.
    pub fn close(&mut self) {
        self.open = false;
    }

    pub fn open_reasoning(&self) -> Option<&str> {
        match self.reply.parts.last() {
            Some(Part::Reasoning(reasoning)) if self.open => Some(&reasoning.text),
            _ => None,
        }
    }

    /// Signs and closes the open reasoning, or else adds reasoning whose text is hidden.
    pub fn sign(&mut self, signature: Option<Signature>) {
        let Some(signature) = signature else { return };
        match self.reply.parts.last_mut() {
            Some(Part::Reasoning(open))
                if self.open && signature.kind != SignatureKind::AnthropicRedacted =>
            {
                open.signature = Some(signature);
            }
            _ => self.add(Part::Reasoning(Reasoning { text: String::new(), signature: Some(signature) })),
        }
        self.close();
    }

    /// Adds a part as a new one, and returns its position.
    pub fn push(&mut self, part: Part) -> usize {
        let position = self.reply.parts.len();
        self.close();
        match part {
            Part::Text(text) => self.append(TextKind::Answer, &text),
            Part::Refusal(text) => self.append(TextKind::Refusal, &text),
            Part::Reasoning(Reasoning { text, signature }) => {
                self.append(TextKind::Reasoning, &text);
                self.sign(signature);
            }
            Part::ToolCall(call) => {
                self.start_call();
                self.extend_call(position, call);
            }
            other => self.add(other),
        }
        position
    }

    /// Adds a call that has no name yet, and returns its position.
    pub fn start_call(&mut self) -> usize {
        let position = self.reply.parts.len();
        let (id, name, arguments) = Default::default();
        self.add(Part::ToolCall(ToolCall { id, name, arguments, signature: None }));
        self.calls.insert(position, Nesting::default());
        position
    }

    /// Takes in a piece of a call. Its ID is fixed with its name, and replaced if missing or already used.
    pub fn extend_call(&mut self, position: usize, piece: ToolCall) {
        self.append_arguments(position, &piece.arguments);
        let Some(Part::ToolCall(call)) = self.reply.parts.get_mut(position) else { return };
        if call.name.is_empty() {
            self.output_bytes += piece.name.len() as u64;
            call.name = piece.name;
            if !piece.id.is_empty() && self.call_ids.insert(piece.id.clone()) {
                call.id = piece.id;
            } else if call.id.is_empty() {
                call.id = derived_id("call", self.reply.id.as_deref(), position);
            }
        }
        call.signature = piece.signature.or(call.signature.take());
    }

    pub fn append_arguments(&mut self, position: usize, text: &str) {
        self.count(text.len());
        if let Some(Part::ToolCall(call)) = self.reply.parts.get_mut(position) {
            call.arguments.push_str(text);
            self.calls.entry(position).or_default().follow(text);
        }
    }

    pub fn call(&self, position: usize) -> Option<&ToolCall> {
        match self.reply.parts.get(position)? {
            Part::ToolCall(call) => Some(call),
            _ => None,
        }
    }

    pub fn has_whole_arguments(&self, position: usize) -> bool {
        self.calls.get(&position).is_some_and(|nesting| nesting.opened && nesting.depth == 0)
    }

    /// Whether a part can no longer grow. The arguments of parallel calls may be interleaved.
    pub fn is_settled(&self, position: usize) -> bool {
        position + 1 < self.reply.parts.len()
            && (self.call(position).is_none() || self.has_whole_arguments(position))
    }

    /// Output that is billed but not kept, such as a second choice's.
    pub fn count(&mut self, bytes: usize) {
        self.output_bytes += bytes as u64;
        self.has_output |= bytes > 0;
    }

    /// Gemini and vLLM say `stop` after tool calls, and Responses has no other word for it.
    pub fn finish(&mut self, reason: FinishReason) {
        let called = reason == FinishReason::Stop && !self.calls.is_empty();
        self.reply.finish = if called { FinishReason::ToolCalls } else { reason };
        self.finished = true;
    }

    pub fn into_reply(mut self) -> Reply {
        self.finish(self.reply.finish);
        signature::attach_to_calls(&mut self.reply.parts);
        self.reply
    }

    fn add(&mut self, part: Part) {
        self.reply.parts.push(part);
        (self.open, self.has_output) = (true, true);
    }
}

/// Follows the brackets of streamed JSON, to tell in linear time when it is whole.
#[derive(Default)]
struct Nesting {
    opened: bool,
    depth: usize,
    within: Within,
}

#[derive(Clone, Copy, Default)]
enum Within {
    #[default]
    Structure,
    String,
    Escape,
}

impl Nesting {
    fn follow(&mut self, text: &str) {
        for byte in text.bytes() {
            match (self.within, byte) {
                (Within::Escape, _) | (Within::Structure, b'"') => self.within = Within::String,
                (Within::String, b'\\') => self.within = Within::Escape,
                (Within::String, b'"') => self.within = Within::Structure,
                (Within::Structure, b'{' | b'[') => (self.opened, self.depth) = (true, self.depth + 1),
                (Within::Structure, b'}' | b']') => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
    }
}
