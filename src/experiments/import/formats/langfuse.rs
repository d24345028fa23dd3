//! Langfuse's observations, which its two APIs and its exports each spell in their own way.

use assay_model::{Error, Result};
use serde_json::Value;

use super::{first, has_any};
use crate::experiments::import::{
    described,
    rebuild::{LoggedCall, decoded},
};

pub fn is_row(record: &Value) -> bool {
    let is_observation = record["type"].is_string()
        && has_any(record, &["traceId", "trace_id"])
        && has_any(record, &["startTime", "start_time"])
        && !has_any(record, &["attributes", "request", "params", "messages"]);
    is_observation
        || record["type"] == "GENERATION"
        || has_any(record, &["modelParameters", "providedModelName", "provided_model_name"])
        || is_trace(record)
}

/// A trace counts, so that its refusal can say what to export instead.
pub fn is_call(row: &Value) -> bool {
    row["type"].as_str().is_none_or(|kind| kind.trim().eq_ignore_ascii_case("GENERATION"))
}

pub fn call(row: &Value, notes: &mut Vec<String>) -> Result<LoggedCall> {
    if is_trace(row) {
        return Err(Error::invalid(
            "this is a Langfuse trace without its observations, which hold the model calls; \
             export the observations, or download the trace from its own page",
        ));
    }
    let input = first(row, &["input"]);
    if input.is_null() {
        return Err(Error::invalid(
            "the Langfuse observation has no `input`; export it with input and output \
             (from API v2, with `fields=core,basic,io,model`)",
        ));
    }
    let model = first(row, &["model", "providedModelName", "provided_model_name"]);
    let mut call = LoggedCall::new(model, first(row, &["modelParameters", "model_parameters"]), notes);
    if !call.take_prompt(input, notes) {
        if let Some(text) = decoded(input).as_str() {
            crate::json::parse::<Value>(text, "the Langfuse observation's `input`").map_err(|error| {
                Error::invalid(format!("{error}; if it was cut short, export it as JSON"))
            })?;
        }
        return Err(Error::invalid(format!(
            "the Langfuse observation's `input` is {}, not a list of messages; \
             export the generation that called the model, or give a request pointer to the object that holds `messages`",
            described(&decoded(input))
        )));
    }
    // Langfuse's wrapper of the OpenAI client files this setting under metadata.
    call.set("response_format", &decoded(&decoded(&row["metadata"])["response_format"]));
    if input.to_string().contains("@@@langfuseMedia:") {
        notes.push(
            "Langfuse keeps the request's images or files apart, and left references to them \
             (`@@@langfuseMedia:…`). Replace those in a scenario before replaying."
                .to_owned(),
        );
    }
    call.output = first(row, &["output"]).clone();
    if row["level"] == "ERROR" {
        call.error = first(row, &["statusMessage", "status_message"]).clone();
    }
    Ok(call)
}

fn is_trace(record: &Value) -> bool {
    record["type"].is_null() && has_any(record, &["bookmarked", "htmlPath"])
}
