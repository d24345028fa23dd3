//! Finds the request and response in one record, by its format or by a mapping.

use assay_model::{
    Error, Result,
    experiments::{ImportFormat, Mapping},
};
use serde_json::{Map, Value};

use super::{
    described,
    formats::{self, bifrost, har, langfuse, litellm, otel},
    listed,
    mapping::resolve,
    rebuild,
    request::has_prompt,
};
use crate::json;

pub struct Exchange<'a> {
    pub format: ImportFormat,
    pub request: Map<String, Value>,
    pub response: Option<Value>,
    /// Where the request was sent.
    pub url: Option<&'a str>,
}

pub fn extract<'a>(
    root: &'a Value,
    format: Option<ImportFormat>,
    mapping: &Mapping,
    notes: &mut Vec<String>,
) -> Result<Exchange<'a>> {
    let mut exchange = match &mapping.request_pointer {
        Some(pointer) => pointed_at(root, pointer, format, notes)?,
        None if !root.is_object() && mapping.fields.is_empty() => {
            return Err(Error::invalid(format!(
                "the import is {}, but a request, a capture or a log record is a JSON object",
                described(root)
            )));
        }
        None => locate(root, format.unwrap_or_else(|| recognise(root, mapping)), notes)?,
    };
    for (field, pointer) in &mapping.fields {
        let value = resolve(root, pointer, &format!("the pointer for `{field}`"))?;
        notes.push(format!("`{field}` was mapped from {pointer}."));
        exchange.request.insert(field.clone(), value.clone());
    }
    if let Some(pointer) = &mapping.response_pointer {
        exchange.response = Some(resolve(root, pointer, "the response pointer")?.clone());
        notes.push(format!("The response was taken from {pointer}."));
    }
    if exchange.format == ImportFormat::Log && exchange.request.is_empty() {
        return Err(Error::invalid(format!(
            "the log has no `params`, `messages` or `input`: it is {}; give a request pointer or map its fields",
            described(root)
        )));
    }
    Ok(exchange)
}

/// What an observability tool logged. `None` for the formats that hold the request as it was sent.
pub fn logged_call(
    record: &Value,
    format: ImportFormat,
    notes: &mut Vec<String>,
) -> Option<Result<rebuild::LoggedCall>> {
    match format {
        ImportFormat::Langfuse => Some(langfuse::call(record, notes)),
        ImportFormat::LiteLlm => Some(litellm::call(record, notes)),
        ImportFormat::Bifrost => Some(bifrost::call(record, notes)),
        ImportFormat::OpenTelemetry => Some(otel::call(record, notes)),
        _ => None,
    }
}

/// The log's own fields that take the place of those in `params`.
const LOG_OVERRIDES: [&str; 4] = ["model", "input", "messages", "tools"];

fn recognise(record: &Value, mapping: &Mapping) -> ImportFormat {
    if record["params"].is_object() || record["params"].is_string() {
        ImportFormat::Log
    } else if has_prompt(record) {
        let has_response = record.get("response").is_some() || mapping.response_pointer.is_some();
        if has_response { ImportFormat::Log } else { ImportFormat::Request }
    } else if record.get("request").or(record.get("body")).is_some() {
        ImportFormat::Capture
    } else if mapping.fields.is_empty() {
        ImportFormat::Request
    } else {
        ImportFormat::Log
    }
}

fn locate<'a>(record: &'a Value, format: ImportFormat, notes: &mut Vec<String>) -> Result<Exchange<'a>> {
    if let Some(call) = logged_call(record, format, notes) {
        let (request, response) = rebuild::exchange(call?, format, notes);
        return Ok(Exchange { format, request, response, url: None });
    }
    let (request, response, url) = match format {
        ImportFormat::Har => return har::exchange(record, notes),
        ImportFormat::Request => (object(record, "the request", notes)?, None, None),
        ImportFormat::Capture | ImportFormat::Curl | ImportFormat::Batch => {
            // An HTTP envelope may also stand alone, without a response.
            let Some(sent) = record.get("request").or(record.get("body").and(Some(record))) else {
                return Err(Error::invalid(format!(
                    "a capture needs a `request`, but this is {}; choose another format or give a request pointer",
                    described(record)
                )));
            };
            (body(sent, notes)?, record.get("response"), url(sent).or(url(record)))
        }
        _ => (log_request(record, notes)?, record.get("response"), url(record)),
    };
    Ok(Exchange { format, request, response: response.cloned(), url })
}

fn pointed_at<'a>(
    root: &'a Value,
    pointer: &str,
    format: Option<ImportFormat>,
    notes: &mut Vec<String>,
) -> Result<Exchange<'a>> {
    let sent = resolve(root, pointer, "the request pointer")?;
    notes.push(format!(
        "The request was taken from {}.",
        if pointer.is_empty() { "the root" } else { pointer }
    ));
    // The pointer may pick one whole record out of many.
    if let Some(logged @ (ImportFormat::Langfuse | ImportFormat::LiteLlm | ImportFormat::Bifrost)) =
        formats::recognise(sent)
    {
        return locate(sent, logged, notes);
    }
    let found = match recognise(sent, &Mapping::default()) {
        ImportFormat::Capture => locate(sent, ImportFormat::Capture, notes),
        ImportFormat::Log if !has_prompt(sent) || sent.get("response").is_some() => {
            locate(sent, ImportFormat::Log, notes)
        }
        _ => locate(sent, ImportFormat::Request, notes),
    };
    let found =
        found.map_err(|error| error.within(format!("at the request pointer `{pointer}`")).at("mapping"))?;
    Ok(Exchange {
        format: format.unwrap_or(ImportFormat::Log),
        response: found.response.or_else(|| root.get("response").cloned()),
        url: found.url.or(url(root)),
        ..found
    })
}

fn log_request(log: &Value, notes: &mut Vec<String>) -> Result<Map<String, Value>> {
    let mut request = match &log["params"] {
        Value::Null => Map::new(),
        params => object(params, "`params`", notes)?,
    };
    for field in LOG_OVERRIDES.into_iter().filter(|field| !log[field].is_null()) {
        match request.insert(field.to_owned(), log[field].clone()) {
            Some(replaced) if replaced == log[field] => {}
            Some(_) => notes.push(format!("The log's top-level `{field}` overrides the one in `params`.")),
            None => notes.push(format!("`{field}` was taken from the log's top level.")),
        }
    }
    let keys = log.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    let others =
        listed(keys.filter(|key| !LOG_OVERRIDES.contains(key) && !["params", "response"].contains(key)));
    if !others.is_empty() {
        notes.push(format!(
            "The log's other fields stay in the original, and are sent only if mapped: {others}."
        ));
    }
    Ok(request)
}

fn body(sent: &Value, notes: &mut Vec<String>) -> Result<Map<String, Value>> {
    match sent.get("body").filter(|_| !has_prompt(sent)) {
        Some(body) => {
            notes.push(
                "The request is the `body` of an HTTP envelope, whose URL and headers are not replayed."
                    .to_owned(),
            );
            object(body, "the request's `body`", notes)
        }
        None => object(sent, "the request", notes),
    }
}

/// An object, or the JSON text of one.
pub fn object(value: &Value, name: &str, notes: &mut Vec<String>) -> Result<Map<String, Value>> {
    let value = match value {
        Value::String(text) => {
            notes.push(format!("A JSON string was decoded to get {name}."));
            json::parse(text, &format!("the string that holds {name}"))?
        }
        other => other.clone(),
    };
    match value {
        Value::Object(members) => Ok(members),
        other => {
            Err(Error::invalid(format!("{name} is {}, but it must be a JSON object", described(&other))))
        }
    }
}

fn url(envelope: &Value) -> Option<&str> {
    ["url", "uri", "path", "endpoint"].iter().find_map(|key| envelope[key].as_str())
}
