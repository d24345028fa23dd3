//! Whole replies: errors, usage and costs.

use std::time::Duration;

use assay_model::Money;

use super::*;

fn read(protocol: Protocol, status: u16, body: &Value) -> Result<Reply, ProviderError> {
    read_response(protocol, status, body.to_string().as_bytes())
}

fn chat_reply(mut more: Value) -> Reply {
    more["choices"] = json!([{ "message": { "content": "Hi" }, "finish_reason": "stop" }]);
    read(Chat, 200, &more).unwrap()
}

#[test]
fn errors_are_told_apart_by_whether_they_pass_and_whether_they_were_billed() {
    for (status, error, kind) in [
        (429, json!({ "type": "rate_limit_error" }), Fault::RateLimited),
        (429, json!({ "code": "insufficient_quota" }), Fault::Rejected),
        (429, json!({ "details": { "error_code": "enforced_spend_limit_reached" } }), Fault::Rejected),
        (529, json!({ "type": "overloaded_error" }), Fault::Overloaded),
        (503, json!("busy"), Fault::Overloaded),
        (402, json!({}), Fault::Rejected),
        (307, json!({}), Fault::Rejected),
        (408, json!({}), Fault::Failed),
        (502, json!({ "type": "invalid_request_error" }), Fault::Failed),
        (500, json!({ "code": 500, "type": "exceed_context_size_error" }), Fault::Rejected),
        (200, json!({ "code": 429 }), Fault::RateLimited),
        (200, json!({ "code": "rate_limit_exceeded" }), Fault::RateLimited),
        (200, json!({ "message": "?" }), Fault::Failed),
    ] {
        for (protocol, client) in pairings() {
            for body in [json!({ "error": error }), json!([{ "error": error }])] {
                let error = read(protocol, status, &body).unwrap_err();
                assert_eq!(error.kind, kind, "{status} {body}");
                let passed_on = read_response(client, status, &write_error(client, &error)).unwrap_err();
                assert_eq!(passed_on.message, error.message);
            }
        }
    }
}

#[test]
fn error_beside_output_may_have_been_billed() {
    let choice = json!({ "message": { "content": "Hi" }, "error": { "code": 429, "message": "stop" } });
    assert_eq!(read(Chat, 200, &json!({ "choices": [choice] })).unwrap_err().kind, Fault::Failed);
}

#[test]
fn web_pages_and_strange_bodies_give_a_short_error() {
    let page = format!("<html><head><title>Bad Gateway</title></head>{}</html>", "<p>é</p>".repeat(9000));
    let error = read_response(Chat, 502, page.as_bytes()).unwrap_err();
    assert!(error.message.starts_with("HTTP 502: Bad Gateway é") && error.message.chars().count() < 220);
    for body in [page.as_str(), "", "{}", "[]", "{\"choices\":[]}", "{\"choices\":[{}]}", "{\"cut\":"] {
        for protocol in Protocol::ALL {
            assert_eq!(read_response(*protocol, 200, body.as_bytes()).unwrap_err().kind, Fault::Malformed);
        }
    }
}

#[test]
fn wait_is_read_from_a_message() {
    let wait = |message| ProviderError::from_status(429, message).retry_after();
    assert_eq!(wait("Quota exceeded. Please retry in 12.5s."), Some(Duration::from_millis(12_500)));
    assert_eq!(wait("Please try again in 250ms."), Some(Duration::from_millis(250)));
    assert_eq!(wait("Please try again in a while."), None);
}

#[test]
fn cached_tokens_are_counted_once() {
    let usage = json!({ "input_tokens": 3, "cache_creation_input_tokens": 12_304, "output_tokens": 550 });
    let reply = read(Messages, 200, &json!({ "content": [], "usage": usage })).unwrap();
    let expected =
        Usage { input_tokens: 12_307, cache_write_tokens: 12_304, output_tokens: 550, ..Usage::default() };
    assert_eq!(reply.usage, Some(expected));
    let deepseek = json!({ "prompt_tokens": 10, "prompt_cache_hit_tokens": 8, "completion_tokens": 1 });
    assert_eq!(chat_reply(json!({ "usage": deepseek })).usage.unwrap().cache_read_tokens, 8);
}

#[test]
fn missing_usage_is_unknown_and_not_zero() {
    for usage in
        [Value::Null, json!({}), json!("none"), json!({ "prompt_tokens": 0, "completion_tokens": 0 })]
    {
        assert_eq!(chat_reply(json!({ "usage": usage })).usage, None);
    }
}

#[test]
fn reported_costs_are_read_only_in_dollars() {
    let fees = json!({ "upstream_inference_cost": 0.5 });
    for (more, nanos) in [
        (json!({ "usage": { "cost": 0.25, "cost_details": fees } }), Some(250_000_000)),
        (json!({ "usage": { "cost": 0.25, "is_byok": true, "cost_details": fees } }), Some(750_000_000)),
        (json!({ "x_nanogpt_pricing": { "amount": 0, "currency": "USD" } }), Some(0)),
        (json!({ "x_nanogpt_pricing": { "cost": 9, "currency": "XNO", "costUsd": 1e-6 } }), Some(1000)),
        (json!({ "x_nanogpt_pricing": { "cost": 9, "currency": "XNO" } }), None),
    ] {
        assert_eq!(chat_reply(more).reported_cost_usd, nanos.map(Money));
    }
}

#[test]
fn recorded_reply_is_read_whatever_the_hint() {
    let reply = reply_of(vec![text("Hi there")]);
    for (hint, protocol) in pairings() {
        let stream = String::from_utf8(write_stream(protocol, &reply, false).concat()).unwrap();
        let whole = format!("\n\n{}", str::from_utf8(&write_response(protocol, &reply).0).unwrap());
        for recorded in [&whole, &stream, stream.trim_end(), &stream.replace('\n', "\r\n")] {
            assert_eq!(read_recorded(hint, recorded).as_ref(), Ok(&reply), "{hint} {recorded}");
        }
    }
}

#[test]
fn content_of_hosted_tools_is_listed_as_lost() {
    let output = json!([{ "type": "web_search_call" }, { "type": "message", "content": [
        { "type": "output_text", "text": "Hi", "annotations": [{ "type": "url_citation" }] },
    ] }]);
    let notes = write_response(Chat, &read(Responses, 200, &json!({ "output": output })).unwrap()).1;
    assert!(notes[0].contains("`web_search_call`") && notes[1].contains("`annotations`"));
}
