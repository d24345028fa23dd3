//! Observability tools log a call in pieces, and in their own words. This makes a request of them again.

mod messages;
mod reply;
mod settings;

use assay_model::{Keyword, experiments::ImportFormat};
pub use reply::is_whole_response;
use serde_json::{Map, Value, json};

/// A call's pieces under a request's field names, each still as it was logged.
#[derive(Default)]
pub struct LoggedCall {
    pub request: Map<String, Value>,
    /// A whole response, a message, a list of either's parts, or text.
    pub output: Value,
    pub finish: Value,
    /// The message of a call that failed.
    pub error: Value,
}

impl LoggedCall {
    pub fn new(model: &Value, parameters: &Value, notes: &mut Vec<String>) -> Self {
        let mut call = Self::default();
        call.set("model", model);
        match decoded(parameters) {
            Value::Object(settings) => settings.iter().for_each(|(key, value)| call.set(key, value)),
            Value::Null => {}
            Value::String(text) if matches!(text.trim(), "" | "null") => {}
            _ => notes.push("The logged settings are not a JSON object, and were left out.".to_owned()),
        }
        call
    }

    /// Sets a field that is not set yet.
    pub fn set(&mut self, field: &str, value: &Value) {
        if !value.is_null() {
            self.request.entry(field).or_insert_with(|| value.clone());
        }
    }

    /// Takes a whole body, a list of messages or a plain text. Returns whether it was one of those.
    pub fn take_prompt(&mut self, logged: &Value, notes: &mut Vec<String>) -> bool {
        let prompt = match decoded(logged) {
            Value::Object(body)
                if ["messages", "input"]
                    .iter()
                    .any(|key| body.get(*key).is_some_and(|prompt| !prompt.is_null())) =>
            {
                self.request.extend(body);
                return true;
            }
            // A traced function's arguments. Only these three are sure to have reached the model.
            call if call["kwargs"]["messages"].is_array() => {
                ["model", "tools"].into_iter().for_each(|field| self.set(field, &call["kwargs"][field]));
                notes.push(
                    "The prompt is the `messages` argument of the function that was traced.".to_owned(),
                );
                return self.take_prompt(&call["kwargs"]["messages"], notes);
            }
            message @ Value::Object(_) if messages::is_item(&message) => vec![message],
            Value::Array(items) if items.first().is_some_and(messages::is_item) => items,
            Value::String(text) if is_broken_json(&text) => return false,
            Value::String(text) => {
                notes.push("The log gives the prompt as one text, which became a user message.".to_owned());
                vec![json!({"role": "user", "content": text})]
            }
            _ => return false,
        };
        let field = if messages::are_for_responses(&prompt, &self.request) { "input" } else { "messages" };
        self.request.insert(field.to_owned(), prompt.into());
        true
    }
}

/// The request and the historical response.
pub fn exchange(
    call: LoggedCall,
    format: ImportFormat,
    notes: &mut Vec<String>,
) -> (Map<String, Value>, Option<Value>) {
    let LoggedCall { mut request, output, finish, error } = call;
    let tool = format.label();
    notes.push(format!(
        "The request was rebuilt from what {tool} logged, so it lacks any setting that was not logged."
    ));
    messages::repair(&mut request, notes);
    lift_system_prompt(&mut request, notes);
    let request = settings::repair(request, notes);
    let response = reply::rebuild(&output, &finish, notes)
        .or_else(|| error.is_string().then(|| json!({"error": {"message": error}})));
    if response.is_none() {
        notes.push(format!("The {tool} record holds no response."));
    }
    (request, response)
}

/// Tools log Anthropic's system prompt as a first message, which the Messages protocol does not take.
fn lift_system_prompt(request: &mut Map<String, Value>, notes: &mut Vec<String>) {
    let is_free = !request.contains_key("system");
    let Some(Value::Array(messages)) = request.get_mut("messages") else { return };
    let is_anthropic = messages.iter().flat_map(|message| items(&message["content"])).any(|block| {
        has_type(block, &["tool_use", "tool_result", "thinking", "redacted_thinking"])
            || block["source"].is_object()
    });
    if is_free && is_anthropic && messages.first().is_some_and(|first| first["role"] == "system") {
        let system = messages.remove(0)["content"].take();
        request.insert("system".to_owned(), system);
        notes.push("The system message became `system`, where the Messages protocol has it.".to_owned());
    }
}

/// The JSON that a string holds, however often it was encoded. Any other value is returned as it is.
pub fn decoded(value: &Value) -> Value {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[', '"']));
    match text.map(|text| crate::json::parse(text, "the text")) {
        Some(Ok(inner @ Value::String(_))) => decoded(&inner),
        Some(Ok(inner)) => inner,
        _ => value.clone(),
    }
}

/// For text that did not parse, as when a log or a spreadsheet has cut it short.
fn is_broken_json(text: &str) -> bool {
    let start: String = text.chars().filter(|next| !next.is_whitespace()).take(2).collect();
    matches!(start.as_str(), "[{" | "{\"" | "{'")
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn has_type(value: &Value, types: &[&str]) -> bool {
    value["type"].as_str().is_some_and(|kind| types.contains(&kind))
}
