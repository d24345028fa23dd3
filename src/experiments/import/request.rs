//! Checks that what was found is a request that can be replayed.

use assay_model::{Error, MAX_BODY_BYTES, Result};
use serde_json::{Map, Value};

use super::described;
use crate::{json, secrets};

pub fn validate(mut fields: Map<String, Value>, notes: &mut Vec<String>) -> Result<Value> {
    fields.retain(|name, _| {
        let is_credential = secrets::is_credential_name(name);
        if is_credential {
            notes
                .push(format!("`{name}` was left out of the request; a replay uses the provider's own key."));
        }
        !is_credential
    });
    for name in ["messages", "tools"] {
        if let Some(Ok(list @ Value::Array(_))) =
            fields.get(name).and_then(Value::as_str).map(serde_json::from_str)
        {
            notes.push(format!("A JSON string was decoded to get `{name}`."));
            fields.insert(name.to_owned(), list);
        }
    }
    let request = Value::Object(fields);
    check_prompt(&request)?;
    check_model(&request, notes)?;
    if json::to_text(&request)?.len() > MAX_BODY_BYTES {
        return Err(Error::too_large("the request", MAX_BODY_BYTES));
    }
    for name in ["previous_response_id", "conversation"].into_iter().filter(|name| !request[name].is_null()) {
        notes.push(format!(
            "`{name}` refers to earlier turns that the provider stores. They are not in this import, \
             so a replay works only with that provider and account, while it keeps them."
        ));
    }
    Ok(request)
}

/// Other endpoints take an `input` too. `name` is a URL, or a log's word for the kind of call.
pub fn check_endpoint(name: &str) -> Result<()> {
    let last = name.split(['?', '#']).next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    let others = ["embedding", "moderation", "speech", "transcription", "rerank", "image_generation"];
    match others.into_iter().find(|kind| last.contains(kind)) {
        Some(kind) => Err(Error::invalid(format!(
            "this is a call for {kind}, which has no reply to compare; import a request that generates text"
        ))),
        None => Ok(()),
    }
}

pub fn has_prompt(value: &Value) -> bool {
    !value["messages"].is_null() || !value["input"].is_null()
}

fn check_prompt(request: &Value) -> Result<()> {
    let (name, prompt) = match (&request["messages"], &request["input"]) {
        (Value::Null, Value::Null) => return Err(missing_prompt(request)),
        (Value::Null, Value::String(_)) => return Ok(()),
        (Value::Null, input) => ("input", input),
        (messages, _) => ("messages", messages),
    };
    let Some(items) = prompt.as_array().filter(|items| !items.is_empty()) else {
        return Err(Error::invalid(format!(
            "the request's `{name}` is {}, but it must be an array of at least one message",
            described(prompt)
        )));
    };
    let is_message = |item: &Value| item["role"].is_string() || (name == "input" && item.is_object());
    match items.iter().enumerate().find(|(_, item)| !is_message(item)) {
        Some((index, item)) => Err(Error::invalid(format!(
            "/{name}/{index} of the request is {}, but a message is an object with a `role`",
            described(item)
        ))),
        None => Ok(()),
    }
}

fn missing_prompt(request: &Value) -> Error {
    let is_response = request["choices"].is_array()
        || request["object"] == "response"
        || request["role"] == "assistant"
        || request["error"].is_object();
    Error::invalid(if request["contents"][0]["parts"].is_array() {
        "this is a request in Gemini's own protocol, which Assay does not replay; \
         import one sent to its Chat Completions endpoint"
            .to_owned()
    } else if is_response {
        "this is a model's response, not a request; import the request, and attach this as its response"
            .to_owned()
    } else {
        format!(
            "the request has neither `messages` nor `input`: it is {}; import a Chat Completions, Responses \
             or Messages request, or say where it is with a format or a request pointer",
            described(request)
        )
    })
}

fn check_model(request: &Value, notes: &mut Vec<String>) -> Result<()> {
    match &request["model"] {
        Value::String(model) if model.contains("embed") && request["messages"].is_null() => {
            Err(Error::invalid(
                "this is an embeddings request, which has no reply to compare; import a request that generates text",
            ))
        }
        Value::String(model) if !model.trim().is_empty() => Ok(()),
        Value::String(_) | Value::Null => {
            notes.push("The request names no model, so choose one for each replay.".to_owned());
            Ok(())
        }
        other => Err(Error::invalid(format!(
            "the request's `model` is {}, but it must be a string; correct it, or map the field",
            described(other)
        ))),
    }
}
