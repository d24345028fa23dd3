//! Writes the neutral form as a Chat Completions request, in the provider's dialect.

use assay_model::conversation::{Message, Part, Protocol, Reasoning, Signature, Speaker};
use serde_json::{Value, json};

use super::{
    message::{joined_reasoning, write_call},
    reasoning::{move_call_signatures_to_details, read_thought_signature, write_detail, write_extra_content},
};
use crate::protocol::{
    content::{string_or_list, without_nulls},
    notes::Notes,
    request::{Effort, Format, Request, effort_within},
    target::{Dialect, Target},
};

const MAX_STOP_STRINGS: usize = 4;
/// What Gemini takes in place of a signature, for a call that another model made.
const PLACEHOLDER_SIGNATURE: &str = "skip_thought_signature_validator";

pub fn write_request(request: &Request, target: &Target, notes: &mut Notes) -> (Value, Option<u32>) {
    let tools =
        request.tools.iter().map(|tool| json!({ "type": "function", "function": tool.write("parameters") }));
    let named = |name: &str| json!({ "type": "function", "function": { "name": name } });
    let format = request.format.as_ref().map(|format| match format {
        Format::JsonObject => json!({ "type": "json_object" }),
        Format::Schema(schema) => json!({ "type": "json_schema", "json_schema": schema.write("schema") }),
    });
    let usual_limit_field =
        if target.is_openai_reasoning_model() { "max_completion_tokens" } else { "max_tokens" };
    let (stop, surplus) = request.stop.split_at(request.stop.len().min(MAX_STOP_STRINGS));
    if !surplus.is_empty() {
        notes.left_out(format_args!("the stop strings {surplus:?}"), "Chat Completions takes four");
    }
    let mut body = json!({
        "model": target.model,
        "messages": null,
        "tools": (!request.tools.is_empty()).then(|| tools.collect::<Value>()),
        "tool_choice": request.tool_choice.as_ref().map(|choice| choice.write(named)),
        "parallel_tool_calls": request.parallel_tool_calls,
        "response_format": format,
        target.chat_limit_field().unwrap_or(usual_limit_field): request.output_limit,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "stop": (!stop.is_empty()).then_some(stop),
        "user": request.user,
        "stream": request.stream.then_some(true),
        "stream_options": request.stream.then(|| json!({ "include_usage": true })),
    });
    body["messages"] = write_messages(&request.messages, target.dialect, notes).into();
    if let Some(effort) = request.effort_alone(target, notes) {
        let mut at_most = |highest| json!(effort_within(effort, Effort::None, highest, notes));
        match target.dialect {
            Dialect::OpenRouter => body["reasoning"] = json!({ "effort": at_most(Effort::Xhigh) }),
            Dialect::Gemini => body["reasoning_effort"] = at_most(Effort::High),
            _ => body["reasoning_effort"] = json!(effort),
        }
    }
    if target.dialect == Dialect::Ollama {
        note_ignored_tool_choice(&body["tool_choice"], notes);
    }
    (without_nulls(body), request.output_limit.filter(|limit| *limit > 0))
}

/// Adds what a provider demands of an earlier turn that called tools.
pub fn complete_tool_turn(message: &mut Value, dialect: Dialect, notes: &mut Notes) {
    let lacks_reasoning = message["reasoning_content"].is_null();
    let Some(first_call) = message.pointer_mut("/tool_calls/0").filter(|call| call.is_object()) else {
        return;
    };
    match dialect {
        Dialect::Gemini if read_thought_signature(first_call).is_none() => {
            first_call["extra_content"] = write_extra_content(PLACEHOLDER_SIGNATURE);
            notes.add("gave an earlier tool call a placeholder signature, since Gemini requires one");
        }
        Dialect::DeepSeek if lacks_reasoning => {
            message["reasoning_content"] = message["reasoning"].as_str().unwrap_or_default().into();
            notes.add("gave an earlier tool turn a `reasoning_content`, since DeepSeek requires one");
        }
        _ => {}
    }
}

pub fn note_ignored_tool_choice(choice: &Value, notes: &mut Notes) {
    if !choice.is_null() && choice != "auto" {
        notes.add("`tool_choice` has no effect: Ollama ignores it");
    }
}

fn write_messages(messages: &[Message], dialect: Dialect, notes: &mut Notes) -> Vec<Value> {
    let mut written = Vec::new();
    // Nothing may come between the results of one turn's calls, so their images wait for the last.
    let mut result_images = Vec::new();
    for (position, Message { speaker, parts }) in messages.iter().enumerate() {
        match speaker {
            Speaker::Assistant => written.push(write_assistant(parts, dialect, notes)),
            Speaker::Tool => {
                written.extend(parts.iter().filter_map(|part| write_result(part, &mut result_images, notes)))
            }
            Speaker::Developer if dialect != Dialect::OpenAi => {
                notes.add("the role `developer` became `system`, which every provider knows");
                written.push(json!({ "role": "system", "content": write_content(parts, notes) }));
            }
            _ => written.push(json!({ "role": speaker, "content": write_content(parts, notes) })),
        }
        let results_go_on = messages.get(position + 1).is_some_and(|next| next.speaker == Speaker::Tool);
        if !result_images.is_empty() && !results_go_on {
            notes.add("moved a tool result's images to a user message: a tool message holds only text");
            written.push(json!({ "role": "user", "content": write_content(result_images.drain(..), notes) }));
        }
    }
    written
}

fn write_result<'p>(part: &'p Part, images: &mut Vec<&'p Part>, notes: &mut Notes) -> Option<Value> {
    let Part::ToolResult(result) = part else {
        notes.lost_part(part, Protocol::Chat);
        return None;
    };
    if result.is_error {
        notes.no_place("`is_error` of a tool result", Protocol::Chat);
    }
    let (moved, kept): (Vec<&Part>, _) = result.parts.iter().partition(|part| matches!(part, Part::Image(_)));
    images.extend(moved);
    Some(json!({ "role": "tool", "tool_call_id": result.call_id, "content": write_content(kept, notes) }))
}

fn write_content<'p>(parts: impl IntoIterator<Item = &'p Part>, notes: &mut Notes) -> Value {
    let entries = parts.into_iter().filter_map(|part| match part {
        Part::Text(text) | Part::Refusal(text) => Some(json!({ "type": "text", "text": text })),
        Part::Image(image) => {
            let image = without_nulls(json!({ "url": image.url, "detail": image.detail }));
            Some(json!({ "type": "image_url", "image_url": image }))
        }
        _ => {
            notes.lost_part(part, Protocol::Chat);
            None
        }
    });
    string_or_list(entries.collect())
}

fn write_assistant(parts: &[Part], dialect: Dialect, notes: &mut Notes) -> Value {
    let (mut text, mut calls) = (String::new(), Vec::new());
    let mut signed: Vec<(&str, &Signature)> = Vec::new();
    for part in parts {
        match part {
            Part::Text(piece) | Part::Refusal(piece) => text.push_str(piece),
            Part::Reasoning(Reasoning { text, signature }) => {
                signed.extend(signature.as_ref().map(|signature| (text.as_str(), signature)))
            }
            Part::ToolCall(call) => calls.push(write_call(call)),
            _ => notes.lost_part(part, Protocol::Chat),
        }
    }
    let mut message =
        json!({ "role": "assistant", "content": (!text.is_empty() || calls.is_empty()).then_some(text) });
    match (joined_reasoning(parts), dialect) {
        (Some(text), Dialect::DeepSeek) => message["reasoning_content"] = text.into(),
        (Some(text), Dialect::OpenRouter | Dialect::Ollama) => message["reasoning"] = text.into(),
        (Some(_), _) => notes.no_place("the text of earlier reasoning", Protocol::Chat),
        (None, _) => {}
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    match (signed.last(), dialect) {
        (None, _) => {}
        (Some(_), Dialect::OpenRouter) => {
            let details = signed.iter().enumerate();
            message["reasoning_details"] = details
                .map(|(index, (text, signature))| write_detail(text, signature, &signature.data, index))
                .collect();
        }
        (Some((_, signature)), _) => message["extra_content"] = write_extra_content(&signature.data),
    }
    if dialect == Dialect::OpenRouter {
        move_call_signatures_to_details(&mut message);
    }
    complete_tool_turn(&mut message, dialect, notes);
    message
}
