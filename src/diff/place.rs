//! Names the parts of a request in words.

use std::collections::HashMap;

use serde_json::Value;

/// Turns JSON Pointers into one document into words.
pub struct Places<'a> {
    document: &'a Value,
    messages: Vec<String>,
    input: Vec<String>,
}

const LONGEST_PATH: usize = 4;

impl<'a> Places<'a> {
    pub fn new(document: Option<&'a Value>) -> Self {
        let document = document.unwrap_or(&Value::Null);
        Self {
            document,
            messages: message_labels(&document["messages"]),
            input: message_labels(&document["input"]),
        }
    }

    /// Empty for the document as a whole.
    pub fn describe(&self, pointer: &str) -> String {
        let steps: Vec<&str> = pointer.split('/').skip(1).take(LONGEST_PATH).collect();
        let index = steps.get(1).and_then(|step| step.parse::<usize>().ok());
        let named = match (steps.first().copied(), index) {
            (Some("instructions"), _) => Some("Instructions".into()),
            (Some("system"), _) => Some("System prompt".into()),
            (Some("input"), _) if self.document["input"].is_string() => Some("User message 1".into()),
            (Some("input"), Some(index)) => self.input.get(index).cloned(),
            (Some("messages"), Some(index)) => self.messages.get(index).cloned(),
            (Some("tools" | "functions"), Some(index)) => {
                Some(tool_label(&self.document[steps[0]][index], index))
            }
            _ => None,
        };
        named.unwrap_or_else(|| steps.join(".").replace("~1", "/").replace("~0", "~"))
    }
}

/// A label for each item of a conversation. Each kind is counted apart: `User message 2` is the
/// user's second. An only system or developer message has no number.
pub fn message_labels(conversation: &Value) -> Vec<String> {
    let mut counts = HashMap::new();
    let numbered: Vec<(&str, usize)> = (conversation.as_array().into_iter().flatten())
        .map(message_noun)
        .map(|noun| (noun, *counts.entry(noun).and_modify(|count| *count += 1).or_insert(1)))
        .collect();
    let label = |(noun, number)| match noun {
        "System message" | "Developer message" if counts[noun] == 1 => noun.to_owned(),
        _ => format!("{noun} {number}"),
    };
    numbered.into_iter().map(label).collect()
}

pub fn tool_label(tool: &Value, index: usize) -> String {
    let names = [&tool["function"]["name"], &tool["custom"]["name"], &tool["name"], &tool["type"]];
    match names.into_iter().find_map(Value::as_str) {
        Some(name) => format!("Tool {name}"),
        None => format!("Tool {}", index + 1),
    }
}

fn message_noun(message: &Value) -> &'static str {
    let only_results = message["content"].as_array().is_some_and(|blocks| {
        !blocks.is_empty() && blocks.iter().all(|block| block["type"] == "tool_result")
    });
    match (message["role"].as_str(), message["type"].as_str()) {
        (Some("system"), _) => "System message",
        (Some("developer"), _) => "Developer message",
        (Some("user"), _) if only_results => "Tool result",
        (Some("user"), _) => "User message",
        (Some("assistant"), _) => "Assistant message",
        (Some("tool" | "function"), _) => "Tool result",
        (_, Some("reasoning")) => "Reasoning",
        (_, Some(kind)) if kind.ends_with("_call_output") => "Tool result",
        (_, Some(kind)) if kind.ends_with("_call") => "Tool call",
        _ => "Message",
    }
}
