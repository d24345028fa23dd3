//! A content block of Messages, which has one shape in requests and in replies.

use assay_model::conversation::{Image, Part, Reasoning, Signature, SignatureKind, ToolCall, ToolResult};
use serde_json::{Map, Value, json};

use crate::protocol::{
    content::{named_other, other, read_arguments, read_content},
    fields::{Fields, holds_something},
    notes::Notes,
    signature,
};

pub fn read_blocks(content: Option<&Value>, notes: &mut Notes) -> Vec<Part> {
    read_content(content, |block, parts| {
        let mut fields = Fields::new(block);
        let Some(part) = read_block(&mut fields, notes) else { return parts.push(other(block)) };
        parts.push(part);
        let citations = fields.value("citations").filter(|value| holds_something(value));
        parts.extend(citations.map(|value| named_other("citations", value)));
        fields.skip(&["parsed_output"]);
        fields.skip_default("caller", json!({ "type": "direct" }));
        fields.finish("a content block", notes);
    })
}

pub fn write_text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

pub fn write_reasoning(reasoning: &Reasoning) -> Value {
    match &reasoning.signature {
        Some(Signature { kind: SignatureKind::AnthropicRedacted, data, .. }) => {
            json!({ "type": "redacted_thinking", "data": data })
        }
        _ => {
            json!({ "type": "thinking", "thinking": reasoning.text, "signature": write_signature(reasoning) })
        }
    }
}

pub fn write_signature(reasoning: &Reasoning) -> String {
    match &reasoning.signature {
        Some(Signature { kind: SignatureKind::Anthropic, data, .. }) => data.clone(),
        foreign => signature::wrap(foreign.as_ref()),
    }
}

pub fn write_call(id: &str, call: &ToolCall, notes: &mut Notes) -> Value {
    let input: Map<String, Value> = serde_json::from_str(&call.arguments).unwrap_or_else(|_| {
        if !call.arguments.trim().is_empty() {
            notes.left_out(
                format_args!("the arguments of a call to `{}`", call.name),
                "they are not a JSON object",
            );
        }
        Map::new()
    });
    json!({ "type": "tool_use", "id": id, "name": call.name, "input": input })
}

pub fn write_image(image: &Image) -> Value {
    let inline = image.url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"));
    let source = match inline {
        Some((media_type, data)) => json!({ "type": "base64", "media_type": media_type, "data": data }),
        None => json!({ "type": "url", "url": image.url }),
    };
    json!({ "type": "image", "source": source })
}

fn read_block(fields: &mut Fields, notes: &mut Notes) -> Option<Part> {
    let signed = |token: Option<&str>, kind| signature::read(token?, Some(kind), None);
    Some(match fields.text("type")? {
        "text" => Part::Text(fields.string("text")?),
        "image" => Part::Image(Image { url: fields.read("source", read_image_url)?, detail: None }),
        "thinking" => Part::Reasoning(Reasoning {
            text: fields.string_or_empty("thinking"),
            signature: signed(fields.text("signature"), SignatureKind::Anthropic),
        }),
        "redacted_thinking" => Part::Reasoning(Reasoning {
            text: String::new(),
            signature: signed(fields.text("data"), SignatureKind::AnthropicRedacted),
        }),
        "tool_use" => Part::ToolCall(ToolCall {
            id: fields.string_or_empty("id"),
            name: fields.string_or_empty("name"),
            arguments: read_arguments(fields.value("input")),
            signature: None,
        }),
        "tool_result" => Part::ToolResult(ToolResult {
            call_id: fields.string_or_empty("tool_use_id"),
            parts: read_blocks(fields.value("content"), notes),
            is_error: fields.flag("is_error").unwrap_or(false),
        }),
        _ => return None,
    })
}

fn read_image_url(source: &Value) -> Option<String> {
    match source["type"].as_str()? {
        "base64" => {
            Some(format!("data:{};base64,{}", source["media_type"].as_str()?, source["data"].as_str()?))
        }
        "url" => source["url"].as_str().map(str::to_owned),
        _ => None,
    }
}
