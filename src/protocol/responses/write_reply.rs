//! Writes a reply for a Responses client, whole or as events.

use std::fmt::Display;

use assay_model::conversation::{FinishReason, Part, Protocol, Reasoning, Reply, Signature, SignatureKind};
use serde_json::{Value, json};

use super::{
    StandIns,
    item::{refusal_part, summary_part, text_part, write_call, write_reasoning},
};
use crate::protocol::{
    content::derived_id,
    emitter::{Events, Settings, streamed_text},
    error::ProviderError,
    signature, sse, usage,
};

pub fn write_reply(reply: &Reply, created: u64, stand_ins: &StandIns) -> Value {
    let signatures: Vec<Part> = signature::detach_from_calls(&reply.parts).collect();
    let parts = reply.parts.iter().filter(|part| streamed_text(part).is_some()).chain(&signatures);
    let items = parts
        .enumerate()
        .map(|(index, part)| write_item(part, &item_id(part, reply.id.as_deref(), index), stand_ins));
    final_response(reply, items.collect(), created)
}

/// Every part is an item of its own, which is announced before any delta names it.
pub struct StreamWriter {
    created: u64,
    sequence_number: u64,
    reply_id: Option<String>,
    done: Vec<Value>,
    item_id: String,
    /// The members that say where the open item's deltas belong.
    address: String,
    stand_ins: StandIns,
}

impl StreamWriter {
    pub fn new(settings: Settings) -> Self {
        let (reply_id, done, item_id, address) = Default::default();
        Self {
            created: settings.created,
            sequence_number: settings.frames_sent,
            reply_id,
            done,
            item_id,
            address,
            stand_ins: settings.stand_ins,
        }
    }

    /// `members` is the inside of a JSON object.
    fn write(&mut self, event: &str, members: impl Display, out: &mut Vec<u8>) {
        let number = self.sequence_number;
        sse::write_event(
            out,
            event,
            format_args!(r#"{{"type":"{event}","sequence_number":{number},{members}}}"#),
        );
        self.sequence_number += 1;
    }

    fn write_addressed(&mut self, event: &str, key: &str, value: &Value, out: &mut Vec<u8>) {
        let logprobs = if event.starts_with("response.output_text") { r#","logprobs":[]"# } else { "" };
        self.write(event, format!(r#"{},"{key}":{value}{logprobs}"#, self.address), out);
    }

    /// Its input is inside its stand-in's arguments, so it can be sent only once they are whole.
    fn is_custom_call(&self, part: &Part) -> bool {
        matches!(part, Part::ToolCall(call) if self.stand_ins.is_custom(&call.name))
    }

    fn write_item_event(&mut self, event: &str, item: &Value, out: &mut Vec<u8>) {
        self.write(event, format!(r#""output_index":{},"item":{item}"#, self.done.len()), out);
    }

    fn write_response_event(&mut self, event: &str, response: &Value, out: &mut Vec<u8>) {
        self.write(event, format_args!(r#""response":{response}"#), out);
    }
}

impl Events for StreamWriter {
    fn start(&mut self, reply: &Reply, out: &mut Vec<u8>) {
        self.reply_id.clone_from(&reply.id);
        let response = response(reply, "in_progress", self.created);
        self.write_response_event("response.created", &response, out);
        self.write_response_event("response.in_progress", &response, out);
    }

    fn open(&mut self, part: &Part, out: &mut Vec<u8>) {
        self.item_id = item_id(part, self.reply_id.as_deref(), self.done.len());
        let (id, index) = (json!(self.item_id), self.done.len());
        let (item, inner_index) = match part {
            Part::ToolCall(_) => {
                let mut item = write_item(part, &self.item_id, &StandIns::default());
                (item["arguments"], item["status"]) = ("".into(), "in_progress".into());
                self.stand_ins.restore(&mut item);
                (item, "")
            }
            Part::Reasoning(_) => {
                (json!({ "type": "reasoning", "id": id, "summary": [] }), r#","summary_index":0"#)
            }
            _ => (message_item(&self.item_id, "in_progress", None), r#","content_index":0"#),
        };
        self.address = format!(r#""item_id":{id},"output_index":{index}{inner_index}"#);
        self.write_item_event("response.output_item.added", &item, out);
        if let Some((event, inner)) = inner_part(part, "") {
            self.write_addressed(&format!("{event}.added"), "part", &inner, out);
        }
    }

    fn extend(&mut self, part: &Part, text: &str, out: &mut Vec<u8>) {
        if !self.is_custom_call(part) {
            self.write_addressed(text_events(part).delta, "delta", &text.into(), out);
        }
    }

    fn close(&mut self, part: &Part, out: &mut Vec<u8>) {
        let (text, events) = (streamed_text(part).unwrap_or_default(), text_events(part));
        let item = write_item(part, &self.item_id, &self.stand_ins);
        if self.is_custom_call(part) {
            self.write_addressed("response.custom_tool_call_input.delta", "delta", &item["input"], out);
            self.write_addressed("response.custom_tool_call_input.done", "input", &item["input"], out);
        } else if !is_hidden(part) {
            if let Part::ToolCall(_) = part {
                self.address = format!(r#"{},"name":{}"#, self.address, item["name"]);
            }
            self.write_addressed(events.done, events.key, &text.into(), out);
        }
        if let Some((event, inner)) = inner_part(part, text) {
            self.write_addressed(&format!("{event}.done"), "part", &inner, out);
        }
        self.write_item_event("response.output_item.done", &item, out);
        self.done.push(item);
    }

    fn end(&mut self, reply: &Reply, out: &mut Vec<u8>) {
        let response = final_response(reply, std::mem::take(&mut self.done), self.created);
        let event =
            if response["status"] == "completed" { "response.completed" } else { "response.incomplete" };
        self.write_response_event(event, &response, out);
    }

    /// The specification has the error's fields flat, and SDKs raise only when they are nested.
    fn fail(&mut self, reply: &Reply, error: &ProviderError, out: &mut Vec<u8>) {
        let nested = error.body(Protocol::Responses)["error"].take();
        let (code, message) = (json!(error.code.as_deref().unwrap_or("server_error")), &nested["message"]);
        self.write(
            "error",
            format_args!(r#""code":{code},"message":{message},"param":null,"error":{nested}"#),
            out,
        );
        let mut response = response(reply, "failed", self.created);
        response["error"] = json!({ "code": code, "message": message });
        self.write_response_event("response.failed", &response, out);
    }
}

struct TextEvents {
    delta: &'static str,
    done: &'static str,
    key: &'static str,
}

fn text_events(part: &Part) -> TextEvents {
    let (delta, done, key) = match part {
        Part::ToolCall(_) => {
            ("response.function_call_arguments.delta", "response.function_call_arguments.done", "arguments")
        }
        Part::Reasoning(_) => {
            ("response.reasoning_summary_text.delta", "response.reasoning_summary_text.done", "text")
        }
        Part::Refusal(_) => ("response.refusal.delta", "response.refusal.done", "refusal"),
        _ => ("response.output_text.delta", "response.output_text.done", "text"),
    };
    TextEvents { delta, done, key }
}

/// The stem of the events around the part inside an item, and that part holding `text`.
fn inner_part(part: &Part, text: &str) -> Option<(&'static str, Value)> {
    match part {
        Part::Text(_) => Some(("response.content_part", text_part(text))),
        Part::Refusal(_) => Some(("response.content_part", refusal_part(text))),
        Part::Reasoning(_) if !is_hidden(part) => {
            Some(("response.reasoning_summary_part", summary_part(text)))
        }
        _ => None,
    }
}

fn is_hidden(part: &Part) -> bool {
    matches!(part, Part::Reasoning(reasoning) if reasoning.text.is_empty())
}

fn item_id(part: &Part, reply_id: Option<&str>, index: usize) -> String {
    match part {
        Part::Reasoning(reasoning) => native_signature(reasoning)
            .and_then(|signature| signature.id.clone())
            .unwrap_or_else(|| derived_id("rs", reply_id, index)),
        Part::ToolCall(_) => derived_id("fc", reply_id, index),
        _ => derived_id("msg", reply_id, index),
    }
}

fn native_signature(reasoning: &Reasoning) -> Option<&Signature> {
    reasoning.signature.as_ref().filter(|signature| signature.kind == SignatureKind::OpenAi)
}

fn write_item(part: &Part, id: &str, stand_ins: &StandIns) -> Value {
    match part {
        Part::ToolCall(call) => {
            let mut item = write_call(call);
            (item["id"], item["status"]) = (id.into(), "completed".into());
            stand_ins.restore(&mut item);
            item
        }
        // Encrypted reasoning is valid only under its own ID, which may have come after the item was opened.
        Part::Reasoning(reasoning) => match native_signature(reasoning) {
            Some(native) if native.id.as_deref() == Some(id) => {
                write_reasoning(Some(id), &reasoning.text, &native.data)
            }
            _ => write_reasoning(Some(id), &reasoning.text, &signature::wrap(reasoning.signature.as_ref())),
        },
        _ => {
            let inner = inner_part(part, streamed_text(part).unwrap_or_default());
            message_item(id, "completed", inner.map(|(_, inner)| inner))
        }
    }
}

fn message_item(id: &str, status: &str, content: Option<Value>) -> Value {
    json!({ "type": "message", "id": id, "status": status, "role": "assistant", "content": Vec::from_iter(content) })
}

fn final_response(reply: &Reply, items: Vec<Value>, created: u64) -> Value {
    let cut_off_by = match reply.finish {
        FinishReason::Length => Some("max_output_tokens"),
        FinishReason::ContentFilter => Some("content_filter"),
        FinishReason::Stop | FinishReason::ToolCalls | FinishReason::Other => None,
    };
    let mut response =
        response(reply, if cut_off_by.is_some() { "incomplete" } else { "completed" }, created);
    response["incomplete_details"] = cut_off_by.map(|reason| json!({ "reason": reason })).into();
    response["output"] = items.into();
    response["usage"] = reply.usage.map(|counts| usage::write(Protocol::Responses, counts)).into();
    response
}

/// SDKs require the last three fields, which here are defaults and not an echo of the request.
fn response(reply: &Reply, status: &str, created: u64) -> Value {
    json!({
        "id": reply.id.clone().unwrap_or_else(|| derived_id("resp", None, 0)),
        "object": "response",
        "created_at": created,
        "status": status,
        "error": null,
        "incomplete_details": null,
        "model": reply.model.as_deref().unwrap_or_default(),
        "output": [],
        "usage": null,
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": [],
    })
}
