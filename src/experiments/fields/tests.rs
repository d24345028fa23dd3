//! Listing and editing a request's fields.

use assay_model::{
    Result,
    conversation::Protocol::{self, Chat, Messages, Responses},
    experiments::{FieldEdit, FieldGroup},
};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{apply, list};
use crate::{
    diff::samples::{arbitrary_json, arbitrary_text, seeded},
    experiments::patch,
};

/// Edits fields by their labels, as a person would.
fn edited(protocol: Protocol, request: &Value, edits: &[(&str, &str)]) -> Result<Value> {
    let fields = list(protocol, request);
    let edit = |&(label, text): &(&str, &str)| FieldEdit {
        key: fields.iter().find(|field| field.label == label).expect(label).key.clone(),
        text: text.into(),
    };
    apply(protocol, request, &edits.iter().map(edit).collect::<Vec<_>>())
}

fn turn(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

fn block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

#[test]
fn texts_tools_and_settings_are_listed_without_reasoning() {
    let request = json!({
        "max_tokens": 50,
        "messages": [
            turn("user", "Hi"),
            turn("assistant", [json!({"type": "thinking", "thinking": "Hm", "signature": "s"}), block("Wait")]),
            turn("user", [json!({"type": "tool_result", "content": [block("Rain")]})]),
            turn("user", "Thanks"),
        ],
        "system": [block("One"), block("Two")],
        "tools": [
            {"name": "route", "input_schema": {"properties": {
                "stops": {"items": {"properties": {"city": {"description": "Where"}}}},
                "mode": {"$ref": "#/$defs/mode"},
            }}},
            {"type": "web_search_20250305", "name": "web_search"},
        ],
        "output_config": {"effort": "high"},
    });
    let fields = list(Messages, &request).into_iter();
    let shown: Vec<_> = fields
        .map(|field| if field.present { format!("{}: {}", field.label, field.text) } else { field.label })
        .collect();
    assert_eq!(
        shown,
        [
            "System prompt, part 1: One",
            "System prompt, part 2: Two",
            "User message 1: Hi",
            "Assistant message 1: Wait",
            "Tool result 1: Rain",
            "User message 2: Thanks",
            "New assistant message",
            "New user message",
            "Tool route",
            "Tool route, parameter stops",
            "Tool route, parameter stops[].city: Where",
            "Temperature",
            "Top p",
            "Output limit: 50",
            "Reasoning effort: high",
        ]
    );
}

#[test]
fn additions_and_removals_do_not_disturb_each_other() {
    let request = json!({"messages": [turn("user", "A"), turn("assistant", "B"), turn("user", "C")]});
    let edits = [
        ("New user message", "E"),
        ("System message", "S"),
        ("User message 1", ""),
        ("Assistant message 1", " \n"),
        ("User message 2", "C!"),
        ("New assistant message", "D"),
    ];
    assert_eq!(
        edited(Chat, &request, &edits).unwrap(),
        json!({"messages": [turn("system", "S"), turn("user", "C!"), turn("assistant", "D"), turn("user", "E")]})
    );
}

#[test]
fn a_plain_input_becomes_a_list_only_when_a_turn_is_added() {
    let request = json!({"input": "A"});
    let edits = [("User message 1", "B"), ("Instructions", "S"), ("New user message", "C")];
    assert_eq!(edited(Responses, &request, &edits[..2]).unwrap(), json!({"input": "B", "instructions": "S"}));
    assert_eq!(
        edited(Responses, &request, &edits).unwrap()["input"],
        json!([turn("user", "B"), turn("user", "C")])
    );
}

#[test]
fn emptying_leaves_nothing_hollow_and_no_call_unanswered() {
    let image = json!({"type": "image"});
    let request = json!({"system": [block("One"), block("Two")], "messages": [turn("user", [block("See"), image.clone()])]});
    let edits = [("System prompt, part 1", ""), ("System prompt, part 2", ""), ("User message 1", "")];
    assert_eq!(edited(Messages, &request, &edits).unwrap(), json!({"messages": [turn("user", [image])]}));

    let call = |content: Value| json!({"role": "assistant", "content": content, "tool_calls": [{"id": "1"}]});
    let request = json!({"messages": [call("Wait".into()), turn("tool", "Rain")]});
    assert_eq!(
        edited(Chat, &request, &[("Assistant message 1", ""), ("Tool result 1", "")]).unwrap(),
        json!({"messages": [call(Value::Null), turn("tool", "")]})
    );
}

#[test]
fn untouched_lines_keep_their_endings() {
    for (original, typed, expected) in [
        ("a\r\nb\nc\rd", "a\nb\nc\nd", "a\r\nb\nc\rd"),
        ("a\r\nb\nc\r\nd", "top\na\nb\nC\nd", "top\r\na\r\nb\nC\r\nd"),
        ("a\nb", "a\r\nb\r\nc", "a\nb\nc"),
    ] {
        let request = edited(Responses, &json!({"instructions": original}), &[("Instructions", typed)]);
        assert_eq!(request.unwrap()["instructions"], expected);
    }
}

#[test]
fn settings_use_the_spelling_of_the_request_or_its_protocol() {
    for (protocol, request, label, text, expected) in [
        (Chat, "{}", "Temperature", " 0.20 ", r#"{"temperature":0.20}"#),
        (Chat, "{}", "Output limit", "9", r#"{"max_completion_tokens":9}"#),
        (Chat, r#"{"max_tokens":1,"n":1}"#, "Output limit", "9", r#"{"max_tokens":9,"n":1}"#),
        (Chat, r#"{"top_p":1,"n":1,"m":1}"#, "Top p", "", r#"{"n":1,"m":1}"#),
        (Chat, "{}", "Reasoning effort", "\"low\"", r#"{"reasoning_effort":"low"}"#),
        (Responses, r#"{"reasoning":null}"#, "Reasoning effort", "low", r#"{"reasoning":{"effort":"low"}}"#),
        (Messages, r#"{"output_config":{"effort":"max"}}"#, "Reasoning effort", "", "{}"),
    ] {
        let request = serde_json::from_str(request).unwrap();
        assert_eq!(edited(protocol, &request, &[(label, text)]).unwrap().to_string(), expected);
    }
}

#[test]
fn an_error_points_at_its_field() {
    for (key, text, expected) in [
        ("/temperature", "0,7", "Temperature: enter a number"),
        ("/max_tokens", "1.5", "a whole number"),
        ("/max_tokens", "", "requires one"),
        ("/output_config/effort", "very high", "one word"),
        ("/model", "other", "no editable field `/model`"),
    ] {
        let edit = FieldEdit { key: key.into(), text: text.into() };
        let error = apply(Messages, &json!({"model": "m", "max_tokens": 5}), &[edit]).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
        assert_eq!(error.field.as_deref(), Some(key));
    }
}

/// Sends the whole form back as it is, then with each text changed alone.
fn assert_every_field_works(protocol: Protocol, request: &Value) {
    let fields = list(protocol, request);
    let unchanged = fields.iter().map(|field| FieldEdit { key: field.key.clone(), text: field.text.clone() });
    assert_eq!(
        apply(protocol, request, &unchanged.collect::<Vec<_>>()).unwrap().to_string(),
        request.to_string()
    );
    for field in fields.into_iter().filter(|field| field.group != FieldGroup::Settings) {
        let edit = FieldEdit { key: field.key, text: format!("{} Added.", field.text) };
        let target = apply(protocol, request, &[edit]).unwrap();
        let found = list(protocol, &target).into_iter().filter(|field| field.text.ends_with(" Added."));
        assert_eq!(found.count(), 1, "{}", field.label);
        assert_eq!(patch::apply(request, &patch::derive(request, &target)).unwrap(), target);
    }
}

#[test]
fn every_field_of_every_captured_request_can_be_edited() {
    let Some(data) = std::env::var_os("ASSAY_TEST_DATA") else { return };
    let captures = std::path::Path::new(&data).join("captures");
    for row in std::fs::read_to_string(captures.join("index.csv")).unwrap().lines().skip(1) {
        let cells: Vec<&str> = row.split(',').collect();
        let request = std::fs::read_to_string(captures.join(cells[0]).join("request.json")).unwrap();
        let (protocol, request) = (cells[1].parse().unwrap(), serde_json::from_str(&request).unwrap());
        assert!(list(protocol, &request).iter().any(|field| field.label.starts_with("User message 1")));
        assert_every_field_works(protocol, &request);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn oddly_shaped_requests_offer_only_fields_that_work(odd in arbitrary_json()) {
        let request = json!({"system": odd, "input": odd, "tools": [odd], "messages": [odd, turn("user", odd.clone())]});
        for protocol in [Chat, Responses, Messages] {
            assert_every_field_works(protocol, &request);
        }
    }

    #[test]
    fn the_form_reads_back_what_was_typed(original in arbitrary_text(30), typed in arbitrary_text(30)) {
        let in_textarea = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n");
        let typed = in_textarea(&format!("x{typed}"));
        let request = edited(Responses, &json!({"input": original}), &[("User message 1", &typed)]).unwrap();
        prop_assert_eq!(in_textarea(request["input"].as_str().unwrap()), typed);
    }
}
