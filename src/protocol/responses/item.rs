//! An item of Responses, which has one shape in a request's input and a reply's output.

use assay_model::conversation::{
    Image, Message, Part, Reasoning, SignatureKind, Speaker, ToolCall, ToolResult,
};
use serde_json::{Value, json};

use crate::protocol::{
    content::{named_other, other, read_arguments, read_content, read_speaker},
    fields::{Fields, holds_something},
    notes::Notes,
    signature,
};

/// What separates the paragraphs of a reasoning item once they are one text.
pub const PARAGRAPH_BREAK: &str = "\n\n";

pub fn read_item(item: &Value, notes: &mut Notes) -> Message {
    let mut fields = Fields::new(item);
    let (speaker, parts) = match (fields.text("type"), fields.text("role")) {
        (None | Some("message"), role @ Some(_)) => {
            (read_speaker(role, notes), read_parts(fields.value("content"), notes))
        }
        (Some("message"), None) => (Speaker::Assistant, read_parts(fields.value("content"), notes)),
        (Some("reasoning"), _) => (Speaker::Assistant, vec![Part::Reasoning(read_reasoning(&mut fields))]),
        (Some("function_call"), _) => {
            let id = fields.string_or_empty("call_id");
            let (name, arguments) =
                (fields.string_or_empty("name"), read_arguments(fields.value("arguments")));
            (Speaker::Assistant, vec![Part::ToolCall(ToolCall { id, name, arguments, signature: None })])
        }
        (Some("function_call_output"), _) => {
            let (call_id, parts) =
                (fields.string_or_empty("call_id"), read_parts(fields.value("output"), notes));
            (Speaker::Tool, vec![Part::ToolResult(ToolResult { call_id, parts, is_error: false })])
        }
        (kind, _) => {
            let is_output = kind.is_some_and(|kind| kind.ends_with("_output"));
            let speaker = if is_output { Speaker::Tool } else { Speaker::Assistant };
            return Message { speaker, parts: vec![other(item)] };
        }
    };
    fields.skip(&["id", "status", "parsed_arguments"]);
    fields.finish("an input item", notes);
    Message { speaker, parts }
}

pub fn write_call(call: &ToolCall) -> Value {
    json!({ "type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments })
}

pub fn write_reasoning(id: Option<&str>, text: &str, token: &str) -> Value {
    let summary = Vec::from_iter((!text.is_empty()).then(|| summary_part(text)));
    json!({ "type": "reasoning", "id": id, "summary": summary, "encrypted_content": token })
}

pub fn summary_part(text: &str) -> Value {
    json!({ "type": "summary_text", "text": text })
}

pub fn text_part(text: &str) -> Value {
    json!({ "type": "output_text", "text": text, "annotations": [] })
}

pub fn refusal_part(text: &str) -> Value {
    json!({ "type": "refusal", "refusal": text })
}

fn read_parts(content: Option<&Value>, notes: &mut Notes) -> Vec<Part> {
    read_content(content, |entry, parts| {
        let mut fields = Fields::new(entry);
        let part = match fields.text("type") {
            Some("input_text" | "output_text" | "text") => fields.string("text").map(Part::Text),
            Some("refusal") => fields.string("refusal").map(Part::Refusal),
            Some("input_image") => fields
                .string("image_url")
                .map(|url| Part::Image(Image { url, detail: fields.string("detail") })),
            _ => None,
        };
        let Some(part) = part else { return parts.push(other(entry)) };
        parts.push(part);
        let annotations = fields.value("annotations").filter(|value| holds_something(value));
        parts.extend(annotations.map(|value| named_other("annotations", value)));
        fields.skip(&["parsed"]);
        fields.finish("a content part", notes);
    })
}

fn read_reasoning(fields: &mut Fields) -> Reasoning {
    let paragraphs = fields.list("summary").iter().chain(fields.list("content"));
    let paragraphs: Vec<&str> = paragraphs.filter_map(|paragraph| paragraph["text"].as_str()).collect();
    let token = fields.text("encrypted_content").unwrap_or_default();
    let signature = signature::read(token, Some(SignatureKind::OpenAi), fields.text("id"));
    Reasoning { text: paragraphs.join(PARAGRAPH_BREAK), signature }
}
