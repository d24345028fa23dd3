//! A Chat Completions message, which has one shape in requests and in replies.

use assay_model::conversation::{Image, Message, Part, Reasoning, Speaker, ToolCall, ToolResult};
use serde_json::{Value, json};

use super::reasoning::{read_detail, read_thought_signature, write_extra_content};
use crate::protocol::{
    content::{named_other, other, read_arguments, read_content, read_speaker, without_nulls},
    fields::{Fields, holds_something},
    notes::Notes,
};

pub fn read_message(message: &Value, notes: &mut Notes) -> Message {
    if !message.is_object() {
        return Message { speaker: Speaker::User, parts: vec![other(message)] };
    }
    let mut fields = Fields::new(message);
    let role = fields.text("role");
    let speaker = if role == Some("function") { Speaker::Tool } else { read_speaker(role, notes) };

    let mut parts = read_reasoning(&mut fields, notes);
    parts.extend(read_thought_signature(message).map(|signature| {
        fields.skip(&["extra_content", "thought_signature"]);
        Part::Reasoning(Reasoning { text: String::new(), signature: Some(signature) })
    }));
    for key in ["content", "images"] {
        parts.extend(read_parts(fields.value(key), notes));
    }
    parts.extend(fields.string("refusal").filter(|text| !text.is_empty()).map(Part::Refusal));
    for key in ["annotations", "audio"] {
        parts.extend(
            fields.value(key).filter(|value| holds_something(value)).map(|value| named_other(key, value)),
        );
    }
    parts.extend(fields.list("tool_calls").iter().map(|call| read_call(call, notes)));
    // The older function calling has no IDs, and pairs a call with its result by name.
    if let Some(function) = fields.value("function_call") {
        parts.push(read_call(&json!({ "id": function["name"], "function": function }), notes));
    }
    if speaker == Speaker::Tool {
        let name = fields.string("name");
        let call_id = fields.string("tool_call_id").or(name).unwrap_or_default();
        parts = vec![Part::ToolResult(ToolResult { call_id, parts, is_error: false })];
    }
    fields.skip(&["parsed"]);
    fields.finish("a message", notes);
    Message { speaker, parts }
}

pub fn read_parts(content: Option<&Value>, notes: &mut Notes) -> Vec<Part> {
    read_content(content, |entry, parts| {
        let mut fields = Fields::new(entry);
        let part = match fields.text("type") {
            Some("text") => fields.string("text").map(Part::Text),
            Some("refusal") => fields.string("refusal").map(Part::Refusal),
            Some("image_url") => fields.read("image_url", read_image),
            _ => None,
        };
        if part.is_some() {
            fields.finish("a content part", notes);
        }
        parts.push(part.unwrap_or_else(|| other(entry)));
    })
}

pub fn write_call(call: &ToolCall) -> Value {
    without_nulls(json!({
        "id": call.id,
        "type": "function",
        "function": { "name": call.name, "arguments": call.arguments },
        "extra_content": call.signature.as_ref().map(|signature| write_extra_content(&signature.data)),
    }))
}

/// All the reasoning in a message, for the fields that hold it as one text.
pub fn joined_reasoning(parts: &[Part]) -> Option<String> {
    let texts = parts.iter().filter_map(|part| match part {
        Part::Reasoning(reasoning) => Some(reasoning.text.as_str()),
        _ => None,
    });
    Some(texts.collect::<String>()).filter(|text| !text.is_empty())
}

fn read_image(image: &Value) -> Option<Part> {
    let url = image["url"].as_str().or(image.as_str())?.to_owned();
    Some(Part::Image(Image { url, detail: image["detail"].as_str().map(str::to_owned) }))
}

fn read_call(call: &Value, notes: &mut Notes) -> Part {
    if !call["function"].is_object() {
        return other(call);
    }
    let mut fields = Fields::new(call);
    let mut function = fields.object("function");
    let signature = read_thought_signature(call).inspect(|_| fields.skip(&["extra_content"]));
    let id = fields.string_or_empty("id");
    fields.skip(&["type", "index"]);
    fields.finish("a tool call", notes);
    let (name, arguments) = (function.string_or_empty("name"), read_arguments(function.value("arguments")));
    function.skip(&["parsed_arguments"]);
    function.finish("a tool call", notes);
    Part::ToolCall(ToolCall { id, name, arguments, signature })
}

/// The plain field repeats the text of the details, so it counts only when they have none.
fn read_reasoning(fields: &mut Fields, notes: &mut Notes) -> Vec<Part> {
    let plain = [fields.text("reasoning_content"), fields.text("reasoning")];
    let plain = plain.into_iter().flatten().find(|text| !text.is_empty());
    let mut blocks: Vec<Reasoning> = Vec::new();
    for detail in fields.list("reasoning_details") {
        let Reasoning { text, signature } = read_detail(detail, notes);
        match blocks.last_mut() {
            // A client that gathered a stream may hold one block's text and signature as separate entries.
            Some(open) if open.signature.is_none() && !is_redacted(detail) => {
                open.text.push_str(&text);
                open.signature = signature;
            }
            _ => blocks.push(Reasoning { text, signature }),
        }
    }
    if let Some(text) = plain.filter(|_| blocks.iter().all(|block| block.text.is_empty())) {
        blocks.insert(0, Reasoning { text: text.to_owned(), signature: None });
    }
    blocks.into_iter().map(Part::Reasoning).collect()
}

fn is_redacted(detail: &Value) -> bool {
    detail["type"] == "reasoning.encrypted" && detail["format"] == "anthropic-claude-v1"
}
