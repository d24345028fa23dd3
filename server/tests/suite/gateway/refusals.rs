//! What a route makes of refusals that providers spell in their own ways, and of its own.

use axum::http::StatusCode;

use super::support::*;

#[tokio::test]
async fn a_fault_of_the_account_falls_back_however_it_is_spelt() {
    let app = TestApp::start(json!({"rules": [
        {"model": "credit", "status": 400, "message": "Your credit balance is too low to access the API."},
        {"model": "key", "status": 400, "message": "API key not valid. Please pass a valid API key."},
        {"model": "quotes", "status": 400, "message": "Unknown field: Your credit balance is too low"},
    ]}))
    .await;
    let caller = app.anyone().await;
    for code in ["insufficient_quota", "authentication_error", "permission_error", "model_not_found"] {
        let name = code.replace('_', "-");
        let error = frame(json!({"error": {"code": code, "message": "No."}}));
        let _provider = app.add_verbatim(&name, "text/event-stream", vec![error]).await;
        app.route(&format!("set auto:{name} {name}:m sim:echo")).await;
        assert_eq!(caller.ask_in(Protocol::Chat, &format!("auto:{name}"), true).await.model(), "sim:echo");
    }
    for (name, status) in [("credit", 200), ("key", 200), ("quotes", 400)] {
        app.route(&format!("set auto:{name} sim:{name} sim:echo")).await;
        assert_eq!(caller.ask(&format!("auto:{name}")).await.status, status, "{name}");
    }
}

#[tokio::test]
async fn when_all_refuse_the_client_hears_of_the_refusal_that_passes_soonest() {
    let app = TestApp::start(json!({"rules": [
        {"model": "soon", "status": 429, "retry_after": 30},
        {"model": "late", "status": 429, "retry_after": 3600},
        {"model": "gone", "status": 404},
    ]}))
    .await;
    app.route("set auto:all sim:soon sim:late sim:gone").await;
    let caller = app.anyone().await;
    for _first_called_then_cooling in 0..2 {
        let answer = caller.ask("auto:all").await;
        assert_eq!((answer.status, answer.header("x-should-retry")), (429, "true"));
        assert!(answer.header("retry-after").parse::<u32>().unwrap() <= 30);
    }
}

#[tokio::test]
async fn a_refusal_of_one_requests_wishes_cools_nothing() {
    let app = TestApp::start(json!({"rules": [
        {"model": "a", "times": 1, "status": 429, "message": "Extra usage is required for long context requests."},
        {"model": "a", "times": 1, "status": 503, "message": "No provider meets your routing requirements"},
    ]}))
    .await;
    app.route("set auto:main sim:a sim:b").await;
    let caller = app.anyone().await;
    for model in ["sim:b", "sim:b", "sim:a"] {
        assert_eq!(caller.ask("auto:main").await.model(), model);
    }
}

#[tokio::test]
async fn a_model_that_the_budget_cannot_cover_is_passed_over() {
    let app = TestApp::plain().await;
    app.set_prices("sim:dear", "0", "100", None).await;
    app.set_prices("sim:cheap", "0", "1", None).await;
    app.route("set auto:main sim:dear sim:cheap").await;
    let answer = app.caller(json!({"daily_budget_usd": 1})).await.ask("auto:main").await;
    assert_eq!((answer.model(), answer.header("x-assay-attempts")), ("sim:cheap", "1"));
}

#[tokio::test]
async fn the_wait_for_a_busy_provider_ends_at_the_deadline() {
    let app = TestApp::plain().await;
    app.add_provider("narrow", |settings| settings.max_concurrency = Some(1)).await;
    app.route("set auto:main narrow:echo sim:echo").await;
    let caller = app.anyone().await;
    let meanwhile = async {
        until(async || app.simulator.in_flight() == 1).await;
        let hurried = |model| with(asking(model), "routing", json!({"deadline_ms": 50}));
        caller.post(CHAT, &hurried("narrow:echo")).await.assert_refused(503, "provider_busy");
        assert_eq!(caller.post(CHAT, &hurried("auto:main")).await.model(), "sim:echo");
    };
    tokio::select! {
        _ = caller.ask("narrow:hang") => panic!("it answered"),
        () = meanwhile => {}
    }
}

#[tokio::test]
async fn a_cascade_says_when_it_checked_nothing() {
    let app = TestApp::plain().await;
    app.route("set cascade:c sim:small sim:large").await;
    let body = with(asking("cascade:c"), "routing", json!({"max_escalations": 0}));
    assert_has(app.anyone().await.post(CHAT, &body).await.header("x-assay-reason"), "unchecked");
}

#[tokio::test]
async fn nothing_that_a_request_adds_gets_round_a_promise_about_billing() {
    let app = TestApp::plain().await;
    let _metered = app.add_server("metered", axum::Router::new().fallback(StatusCode::IM_A_TEAPOT)).await;
    app.set_prices("sim:gratis", "0", "0", None).await;
    app.route("set free:text sim:gratis").await;
    let caller = app.caller(json!({"allowed_models": ["*"]})).await;
    let body = with(asking("m"), "routing", json!({"billing": "subscription-only"}));
    caller.post("/metered/v1/chat/completions", &body).await.assert_refused(403, "subscription_only");
    let body = with(asking("free:text"), "plugins", json!([{"id": "web"}]));
    caller.post(CHAT, &body).await.assert_refused(403, "`plugins` may be charged for");
    let body = with(asking("sim:echo"), "tools", json!([{"type": "advisor", "model": "dear"}]));
    caller.post(CHAT, &body).await.assert_refused(400, "tools[].model");
    assert_eq!(app.simulator.request_count(), 0);
}

#[tokio::test]
async fn a_near_miss_gets_an_answer_that_names_its_cause() {
    let app = TestApp::plain().await;
    app.ok(parse::<SaveRoute>(json!({"name": "claude-*", "plan": {"alias": "sim:echo"}}))).await;
    let caller = app.anyone().await;
    assert_eq!(caller.get("/v1/models/claude-next").await.json()["id"], "claude-next");
    caller.post("/sim/v1/images", &json!({})).await.assert_refused(404, "no such path");
    let packed = caller.request("POST", CHAT).header("content-encoding", "gzip").body(vec![0x1f, 0x8b]);
    Answer::to(packed).await.assert_refused(415, "uncompressed");
}
