//! Writes a reply for a Chat Completions client, whole or as chunks.

use std::fmt::Display;

use assay_model::conversation::{FinishReason, Part, Protocol, Reasoning, Reply, ToolCall};
use serde_json::{Value, json};

use super::{
    message::{joined_reasoning, write_call},
    reasoning::{write_detail, write_extra_content},
};
use crate::protocol::{
    content::{derived_id, without_nulls},
    emitter::{Events, Settings},
    error::ProviderError,
    signature, sse, usage,
};

pub fn write_reply(reply: &Reply, created: u64) -> Value {
    let (mut text, mut refusal, mut details) = (String::new(), None::<String>, Vec::new());
    for part in &reply.parts {
        match part {
            Part::Text(piece) => text.push_str(piece),
            Part::Refusal(piece) => refusal.get_or_insert_default().push_str(piece),
            _ => details.extend(wrapped_detail(part, details.len())),
        }
    }
    let calls: Vec<Value> = reply.tool_calls().map(write_call).collect();
    let has_content = !text.is_empty() || (calls.is_empty() && refusal.is_none());
    let mut message = without_nulls(json!({
        "role": "assistant",
        "reasoning_content": joined_reasoning(&reply.parts),
        "reasoning_details": (!details.is_empty()).then_some(details),
        "tool_calls": (!calls.is_empty()).then_some(calls),
    }));
    message["content"] = has_content.then_some(text).into();
    message["refusal"] = refusal.into();

    let mut body = heading(reply, "chat.completion", created);
    body["choices"] =
        json!([{ "index": 0, "message": message, "logprobs": null, "finish_reason": finish_reason(reply) }]);
    body["usage"] = reply.usage.map(|counts| usage::write(Protocol::Chat, counts)).into();
    without_nulls(body)
}

/// SDKs join the strings that chunks repeat, so each ID, name and signature is written once.
pub struct StreamWriter {
    settings: Settings,
    /// The members that every chunk starts with, as an object that is not closed yet.
    heading: String,
    closed_calls: usize,
    details: usize,
}

impl StreamWriter {
    pub fn new(settings: Settings) -> Self {
        Self { settings, heading: String::new(), closed_calls: 0, details: 0 }
    }

    fn write_chunk(&self, delta: impl Display, finish_reason: impl Display, out: &mut Vec<u8>) {
        let choice = format_args!(r#"{{"index":0,"delta":{delta},"finish_reason":{finish_reason}}}"#);
        sse::write_data(out, format_args!(r#"{},"choices":[{choice}]}}"#, self.heading));
    }

    fn write_delta(&self, delta: impl Display, out: &mut Vec<u8>) {
        self.write_chunk(delta, "null", out);
    }
}

impl Events for StreamWriter {
    fn start(&mut self, reply: &Reply, out: &mut Vec<u8>) {
        self.heading = heading(reply, "chat.completion.chunk", self.settings.created).to_string();
        self.heading.pop();
        self.write_delta(r#"{"role":"assistant","content":""}"#, out);
    }

    fn open(&mut self, part: &Part, out: &mut Vec<u8>) {
        if let Part::ToolCall(ToolCall { id, name, .. }) = part {
            let function = json!({ "name": name, "arguments": "" });
            let call =
                json!({ "index": self.closed_calls, "id": id, "type": "function", "function": function });
            self.write_delta(json!({ "tool_calls": [call] }), out);
        }
    }

    fn extend(&mut self, part: &Part, text: &str, out: &mut Vec<u8>) {
        let (text, index) = (Value::from(text), self.closed_calls);
        match part {
            Part::ToolCall(_) => self.write_delta(
                format_args!(r#"{{"tool_calls":[{{"index":{index},"function":{{"arguments":{text}}}}}]}}"#),
                out,
            ),
            Part::Reasoning(_) => self.write_delta(format_args!(r#"{{"reasoning_content":{text}}}"#), out),
            Part::Refusal(_) => self.write_delta(format_args!(r#"{{"refusal":{text}}}"#), out),
            _ => self.write_delta(format_args!(r#"{{"content":{text}}}"#), out),
        }
    }

    fn close(&mut self, part: &Part, out: &mut Vec<u8>) {
        self.closed_calls += usize::from(matches!(part, Part::ToolCall(_)));
        if let Some(detail) = wrapped_detail(part, self.details) {
            self.details += 1;
            self.write_delta(json!({ "reasoning_details": [detail] }), out);
        }
    }

    fn end(&mut self, reply: &Reply, out: &mut Vec<u8>) {
        for (index, call) in reply.tool_calls().enumerate() {
            if let Some(signature) = &call.signature {
                let call = json!({ "index": index, "extra_content": write_extra_content(&signature.data) });
                self.write_delta(json!({ "tool_calls": [call] }), out);
            }
        }
        self.write_chunk("{}", json!(finish_reason(reply)), out);
        if let Some(counts) = reply.usage.filter(|_| !self.settings.hide_usage) {
            let counts = usage::write(Protocol::Chat, counts);
            sse::write_data(out, format_args!(r#"{},"choices":[],"usage":{counts}}}"#, self.heading));
        }
        sse::write_data(out, "[DONE]");
    }

    fn fail(&mut self, _: &Reply, error: &ProviderError, out: &mut Vec<u8>) {
        sse::write_data(out, error.body(Protocol::Chat));
    }
}

fn heading(reply: &Reply, object: &str, created: u64) -> Value {
    json!({
        "id": reply.id.clone().unwrap_or_else(|| derived_id("chatcmpl", None, 0)),
        "object": object,
        "created": created,
        "model": reply.model.as_deref().unwrap_or_default(),
    })
}

fn wrapped_detail(part: &Part, index: usize) -> Option<Value> {
    let Part::Reasoning(Reasoning { text, signature: Some(signature) }) = part else { return None };
    Some(write_detail(text, signature, &signature::wrap(Some(signature)), index))
}

fn finish_reason(reply: &Reply) -> FinishReason {
    if reply.finish == FinishReason::Other { FinishReason::Stop } else { reply.finish }
}
