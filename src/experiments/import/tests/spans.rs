//! OpenTelemetry's conventions, old and new.

use super::*;

/// OTLP's spelling of a value.
fn typed(value: &Value) -> Value {
    match value {
        Value::Object(_) => json!({"kvlistValue": {"values": pairs(value)}}),
        Value::Array(items) => json!({"arrayValue": {"values": items.iter().map(typed).collect::<Value>()}}),
        Value::Number(whole) if whole.is_i64() => json!({"intValue": whole.to_string()}),
        Value::Number(_) => json!({"doubleValue": value}),
        Value::Null => json!({}),
        _ => json!({"stringValue": value}),
    }
}

fn pairs(members: &Value) -> Value {
    members
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, value)| json!({"key": key, "value": typed(value)}))
        .collect()
}

fn trace(attributes: Value, events: Value) -> Value {
    let other = json!({"spanId": "aa", "attributes": pairs(&json!({"db.statement": "private"}))});
    let settings = json!({"gen_ai.request.model": "gpt-4o", "gen_ai.request.temperature": 0.2, "gen_ai.request.max_tokens": 50});
    let span = json!({"spanId": "bb", "startTimeUnixNano": "1800000000000000000", "attributes": pairs(&with(settings, attributes)), "events": events});
    json!({"resourceSpans": [{"resource": {}, "scopeSpans": [{"spans": [other, span]}]}]})
}

fn logs(events: &[(&str, Value)]) -> Value {
    let record =
        |(name, body): &(&str, Value)| json!({"spanId": "bb", "eventName": name, "body": typed(body)});
    json!({"resourceLogs": [{"scopeLogs": [{"logRecords": events.iter().map(record).collect::<Value>()}]}]})
}

#[test]
fn every_convention_gives_the_same_request() {
    let text = |content: &str| json!([{"type": "text", "content": content}]);
    let current = json!({
        "gen_ai.system_instructions": text("Be brief."),
        "gen_ai.input.messages": [
            {"role": "user", "parts": text("Where is order 7?")},
            {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "track", "arguments": {"n": 7}}]},
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "result": "shipped"}]},
        ],
        "gen_ai.tool.definitions": [with(json!({"type": "function"}), tools()[0]["function"].clone())],
        "gen_ai.output.messages": [{"role": "assistant", "parts": text("It shipped."), "finish_reason": "stop"}],
    });
    let encoded =
        current.as_object().unwrap().iter().map(|(key, value)| (key.clone(), value.to_string())).collect();
    let details =
        json!([{"name": "gen_ai.client.inference.operation.details", "attributes": pairs(&current)}]);
    let legacy = json!({
        "gen_ai.prompt.10.role": "tool", "gen_ai.prompt.10.tool_call_id": "c1", "gen_ai.prompt.10.content": "shipped",
        "gen_ai.prompt.0.role": "system", "gen_ai.prompt.0.content": "Be brief.",
        "gen_ai.prompt.1.role": "user", "gen_ai.prompt.1.content": "Where is order 7?",
        "gen_ai.prompt.2.role": "assistant", "gen_ai.prompt.2.tool_calls.0.id": "c1",
        "gen_ai.prompt.2.tool_calls.0.name": "track", "gen_ai.prompt.2.tool_calls.0.arguments": r#"{"n":7}"#,
        "llm.request.functions.0.name": "track", "llm.request.functions.0.description": "Finds",
        "llm.request.functions.0.parameters": r#"{"type": "object"}"#,
        "gen_ai.completion.0.role": "assistant", "gen_ai.completion.0.content": "It shipped.",
    });
    let inference = json!({
        "llm.input_messages.0.message.role": "system", "llm.input_messages.0.message.content": "Be brief.",
        "llm.input_messages.1.message.role": "user", "llm.input_messages.1.message.content": "Where is order 7?",
        "llm.input_messages.2.message.role": "assistant",
        "llm.input_messages.2.message.tool_calls.0.tool_call.id": "c1",
        "llm.input_messages.2.message.tool_calls.0.tool_call.function.name": "track",
        "llm.input_messages.2.message.tool_calls.0.tool_call.function.arguments": r#"{"n":7}"#,
        "llm.input_messages.3.message.role": "tool", "llm.input_messages.3.message.tool_call_id": "c1",
        "llm.input_messages.3.message.content": "shipped",
        "llm.tools.0.tool.json_schema": tools()[0].to_string(),
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.contents.0.message_content.text": "It shipped.",
    });
    let expected = json!({"model": "gpt-4o", "temperature": 0.2, "max_tokens": 50, "messages": tool_turns(), "tools": tools()});
    let whole =
        json!({"input.value": expected.to_string(), "output.value": completion("It shipped.").to_string()});
    let events = logs(&[
        ("gen_ai.system.message", json!({"content": "Be brief."})),
        ("gen_ai.user.message", json!({"content": "Where is order 7?"})),
        ("gen_ai.assistant.message", json!({"tool_calls": tool_turns()[2]["tool_calls"]})),
        ("gen_ai.tool.message", json!({"id": "c1", "content": "shipped"})),
        (
            "gen_ai.choice",
            json!({"index": 0, "finish_reason": "stop", "message": {"content": "It shipped."}}),
        ),
    ]);
    let files = [current, encoded, legacy, inference, whole]
        .map(|attributes| trace(attributes, json!([])).to_string());
    let with_events = [
        trace(json!({}), details).to_string(),
        format!("{events}\n{}", trace(json!({"gen_ai.tool.definitions": tools()}), json!([]))),
    ];
    for file in files.iter().chain(&with_events) {
        let imported = entry(file, None, "bb").unwrap();
        assert_eq!((imported.format, &imported.request), (ImportFormat::OpenTelemetry, &expected), "{file}");
        assert_eq!(answer(&imported), "It shipped.");
        assert!(!imported.original.contains("private"));
    }
}

#[test]
fn events_stand_for_a_span_that_is_missing() {
    let imported = imported(&logs(&[("gen_ai.user.message", json!({"content": "Hello"}))]));
    assert_eq!(imported.request, json!({"messages": chat()["messages"]}));
}

#[test]
fn what_a_span_lacks_is_named() {
    let refused = |attributes, cause| assert_refused(trace(attributes, json!([])), cause);
    refused(json!({}), "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT");
    refused(json!({"gen_ai.operation.name": "embeddings"}), "no span or event is a model call");
    refused(json!({"llm.input_messages.0.message.content": "__REDACTED__"}), "OpenInference replaced");
    let parts = json!([{"type": "text", "content": "Hi"}, {"type": "file", "file_id": "f"}]);
    let partial = trace(json!({"gen_ai.input.messages": [{"role": "user", "parts": parts}]}), json!([]));
    assert_noted(&imported(&partial), "were left out: file.");
}
