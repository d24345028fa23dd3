//! Puts logged settings back in the spelling and type that a provider takes.

use serde_json::{Map, Value};

use super::decoded;
use crate::experiments::import::listed;

pub fn repair(mut logged: Map<String, Value>, notes: &mut Vec<String>) -> Map<String, Value> {
    if let Some(Value::Object(extra)) = logged.shift_remove("extra_body").as_ref().map(decoded) {
        if !extra.is_empty() {
            notes.push("The fields in `extra_body` joined the request, as the client sends them.".to_owned());
        }
        logged.extend(extra);
    }
    let is_responses = !logged.contains_key("messages");
    let is_streamed = logged.get("stream").is_some_and(|stream| stream == true || stream == "true");
    let (mut request, mut changed, mut left_out) = (Map::new(), Vec::new(), Vec::new());
    for (key, value) in logged.into_iter().filter(|(_, value)| !value.is_null()) {
        let field = spelling(&key, is_responses);
        let typed = typed(field, &value);
        let value = typed.as_ref().unwrap_or(&value);
        let is_unsent = is_client_option(field)
            || (field == "stream_options" && !is_streamed)
            // Langfuse fills in defaults: no limit as infinity, and penalties that Responses lacks.
            || (field.starts_with("max_") && !value.is_number())
            || (is_responses && field.ends_with("_penalty"))
            || (field == "tools" && value.as_array().is_some_and(Vec::is_empty));
        if is_unsent {
            left_out.push(key);
            continue;
        }
        request.insert(field.to_owned(), value.clone());
        if field != key || typed.is_some() {
            changed.push(field.to_owned());
        }
    }
    if !changed.is_empty() {
        notes.push(format!("These settings were given the protocol's name or type: {}.", listed(changed)));
    }
    if !left_out.is_empty() {
        notes.push(format!(
            "These were logged, but a provider would not take them, and were left out: {}.",
            listed(left_out)
        ));
    }
    request
}

fn spelling(key: &str, is_responses: bool) -> &str {
    match key {
        "max_tokens" | "max_output_tokens" | "maxTokens" | "maxOutputTokens" if is_responses => {
            "max_output_tokens"
        }
        "max_output_tokens" | "maxTokens" | "maxOutputTokens" => "max_tokens",
        "topP" => "top_p",
        "topK" => "top_k",
        "frequencyPenalty" => "frequency_penalty",
        "presencePenalty" => "presence_penalty",
        "stopSequences" => "stop",
        other => other,
    }
}

/// The value of a setting that is no text, where the log holds it as one.
fn typed(field: &str, value: &Value) -> Option<Value> {
    const TEXTS: [&str; 7] =
        ["model", "input", "instructions", "system", "user", "prompt_cache_key", "safety_identifier"];
    let text = value.as_str().filter(|_| !TEXTS.contains(&field))?;
    let parsed: Value = crate::json::parse(text, field).ok()?;
    (if field == "stop" { parsed.is_array() } else { !parsed.is_string() }).then_some(parsed)
}

/// What a client library or a gateway takes for itself.
fn is_client_option(field: &str) -> bool {
    const OPTIONS: [&str; 15] = [
        "api_base",
        "api_version",
        "base_url",
        "custom_llm_provider",
        "extra_headers",
        "extra_query",
        "fallbacks",
        "headers",
        "max_retries",
        "maxRetries",
        "metadata",
        "num_retries",
        "proxy_server_request",
        "secret_fields",
        "timeout",
    ];
    OPTIONS.contains(&field) || field.starts_with("litellm_") || field.starts_with('_')
}
