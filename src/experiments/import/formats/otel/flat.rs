//! Lists that are spread over numbered attributes, such as `gen_ai.prompt.0.role`.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::first;
use crate::experiments::import::rebuild::decoded;

/// The messages under the first prefix that has any, as Chat Completions spells them.
pub fn messages(attributes: &Value, prefixes: [&str; 2]) -> Vec<Value> {
    let mut lists = prefixes.into_iter().map(|prefix| items(attributes, prefix, "message."));
    lists.find(|list| !list.is_empty()).unwrap_or_default().iter().map(message).collect()
}

/// Null if there are none.
pub fn tools(attributes: &Value) -> Value {
    let whole =
        items(attributes, "llm.tools.", "tool.").into_iter().map(|tool| decoded(&tool["json_schema"]));
    let spread = items(attributes, "llm.request.functions.", "").into_iter().map(|tool| {
        let parameters = decoded(first(&tool, &["parameters", "input_schema"]));
        json!({"type": "function", "name": tool["name"], "description": tool["description"], "parameters": parameters})
    });
    let tools: Vec<Value> = whole.chain(spread).collect();
    if tools.is_empty() { Value::Null } else { tools.into() }
}

/// For each number after `prefix`, in order, the attributes that follow it, less the word `wrapper`.
fn items(attributes: &Value, prefix: &str, wrapper: &str) -> Vec<Value> {
    let mut items = BTreeMap::<u32, Map<String, Value>>::new();
    for (key, value) in attributes.as_object().into_iter().flatten() {
        if let Some((number, rest)) = key.strip_prefix(prefix).and_then(|rest| rest.split_once('.'))
            && let Ok(number) = number.parse()
        {
            let name = rest.strip_prefix(wrapper).unwrap_or(rest);
            items.entry(number).or_default().insert(name.to_owned(), value.clone());
        }
    }
    items.into_values().map(Value::Object).collect()
}

fn message(flat: &Value) -> Value {
    let mut message = json!({"role": flat["role"].as_str().unwrap_or("user"), "content": content(flat)});
    let calls = items(flat, "tool_calls.", "tool_call.").into_iter().map(|call| {
        let function = json!({
            "name": first(&call, &["function.name", "name"]),
            "arguments": call.get("function.arguments").unwrap_or(&call["arguments"]),
        });
        json!({"id": call["id"], "type": "function", "function": function})
    });
    let calls: Vec<Value> = calls.collect();
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    for key in ["tool_call_id", "name", "finish_reason"].into_iter().filter(|key| flat[key].is_string()) {
        message[key] = flat[key].clone();
    }
    message
}

fn content(flat: &Value) -> Value {
    let parts = items(flat, "contents.", "message_content.").into_iter().map(|part| {
        match part.get("image.image.url") {
            Some(url) => json!({"type": "image_url", "image_url": {"url": url}}),
            None => json!({"type": part["type"].as_str().unwrap_or("text"), "text": part["text"]}),
        }
    });
    let parts: Vec<Value> = parts.collect();
    if !parts.is_empty() {
        return parts.into();
    }
    // An attribute cannot hold a list of parts, so it holds their JSON.
    let listed = decoded(&flat["content"]);
    let is_part = |part: &Value| part["type"].as_str().is_some_and(|kind| !part[kind].is_null());
    let is_parts = listed.as_array().is_some_and(|parts| parts.iter().all(is_part))
        && ["text", "image_url"].iter().any(|kind| listed[0]["type"] == *kind);
    if is_parts { listed } else { flat["content"].clone() }
}
