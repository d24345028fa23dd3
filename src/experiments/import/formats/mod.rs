//! Other tools' formats: how each is recognised, and where it keeps a call.

pub mod batch;
pub mod bifrost;
pub mod curl;
pub mod har;
mod http;
pub mod langfuse;
pub mod litellm;
pub mod otel;
pub mod table;

use assay_model::{
    Error,
    experiments::{ImportFormat, Mapping},
};
use serde_json::Value;

use super::{rebuild::decoded, scrub::Layout};

pub fn recognise(record: &Value) -> Option<ImportFormat> {
    [
        (ImportFormat::Har, har::is_entry(record)),
        (ImportFormat::Batch, batch::is_line(record)),
        (ImportFormat::LiteLlm, litellm::is_log(record)),
        (ImportFormat::Bifrost, bifrost::is_log(record)),
        (ImportFormat::Langfuse, langfuse::is_row(record)),
        (ImportFormat::OpenTelemetry, otel::is_span_or_event(record)),
    ]
    .into_iter()
    .find_map(|(format, fits)| fits.then_some(format))
}

/// Tells the scrubber where a whole body lies under a key that usually holds prompt text.
pub fn layout(root: &Value, format: Option<ImportFormat>, mapping: &Mapping) -> Layout {
    let start = mapping.request_pointer.as_deref().unwrap_or_default();
    let record = root.pointer(start).unwrap_or(root);
    let if_whole =
        |key: &str| Vec::from_iter(decoded(&record[key]).is_object().then(|| format!("{start}/{key}")));
    let mut bodies = match recognise(record).or(format) {
        Some(ImportFormat::Har) => har::BODIES.map(str::to_owned).into(),
        Some(ImportFormat::Langfuse) => if_whole("input"),
        Some(ImportFormat::LiteLlm) => if_whole("messages"),
        _ => Vec::new(),
    };
    bodies.extend(mapping.request_pointer.iter().chain(&mapping.response_pointer).cloned());
    Layout { bodies, fields: mapping.fields.clone() }
}

/// Why a file whose records are all of this format has nothing to import.
pub fn no_calls(format: Option<ImportFormat>) -> Error {
    Error::invalid(match format {
        Some(ImportFormat::Har) => {
            "the HAR holds no model call: no entry posts a Chat Completions, Responses or Messages request; \
             a web page often leaves that call to its server, so export the server's log"
        }
        Some(ImportFormat::Batch) => {
            "this is a batch's output, which does not repeat the requests; \
             import the batch's input file, and attach this as its response"
        }
        Some(ImportFormat::Langfuse) => {
            "the Langfuse export holds no observation of the type GENERATION; export the generations"
        }
        Some(ImportFormat::OpenTelemetry) => {
            "no span or event is a model call: none has `gen_ai.*` or `llm.*` attributes with a model or messages; \
             export a trace from an instrumented model client"
        }
        _ => "the import lists no records; export at least one",
    })
}

/// The first of these members that is neither null nor empty.
fn first<'a>(record: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &record[key]).find(|value| !is_blank(value)).unwrap_or(&Value::Null)
}

fn has_any(record: &Value, keys: &[&str]) -> bool {
    keys.iter().any(|key| record.get(key).is_some())
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => matches!(text.trim(), "" | "{}" | "[]" | "null"),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}
