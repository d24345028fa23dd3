//! Totals, the list of requests, and metrics.

use super::support::*;

async fn with_traffic() -> (TestApp, Caller) {
    let app = TestApp::start(
        json!({"rules": [{"model": "echo", "usage": {"input_tokens": 1_000, "output_tokens": 0}}]}),
    )
    .await;
    app.set_prices("sim:echo", "10", "10", None).await;
    app.route("set auto:main sim:overloaded sim:echo").await;
    let key = app.ok(CreateKey::plain("shop \"one\"", KeyRole::Member)).await;
    let caller = Caller { url: app.url.clone(), key: key.key.0 };
    for (model, stream) in [
        ("sim:echo", false),
        ("sim:echo", true),
        ("sim:unpriced", false),
        ("absent", false),
        ("auto:main", false),
    ] {
        caller.ask_in(Protocol::Chat, model, stream).await;
    }
    app.run_once(chat("Hi"), "sim:echo").await;
    (app, caller)
}

#[tokio::test]
async fn totals_agree_with_the_ledger_in_every_period_and_breakdown() {
    let (app, _) = with_traffic().await;
    for (&window, &by) in Window::ALL.iter().zip(Breakdown::ALL.iter().cycle()) {
        let Traffic { total, series, .. } =
            app.ok(GetTraffic { filter: TrafficFilter { window, ..Default::default() }, by }).await;
        assert_eq!((total.requests, total.errors, total.unpriced_calls), (6, 1, 1));
        assert_eq!((Some(total.cost_usd), total.simulated), (app.usage().await.cost_usd, true));
        assert_eq!(
            series.iter().flat_map(|series| &series.points).map(|point| point.requests).sum::<u64>(),
            6
        );
        assert!(total.latency.is_some() && total.first_token.is_some());
    }
    let by_key =
        app.workspace.run("traffic summary --by key --model sim:echo --last 1h").await.json["breakdown"]
            .clone();
    assert_eq!(
        (&by_key[0]["name"], &by_key[0]["figures"]["cost_usd"]),
        (&json!("shop \"one\""), &json!(0.03))
    );
    let filter = TrafficFilter { purpose: Some(Purpose::Replay), ..Default::default() };
    assert_eq!(app.ok(GetTraffic { filter, by: Breakdown::Key }).await.total.requests, 1);
}

#[tokio::test]
async fn requests_are_listed_with_their_attempts_by_filter_and_by_page() {
    let (app, caller) = with_traffic().await;
    let states = |request: ServedRequest| {
        Vec::from_iter(request.attempts.into_iter().map(|attempt| attempt.call.map(|call| call.state)))
    };
    assert_eq!(states(app.latest().await), [Some(CallState::Refused), Some(CallState::Completed)]);
    app.route("set auto:cold sim:unpriced sim:echo --subscription-only").await;
    let id = caller.ask("auto:cold").await.header("x-request-id").parse().unwrap();
    assert_eq!(states(app.ok(GetRequest { id }).await), [None, None]);

    let other = app.ok(ListKeys {}).await[0].id;
    for (flags, count) in [
        ("--errors", 2),
        ("--model sim:echo", 3),
        ("--purpose gateway", 6),
        ("--purpose judge", 0),
        ("--kept", 0),
        ("--kept --errors", 0),
        (&format!("--key {other}"), 0),
    ] {
        let ran = app.workspace.run(&format!("traffic list {flags}")).await;
        assert_eq!(ran.json["requests"].as_array().unwrap().len(), count, "{flags}");
    }
    futures::future::join_all((0..60).map(|_| caller.ask("sim:echo"))).await;
    let first = app.ok(ListRequests::default()).await;
    let second = app.ok(ListRequests { before: first.next, ..Default::default() }).await;
    assert_eq!((first.requests.len(), second.requests.len(), second.next), (50, 16, None));
}

#[tokio::test]
async fn metrics_are_for_administrators_keys() {
    let (app, member) = with_traffic().await;
    assert_eq!(member.get("/metrics").await.status, 403);
    assert_eq!(Answer::to(app.request("GET", "/metrics")).await.status, 401);
    let text = Answer::to(app.request("GET", "/metrics").bearer_auth(&app.admin_key)).await.text;
    let value = |name: &str, label: &str| {
        let is_wanted =
            |line: &&str| line.starts_with(&format!(r#"{name}{{key="shop \"one\"""#)) && line.contains(label);
        text.lines().find(is_wanted).unwrap().rsplit(' ').next().unwrap()
    };
    assert_eq!(value("assay_requests_total", "sim:echo"), "3");
    assert_eq!(value("assay_cost_dollars_total", "sim:echo"), "0.03");
    assert_eq!(value("assay_request_errors_total", "model=\"\""), "1");
    assert_eq!(value("assay_first_token_duration_seconds_bucket", "+Inf"), "1");
}
