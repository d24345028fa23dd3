//! Where each generation of the GenAI conventions, and OpenInference, puts a call in a span.

use assay_model::{Error, Result};
use serde_json::{Value, json};

use super::{event_name, first, flat};
use crate::experiments::import::{
    rebuild::{LoggedCall, decoded, is_whole_response},
    request::has_prompt,
};

pub fn call(span: &Value, notes: &mut Vec<String>) -> Result<LoggedCall> {
    let attributes = attributes(span);
    let get = |keys: &[&str]| first(&attributes, keys);
    let parameters = decoded(get(&["llm.invocation_parameters"]));
    let model = get(&["gen_ai.request.model", "gen_ai.response.model", "llm.model_name"]);
    let mut call = LoggedCall::new(parameters.get("model").unwrap_or(model), &parameters, notes);
    for (attribute, field) in SETTINGS {
        call.set(field, get(&[&format!("gen_ai.request.{attribute}"), &format!("llm.{attribute}")]));
    }
    let format = decoded(get(&["gen_ai.request.structured_output_schema"]));
    if format["type"] == "json_object" || format["json_schema"].is_object() {
        call.set("response_format", &format);
    } else if !format.is_null() || get(&["gen_ai.output.type"]) == "json" {
        notes.push("The call asked for JSON, but the span lacks its `response_format`.".to_owned());
    }

    // OpenInference keeps the whole body beside its flattened messages.
    let body = decoded(get(&["input.value"]));
    let prompt =
        if has_prompt(&body) && body["model"].is_string() { body } else { messages(span, &attributes) };
    if !call.take_prompt(&prompt, notes) {
        return Err(Error::invalid(
            "the span holds no messages, which instrumentation records only on request; set \
             OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, and export its log records with the spans",
        ));
    }
    if prompt.to_string().contains("\"__REDACTED__\"") {
        return Err(Error::invalid(
            "OpenInference replaced the messages with `__REDACTED__`, so there is no prompt to replay; \
             trace the call again without OPENINFERENCE_HIDE_INPUTS and the like",
        ));
    }
    let tools = decoded(get(&["gen_ai.tool.definitions"]));
    call.set("tools", &if tools.is_array() { tools } else { flat::tools(&attributes) });

    call.output = output(span, &attributes);
    call.finish = match decoded(get(&["gen_ai.response.finish_reasons", "llm.finish_reason"])) {
        Value::Array(reasons) => reasons.into_iter().next().unwrap_or_default(),
        reason => reason,
    };
    call.error = [&span["status"]["message"], &span["status"]["description"], get(&["error.type"])]
        .into_iter()
        .find(|cause| cause.as_str().is_some_and(|cause| !cause.is_empty()))
        .cloned()
        .unwrap_or_default();
    Ok(call)
}

/// A span's attributes, with those of the events that carry its content.
pub fn attributes(span: &Value) -> Value {
    let carriers = events(span).filter(|event| {
        let name = event_name(event);
        name.starts_with("gen_ai.client.inference") || name.starts_with("gen_ai.content") || name.is_empty()
    });
    let all = [span].into_iter().chain(carriers).filter_map(|holder| holder["attributes"].as_object());
    all.flatten().map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// An attribute after `gen_ai.request.`, and its field in Chat Completions.
const SETTINGS: [(&str, &str); 10] = [
    ("temperature", "temperature"),
    ("top_p", "top_p"),
    ("top_k", "top_k"),
    ("max_tokens", "max_tokens"),
    ("seed", "seed"),
    ("stop_sequences", "stop"),
    ("frequency_penalty", "frequency_penalty"),
    ("presence_penalty", "presence_penalty"),
    ("choice.count", "n"),
    ("reasoning_effort", "reasoning_effort"),
];

fn messages(span: &Value, attributes: &Value) -> Value {
    let mut messages = match decoded(first(attributes, &["gen_ai.input.messages", "gen_ai.prompt"])) {
        Value::Array(messages) => messages,
        Value::Null => flat::messages(attributes, ["gen_ai.prompt.", "llm.input_messages."]),
        other => return other,
    };
    if messages.is_empty() {
        messages.extend(events(span).filter_map(message_in_event));
    }
    // With content capture off, events still come, but hold only roles and IDs.
    if messages.iter().all(|message| first(message, &["content", "parts"]).is_null()) {
        return Value::Null;
    }
    match decoded(first(attributes, &["gen_ai.system_instructions"])) {
        Value::Null => {}
        parts @ Value::Array(_) => messages.insert(0, json!({"role": "system", "parts": parts})),
        _ => {
            messages.insert(0, json!({"role": "system", "content": attributes["gen_ai.system_instructions"]}))
        }
    }
    messages.into()
}

/// One event a message: `gen_ai.user.message`.
fn message_in_event(event: &Value) -> Option<Value> {
    let role = event_name(event).strip_prefix("gen_ai.")?.strip_suffix(".message")?;
    let body = event_body(event);
    let mut message = json!({"role": body["role"].as_str().unwrap_or(role), "content": body["content"]});
    if body["tool_calls"].is_array() {
        message["tool_calls"] = body["tool_calls"].clone();
    }
    if role == "tool" {
        message["tool_call_id"] = body["id"].clone();
    }
    Some(message)
}

fn output(span: &Value, attributes: &Value) -> Value {
    let whole = decoded(&attributes["output.value"]);
    if is_whole_response(&whole) {
        return whole;
    }
    let listed = first(attributes, &["gen_ai.output.messages", "gen_ai.completion"]);
    if !listed.is_null() {
        return listed.clone();
    }
    let flattened = flat::messages(attributes, ["gen_ai.completion.", "llm.output_messages."]);
    let choice = || events(span).find(|event| event_name(event) == "gen_ai.choice").map(event_body);
    match choice().filter(|choice| choice["message"].is_object()) {
        _ if !flattened.is_empty() => flattened.into(),
        Some(choice) => json!({"choices": [choice]}),
        None => Value::Null,
    }
}

fn events(span: &Value) -> impl Iterator<Item = &Value> {
    span["events"].as_array().into_iter().flatten()
}

/// A span's own events have no body, and carry it in their attributes.
fn event_body(event: &Value) -> Value {
    let attributes = &event["attributes"];
    decoded(event.get("body").or(attributes.get("gen_ai.event.content")).unwrap_or(attributes))
}
