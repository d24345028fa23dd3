//! `auto:intelligence` and its policy.

use super::support::*;

const PATH: &str = "/intelligence/v1/chat/completions";

async fn with_policy(rules: Value) -> TestApp {
    let app = TestApp::start(json!({"rules": rules})).await;
    let models = json!([
        {"model": "sim:quick", "task_scores": {"chat": 90, "extraction": 90}, "latency_ms": 100, "tokens_per_second": 200, "context_window": 1_000},
        {"model": "sim:coder", "task_scores": {"coding": 95, "chat": 60}, "tier": 1, "lacks": ["vision", "tools"]},
        {"model": "sim:writer", "task_scores": {"writing": 80, "coding": 70, "chat": 60}, "tier": 2},
        {"model": "sim:off", "task_scores": {"chat": 100}, "disabled": true},
    ]);
    app.ok(SavePolicy { version: 0, policy: parse(json!({"models": models})) }).await;
    app
}

#[tokio::test]
async fn it_picks_the_best_score_for_the_task_among_the_models_that_suit() {
    let app = with_policy(json!([])).await;
    let caller = app.anyone().await;
    let tools = json!([{"type": "function", "function": {"name": "f"}}]);
    for (body, task, model) in [
        (chat("Hello"), "chat", "sim:quick"),
        (chat("Debug ```x```"), "coding", "sim:coder"),
        (chat("Write a story"), "writing", "sim:writer"),
        (chat("What is 2 + 2?"), "reasoning", "sim:writer"),
        (chat(&"Hello ".repeat(1_000)), "chat", "sim:writer"),
        (with(chat("Hello"), "tools", tools), "coding", "sim:writer"),
        (with(chat("Hello"), "routing", json!({"version": 1, "task": "coding"})), "coding", "sim:coder"),
        (with(chat("Write a story"), "routing", json!({"profile": "fast"})), "writing", "sim:quick"),
        (
            with(chat("Debug"), "routing", json!({"required_capabilities": ["vision"]})),
            "coding",
            "sim:writer",
        ),
    ] {
        let answer = caller.post(PATH, &body).await;
        assert_eq!((answer.header("x-assay-task"), answer.model()), (task, model), "{body}");
    }
    assert!(app.sent().iter().all(|body| body.get("routing").is_none()));
    let by_header = caller.request("POST", "/v1/responses").header("x-assay-task", "Writing");
    let answer = Answer::to(by_header.json(&json!({"model": "auto:intelligence", "input": "Hello"}))).await;
    assert_eq!(answer.header("x-assay-reason"), "choice 1 of 3, writing score 80 in policy version 1");
}

#[tokio::test]
async fn invalid_json_goes_once_to_a_higher_tier_unless_the_caller_says_not_to() {
    let app = with_policy(json!([{"text": "Not JSON"}])).await;
    let caller = app.anyone().await;
    let body = with(chat("Hello"), "response_format", json!({"type": "json_object"}));
    assert_eq!(caller.post(PATH, &body).await.model(), "sim:writer");
    for routing in [json!({"max_escalations": 0}), json!({"max_attempts": 1})] {
        assert_eq!(caller.post(PATH, &with(body.clone(), "routing", routing)).await.model(), "sim:quick");
    }
    caller
        .post(PATH, &with(body, "routing", json!({"max_total_tokens": 5})))
        .await
        .assert_refused(400, "max_total_tokens");
    assert_eq!(app.models_called(), ["quick", "writer", "quick", "quick"]);
}

#[tokio::test]
async fn the_policy_has_versions_that_can_be_restored() {
    let app = TestApp::plain().await;
    let caller = app.anyone().await;
    caller.post(PATH, &chat("Hello")).await.assert_refused(404, "has no models yet");
    app.route("set auto:intelligence sim:a sim:b").await;
    assert_eq!(caller.post(PATH, &chat("Hello")).await.model(), "sim:a");
    app.route("score sim:b chat=80 coding=70").await;
    assert_eq!(caller.post(PATH, &chat("Hello")).await.model(), "sim:b");
    app.route("policy --restore 1").await;
    assert_has(
        caller.post(PATH, &chat("Hello")).await.header("x-assay-reason"),
        "no chat score in policy version 3",
    );

    let shown = app.workspace.run("route policy").await.json;
    app.workspace.write("policy.json", shown.to_string().replace("45000", "9000"));
    assert_eq!(
        app.workspace.run("route policy --file policy.json").await.json["policy"]["deadline_ms"],
        9_000
    );
    assert_has(&app.refusal(SavePolicy { version: 3, policy: Policy::default() }).await, "has changed");
    assert_has(&app.workspace.run("route score sim:a chat=101").await.stderr, "from 0 to 100");
    for version in 4..30 {
        app.ok(SavePolicy { version, policy: Policy { deadline_ms: version, ..Policy::default() } }).await;
    }
    assert_eq!(app.count("policies").await, 21);
}
