//! The fields of the system prompt and of the messages.

use assay_model::{conversation::Protocol, experiments::FieldGroup};
use serde_json::{Value, json};

use super::{Slot, Target, remove, set, split_pointer};
use crate::diff::place::Places;

/// The string or list of blocks that a text belongs to.
pub struct Owner {
    content: String,
    when_empty: WhenEmpty,
}

#[derive(Clone, Copy)]
pub enum Addition {
    SystemPrompt,
    Turn { role: &'static str },
}

#[derive(Clone, Copy)]
enum WhenEmpty {
    RemoveContent,
    RemoveMessage,
    /// The message stays for its tool calls.
    SetNull,
    /// A tool call must keep its result.
    KeepEmpty,
}

pub fn slots(protocol: Protocol, request: &Value) -> Vec<Slot> {
    let (prompt_key, list_key) = keys(protocol);
    let places = Places::new(Some(request));
    let mut slots = Vec::new();
    let mut offer = |group, content: String, value: &Value, when_empty| {
        let label = places.describe(&content);
        let texts = texts(content, value, when_empty);
        let several = texts.len() > 1;
        for (number, (pointer, text, owner)) in (1..).zip(texts) {
            let label = if several { format!("{label}, part {number}") } else { label.clone() };
            slots.push(Slot::new(group, pointer, label, Some(text), Target::Text(owner)));
        }
    };
    if let Some(key) = prompt_key {
        offer(FieldGroup::Instructions, format!("/{key}"), &request[key], WhenEmpty::RemoveContent);
    }
    let list = &request[list_key];
    if list.is_string() {
        offer(FieldGroup::Conversation, format!("/{list_key}"), list, WhenEmpty::RemoveContent);
    }
    for (index, message) in list.as_array().into_iter().flatten().enumerate() {
        if let Some((group, key, when_empty)) = content_of(message) {
            offer(group, format!("/{list_key}/{index}/{key}"), &message[key], when_empty);
        }
    }

    let absent = |group, key: &str, label: &str, addition| {
        Slot::new(group, key.into(), label.into(), None, Target::New(addition))
    };
    let can_append = list.is_array() || list.is_null() || list.is_string();
    let can_instruct =
        prompt_key.map_or(can_append, |key| request[key].is_null() || request[key] == json!([]));
    if can_instruct && !slots.iter().any(|slot| slot.field.group == FieldGroup::Instructions) {
        let label = prompt_key.map_or("System message".into(), |key| places.describe(&format!("/{key}")));
        slots.push(absent(FieldGroup::Instructions, "new-system", &label, Addition::SystemPrompt));
    }
    for role in ["assistant", "user"].into_iter().filter(|_| can_append) {
        let (key, label) = (format!("new-{role}"), format!("New {role} message"));
        slots.push(absent(FieldGroup::Conversation, &key, &label, Addition::Turn { role }));
    }
    slots
}

/// Takes a text out, and with it whatever would be left hollow: providers refuse empty blocks.
pub fn empty(request: &mut Value, pointer: &str, Owner { content, when_empty }: &Owner) {
    if pointer != content {
        remove(request, split_pointer(pointer).0);
        let is_reasoning = |block: &Value| matches!(kind(block), "thinking" | "redacted_thinking");
        if !request.pointer(content).and_then(Value::as_array).is_some_and(|all| all.iter().all(is_reasoning))
        {
            return;
        }
    }
    match when_empty {
        WhenEmpty::RemoveContent => remove(request, content),
        WhenEmpty::RemoveMessage => remove(request, split_pointer(content).0),
        WhenEmpty::SetNull => set(request, content, Value::Null),
        WhenEmpty::KeepEmpty => set(request, content, "".into()),
    }
}

pub fn add(protocol: Protocol, request: &mut Value, addition: Addition, text: String) {
    let (prompt_key, list_key) = keys(protocol);
    if let (Addition::SystemPrompt, Some(key)) = (addition, prompt_key) {
        request[key] = text.into();
        return;
    }
    let message = |role: &str, text: String| json!({"role": role, "content": text});
    let mut messages = match request[list_key].take() {
        Value::Array(messages) => messages,
        Value::String(question) if !question.is_empty() => vec![message("user", question)],
        _ => Vec::new(),
    };
    match addition {
        Addition::SystemPrompt => messages.insert(0, message("system", text)),
        Addition::Turn { role } => messages.push(message(role, text)),
    }
    request[list_key] = messages.into();
}

/// The key of the system prompt, where that is not a message, and the key of the messages.
fn keys(protocol: Protocol) -> (Option<&'static str>, &'static str) {
    match protocol {
        Protocol::Chat => (None, "messages"),
        Protocol::Responses => (Some("instructions"), "input"),
        Protocol::Messages => (Some("system"), "messages"),
    }
}

/// None for tool calls and for reasoning, which its signature would no longer match.
fn content_of(message: &Value) -> Option<(FieldGroup, &'static str, WhenEmpty)> {
    let calls_tools = message["tool_calls"].get(0).is_some() || message["function_call"].is_object();
    Some(match message["role"].as_str() {
        Some("system" | "developer") => (FieldGroup::Instructions, "content", WhenEmpty::RemoveMessage),
        Some("tool" | "function") => (FieldGroup::Conversation, "content", WhenEmpty::KeepEmpty),
        Some(_) if calls_tools => (FieldGroup::Conversation, "content", WhenEmpty::SetNull),
        Some(_) => (FieldGroup::Conversation, "content", WhenEmpty::RemoveMessage),
        None if kind(message).ends_with("_output") => {
            (FieldGroup::Conversation, "output", WhenEmpty::KeepEmpty)
        }
        None => return None,
    })
}

/// The pointer, text and owner of each text in a string or a list of blocks.
fn texts(content: String, value: &Value, when_empty: WhenEmpty) -> Vec<(String, &str, Owner)> {
    let owner = || Owner { content: content.clone(), when_empty };
    if let Some(text) = value.as_str() {
        return vec![(content.clone(), text, owner())];
    }
    let mut found = Vec::new();
    for (index, block) in value.as_array().into_iter().flatten().enumerate() {
        match (kind(block), block["text"].as_str()) {
            ("text" | "input_text" | "output_text", Some(text)) => {
                found.push((format!("{content}/{index}/text"), text, owner()));
            }
            ("tool_result", _) => {
                let content = format!("{content}/{index}/content");
                found.extend(texts(content, &block["content"], WhenEmpty::KeepEmpty));
            }
            _ => {}
        }
    }
    found
}

fn kind(item: &Value) -> &str {
    item["type"].as_str().unwrap_or_default()
}
