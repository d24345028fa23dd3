//! Paths, protocols and errors.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use bytes::Bytes;
use futures::StreamExt;

use super::support::*;

#[tokio::test]
async fn every_client_protocol_reaches_every_provider_and_reads_errors_in_its_own() {
    let app = TestApp::plain().await;
    app.add_every_protocol().await;
    let caller = app.anyone().await;
    for (&client, &provider) in
        Protocol::ALL.iter().flat_map(|client| Protocol::ALL.iter().map(move |provider| (client, provider)))
    {
        for stream in [false, true] {
            let answer = caller.ask_in(client, &format!("{provider}:echo"), stream).await;
            assert_eq!(answer.reply().text(), QUESTION);
            assert_eq!(answer.model(), format!("{provider}:echo"));
            assert_eq!(answer.header("content-type") == "text/event-stream", stream);

            let refused = caller.ask_in(client, &format!("{provider}:rate-limited"), stream).await;
            refused.assert_refused(429, "rate_limit_error");
            assert_eq!(refused.json()["type"] == "error", client == Protocol::Messages);
            assert_eq!((refused.header("retry-after"), refused.header("x-should-retry")), ("1", "true"));
        }
    }
    assert_eq!(app.usage().await.calls, 18);
}

#[tokio::test]
async fn a_request_and_its_answer_pass_unchanged_but_for_the_model() {
    let app = TestApp::plain().await;
    let reply = r#"{"choices": [{"message": {"role": "assistant", "content": "Hi"}}], "own": 1.10}"#;
    let _provider = app.add_verbatim("exact", "application/json", vec![reply.into()]).await;
    let caller = app.anyone().await;
    assert_eq!(caller.ask("exact:m").await.text, reply);

    let body = format!(
        "{{ \"z\": 1.10,\n\"model\": \"sim:echo\", \"messages\": [{{\"role\":\"user\",\"content\":\"{}\"}}] }}",
        fake_key()
    );
    let request = caller.request("POST", CHAT).header("cookie", "a=b").body(format!("\u{feff}{body}"));
    assert_eq!(Answer::to(request).await.status, 200);
    let sent = app.simulator.requests().remove(0);
    assert_eq!(sent.body, body.replace("sim:echo", "echo"));
    assert!(!sent.headers.contains_key("authorization") && !sent.headers.contains_key("cookie"));
}

#[tokio::test]
async fn a_client_gets_the_form_that_it_asked_for_whichever_the_provider_sends() {
    let app = TestApp::plain().await;
    let whole = json!({"choices": [{"message": {"role": "assistant", "content": "Hi"}}]}).to_string();
    let _whole = app.add_verbatim("whole", "application/json", vec![whole.into()]).await;
    let _stream =
        app.add_verbatim("stream", "text/event-stream", vec![frame(delta("Hi", Some("stop")))]).await;
    let caller = app.anyone().await;
    assert!(caller.ask_in(Protocol::Chat, "whole:m", true).await.text.ends_with("data: [DONE]\n\n"));
    assert_eq!(caller.ask("stream:m").await.json()["choices"][0]["message"]["content"], "Hi");
}

#[tokio::test]
async fn each_provider_has_paths_of_its_own() {
    let app = TestApp::plain().await;
    for name in ["openrouter", "nanogpt"] {
        app.add_provider(name, |_| {}).await;
    }
    let caller = app.anyone().await;
    let subscribed = "/nanogpt/subscription/v1/chat/completions";
    caller.post(subscribed, &asking("glm")).await.assert_refused(403, "nanogpt:glm is metered");
    app.add_provider("nanogpt-subscription", |settings| settings.billing = Billing::Subscription).await;
    for (path, model, answered) in [
        ("/openrouter/chat/completions", "z-ai/glm:free", "openrouter:z-ai/glm:free"),
        ("/nanogpt/v1/chat/completions", "glm", "nanogpt:glm"),
        (subscribed, "glm", "nanogpt-subscription:glm"),
        ("/Sim/v1/chat/completions/", "sim:echo", "sim:echo"),
        ("/v1/v1/chat/completions", "SIM:echo", "sim:echo"),
    ] {
        assert_eq!(caller.post(path, &asking(model)).await.model(), answered);
    }
    let calls = app.simulator.request_count();
    caller.post(subscribed, &with(asking("glm"), "caching", true)).await.assert_refused(400, "`caching`");
    caller.post(subscribed, &asking("glm:fast")).await.assert_refused(400, "`:fast`");
    caller.post("/absent/v1/chat/completions", &asking("m")).await.assert_refused(404, "the provider absent");
    assert_eq!(app.simulator.request_count(), calls);
}

#[tokio::test]
async fn bad_input_names_its_cause_and_reaches_no_provider() {
    let app = TestApp::plain().await;
    let caller = app.anyone().await;
    for (method, path, body, status, part) in [
        ("POST", CHAT, "{\"model\": ".to_owned(), 400, "line 1"),
        ("POST", CHAT, "[]".to_owned(), 400, "the request"),
        ("POST", CHAT, json!({"messages": []}).to_string(), 400, "needs a `model`"),
        ("POST", CHAT, r#"{"model": "sim:a", "model": "sim:b"}"#.to_owned(), 400, "more than once"),
        ("POST", CHAT, asking("gpt-4o").to_string(), 404, "PROVIDER:MODEL"),
        ("POST", CHAT, asking("auto:absent").to_string(), 404, "auto:absent"),
        ("POST", CHAT, asking(&format!("sim:{}", "x".repeat(300))).to_string(), 400, "200 characters"),
        ("POST", CHAT, with(asking("sim:echo"), "routing", json!({"tusk": "chat"})).to_string(), 400, "tusk"),
        (
            "POST",
            "/v1/responses",
            json!({"model": "sim:echo", "input": "More", "previous_response_id": "r"}).to_string(),
            400,
            "does not keep conversations",
        ),
        ("GET", CHAT, String::new(), 405, "POST"),
        ("POST", "/v1/images/generations", String::new(), 404, "no such path"),
    ] {
        Answer::to(caller.request(method, path).body(body)).await.assert_refused(status, part);
    }
    Answer::to(caller.request("POST", CHAT).header("host", "other.example"))
        .await
        .assert_refused(403, "--allow-host");
    assert_eq!(app.simulator.request_count(), 0);
}

#[tokio::test]
async fn a_failure_that_may_have_been_billed_tells_sdks_not_to_retry() {
    let app = TestApp::start(json!({"rules": [{"model": "broken", "status": 500}]})).await;
    app.add_provider("impatient", |settings| settings.timeout_seconds = Some(1)).await;
    let caller = app.anyone().await;
    for (model, status) in
        [("sim:broken", 500), ("sim:disconnect", 502), ("sim:malformed", 502), ("impatient:hang", 504)]
    {
        let answer = caller.ask(model).await;
        assert_eq!((answer.status, answer.header("x-should-retry")), (status, "false"), "{model}");
    }
    let overloaded = caller.ask("sim:overloaded").await;
    assert_eq!((overloaded.status, overloaded.header("x-should-retry")), (503, "true"));
    assert_eq!(caller.ask_in(Protocol::Messages, "sim:overloaded", false).await.status, 529);
}

#[tokio::test]
async fn a_client_that_leaves_cancels_the_call() {
    let app = TestApp::start(
        json!({"rules": [{"model": "long", "text": "word ".repeat(5_000), "chunk_delay_ms": 100}]}),
    )
    .await;
    let caller = app.anyone().await;
    drop(caller.read_until(asking("sim:long"), "word").await);
    until(async || app.simulator.in_flight() == 0).await;
    tokio::select! {
        _ = caller.ask("sim:hang") => panic!("it answered"),
        () = until(async || app.simulator.in_flight() == 1) => {}
    }
    until(async || app.simulator.in_flight() == 0).await;
    until(async || app.count("calls WHERE state = 'cancelled'").await == 2).await;
    until(async || app.count("requests WHERE status = 499").await == 2).await;
}

#[tokio::test]
async fn a_slow_client_holds_the_provider_back_and_still_gets_everything() {
    const FRAMES: usize = 1_500;
    let app = TestApp::plain().await;
    let sent = Arc::new(AtomicUsize::new(0));
    let counter = sent.clone();
    // 96 MB, far beyond what sockets buffer, and beyond the limit on a reply that is kept.
    let padded = frame(with(delta("x", None), "padding", " ".repeat(64_000)));
    let answer = move |_: Bytes| {
        let frames = std::iter::repeat_n(padded.clone(), FRAMES)
            .chain([frame(delta("", Some("stop"))), frame("[DONE]")]);
        let counter = counter.clone();
        let frames =
            futures::stream::iter(frames).inspect(move |_| _ = counter.fetch_add(1, Ordering::Relaxed));
        std::future::ready(axum::body::Body::from_stream(frames.map(Ok::<_, std::convert::Infallible>)))
    };
    let _provider = app.add_server("flood", axum::Router::new().fallback(answer)).await;
    let response = app.anyone().await.read_until(asking("flood:m"), "x").await;

    let mut earlier = 0;
    until(async || {
        tokio::time::sleep(std::time::Duration::from_millis(300)).await;
        std::mem::replace(&mut earlier, sent.load(Ordering::Relaxed)) == earlier
    })
    .await;
    assert!(earlier < FRAMES * 2 / 3, "{earlier} frames were read ahead");
    assert!(response.bytes().await.unwrap().ends_with(b"[DONE]\n\n"));
}

#[tokio::test]
async fn a_key_that_a_provider_quotes_never_reaches_the_client() {
    let key = "plain-provider-key-1234";
    let app =
        TestApp::start(json!({"rules": [{"model": "echo", "text": key}, {"status": 401, "message": key}]}))
            .await;
    let settings = ProviderSettings::at(&app.simulator.base_url());
    app.ok(CreateProvider { name: "keyed".into(), settings, api_key: Some(secret(key)) }).await;
    let caller = app.anyone().await;
    for (model, stream) in [("keyed:echo", false), ("keyed:echo", true), ("keyed:other", false)] {
        let answer = caller.ask_in(Protocol::Chat, model, stream).await;
        assert!(answer.text.contains("[REDACTED]") && !answer.text.contains(key), "{}", answer.text);
    }
    caller.ask("keyed:other").await.assert_refused(401, "refused Assay's key");
}

#[tokio::test]
async fn embeddings_are_priced_and_never_fall_back_to_another_model() {
    let app = TestApp::start(json!({"rules": [{"times": 1, "status": 429}]})).await;
    app.add_provider("second", |_| {}).await;
    app.set_prices("second:mini", "1000", "0", None).await;
    app.route("set auto:vectors sim:mini sim:other second:mini").await;
    let caller = app.anyone().await;
    let answer = caller
        .post("/v1/embeddings", &json!({"model": "auto:vectors", "input": ["abcd", "efgh"], "dimensions": 3}))
        .await;
    assert_eq!(answer.json()["data"][1]["embedding"].as_array().unwrap().len(), 3);
    assert_eq!((answer.header("x-assay-model"), answer.header("x-assay-cost-usd")), ("second:mini", "0.002"));
    assert_eq!(app.models_called(), ["mini", "mini"]);
}

#[tokio::test]
async fn tokens_are_counted_by_the_provider_or_marked_as_an_estimate() {
    let app = TestApp::plain().await;
    let _provider =
        app.add_verbatim("counts", "application/json", vec![r#"{"input_tokens": 77}"#.into()]).await;
    let provider = app.ok(ListProviders {}).await.remove(0);
    let settings = ProviderSettings { protocol: Protocol::Messages, ..provider.settings };
    app.ok(UpdateProvider { name: provider.name, revision: provider.revision, settings, api_key: None })
        .await;
    let caller = app.anyone().await;
    let count = async |model: &str| {
        let answer =
            caller.post("/v1/messages/count_tokens", &with(chat(&"word ".repeat(800)), "model", model)).await;
        (answer.json()["input_tokens"].as_u64().unwrap(), answer.header("x-assay-estimated") == "true")
    };
    assert_eq!(count("counts:m").await, (77, false));
    assert!(matches!(count("sim:echo").await, (1_000..1_050, true)));
    assert_eq!((app.usage().await.calls, app.count("requests").await), (0, 0));
}

#[tokio::test]
async fn the_list_of_models_holds_what_a_key_can_call() {
    let app = TestApp::plain().await;
    app.ok(DiscoverModels { name: "sim".into() }).await;
    app.route("set auto:main sim:echo").await;
    app.route("alias gpt-4o auto:main").await;
    let caller = app.caller(json!({"allowed_models": ["auto:*", "sim:e*"]})).await;
    let ids = |list: Value| {
        Vec::from_iter(
            list["data"].as_array().unwrap().iter().map(|model| model["id"].as_str().unwrap().to_owned()),
        )
    };
    let all = ["auto:main", "gpt-4o", "sim:echo", "sim:error_in_stream", "sim:error_with_200"];
    assert_eq!(ids(caller.get("/v1/models").await.json()), all);
    assert_eq!(ids(caller.get("/sim/v1/models").await.json())[0], "echo");
    assert_eq!(caller.get("/v1/models/sim%3Aecho").await.json()["owned_by"], "sim");
    caller.get("/v1/models/sim:slow").await.assert_refused(404, "does not exist");

    let page =
        caller.request("GET", "/v1/models?limit=2&after_id=gpt-4o").header("anthropic-version", "2023-06-01");
    let page = Answer::to(page).await.json();
    assert_eq!(
        (page["has_more"].as_bool(), ids(page.clone())),
        (Some(true), all[2..4].iter().map(|id| id.to_string()).collect())
    );
}

#[tokio::test]
async fn a_browser_may_call_with_a_key_but_never_with_a_cookie() {
    let app = TestApp::plain().await;
    let preflight = app.request("OPTIONS", CHAT).header("origin", "https://chat.example");
    let preflight =
        Answer::to(preflight.header("access-control-request-headers", "authorization, x-own")).await;
    assert_eq!((preflight.status, preflight.header("access-control-allow-origin")), (204, "*"));
    assert_eq!(preflight.header("access-control-allow-headers"), "authorization, x-own");

    let cookie = app.sign_in_as("admin", Role::Admin).await;
    for (method, path) in [
        ("POST", CHAT),
        ("GET", "/v1/models"),
        ("POST", "/sim/embeddings"),
        ("POST", "/v1/messages/count_tokens"),
    ] {
        Answer::to(app.request(method, path).header("cookie", &cookie).json(&asking("sim:echo")))
            .await
            .assert_refused(401, "API key");
    }
}
