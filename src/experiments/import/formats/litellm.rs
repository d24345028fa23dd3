//! LiteLLM's `StandardLoggingPayload`, and the rows of its spend logs.

use assay_model::{Error, Result};
use serde_json::Value;

use super::{first, has_any};
use crate::experiments::import::{
    rebuild::{LoggedCall, decoded},
    request::{check_endpoint, has_prompt},
};

pub fn is_log(record: &Value) -> bool {
    record["call_type"].is_string()
        && has_any(record, &["startTime", "response_cost", "spend", "model_parameters"])
}

pub fn call(log: &Value, notes: &mut Vec<String>) -> Result<LoggedCall> {
    check_endpoint(log["call_type"].as_str().unwrap_or_default())?;
    // A spend log keeps the body that the proxy received, alone or in an envelope.
    let received = decoded(&log["proxy_server_request"]);
    let body = [&received["body"], &received].into_iter().find(|body| has_prompt(body));
    let mut call = LoggedCall::new(first(log, &["model", "model_group"]), &log["model_parameters"], notes);
    if !call.take_prompt(body.unwrap_or_else(|| first(log, &["messages"])), notes) {
        return Err(Error::invalid(
            "the LiteLLM log holds no messages; spend logs keep them only with `store_prompts_in_spend_logs`, \
             so turn that on and make the call again",
        ));
    }
    let request = Value::from(call.request.clone()).to_string();
    if request.contains(REDACTED) {
        return Err(Error::invalid(
            "LiteLLM replaced the messages with `redacted-by-litellm`, so there is no prompt to replay; \
             log the call again without `turn_off_message_logging`",
        ));
    }
    if ["litellm_truncated", "truncated by litellm"].iter().any(|mark| request.contains(mark)) {
        notes.push("LiteLLM cut a long text short, so a replay sends less than the call did.".to_owned());
    }
    let response = first(log, &["response"]);
    if decoded(response).to_string().contains(REDACTED) {
        notes.push("LiteLLM redacted the response, so it was left out.".to_owned());
    } else {
        call.output = response.clone();
    }
    call.error = first(log, &["error_str"]).clone();
    Ok(call)
}

/// A whole JSON string, so that a prompt may mention it.
const REDACTED: &str = "\"redacted-by-litellm\"";
