//! Reads Messages replies, whole or an event at a time.

use std::collections::BTreeMap;

use assay_model::conversation::{FinishReason, Part, Protocol, SignatureKind};
use serde::Deserialize;
use serde_json::Value;

use super::block::read_blocks;
use crate::protocol::{
    content::{named_other, other},
    draft::{Draft, Step, TextKind},
    error::ProviderError,
    lenient::Lenient,
    notes::Notes,
    signature, usage,
};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    id: Lenient<'a>,
    model: Lenient<'a>,
    content: Lenient<'a>,
    stop_reason: Lenient<'a>,
    usage: Lenient<'a>,
    error: Lenient<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Event<'a> {
    r#type: Lenient<'a>,
    index: Lenient<'a>,
    delta: Option<Delta<'a>>,
    content_block: Lenient<'a>,
    message: Lenient<'a>,
    usage: Lenient<'a>,
    error: Lenient<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Delta<'a> {
    text: Lenient<'a>,
    thinking: Lenient<'a>,
    signature: Lenient<'a>,
    partial_json: Lenient<'a>,
    citation: Lenient<'a>,
    stop_reason: Lenient<'a>,
}

pub fn read_reply(json: &str, draft: &mut Draft) -> Result<(), ProviderError> {
    let message: Message = serde_json::from_str(json)?;
    if message.read(draft)? {
        draft.finish(finish_reason(message.stop_reason).unwrap_or(FinishReason::Stop));
    }
    Ok(())
}

#[derive(Default)]
pub struct StreamReader {
    /// The open blocks that need more than their text appended, by index.
    blocks: BTreeMap<u64, Block>,
}

enum Block {
    /// `initial_input` stands if no fragments follow.
    Call {
        position: usize,
        initial_input: String,
    },
    /// Such as a hosted tool's call, which is kept once its input is whole.
    Other {
        block: Value,
        input: String,
    },
    Citations(Vec<Value>),
}

impl StreamReader {
    pub fn read(&mut self, json: &str, draft: &mut Draft) -> Result<Step, ProviderError> {
        let event: Event = serde_json::from_str(json)?;
        ProviderError::check(event.error)?;
        let (index, delta) = (event.index.count().unwrap_or(0), event.delta.unwrap_or_default());
        match &*event.r#type.text() {
            "content_block_delta" => self.extend_block(index, &delta, draft),
            "content_block_start" => self.start_block(index, event.content_block.required_value()?, draft),
            "content_block_stop" => self.stop_block(index, draft),
            "message_start" => _ = event.message.parse::<Message>().read(draft)?,
            "message_delta" => {
                usage::read(Protocol::Messages, event.usage, &mut draft.reply);
                if let Some(reason) = finish_reason(delta.stop_reason) {
                    draft.finish(reason);
                }
            }
            "message_stop" => return Ok(Step::End),
            "ping" => return Ok(Step::KeepAlive),
            _ => {}
        }
        Ok(Step::Content)
    }

    fn start_block(&mut self, index: u64, block: Value, draft: &mut Draft) {
        draft.close();
        draft.has_output |= block["type"] != "text";
        match read_blocks(Some(&block), &mut Notes::default()).into_iter().next() {
            Some(Part::ToolCall(mut call)) => {
                let initial_input = std::mem::take(&mut call.arguments);
                self.blocks
                    .insert(index, Block::Call { position: draft.push(Part::ToolCall(call)), initial_input });
            }
            Some(Part::Other { .. }) => {
                self.blocks.insert(index, Block::Other { block, input: String::new() });
            }
            Some(part) => _ = draft.push(part),
            None => {}
        }
    }

    fn extend_block(&mut self, index: u64, delta: &Delta, draft: &mut Draft) {
        draft.append(TextKind::Answer, &delta.text.text());
        draft.append(TextKind::Reasoning, &delta.thinking.text());
        if delta.signature.is_present() {
            draft.sign(signature::read(&delta.signature.text(), Some(SignatureKind::Anthropic), None));
        }
        if delta.citation.is_present() {
            self.blocks.entry(index).or_insert(Block::Citations(Vec::new()));
        }
        match self.blocks.get_mut(&index) {
            Some(Block::Call { position, .. }) => {
                draft.append_arguments(*position, &delta.partial_json.text())
            }
            Some(Block::Other { input, .. }) => input.push_str(&delta.partial_json.text()),
            Some(Block::Citations(citations)) if delta.citation.is_present() => {
                citations.push(delta.citation.value())
            }
            _ => {}
        }
    }

    fn stop_block(&mut self, index: u64, draft: &mut Draft) {
        match self.blocks.remove(&index) {
            Some(Block::Call { position, initial_input })
                if draft.call(position).is_some_and(|call| call.arguments.is_empty()) =>
            {
                draft.append_arguments(position, &initial_input);
            }
            Some(Block::Other { mut block, input }) => {
                if let (Some(slot), Ok(whole)) = (block.get_mut("input"), serde_json::from_str(&input)) {
                    *slot = whole;
                }
                draft.count(input.len());
                draft.push(other(&block));
            }
            Some(Block::Citations(citations)) => {
                draft.push(named_other("citations", &citations.into()));
            }
            Some(Block::Call { .. }) | None => {}
        }
    }
}

impl Message<'_> {
    /// Returns whether there was a list of content to read.
    fn read(&self, draft: &mut Draft) -> Result<bool, ProviderError> {
        draft.identify(self.id, self.model);
        usage::read(Protocol::Messages, self.usage, &mut draft.reply);
        let content = self.content.required_value()?;
        for part in read_blocks(Some(&content), &mut Notes::default()) {
            draft.push(part);
        }
        ProviderError::check(self.error).map(|()| content.is_array())
    }
}

fn finish_reason(stop_reason: Lenient) -> Option<FinishReason> {
    Some(match &*stop_reason.text() {
        "" => return None,
        "end_turn" | "stop_sequence" => FinishReason::Stop,
        "tool_use" => FinishReason::ToolCalls,
        "max_tokens" | "model_context_window_exceeded" => FinishReason::Length,
        "refusal" => FinishReason::ContentFilter,
        _ => FinishReason::Other,
    })
}
