use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

const STREAM: &str = ": ping\r\n\r\ndata: {\"choices\": []}\r\n\r\ndata: [DONE]\r\n\r\n";

#[test]
fn a_request_keeps_its_order_numbers_and_unknown_fields() {
    let text = r#"{"stream":true,"z":1.10,"seed":123456789012345678901234567890,"model":"m","input":"Hi"}"#;
    let imported = read(&format!("\u{feff} {text}\r\n"), None, &ImportOptions::default()).unwrap();
    assert_eq!(imported.request.to_string(), text);
    assert_eq!(imported.original, format!(" {text}\r\n"));
    assert_eq!((imported.format, imported.notes), (ImportFormat::Request, vec![]));
}

#[test]
fn a_capture_holds_bodies_as_objects_or_as_strings() {
    let answer = json!({"choices": []});
    for (capture, response) in [
        (json!({"request": chat(), "response": answer}), Some(answer.to_string())),
        (json!({"request": {"body": chat()}, "response": {"body": answer}}), Some(answer.to_string())),
        (
            json!({"request": {"body": chat().to_string()}, "response": {"body": STREAM}}),
            Some(STREAM.to_owned()),
        ),
        (json!([{"url": "/v1/chat/completions", "body": chat(), "response": null}]), None),
    ] {
        let imported = imported(&capture);
        assert_eq!(
            (imported.format, imported.request, imported.response),
            (ImportFormat::Capture, chat(), response)
        );
    }
}

#[test]
fn a_logs_top_level_overrides_its_params() {
    let log =
        json!({"id": 7, "params": {"model": "old", "seed": 1}, "tools": null, "response": {"choices": []}});
    let imported = imported(&with(log, chat()));
    assert_eq!(imported.request, with(chat(), json!({"seed": 1})));
    assert_eq!((imported.format, imported.response.is_some()), (ImportFormat::Log, true));
    assert_noted(&imported, "top-level `model` overrides");
    assert_noted(&imported, "`messages` was taken from");
    assert_noted(&imported, "sent only if mapped: id.");
}

#[test]
fn a_given_format_is_not_second_guessed() {
    let text = with(chat(), json!({"params": {"a": 1}})).to_string();
    let as_format = |format| read(&text, None, &ImportOptions { format: Some(format), ..Default::default() });
    assert_eq!(as_format(ImportFormat::Request).unwrap().request.to_string(), text);
    assert!(as_format(ImportFormat::Capture).unwrap_err().message.contains("a capture needs a `request`"));
}

#[test]
fn a_mapping_selects_objects_and_overrides_fields() {
    let log = json!({"meta": {"model": "o3"}, "payload": {"request": chat(), "response": {"choices": []}}});
    let mapping = json!({
        "request_pointer": "/payload/request",
        "response_pointer": "/payload/response",
        "fields": {"model": "/meta/model"},
    });
    let imported = mapped(&log, mapping).unwrap();
    assert_eq!(imported.request, with(chat(), json!({"model": "o3"})));
    assert_eq!(imported.response.as_deref(), Some(r#"{"choices":[]}"#));
    assert_noted(&imported, "`model` was mapped from /meta/model");

    let encoded = json!({"turns": chat()["messages"].to_string()});
    let from_fields = mapped(&encoded, json!({"fields": {"messages": "/turns"}})).unwrap();
    assert_eq!(from_fields.request, json!({"messages": chat()["messages"]}));
    assert_noted(&from_fields, "names no model");

    let picked =
        mapped(&json!([{}, {"request": chat(), "response": {}}]), json!({"request_pointer": "/1"})).unwrap();
    assert_eq!((picked.request, picked.response.as_deref()), (chat(), Some("{}")));
}

#[test]
fn a_pointer_that_finds_nothing_names_what_is_there() {
    let log = with(chat(), json!({"meta": {"engine": "o3", "id": 1}}));
    for (mapping, cause) in [
        (
            json!({"fields": {"model": "/meta/model"}}),
            "no `model` in /meta, which is an object with the keys engine, id",
        ),
        (json!({"response_pointer": "/messages/3"}), "the response pointer, `/messages/3`, finds nothing"),
        (json!({"request_pointer": "meta.id"}), "is not a JSON Pointer"),
        (json!({"request_pointer": "/meta/id"}), "the request is a number"),
    ] {
        let error = mapped(&log, mapping).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
        assert_eq!(error.field.as_deref(), Some("mapping"));
    }
}

#[test]
fn an_attached_response_is_json_or_a_stream() {
    let capture = json!({"request": chat(), "response": {}}).to_string();
    let attach = |response| read(&capture, Some(response), &ImportOptions::default());
    for response in [STREAM, "{ \"choices\": [] }\n"] {
        let imported = attach(response).unwrap();
        assert_eq!(imported.response.as_deref(), Some(response));
        assert_noted(&imported, "takes the place of");
    }
    assert_eq!(attach(r#"{"status": 200, "body": [1]}"#).unwrap().response.as_deref(), Some("[1]"));
    let error = attach("{\n oops").unwrap_err();
    assert!(error.message.contains("line 2 column 2"), "{error}");
    assert_eq!(error.field.as_deref(), Some("response"));
}

#[test]
fn repeated_keys_and_stored_state_are_noted() {
    let text = r#"{"input": "a", "input": "b", "previous_response_id": "resp_1"}"#;
    let imported = read(text, None, &ImportOptions::default()).unwrap();
    assert_noted(&imported, "the last value counts: /input");
    assert_noted(&imported, "`previous_response_id` refers to earlier turns");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_prompt_survives_any_wrapping(prompt in r#"([{}"\\\n]|data:|\?key=|Cookie: a=1|\PC){0,40}"#) {
        let request = json!({"model": "m", "messages": [{"role": "user", "content": prompt}]});
        for document in [request.clone(), json!({"params": request}), json!({"request": {"body": request.to_string()}})] {
            let imported = imported(&document);
            prop_assert_eq!(&imported.request, &request);
            prop_assert_eq!(imported.original, document.to_string());
        }
    }
}
