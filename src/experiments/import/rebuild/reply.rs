//! Wraps a logged answer as a provider's response, which the protocols' readers then understand.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{
    decoded, has_type, items,
    messages::{as_text, is_responses_item, to_chat},
};
use crate::experiments::import::response::is_stream;

pub fn is_whole_response(value: &Value) -> bool {
    value["choices"][0]["message"].is_object()
        || (value["object"] == "response" && value["output"].is_array())
        || (value["type"] == "message" && value.get("stop_reason").is_some())
}

pub fn rebuild(logged: &Value, finish: &Value, notes: &mut Vec<String>) -> Option<Value> {
    let output = decoded(logged);
    if output.is_null() {
        return None;
    }
    if is_whole_response(&output) || output.as_str().is_some_and(is_stream) {
        return Some(output);
    }
    notes.push("The response was rebuilt around the logged answer.".to_owned());
    let list = if output.is_array() { output.clone() } else { json!([output]) };
    let first = &list[0];
    let is_block = |block: &Value| {
        has_type(block, &["tool_use", "thinking"]) || block["text"].is_string() && block["type"] == "text"
    };
    let has_own_blocks = items(&first["content"]).any(|block| has_type(block, &["tool_use", "thinking"]));

    Some(
        if items(&list)
            .any(|item| is_responses_item(item) || (item["type"] == "message" && item["content"].is_string()))
        {
            json!({"object": "response", "status": "completed", "output": list})
        } else if is_block(first) || has_own_blocks {
            let content = if has_own_blocks { &first["content"] } else { &list };
            json!({"type": "message", "role": "assistant", "content": content, "stop_reason": finish})
        } else {
            let message = if first["role"].is_string() || first["type"] == "ai" {
                to_chat(first, &mut BTreeSet::new()).pop().unwrap_or_else(|| json!({"content": ""}))
            } else {
                // An answer that is itself JSON stays as the model wrote it.
                json!({"role": "assistant", "content": as_text(if output.is_string() { &output } else { logged })})
            };
            let reason = first.get("finish_reason").filter(|_| first["role"].is_string()).unwrap_or(finish);
            json!({"choices": [{"index": 0, "message": message, "finish_reason": finish_reason(reason)}]})
        },
    )
}

fn finish_reason(logged: &Value) -> &str {
    match logged.as_str().unwrap_or_default() {
        "tool_call" | "tool_calls" | "tool_use" => "tool_calls",
        "length" | "max_tokens" => "length",
        "content_filter" => "content_filter",
        _ => "stop",
    }
}
