//! The simulator as its callers see it, over real HTTP.

use std::time::Duration;

use assay_core::protocol::{Fault, ProviderError, Relay, path, read_response};
use assay_model::{
    Keyword, MAX_BODY_BYTES,
    conversation::{FinishReason, Part, Protocol, Reply},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{Client, RequestBuilder, Response, redirect::Policy};
use serde_json::{Value, json};

use super::{Script, Simulator};

async fn start(script: Value) -> Simulator {
    Simulator::start(([127, 0, 0, 1], 0).into(), serde_json::from_value(script).unwrap()).await.unwrap()
}

#[expect(deprecated, reason = "these tests use no TLS, but reqwest needs some provider")]
fn client() -> Client {
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder().no_proxy().redirect(Policy::none()).tls_certs_only([]).build().unwrap()
}

/// Each protocol, streamed and not.
fn ways() -> impl Iterator<Item = (Protocol, bool)> {
    Protocol::ALL.iter().flat_map(|protocol| [(*protocol, false), (*protocol, true)])
}

/// `extra` is merged into the body.
fn post(
    simulator: &Simulator,
    (protocol, stream): (Protocol, bool),
    model: &str,
    extra: Value,
) -> RequestBuilder {
    let messages = json!([{ "role": "user", "content": "one two three four" }]);
    let mut body = match protocol {
        Protocol::Chat => json!({ "messages": messages, "stream_options": { "include_usage": true } }),
        Protocol::Responses => json!({ "input": messages }),
        Protocol::Messages => json!({ "messages": messages, "max_tokens": 100 }),
    };
    (body["model"], body["stream"]) = (model.into(), stream.into());
    body.as_object_mut().unwrap().extend(extra.as_object().cloned().unwrap_or_default());
    client().post(simulator.base_url() + path(protocol)).json(&body)
}

async fn read(mut response: Response, (protocol, stream): (Protocol, bool)) -> Result<Reply, ProviderError> {
    assert_eq!(response.headers()["x-assay-simulated"], "true");
    assert!(response.headers().contains_key("x-request-id"));
    let status = response.status().as_u16();
    let cut = |error| ProviderError::new(Fault::Truncated, error);
    if !stream || status != 200 {
        return read_response(protocol, status, &response.bytes().await.map_err(cut)?);
    }
    let mut relay = Relay::new(protocol, protocol, false);
    loop {
        match response.chunk().await {
            Ok(Some(chunk)) => drop(relay.push(chunk)),
            end => return relay.finish(end.err().map(cut)).1,
        }
    }
}

async fn ask(
    simulator: &Simulator,
    way: (Protocol, bool),
    model: &str,
    extra: Value,
) -> Result<Reply, ProviderError> {
    read(post(simulator, way, model, extra).send().await.unwrap(), way).await
}

const CHAT: (Protocol, bool) = (Protocol::Chat, false);

#[tokio::test]
async fn unknown_model_echoes_at_four_bytes_a_token() {
    let simulator = start(json!({})).await;
    for way in ways() {
        let reply = ask(&simulator, way, "anything", Value::Null).await.unwrap();
        let usage = reply.usage.unwrap();
        assert_eq!(
            (reply.text().as_str(), usage.input_tokens, usage.output_tokens),
            ("one two three four", 5, 5)
        );
    }
    assert_eq!(simulator.request_count(), 6);
    assert_eq!(simulator.requests()[5].path, "/v1/messages");
}

#[tokio::test]
async fn output_limit_cuts_the_answer() {
    let simulator = start(json!({})).await;
    for way in ways() {
        let field = if way.0 == Protocol::Responses { "max_output_tokens" } else { "max_tokens" };
        let reply = ask(&simulator, way, "echo", json!({ field: 2 })).await.unwrap();
        assert_eq!((reply.text().as_str(), reply.finish), ("one two ", FinishReason::Length));
        assert_eq!(reply.usage.unwrap().output_tokens, 2);
    }
}

#[tokio::test]
async fn scripted_answer_arrives_whole_in_every_protocol() {
    let usage =
        json!({ "input_tokens": 100, "output_tokens": 9, "cache_read_tokens": 60, "cache_write_tokens": 10 });
    let calls = json!([{ "name": "f", "arguments": { "x": 1.5 } }, { "name": "g" }]);
    let rule = json!({ "reasoning": "Hm.", "text": "On it.", "tool_calls": calls, "usage": usage });
    let simulator = start(json!({ "rules": [{ "model": "silent", "omit_usage": true }, rule] })).await;
    for way in ways() {
        let reply = ask(&simulator, way, "m", Value::Null).await.unwrap();
        assert!(matches!(&reply.parts[0], Part::Reasoning(reasoning) if reasoning.text == "Hm."));
        let arguments: Vec<&str> = reply.tool_calls().map(|call| call.arguments.as_str()).collect();
        assert_eq!((arguments, reply.finish), (vec![r#"{"x":1.5}"#, "{}"], FinishReason::ToolCalls));
        let usage = reply.usage.unwrap();
        assert_eq!((usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens), (100, 60, 10));
        assert_eq!(ask(&simulator, way, "silent", Value::Null).await.unwrap().usage, None);
    }
}

#[tokio::test]
async fn first_matching_rule_answers_until_it_is_used_up() {
    let simulator = start(json!({ "rules": [
        { "contains": ["two", "absent"], "text": "never" },
        { "contains": ["two", "four"], "times": 2, "text": "early" },
        { "model": "m", "text": "late" },
    ] }))
    .await;
    for expected in ["early", "early", "late"] {
        assert_eq!(ask(&simulator, CHAT, "m", Value::Null).await.unwrap().text(), expected);
    }
}

#[tokio::test]
async fn tools_and_json_models_follow_the_requests_schemas() {
    let simulator = start(json!({})).await;
    let schema = json!({ "type": "object", "properties": { "unit": { "enum": ["C", "F"] }, "n": { "type": "integer" } } });
    let tools =
        json!({ "tools": [{ "type": "function", "function": { "name": "f", "parameters": schema } }] });
    let reply = ask(&simulator, CHAT, "tools", tools).await.unwrap();
    assert_eq!(reply.tool_calls().next().unwrap().arguments, r#"{"unit":"C","n":1}"#);
    let format = json!({ "response_format": { "type": "json_schema", "json_schema": { "schema": schema } } });
    assert_eq!(ask(&simulator, CHAT, "json", format).await.unwrap().text(), r#"{"unit":"C","n":1}"#);
}

#[tokio::test]
async fn each_fault_reads_as_its_kind() {
    let early = json!({ "model": "early", "fault": "error_in_stream", "status": 429, "text": "" });
    let simulator = start(json!({ "rules": [early] })).await;
    for (model, kind) in [
        ("rate-limited", Fault::RateLimited),
        ("overloaded", Fault::Overloaded),
        ("cut_stream", Fault::Truncated),
        ("error_in_stream", Fault::Failed),
        ("early", Fault::RateLimited),
        ("error_with_200", Fault::Failed),
        ("malformed", Fault::Malformed),
    ] {
        for way in ways() {
            assert_eq!(
                ask(&simulator, way, model, Value::Null).await.unwrap_err().kind,
                kind,
                "{model} {way:?}"
            );
        }
    }
    assert!(post(&simulator, CHAT, "disconnect", Value::Null).send().await.is_err());
}

#[tokio::test]
async fn oversized_answer_passes_the_body_limit() {
    let simulator = start(json!({})).await;
    for way in ways() {
        let response = post(&simulator, way, "oversized", Value::Null).send().await.unwrap();
        assert!(response.bytes().await.unwrap().len() > MAX_BODY_BYTES);
    }
}

#[tokio::test]
async fn refusals_and_redirects_carry_their_headers() {
    let rules = json!([{ "model": "a", "status": 429, "retry_after": 7, "message": "later" }, { "redirect": "/elsewhere" }]);
    let simulator = start(json!({ "rules": rules })).await;
    let response = post(&simulator, CHAT, "a", Value::Null).send().await.unwrap();
    assert_eq!(response.headers()["retry-after"], "7");
    assert_eq!(read(response, CHAT).await.unwrap_err().message, "later");
    let response = post(&simulator, CHAT, "b", Value::Null).send().await.unwrap();
    assert_eq!(
        (response.status().as_u16(), response.headers()["location"].as_bytes()),
        (307, &b"/elsewhere"[..])
    );
}

#[tokio::test]
async fn key_is_required_when_the_script_sets_one() {
    let simulator = start(json!({ "api_key": "open" })).await;
    let request = || post(&simulator, CHAT, "echo", Value::Null);
    for (request, status) in [
        (request(), 401),
        (request().bearer_auth("shut"), 401),
        (request().bearer_auth("open"), 200),
        (request().header("x-api-key", "open"), 200),
    ] {
        assert_eq!(request.send().await.unwrap().status(), status);
    }
}

#[tokio::test]
async fn dropping_the_simulator_ends_hanging_requests() {
    let simulator = start(json!({})).await;
    let hanging =
        futures::future::join_all((0..3).map(|_| post(&simulator, CHAT, "hang", Value::Null).send()));
    let stop = async move {
        while simulator.in_flight() < 3 {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        assert_eq!(simulator.peak_in_flight(), 3);
    };
    assert!(tokio::join!(hanging, stop).0.iter().all(Result::is_err));
}

#[tokio::test]
async fn similar_texts_get_similar_embeddings_in_both_encodings() {
    let simulator = start(json!({})).await;
    let embed = async |format: &str| -> Value {
        let input = ["Acme Widgets Ltd", "ACME widgets limited", "river crossing"];
        let body = json!({ "model": "m", "input": input, "encoding_format": format });
        client()
            .post(simulator.base_url() + "/embeddings")
            .json(&body)
            .send()
            .await
            .unwrap()
            .json()
            .await
            .unwrap()
    };
    let (floats, packed) = (embed("float").await, embed("base64").await);
    let vector = |index: usize| {
        serde_json::from_value::<Vec<f32>>(floats["data"][index]["embedding"].clone()).unwrap()
    };
    let cosine = |other| vector(0).iter().zip(vector(other)).map(|(a, b)| a * b).sum::<f32>();
    assert!((cosine(0) - 1.0).abs() < 1e-5 && cosine(1) > 0.6 && cosine(2).abs() < 0.3);
    let bytes = BASE64_STANDARD.decode(packed["data"][1]["embedding"].as_str().unwrap()).unwrap();
    assert_eq!(bytes, vector(1).iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<u8>>());
}

#[tokio::test]
async fn models_are_listed_in_the_callers_shape() {
    let models = json!([{ "id": "a", "pricing": { "prompt": "0.000001" } }, { "id": "b" }, { "id": "c" }]);
    let simulator = start(json!({ "models": models })).await;
    let get = |query: &str| client().get(simulator.base_url() + "/models" + query);
    let list: Value = get("").send().await.unwrap().json().await.unwrap();
    assert_eq!(list["data"][0]["pricing"]["prompt"], "0.000001");
    let page = get("?limit=1&after_id=a").header("anthropic-version", "2023-06-01").send().await.unwrap();
    let page: Value = page.json().await.unwrap();
    assert_eq!((&page["last_id"], &page["has_more"]), (&json!("b"), &json!(true)));
}

#[test]
fn misspelt_scripts_are_refused() {
    for rule in [
        json!({ "txt": "a" }),
        json!({ "status": 200 }),
        json!({ "fault": "slow" }),
        json!({ "redirect": "a\nb" }),
    ] {
        assert!(serde_json::from_value::<Script>(json!({ "rules": [rule] })).is_err());
    }
}
