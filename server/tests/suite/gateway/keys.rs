//! Keys' other controls.

use assay_core::support::now;

use super::support::*;

#[tokio::test]
async fn a_key_from_the_command_line_works_at_once_and_stops_when_it_is_revoked() {
    let app = TestApp::plain().await;
    app.set_prices("sim:echo", "1", "1", Some(100)).await;
    let created = app.workspace.run("key create shop --daily-budget 5 --shadow-eval-rate 0.1").await;
    let caller = Caller { url: app.url.clone(), key: created.json["key"].as_str().unwrap().to_owned() };
    caller.ask("sim:echo").await.reply();
    let by_anthropic =
        app.request("POST", CHAT).header("x-api-key", &caller.key).bearer_auth("for-somewhere-else");
    Answer::to(by_anthropic.json(&asking("sim:echo"))).await.reply();
    // With a budget it is for the gateway alone.
    assert_eq!(caller.post("/api/list_experiments", &json!({})).await.status, 403);

    let changed = app.workspace.run("key set shop --daily-budget none --expires 30d").await.json;
    assert_eq!(
        (&changed["controls"]["daily_budget_usd"], &changed["controls"]["shadow_eval_rate"]),
        (&Value::Null, &json!(0.1))
    );
    assert_eq!(app.workspace.run(&format!("key revoke {} --yes", created.id())).await.code, 0);
    until(async || caller.ask("sim:echo").await.status == 401).await;
    assert_eq!(app.latest().await.key.label, "shop");
}

#[tokio::test]
async fn an_expired_key_is_refused_everywhere() {
    let app = TestApp::plain().await;
    let key = app.ok(CreateKey::plain("old", KeyRole::Member)).await;
    let controls = KeyControls { expires_at: Some(now()), ..KeyControls::default() };
    app.ok(UpdateKey { id: key.id, revision: 1, name: "old".into(), role: KeyRole::Member, controls }).await;
    let caller = Caller { url: app.url.clone(), key: key.key.0 };
    caller.ask("sim:echo").await.assert_refused(401, "expired");
    caller.get("/v1/models").await.assert_refused(401, "expired");
    assert_eq!(caller.post("/api/list_experiments", &json!({})).await.status, 401);
}

#[tokio::test]
async fn allowed_models_hold_on_every_path() {
    let app = TestApp::plain().await;
    app.route("set auto:main sim:other").await;
    app.route("alias gpt-4o auto:main").await;
    app.route("alias sneaky sim:other").await;
    let caller = app.caller(json!({"allowed_models": ["sim:ec*", "auto:main"]})).await;
    for model in ["sim:echo", "auto:main", "gpt-4o"] {
        caller.ask(model).await.reply();
    }
    for (path, model) in [
        (CHAT, "sim:other"),
        (CHAT, "sneaky"),
        ("/sim/v1/chat/completions", "other"),
        ("/v1/embeddings", "sim:other"),
        ("/v1/messages/count_tokens", "sim:other"),
        ("/optimize/v1/chat/completions", "sim:other"),
    ] {
        caller.post(path, &asking(model)).await.assert_refused(403, "may not call");
    }
    assert_eq!(app.simulator.request_count(), 3);
}

#[tokio::test]
async fn a_rate_is_exact_under_concurrency_and_is_one_keys_own() {
    let app = TestApp::plain().await;
    let caller = app.caller(json!({"requests_per_minute": 5})).await;
    let answers = futures::future::join_all((0..30).map(|_| caller.ask("sim:echo"))).await;
    let refused: Vec<_> = answers.iter().filter(|answer| answer.status == 429).collect();
    assert_eq!((refused.len(), app.simulator.request_count()), (25, 5));
    assert!((1..=60).contains(&refused[0].header("retry-after").parse::<u32>().unwrap()));
    app.caller(json!({"requests_per_minute": 5})).await.ask("sim:echo").await.reply();
}

#[tokio::test]
async fn controls_that_cannot_hold_are_refused() {
    let app = TestApp::plain().await;
    for (flags, part) in [
        ("--daily-budget 5 --role member", "role `gateway`"),
        ("--shadow-eval-rate 0.5", "from 0 to 0.2"),
        ("--shadow-eval-rate NaN", "from 0 to 0.2"),
        ("--requests-per-minute 0", "at least 1"),
        ("--keep-text-days 91", "1 to 90"),
        ("--expires 2020-01-01", "has passed"),
        ("--expires 01/02/2030", "year first"),
        ("--daily-budget 1,5", "like 2.50"),
    ] {
        let ran = app.workspace.run(&format!("key create bad {flags}")).await;
        assert_eq!(ran.code, 2, "{flags}");
        assert_has(&ran.stderr, part);
    }
    let ApiKey { id, name, role, controls, .. } = app.ok(ListKeys {}).await.remove(0);
    assert_has(&app.refusal(UpdateKey { id, revision: 7, name, role, controls }).await, "has changed");
}
