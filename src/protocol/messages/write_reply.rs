//! Writes a reply for a Messages client, whole or as events.

use std::fmt::Display;

use assay_model::conversation::{FinishReason, Part, Protocol, Reasoning, Reply, SignatureKind, Usage};
use serde_json::{Value, json};

use super::block::{write_call, write_reasoning, write_signature, write_text};
use crate::protocol::{
    content::derived_id, emitter::Events, error::ProviderError, notes::Notes, signature, sse, usage,
};

pub fn write_reply(reply: &Reply, notes: &mut Notes) -> Value {
    let signatures: Vec<Part> = signature::detach_from_calls(&reply.parts).collect();
    let blocks = reply.parts.iter().chain(&signatures).filter_map(|part| match part {
        Part::Text(text) | Part::Refusal(text) => Some(write_text(text)),
        Part::Reasoning(reasoning) => Some(write_reasoning(reasoning)),
        Part::ToolCall(call) => Some(write_call(&call.id, call, notes)),
        Part::Image(_) | Part::ToolResult(_) | Part::Other { .. } => None,
    });
    let mut message = empty_message(reply, reply.usage.unwrap_or_default());
    message["content"] = blocks.collect();
    message["stop_reason"] = stop_reason(reply).into();
    message
}

/// SDKs use a block's index as a position in a list, so blocks are numbered without gaps.
#[derive(Default)]
pub struct StreamWriter {
    index: usize,
}

impl StreamWriter {
    fn write_delta(&self, kind: &str, key: &str, text: &str, out: &mut Vec<u8>) {
        let (index, text) = (self.index, Value::from(text));
        write(
            "content_block_delta",
            format_args!(r#","index":{index},"delta":{{"type":"{kind}","{key}":{text}}}"#),
            out,
        );
    }
}

impl Events for StreamWriter {
    fn start(&mut self, reply: &Reply, out: &mut Vec<u8>) {
        let input = Usage { output_tokens: 0, reasoning_tokens: 0, ..reply.usage.unwrap_or_default() };
        write("message_start", format_args!(r#","message":{}"#, empty_message(reply, input)), out);
    }

    fn open(&mut self, part: &Part, out: &mut Vec<u8>) {
        let block = match part {
            Part::Reasoning(reasoning) if is_redacted(reasoning) => write_reasoning(reasoning),
            Part::Reasoning(_) => json!({ "type": "thinking", "thinking": "", "signature": "" }),
            Part::ToolCall(call) => {
                json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": {} })
            }
            _ => write_text(""),
        };
        write("content_block_start", format_args!(r#","index":{},"content_block":{block}"#, self.index), out);
    }

    fn extend(&mut self, part: &Part, text: &str, out: &mut Vec<u8>) {
        match part {
            Part::Reasoning(_) => self.write_delta("thinking_delta", "thinking", text, out),
            Part::ToolCall(_) => self.write_delta("input_json_delta", "partial_json", text, out),
            _ => self.write_delta("text_delta", "text", text, out),
        }
    }

    fn close(&mut self, part: &Part, out: &mut Vec<u8>) {
        if let Part::Reasoning(reasoning) = part
            && !is_redacted(reasoning)
        {
            self.write_delta("signature_delta", "signature", &write_signature(reasoning), out);
        }
        write("content_block_stop", format_args!(r#","index":{}"#, self.index), out);
        self.index += 1;
    }

    fn end(&mut self, reply: &Reply, out: &mut Vec<u8>) {
        let delta = json!({ "stop_reason": stop_reason(reply), "stop_sequence": null });
        let counts = usage::write(Protocol::Messages, reply.usage.unwrap_or_default());
        write("message_delta", format_args!(r#","delta":{delta},"usage":{counts}"#), out);
        write("message_stop", "", out);
    }

    fn fail(&mut self, _: &Reply, error: &ProviderError, out: &mut Vec<u8>) {
        sse::write_event(out, "error", error.body(Protocol::Messages));
    }
}

/// `members` follow the event's `type`, each after a comma.
fn write(event: &str, members: impl Display, out: &mut Vec<u8>) {
    sse::write_event(out, event, format_args!(r#"{{"type":"{event}"{members}}}"#));
}

fn is_redacted(reasoning: &Reasoning) -> bool {
    reasoning.signature.as_ref().is_some_and(|signature| signature.kind == SignatureKind::AnthropicRedacted)
}

fn empty_message(reply: &Reply, counts: Usage) -> Value {
    json!({
        "id": reply.id.clone().unwrap_or_else(|| derived_id("msg", None, 0)),
        "type": "message",
        "role": "assistant",
        "model": reply.model.as_deref().unwrap_or_default(),
        "content": [],
        "stop_reason": null,
        "stop_sequence": null,
        "usage": usage::write(Protocol::Messages, counts),
    })
}

fn stop_reason(reply: &Reply) -> &'static str {
    match reply.finish {
        FinishReason::Length => "max_tokens",
        FinishReason::ToolCalls => "tool_use",
        FinishReason::ContentFilter => "refusal",
        _ if reply.parts.iter().any(|part| matches!(part, Part::Refusal(_))) => "refusal",
        FinishReason::Stop | FinishReason::Other => "end_turn",
    }
}
