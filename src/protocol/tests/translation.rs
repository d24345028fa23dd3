//! Requests that change protocol.

use super::*;

/// One request, as each protocol spells it.
pub fn spelling(protocol: Protocol) -> Value {
    let schema = json!({ "type": "object", "properties": {}, "additionalProperties": false });
    let image = "data:image/png;base64,QUJD";
    match protocol {
        Chat => json!({
            "model": "m", "max_tokens": 99, "temperature": 0.25, "user": "u", "parallel_tool_calls": false,
            "messages": [
                { "role": "system", "content": "Be brief." },
                { "role": "user", "content": [
                    { "type": "text", "text": "Look" },
                    { "type": "image_url", "image_url": { "url": image, "detail": "auto" } },
                ] },
                { "role": "assistant", "content": "On it.", "tool_calls": [
                    { "id": "a", "type": "function", "function": { "name": "f", "arguments": r#"{"x":1}"# } },
                    { "id": "b", "type": "function", "function": { "name": "f", "arguments": "{}" } },
                ] },
                { "role": "tool", "tool_call_id": "a", "content": "one" },
                { "role": "tool", "tool_call_id": "b", "content": "two" },
            ],
            "tools": [{ "type": "function", "function": { "name": "f", "parameters": schema, "strict": true } }],
            "tool_choice": { "type": "function", "function": { "name": "f" } },
            "response_format": { "type": "json_schema", "json_schema": { "name": "output", "schema": schema, "strict": true } },
        }),
        Responses => json!({
            "model": "m", "max_output_tokens": 99, "temperature": 0.25, "user": "u", "parallel_tool_calls": false,
            "instructions": "Be brief.", "store": false,
            "input": [
                { "type": "message", "role": "user", "content": [
                    { "type": "input_text", "text": "Look" },
                    { "type": "input_image", "image_url": image, "detail": "auto" },
                ] },
                { "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "On it.", "annotations": [] }] },
                { "type": "function_call", "call_id": "a", "name": "f", "arguments": r#"{"x":1}"# },
                { "type": "function_call", "call_id": "b", "name": "f", "arguments": "{}" },
                { "type": "function_call_output", "call_id": "a", "output": "one" },
                { "type": "function_call_output", "call_id": "b", "output": "two" },
            ],
            "tools": [{ "type": "function", "name": "f", "parameters": schema, "strict": true }],
            "tool_choice": { "type": "function", "name": "f" },
            "text": { "format": { "type": "json_schema", "name": "output", "schema": schema, "strict": true } },
        }),
        Messages => json!({
            "model": "m", "max_tokens": 99, "temperature": 0.25, "metadata": { "user_id": "u" }, "system": "Be brief.",
            "messages": [
                { "role": "user", "content": [
                    { "type": "text", "text": "Look" },
                    { "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": "QUJD" } },
                ] },
                { "role": "assistant", "content": [
                    { "type": "text", "text": "On it." },
                    { "type": "tool_use", "id": "a", "name": "f", "input": { "x": 1 } },
                    { "type": "tool_use", "id": "b", "name": "f", "input": {} },
                ] },
                { "role": "user", "content": [
                    { "type": "tool_result", "tool_use_id": "a", "content": [{ "type": "text", "text": "one" }] },
                    { "type": "tool_result", "tool_use_id": "b", "content": [{ "type": "text", "text": "two" }] },
                ] },
            ],
            "tools": [{ "name": "f", "input_schema": schema, "strict": true }],
            "tool_choice": { "type": "tool", "name": "f", "disable_parallel_tool_use": true },
            "output_config": { "format": { "type": "json_schema", "schema": schema } },
        }),
    }
}

/// A one-message request with more settings.
fn asking(protocol: Protocol, mut settings: Value) -> Value {
    settings[if protocol == Responses { "input" } else { "messages" }] =
        json!([{ "role": "user", "content": "Hi" }]);
    settings
}

#[test]
fn each_spelling_translates_to_the_others() {
    for (from, to) in pairings() {
        let (sent, notes) = send(from, &spelling(from), &standard(to));
        let mut expected = spelling(to);
        if (from, to) == (Messages, Chat) {
            expected["messages"][1]["content"][1]["image_url"]
                .as_object_mut()
                .unwrap()
                .shift_remove("detail");
        }
        assert_eq!(sent, expected, "{from} to {to}");
        let loses_name = from != to && to == Messages;
        assert_eq!(
            notes,
            if loses_name { "left out the output schema's name: Messages has no place for it" } else { "" }
        );
    }
}

#[test]
fn what_cannot_be_carried_is_listed() {
    let cached = json!([{ "type": "text", "text": "S", "cache_control": { "type": "ephemeral" } }]);
    for (from, to, settings, note) in [
        (Chat, Messages, json!({ "seed": 1 }), "`seed` of the request"),
        (Chat, Messages, json!({ "temperature": "hot" }), "`temperature` of the request"),
        (Chat, Messages, json!({ "temperature": 1.5 }), "from 1.5 to 1"),
        (Chat, Messages, json!({ "n": 3 }), "3 choices"),
        (Chat, Messages, json!({ "response_format": { "type": "json_object" } }), "JSON mode"),
        (Chat, Messages, json!({}), "`max_tokens` to 8000"),
        (Chat, Responses, json!({ "stop": "END" }), "END"),
        (Chat, Responses, json!({ "max_tokens": 1 }), "to 16"),
        (Responses, Chat, json!({ "previous_response_id": "r" }), "`previous_response_id`"),
        (
            Responses,
            Chat,
            json!({ "tools": [{ "type": "web_search" }], "tool_choice": "required" }),
            "`web_search` tool",
        ),
        (Responses, Chat, json!({ "text": { "verbosity": "low" } }), "`verbosity`"),
        (Messages, Chat, json!({ "system": cached }), "`cache_control`"),
        (Messages, Chat, json!({ "system": [{ "type": "document" }] }), "`document` content"),
        (Messages, Chat, json!({ "stop_sequences": ["1", "2", "3", "4", "5"] }), r#"["5"]"#),
    ] {
        let (_, notes) = send(from, &asking(from, settings), &standard(to));
        assert!(notes.contains(note), "{note} is not in: {notes}");
    }
}

#[test]
fn notes_are_bounded_and_an_empty_conversation_is_refused() {
    let unknown: Value = (0..500).map(|number| (format!("field{number}"), 1)).collect();
    assert_eq!(send(Chat, &asking(Chat, unknown), &standard(Responses)).1.lines().count(), 51);
    assert_eq!(prepare(Chat, &"{}".into(), &standard(Messages)).unwrap_err().field.unwrap(), "messages");
}

#[test]
fn reasoning_settings_take_the_form_that_the_model_accepts() {
    let effort = json!({ "reasoning_effort": "high", "temperature": 0.2 });
    let budget = json!({ "thinking": { "type": "enabled", "budget_tokens": 2000 } });
    let most = json!({ "reasoning": { "effort": "max" } });
    let off = json!({ "thinking": { "type": "disabled" } });
    let claude = |model| target(Messages, Dialect::Standard, model);
    for (from, settings, target, pointer, expected) in [
        (Chat, &effort, claude("claude-opus-4-7"), "/output_config/effort", json!("high")),
        (Chat, &effort, claude("claude-opus-4-7"), "/thinking/type", json!("adaptive")),
        (Chat, &effort, claude("claude-opus-4-7"), "/temperature", Value::Null),
        (Chat, &effort, claude("claude-sonnet-4-20250514"), "/thinking/budget_tokens", json!(4000)),
        (Chat, &effort, claude("claude-3-7-sonnet-latest"), "/thinking/type", json!("enabled")),
        (Chat, &effort, standard(Responses), "/include/0", json!("reasoning.encrypted_content")),
        (Messages, &budget, standard(Chat), "/reasoning_effort", json!("low")),
        (Messages, &budget, standard(Responses), "/reasoning/summary", json!("auto")),
        (Messages, &off, target(Chat, Dialect::OpenAi, "gpt-4o"), "/reasoning_effort", Value::Null),
        (Responses, &most, target(Chat, Dialect::OpenRouter, "m"), "/reasoning/effort", json!("xhigh")),
        (Responses, &most, target(Chat, Dialect::Gemini, "m"), "/reasoning_effort", json!("high")),
    ] {
        let (sent, _) = send(from, &asking(from, settings.clone()), &target);
        assert_eq!(sent.pointer(pointer).unwrap_or(&Value::Null), &expected, "{target:?} {pointer}");
    }
}

#[test]
fn messages_gets_valid_unique_and_answered_tool_calls() {
    let call = json!({ "id": "f.x:0", "function": { "name": "f", "arguments": "{oops" } });
    let request = json!({ "messages": [
        { "role": "user", "content": "Hi" },
        { "role": "assistant", "content": " ", "tool_calls": [call, call] },
        { "role": "user", "content": "Wait" },
        { "role": "tool", "tool_call_id": "f.x:0", "content": "one" },
        { "role": "tool", "tool_call_id": "stray", "content": "two" },
    ] });
    let (sent, notes) = send(Chat, &request, &standard(Messages));
    let column = |turn: usize, key| -> Value {
        sent["messages"][turn]["content"].as_array().unwrap().iter().map(|block| block[key].clone()).collect()
    };
    assert_eq!(column(1, "id"), json!(["f_x_0", "f_x_0_1"]));
    assert_eq!(column(2, "tool_use_id"), json!(["f_x_0", "f_x_0_1", null, null]));
    assert_eq!(column(2, "text"), json!([null, null, "Wait", "two"]));
    for note in ["blank text", "not a JSON object", "IDs", "unanswered", "answers no call"] {
        assert!(notes.contains(note), "{note} is not in: {notes}");
    }
}

#[test]
fn images_of_tool_results_follow_the_last_result_in_chat() {
    let image = json!({ "type": "image", "source": { "type": "url", "url": "https://example.com/a.png" } });
    let result = |id| json!({ "type": "tool_result", "tool_use_id": id, "content": [image] });
    let request = json!({ "messages": [{ "role": "user", "content": [result("a"), result("b")] }] });
    let messages = read_messages(Chat, &send(Messages, &request, &standard(Chat)).0);
    let shape: Vec<_> = messages.iter().map(|message| (message.speaker, message.parts.len())).collect();
    assert_eq!(shape, [(Speaker::Tool, 1), (Speaker::Tool, 1), (Speaker::User, 2)]);
}

#[test]
fn what_the_provider_would_refuse_is_mended_or_named() {
    let user = |id: &str| {
        let request = json!({"messages": [{"role": "user", "content": "Hi"}], "metadata": {"user_id": id}});
        send(Messages, &request, &standard(Chat)).0["user"].as_str().unwrap().to_owned()
    };
    let long = "é".repeat(80);
    assert!(user(&long).len() <= 64 && user(&long) != user(&format!("{long}2")) && user("ann") == "ann");

    let turns = json!([{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Well, "}]);
    let (sent, _) = send(Chat, &json!({"messages": turns, "stop": ["\n", "END"]}), &standard(Messages));
    assert_eq!(
        (&sent["stop_sequences"], &sent["messages"][1]["content"][0]["text"]),
        (&json!(["END"]), &json!("Well,"))
    );

    let legacy = json!({"messages": turns, "functions": [{"name": "f"}]}).to_string().into();
    assert!(prepare(Chat, &legacy, &standard(Messages)).unwrap_err().message.contains("send `tools`"));
}
