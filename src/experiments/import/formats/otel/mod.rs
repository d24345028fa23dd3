//! OpenTelemetry: finds the spans that are model calls, each with its events.

mod conventions;
mod flat;

use std::collections::{BTreeMap, HashMap};

use assay_model::{Result, experiments::ImportFormat};
pub use conventions::call;
use serde_json::{Map, Value, json};

use super::{first, has_any};
use crate::{
    experiments::import::{NAME, record::Record},
    json,
};

pub fn is_span_or_event(record: &Value) -> bool {
    if is_from_jaeger(record) {
        return true;
    }
    let is_identified = has_any(record, &["spanId", "span_id", "timeUnixNano", "observedTimeUnixNano"])
        || record["context"].get("span_id").is_some();
    is_identified
        && has_any(record, &["attributes", "startTimeUnixNano", "eventName", "timeUnixNano"])
        && !has_any(record, &["messages", "input", "request", "params"])
}

/// The record of a span that is a model call. A log record is set aside in `logs`.
pub fn record(mut value: Value, logs: &mut Logs) -> Option<Record<'static>> {
    if is_from_jaeger(&value) {
        value =
            json!({"spanId": value["spanID"], "name": value["operationName"], "attributes": value["tags"]});
    }
    untype(value.as_object_mut()?);
    for event in value.get_mut("events").and_then(Value::as_array_mut).into_iter().flatten() {
        event.as_object_mut().map(untype);
    }
    if has_any(&value, &["timeUnixNano", "observedTimeUnixNano", "body", "eventName", "event_name"]) {
        logs.add(value);
        return None;
    }
    is_call(&value).then(|| stored(&value))
}

/// Events that were exported apart from their spans, by span, in the order in which the spans first appear.
#[derive(Default)]
pub struct Logs {
    positions: HashMap<String, usize>,
    events: BTreeMap<usize, Vec<Value>>,
}

impl Logs {
    /// Gives events to their span, or lets them stand for a span that the file lacks.
    pub fn join(mut self, records: &mut Vec<Record>) -> Result<()> {
        for record in records.iter_mut().filter(|record| record.format == Some(ImportFormat::OpenTelemetry)) {
            let position = record.id.as_ref().and_then(|id| self.positions.get(id));
            if let (Some(events), Ok(text)) = (position.and_then(|at| self.events.remove(at)), &record.text) {
                let mut span: Value = json::parse(text, NAME)?;
                span["events"] =
                    span["events"].as_array().into_iter().flatten().cloned().chain(events).collect();
                *record = stored(&span);
            }
        }
        records.extend(self.events.into_values().map(|events| {
            let time = first(&events[0], &["timeUnixNano", "observedTimeUnixNano", "timestamp"]);
            stored(&json!({"spanId": span_id(&events[0]), "timestamp": time, "attributes": {}, "events": events}))
        }));
        Ok(())
    }

    fn add(&mut self, event: Value) {
        if !event_name(&event).starts_with("gen_ai.") && !is_call(&event) {
            return;
        }
        let next = self.events.len();
        let position = match span_id(&event).as_str() {
            Some(id) => *self.positions.entry(id.to_owned()).or_insert(next),
            None => next,
        };
        self.events.entry(position).or_default().push(event);
    }
}

fn is_from_jaeger(span: &Value) -> bool {
    span["spanID"].is_string() && span["tags"].is_array()
}

fn event_name(event: &Value) -> &str {
    let name = first(event, &["eventName", "event_name", "name"]).as_str();
    name.or(event["attributes"]["event.name"].as_str()).unwrap_or_default()
}

fn span_id(event: &Value) -> &Value {
    first(event, &["spanId", "span_id"])
}

fn stored(span: &Value) -> Record<'static> {
    let note = "Only this span and its events are stored, with their attributes as plain JSON.".to_owned();
    Record::rewritten(span, ImportFormat::OpenTelemetry, vec![note])
}

fn is_call(span: &Value) -> bool {
    let attributes = conventions::attributes(span);
    let kind = first(&attributes, &["gen_ai.operation.name", "openinference.span.kind", "llm.request.type"]);
    let kind = kind.as_str().unwrap_or_default().to_ascii_lowercase();
    let has = |starts: &[&str]| {
        let mut keys = attributes.as_object().into_iter().flat_map(Map::keys);
        keys.any(|key| starts.iter().any(|start| key.starts_with(start)))
    };
    let has_messages = has(&["gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages"]);
    let has_model = has(&["gen_ai.request.model", "llm.model_name"]);
    !kind.contains("embedding")
        && !kind.contains("tool")
        && (has_messages || (has_model && !kind.contains("agent")))
}

/// OTLP lists attributes as keys with typed values. As plain JSON, the scrubber can tell what each one is.
fn untype(record: &mut Map<String, Value>) {
    if let Some(attributes @ Value::Array(_)) = record.get_mut("attributes") {
        *attributes = plain_members(attributes);
    }
    if let Some(body) = record.get_mut("body") {
        *body = plain(body);
    }
}

fn plain_members(pairs: &Value) -> Value {
    let pairs = pairs.as_array().into_iter().flatten();
    pairs.filter_map(|pair| Some((pair["key"].as_str()?.to_owned(), plain(&pair["value"])))).collect()
}

fn plain(typed: &Value) -> Value {
    let Some(members) = typed.as_object().filter(|members| members.len() <= 1) else { return typed.clone() };
    match members.iter().next().map(|(kind, value)| (kind.as_str(), value)) {
        Some(("intValue", Value::String(digits))) => digits.parse::<i64>().map_or(Value::Null, Value::from),
        Some(("stringValue" | "boolValue" | "intValue" | "doubleValue" | "bytesValue", value)) => {
            value.clone()
        }
        Some(("arrayValue", list)) => list["values"].as_array().into_iter().flatten().map(plain).collect(),
        Some(("kvlistValue", list)) => plain_members(&list["values"]),
        Some(_) => typed.clone(),
        None => Value::Null,
    }
}
