//! Turns the messages of OpenTelemetry, LangChain and the AI SDK into those of Chat Completions.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::{decoded, has_type, items};
use crate::experiments::import::listed;

pub fn is_item(value: &Value) -> bool {
    value["role"].is_string() || is_responses_item(value) || has_type(value, &["system", "human", "ai"])
}

pub fn is_responses_item(item: &Value) -> bool {
    let is_typed =
        |kind: &str| kind == "reasoning" || kind.ends_with("_call") || kind.ends_with("_call_output");
    item["type"].as_str().is_some_and(is_typed)
        || items(&item["content"]).any(|part| has_type(part, &["input_text", "input_image", "output_text"]))
}

/// Plain messages fit any protocol, so then the settings decide.
pub fn are_for_responses(messages: &[Value], settings: &Map<String, Value>) -> bool {
    let is_plain = |message: &Value| message["content"].is_string() && message["role"] != "tool";
    let marks = ["instructions", "previous_response_id", "max_output_tokens"];
    messages.iter().any(is_responses_item)
        || (messages.iter().all(is_plain) && marks.iter().any(|key| settings.contains_key(*key)))
}

/// Messages and tools that a protocol already takes stay as they are.
pub fn repair(request: &mut Map<String, Value>, notes: &mut Vec<String>) {
    let Some(Value::Array(logged)) = request.get("messages").map(decoded) else { return };
    // LangChain's handler lists the tools as messages.
    let (tools, logged): (Vec<Value>, Vec<Value>) =
        logged.into_iter().partition(|message| message["role"] == "tool" && is_tool(&message["content"]));
    let mut lost = BTreeSet::new();
    let messages: Vec<Value> = logged.iter().flat_map(|message| to_chat(message, &mut lost)).collect();
    let is_converted = messages != logged;
    if is_converted {
        notes.push("The logged messages were rewritten as Chat Completions messages.".to_owned());
    }
    if !lost.is_empty() {
        notes.push(format!(
            "Parts that a Chat Completions request cannot carry were left out: {}.",
            listed(lost)
        ));
    }
    request.insert("messages".to_owned(), messages.into());
    if !tools.is_empty() {
        notes.push("Tool definitions that were logged as messages became `tools`.".to_owned());
        request.entry("tools").or_insert_with(|| tools.iter().map(|tool| tool["content"].clone()).collect());
    }
    for tool in request.get_mut("tools").and_then(Value::as_array_mut).into_iter().flatten() {
        let is_flat =
            tool["name"].is_string() && (tool["type"] == "function" || tool["parameters"].is_object());
        if is_flat || (is_converted && tool["input_schema"].is_object()) {
            let mut function = json!({
                "name": tool["name"],
                "description": tool["description"],
                "parameters": any_of(tool, &["parameters", "input_schema", "inputSchema"]),
                "strict": tool["strict"],
            });
            function
                .as_object_mut()
                .into_iter()
                .for_each(|members| members.retain(|_, value| !value.is_null()));
            *tool = json!({"type": "function", "function": function});
        }
    }
}

/// One message may hold several tools' results, each of which becomes a message. `lost` gets the kinds left out.
pub fn to_chat(logged: &Value, lost: &mut BTreeSet<String>) -> Vec<Value> {
    let Some(mut message) = logged.as_object().cloned() else { return vec![logged.clone()] };
    let role = match any_of(logged, &["role", "type"]).as_str() {
        Some("human") => "user",
        Some("ai" | "model") => "assistant",
        Some(role) => role,
        None => return vec![logged.clone()],
    };
    let is_foreign = |part: &Value| has_type(part, &["tool-call", "tool-result"]);
    if logged["parts"].is_array() || items(&logged["content"]).any(is_foreign) {
        return from_parts(role, any_of(logged, &["parts", "content"]), lost);
    }
    message.insert("role".to_owned(), role.into());
    if !logged["role"].is_string() || logged.get("additional_kwargs").is_some() {
        message.retain(|key, _| {
            ["role", "content", "name", "tool_calls", "tool_call_id"].contains(&key.as_str())
        });
        message.retain(|key, value| key == "content" || !value.is_null());
    }
    let calls = [&logged["tool_calls"], &logged["additional_kwargs"]["tool_calls"]];
    match calls.into_iter().find(|calls| calls[0].is_object()) {
        Some(calls) => {
            let chat = |call: &Value| if call.get("args").is_some() { tool_call(call) } else { call.clone() };
            message.insert("tool_calls".to_owned(), items(calls).map(chat).collect())
        }
        None => message.shift_remove("tool_calls"),
    };
    vec![message.into()]
}

fn from_parts(role: &str, parts: &Value, lost: &mut BTreeSet<String>) -> Vec<Value> {
    let (mut messages, mut content, mut calls) = (Vec::new(), Vec::new(), Vec::new());
    for part in items(parts) {
        let image = |url: Value| json!({"type": "image_url", "image_url": {"url": url}});
        let media_type = part["mime_type"].as_str().unwrap_or_default();
        let is_image = part["modality"] == "image" || media_type.starts_with("image/");
        let text = any_of(part, &["content", "text"]);
        match (part["type"].as_str().unwrap_or("text"), text.as_str()) {
            ("text", Some(text)) => content.push(json!({"type": "text", "text": text})),
            ("tool_call" | "tool-call", _) => calls.push(tool_call(part)),
            ("tool_call_response" | "tool-result", _) => messages.push(json!({
                "role": "tool",
                "tool_call_id": any_of(part, &["id", "toolCallId"]),
                "content": as_text(any_of(part, &["response", "result", "output"])),
            })),
            ("uri", _) if is_image => content.push(image(part["uri"].clone())),
            ("blob", Some(data)) if is_image && !media_type.is_empty() => {
                content.push(image(format!("data:{media_type};base64,{data}").into()));
            }
            (kind, _) => _ = lost.insert(if part["type"].is_null() { "untyped" } else { kind }.to_owned()),
        }
    }
    if content.is_empty() && calls.is_empty() {
        return messages;
    }
    let content = match content.as_slice() {
        [] => Value::Null,
        [only] if only["text"].is_string() => only["text"].clone(),
        _ => content.into(),
    };
    let mut message = json!({"role": role, "content": content});
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    messages.push(message);
    messages
}

fn tool_call(call: &Value) -> Value {
    let arguments = any_of(call, &["arguments", "args", "input"]);
    let arguments = if arguments.is_null() { "{}".to_owned() } else { as_text(arguments) };
    let function = json!({"name": any_of(call, &["name", "toolName"]), "arguments": arguments});
    json!({"id": any_of(call, &["id", "toolCallId"]), "type": "function", "function": function})
}

fn is_tool(value: &Value) -> bool {
    (value["type"] == "function" && value["function"].is_object()) || value["input_schema"].is_object()
}

fn any_of<'a>(value: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &value[key]).find(|member| !member.is_null()).unwrap_or(&Value::Null)
}

pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
