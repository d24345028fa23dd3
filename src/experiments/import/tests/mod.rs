//! Imports, from text to the request that is replayed.

mod credentials;
mod curl;
mod entries;
mod formats;
mod http;
mod logs;
mod protocols;
mod spans;

use serde_json::json;

use super::*;

fn chat() -> Value {
    json!({"model": "gpt-4o", "messages": [{"role": "user", "content": "Hello"}]})
}

/// `base` with more fields.
fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(serde_json::from_value::<serde_json::Map<_, _>>(more).unwrap());
    base
}

fn imported(document: &Value) -> Imported {
    read(&document.to_string(), None, &ImportOptions::default()).unwrap()
}

fn mapped(document: &Value, mapping: Value) -> Result<Imported> {
    read(&document.to_string(), None, &serde_json::from_value(json!({"mapping": mapping})).unwrap())
}

fn entry(text: &str, response: Option<&str>, entry: &str) -> Result<Imported> {
    read(text, response, &ImportOptions { entry: Some(entry.to_owned()), ..Default::default() })
}

fn listing(text: &str, more: Value) -> ImportEntries {
    list(&serde_json::from_value(with(json!({"text": text}), more)).unwrap()).unwrap()
}

#[track_caller]
fn assert_refused(text: impl ToString, cause: &str) {
    let error = read(&text.to_string(), None, &ImportOptions::default()).unwrap_err();
    assert!(error.message.contains(cause), "{error}");
}

fn completion(text: &str) -> Value {
    json!({"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]})
}

/// The historical response as the Response diff reads it: its text, then each call.
fn answer(imported: &Imported) -> String {
    let reply =
        crate::protocol::read_recorded(imported.protocol, imported.response.as_ref().unwrap()).unwrap();
    let calls = reply.tool_calls().map(|call| format!("{}{}", call.name, call.arguments));
    reply.text() + &calls.collect::<String>()
}

/// A conversation with a finished tool call, which logs spell in many ways.
fn tool_turns() -> Value {
    let call =
        json!({"id": "c1", "type": "function", "function": {"name": "track", "arguments": r#"{"n":7}"#}});
    json!([
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Where is order 7?"},
        {"role": "assistant", "content": null, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "shipped"},
    ])
}

fn tools() -> Value {
    json!([{"type": "function", "function": {"name": "track", "description": "Finds", "parameters": {"type": "object"}}}])
}

#[track_caller]
fn assert_noted(imported: &Imported, text: &str) {
    assert!(imported.notes.iter().any(|note| note.contains(text)), "{text} is not in {:#?}", imported.notes);
}

#[test]
fn the_title_is_the_start_of_the_last_user_text() {
    let asking = |content: Value| {
        let earlier = json!({"role": "user", "content": "Earlier"});
        imported(&json!({"messages": [earlier, {"role": "user", "content": content}]})).title
    };
    assert_eq!(asking(json!([{"type": "text", "text": " Two\n lines "}])), "Two lines");
    assert_eq!(asking(json!([{"type": "tool_result", "content": "7"}])), "Earlier");
    assert_eq!(asking(json!("seventy ".repeat(20))), format!("{}…", ["seventy"; 7].join(" ")));
    assert_eq!(asking(json!("退".repeat(99))), format!("{}…", "退".repeat(60)));
    assert_eq!(asking(json!("👩‍👩‍👧‍👧".repeat(20))), format!("{}…", "👩‍👩‍👧‍👧".repeat(8)));
    assert_eq!(imported(&json!({"model": "o3", "input": ""})).title, "o3");
}

#[test]
fn what_is_not_one_request_is_refused() {
    let line = chat().to_string();
    for (text, cause) in [
        (" ", "is empty"),
        ("{\n  \"model\": }", "line 2 column 12"),
        ("7", "is a number"),
        ("[]", "an array of 0 items"),
        (&format!("{line}\r\n{line}\r\n{{oops"), "line 3 column 2"),
        (r#"{"format": "assay-bundle", "input": "Hi"}"#, "use `assay import-bundle`"),
        (r#"{"data": [], "meta": {}}"#, "lists no records"),
        (r#"{"contents": [{"parts": [{"text": "Hi"}]}]}"#, "Gemini's own protocol"),
        (r#"{"url": "/v1/moderations", "body": {"input": "Hi"}}"#, "a call for moderation"),
        (&chat()["messages"].to_string(), "a list of messages"),
        (
            r#"{"model": "m", "contents": []}"#,
            "neither `messages` nor `input`: it is an object with the keys model, contents",
        ),
        (r#"{"choices": []}"#, "a model's response"),
        ("event: ping\ndata: {}\n\n", "a streamed response"),
        (r#"{"messages": []}"#, "at least one message"),
        (r#"{"messages": ["hi"]}"#, "/messages/0"),
        (r#"{"model": 4, "input": "hi"}"#, "`model` is a number"),
        (r#"{"model": "text-embedding-3-small", "input": "hi"}"#, "an embeddings request"),
        (r#"{"request": {"body": "{\"model\""}}"#, "`body` is not valid JSON"),
        (&"[".repeat(200), "128 levels"),
    ] {
        let error = read(text, None, &ImportOptions::default()).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
        assert_eq!(error.field.as_deref(), Some("text"));
    }
}

#[test]
fn the_size_limits_are_named() {
    let refusal = |text: &str| read(text, None, &ImportOptions::default()).unwrap_err().message;
    assert_eq!(refusal(&" ".repeat(MAX_IMPORT_BYTES + 1)), "the import is larger than the limit of 128 MiB");
    let fields =
        serde_json::Map::from_iter([("input".to_owned(), " ".repeat(assay_model::MAX_BODY_BYTES).into())]);
    let error = request::validate(fields, &mut Vec::new()).unwrap_err();
    assert_eq!(error.message, "the request is larger than the limit of 32 MiB");
}
