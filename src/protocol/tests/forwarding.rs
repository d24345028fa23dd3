//! Requests that stay in their protocol.

use super::*;

fn forward(body: &str, target: &Target) -> Outgoing {
    prepare(target.protocol, &Bytes::copy_from_slice(body.as_bytes()), target).unwrap()
}

#[test]
fn request_that_needs_no_change_is_the_same_buffer() {
    let body = Bytes::from(r#"{ "model": "m", "max_tokens": 5, "new": 1.10, "messages": [] }"#);
    for protocol in Protocol::ALL {
        let outgoing = prepare(*protocol, &body, &standard(*protocol)).unwrap();
        assert_eq!((outgoing.body.as_ptr(), outgoing.notes.len()), (body.as_ptr(), 0));
    }
}

#[test]
fn only_the_model_and_the_usage_option_are_spliced() {
    for (body, sent) in [
        (
            r#"{"a": {"model":"x"}, "mod\u0065l" : "old" , "b":1.0}"#,
            r#"{"a": {"model":"x"}, "mod\u0065l" : "m" , "b":1.0}"#,
        ),
        ("{ } ", r#"{ "model":"m"} "#),
        (
            r#"{"model":null,"stream":true}"#,
            r#"{"model":"m","stream":true,"stream_options":{"include_usage":true}}"#,
        ),
        (
            r#"{"stream_options":{"x":1},"stream":true}"#,
            r#"{"stream_options":{"x":1,"include_usage":true},"stream":true,"model":"m"}"#,
        ),
    ] {
        let outgoing = forward(body, &standard(Chat));
        assert_eq!((&outgoing.body[..], outgoing.hide_usage), (sent.as_bytes(), body.contains("stream")));
    }
}

#[test]
fn output_limit_is_the_one_that_the_provider_honours() {
    for (dialect, given, sent, limit) in [
        (Dialect::OpenAi, r#""max_tokens":5"#, r#""max_completion_tokens":5"#, Some(5)),
        (Dialect::Ollama, r#""max_completion_tokens":5"#, r#""max_tokens":5"#, Some(5)),
        (Dialect::Ollama, r#""max_tokens":9,"max_completion_tokens":5"#, "", Some(9)),
        (Dialect::Standard, r#""max_tokens":5,"max_completion_tokens":9.0"#, "", Some(9)),
        (Dialect::Standard, r#""max_tokens":-1,"max_completion_tokens":9"#, "", None),
        (Dialect::Standard, r#""max_tokens":0"#, "", None),
        (Dialect::OpenRouter, r#""reasoning_effort":"low""#, r#""reasoning":{"effort":"low"}"#, None),
    ] {
        let body = |members| format!(r#"{{"model":"m",{members}}}"#);
        let outgoing = forward(&body(given), &target(Chat, dialect, "m"));
        assert_eq!(outgoing.body, body(if sent.is_empty() { given } else { sent }));
        assert_eq!((outgoing.output_limit, outgoing.notes.is_empty()), (limit, sent.is_empty()), "{given}");
    }
    assert_eq!(forward("{}", &standard(Messages)).output_limit, Some(8000));
    assert_eq!(forward(r#"{"n":3}"#, &standard(Chat)).choices, 3);
}

#[test]
fn request_whose_cost_cannot_be_read_is_refused() {
    for (body, complaint) in [
        (r#"{"max_tokens":1,"max_tokens":9999}"#, "`max_tokens` more than once"),
        (r#"{"stream":"true"}"#, "true or false"),
        (r#"{"n":"50"}"#, "whole number"),
        ("{\n\"model\": }", "line 2 column"),
        ("[]", "expected a map"),
        ("", "is empty"),
    ] {
        let error = prepare(Chat, &body.into(), &standard(Chat)).unwrap_err();
        assert!(error.message.contains(complaint), "{error}");
    }
}

#[test]
fn base64_counts_as_an_attachment_and_not_as_text() {
    let payload = "QUJD".repeat(1000);
    let size = |part: Value| InputSize::of(json!({ "content": [part] }).to_string().as_bytes());
    for part in [
        json!({ "type": "image_url", "image_url": { "url": format!("data:image/png;base64,{payload}") } }),
        json!({ "type": "input_file", "file_data": format!("data:application/pdf;base64,{payload}") }),
        json!({ "source": { "data": payload, "type": "base64" }, "type": "image" }),
        json!({ "type": "input_audio", "input_audio": { "data": payload } }),
    ] {
        assert!(matches!(size(part), InputSize { text_bytes: ..100, attachments: 1, .. }));
    }
    let quoted =
        json!({ "type": "text", "text": format!(r#""type":"image","url":"data:;base64,{payload}"#) });
    assert!(matches!(size(quoted), InputSize { text_bytes: 4000.., attachments: 0, .. }));
    let prose = json!({ "type": "document", "source": { "type": "text", "data": "a word ".repeat(1000) } });
    assert!(size(prose).text_bytes > 7000);
}
