//! Reads and writes Responses requests.

use assay_model::conversation::{Message, Part, Protocol, Reasoning, Speaker};
use serde_json::{Value, json};

use super::{
    item::{read_item, text_part, write_call, write_reasoning},
    tools::{as_function_item, read_tools},
};
use crate::protocol::{
    content::{string_or_list, without_nulls},
    fields::Fields,
    notes::Notes,
    request::{Format, Request, Tool, ToolChoice, read_effort},
    signature,
    target::Target,
};

const MIN_OUTPUT_LIMIT: u32 = 16;
const ENCRYPTED_REASONING: &str = "reasoning.encrypted_content";

pub fn read_request(fields: &mut Fields, notes: &mut Notes) -> Request {
    let mut request = Request {
        messages: read_input(fields, notes),
        tool_choice: fields.read("tool_choice", |choice| ToolChoice::read(choice, "/name")),
        parallel_tool_calls: fields.flag("parallel_tool_calls"),
        output_limit: fields.count("max_output_tokens"),
        user: fields.string("user"),
        ..Request::default()
    };
    (request.tools, request.stand_ins) = read_tools(fields.list("tools"), notes);

    let mut text = fields.object("text");
    let mut format = text.object("format");
    request.format = Format::read(&mut format, |definition| Tool::read(definition, "schema"));
    format.finish("`text.format`", notes);
    text.finish("`text`", notes);

    let mut reasoning = fields.object("reasoning");
    request.effort = reasoning.read("effort", read_effort);
    reasoning.skip_default("summary", "auto");
    reasoning.finish("`reasoning`", notes);

    for key in ["previous_response_id", "conversation"] {
        if fields.value(key).is_some() {
            notes.left_out(
                format_args!("`{key}`"),
                "the model will not see the turns that are stored under it",
            );
        }
    }
    fields.skip_default("include", vec![ENCRYPTED_REASONING]);
    fields.skip_default("truncation", "disabled");
    fields.skip_default("store", false);
    fields.skip_default("background", false);
    request
}

pub fn write_request(request: &Request, target: &Target, notes: &mut Notes) -> (Value, Option<u32>) {
    let output_limit = request.output_limit.map(|limit| limit.max(MIN_OUTPUT_LIMIT));
    if output_limit != request.output_limit {
        notes.add(format_args!(
            "raised the output limit to {MIN_OUTPUT_LIMIT}, the least that Responses takes"
        ));
    }
    if !request.stop.is_empty() {
        notes.no_place(format_args!("the stop strings {:?}", request.stop), Protocol::Responses);
    }
    let format = request.format.as_ref().map(|format| match format {
        Format::JsonObject => json!({ "type": "json_object" }),
        Format::Schema(schema) => write_typed("json_schema", schema, "schema"),
    });
    let reasoning = request.effort_alone(target, notes).map(|effort| {
        without_nulls(json!({ "effort": effort, "summary": request.thinking.map(|_| "auto") }))
    });
    let may_reason =
        (reasoning.is_some() || target.is_openai_reasoning_model()) && !target.is_openai_plain_model();
    let tools = request.tools.iter().map(|tool| write_typed("function", tool, "parameters"));
    let named = |name: &str| json!({ "type": "function", "name": name });
    let (instructions, conversation) = split_instructions(&request.messages);

    let mut body = json!({
        "model": target.model,
        "instructions": instructions,
        "input": null,
        "tools": (!request.tools.is_empty()).then(|| tools.collect::<Value>()),
        "tool_choice": request.tool_choice.as_ref().map(|choice| choice.write(named)),
        "parallel_tool_calls": request.parallel_tool_calls,
        "text": format.map(|format| json!({ "format": format })),
        "reasoning": reasoning,
        "max_output_tokens": output_limit,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "user": request.user,
        "stream": request.stream.then_some(true),
        // The other protocols store nothing, so the reasoning has to come back in the reply.
        "store": false,
        "include": may_reason.then_some([ENCRYPTED_REASONING]),
    });
    body["input"] = conversation.iter().flat_map(|message| write_items(message, notes)).collect();
    (without_nulls(body), output_limit)
}

/// Adjacent items of the assistant are one turn.
fn read_input(fields: &mut Fields, notes: &mut Notes) -> Vec<Message> {
    let said = |speaker, text| Message { speaker, parts: vec![Part::Text(text)] };
    let instructions = fields.string("instructions").filter(|text| !text.is_empty());
    let mut messages = Vec::from_iter(instructions.map(|text| said(Speaker::System, text)));
    messages.extend(fields.string("input").map(|text| said(Speaker::User, text)));
    for item in fields.list("input") {
        let message = read_item(as_function_item(item).as_ref().unwrap_or(item), notes);
        match messages.last_mut() {
            Some(turn) if turn.speaker == Speaker::Assistant && message.speaker == Speaker::Assistant => {
                turn.parts.extend(message.parts);
            }
            _ => messages.push(message),
        }
    }
    messages
}

fn split_instructions(messages: &[Message]) -> (Option<&str>, &[Message]) {
    if let [Message { speaker: Speaker::System, parts }, rest @ ..] = messages
        && let ([Part::Text(text)], false) = (parts.as_slice(), rest.is_empty())
    {
        return (Some(text), rest);
    }
    (None, messages)
}

/// Responses is strict unless told otherwise, and the other protocols are not.
fn write_typed(kind: &str, tool: &Tool, schema_key: &str) -> Value {
    let mut written = tool.write(schema_key);
    written["type"] = kind.into();
    written["strict"] = tool.strict.unwrap_or(false).into();
    written
}

fn write_items(Message { speaker, parts }: &Message, notes: &mut Notes) -> Vec<Value> {
    if !matches!(speaker, Speaker::Assistant | Speaker::Tool) {
        return vec![json!({ "type": "message", "role": speaker, "content": write_content(parts, notes) })];
    }
    let mut items = Vec::new();
    for part in parts {
        match part {
            Part::Text(text) | Part::Refusal(text) => {
                items.push(json!({ "type": "message", "role": "assistant", "content": [text_part(text)] }));
            }
            Part::Reasoning(Reasoning { text, signature: Some(signature) }) => {
                items.push(without_nulls(write_reasoning(signature.id.as_deref(), text, &signature.data)));
            }
            Part::Reasoning(_) => signature::note_unsigned(notes),
            Part::ToolCall(call) => items.push(write_call(call)),
            Part::ToolResult(result) => {
                if result.is_error {
                    notes.no_place("`is_error` of a tool result", Protocol::Responses);
                }
                let output = write_content(&result.parts, notes);
                items.push(
                    json!({ "type": "function_call_output", "call_id": result.call_id, "output": output }),
                );
            }
            Part::Image(_) | Part::Other { .. } => notes.lost_part(part, Protocol::Responses),
        }
    }
    items
}

fn write_content(parts: &[Part], notes: &mut Notes) -> Value {
    let mut entries = Vec::new();
    for part in parts {
        match part {
            Part::Text(text) | Part::Refusal(text) => {
                entries.push(json!({ "type": "input_text", "text": text }))
            }
            Part::Image(image) => {
                let detail = image.detail.as_deref().unwrap_or("auto");
                entries.push(json!({ "type": "input_image", "image_url": image.url, "detail": detail }));
            }
            _ => notes.lost_part(part, Protocol::Responses),
        }
    }
    string_or_list(entries)
}
