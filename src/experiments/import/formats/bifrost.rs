//! Bifrost's logs.

use assay_model::{Error, Result};
use serde_json::Value;

use super::{first, has_any};
use crate::experiments::import::{
    rebuild::{LoggedCall, decoded},
    request::check_endpoint,
};

pub fn is_log(record: &Value) -> bool {
    has_any(record, &["input_history", "responses_input_history", "passthrough_request_body"])
        || (has_any(record, &["provider"]) && has_any(record, &["fallback_index", "content_summary"]))
}

pub fn call(log: &Value, notes: &mut Vec<String>) -> Result<LoggedCall> {
    check_endpoint(log["object"].as_str().unwrap_or_default())?;
    let mut call = LoggedCall::new(&log["model"], &log["params"], notes);
    call.set("tools", first(log, &["tools"]));
    // The history comes first, since a provider's own body may be in a protocol that Assay does not speak.
    let items = first(log, &["responses_input_history"]);
    if !items.is_null() {
        call.set("input", &decoded(items));
    } else if !call.take_prompt(first(log, &["input_history"]), notes) {
        call = LoggedCall::new(&log["model"], &Value::Null, notes);
        let body = decoded(first(log, &["passthrough_request_body", "raw_request"]));
        if !body.is_object() || !call.take_prompt(&body, notes) {
            return Err(Error::invalid(
                "the Bifrost log holds no messages, at most a preview of them; \
                 fetch the whole record from /api/logs/ID, with content logging on",
            ));
        }
        notes.push("The request is the body that Bifrost sent to the provider.".to_owned());
    }
    call.output =
        first(log, &["output_message", "responses_output", "passthrough_response_body", "raw_response"])
            .clone();
    call.finish = log["stop_reason"].clone();
    call.error = log["error_details"]["error"]["message"].clone();
    Ok(call)
}
