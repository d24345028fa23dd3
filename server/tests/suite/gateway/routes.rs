//! Fallback, cooldowns, aliases and free pools.

use super::support::*;

#[tokio::test]
async fn a_route_falls_back_on_every_refusal_and_on_nothing_else() {
    let statuses = [400, 401, 402, 403, 404, 408, 413, 429, 500, 502, 503, 504, 529];
    let rules = statuses.map(|status| json!({"model": status.to_string(), "status": status}));
    let app = TestApp::start(json!({"rules": rules})).await;
    let caller = app.anyone().await;
    let faults = ["disconnect", "malformed", "cut_stream", "error_with_200"].map(String::from);
    for first in statuses.map(|status| status.to_string()).into_iter().chain(faults) {
        let plan =
            RoutePlan::Auto(vec![format!("sim:{first}").parse().unwrap(), "sim:echo".parse().unwrap()]);
        app.ok(SaveRoute { name: format!("auto:{first}"), revision: 0, plan, subscription_only: false })
            .await;
        let answer = caller.ask(&format!("auto:{first}")).await;
        let falls_back = ["401", "402", "403", "404", "429", "503", "529"].contains(&first.as_str());
        assert_eq!(
            (answer.status == 200, answer.header("x-assay-attempts") == "2"),
            (falls_back, falls_back),
            "{first}"
        );
    }
}

#[tokio::test]
async fn a_refusal_inside_a_stream_or_no_connection_falls_back_unseen() {
    let app = TestApp::start(
        json!({"rules": [{"model": "inside", "fault": "error_in_stream", "status": 429, "text": ""}]}),
    )
    .await;
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let caller = app.anyone().await;
    for (&client, &provider) in
        Protocol::ALL.iter().flat_map(|client| Protocol::ALL.iter().map(move |provider| (client, provider)))
    {
        let name = format!("{client}-{provider}");
        app.add_provider(&name, |settings| settings.protocol = provider).await;
        app.add_provider(&format!("gone-{name}"), |settings| {
            settings.base_url = format!("http://{}", closed.local_addr().unwrap())
        })
        .await;
        let models = [format!("gone-{name}:m"), format!("{name}:inside"), "sim:echo".into()];
        app.ok(parse::<SaveRoute>(json!({"name": format!("auto:{name}"), "plan": {"auto": models}}))).await;

        let answer = caller.ask_in(client, &format!("auto:{name}"), true).await;
        assert_eq!((answer.model(), answer.reply().text().as_str()), ("sim:echo", QUESTION));
        assert!(!answer.text.contains("inside"), "{}", answer.text);
        assert_eq!(answer.header("x-assay-reason"), "choice 3 of 3");
        assert_has(
            answer.header("x-assay-passed-over"),
            &format!("gone-{name}:m no connection; {name}:inside rate limited"),
        );
    }
    assert_eq!(app.usage().await.calls, 9);
}

#[tokio::test]
async fn a_cooldown_is_shared_and_lasts_as_long_as_the_provider_asks() {
    let rules = json!([{"model": "brief", "times": 1, "status": 429, "retry_after": 1}, {"model": "long", "status": 429, "retry_after": 600}]);
    let app = TestApp::start(json!({"rules": rules})).await;
    for route in
        ["one sim:long sim:echo", "other sim:long sim:slow2", "alone sim:long", "brief sim:brief sim:echo"]
    {
        app.route(&format!("set auto:{route}")).await;
    }
    app.anyone().await.ask("auto:one").await.reply();
    let other = app.anyone().await;
    assert_has(other.ask("auto:other").await.header("x-assay-passed-over"), "sim:long is cooling down");
    let cooling = other.ask("auto:alone").await;
    cooling.assert_refused(429, "cooling_down");
    assert!((500..=600).contains(&cooling.header("retry-after").parse::<u32>().unwrap()));
    assert_eq!(app.models_called(), ["long", "echo", "slow2"]);
    assert_eq!(app.ok(ListRoutes {}).await.cooldowns[0].model.as_deref(), Some("long"));

    assert_eq!(other.ask("auto:brief").await.model(), "sim:echo");
    until(async || other.ask("auto:brief").await.model() == "sim:brief").await;
    // Editing the provider may have mended it.
    assert_eq!(app.workspace.run("provider set sim --timeout-seconds 30").await.code, 0);
    until(async || other.ask("auto:alone").await.header("x-assay-attempts") == "1").await;
}

#[tokio::test]
async fn one_callers_bad_request_cools_nothing() {
    let bad = [
        (400, "bad"),
        (403, "flagged by moderation"),
        (404, "no endpoint supports tools"),
        (413, "big"),
        (422, "bad"),
        (429, "Request too large for m on tokens per min"),
        (402, "This request requires more credits, or fewer max_tokens"),
    ];
    let rules = bad.map(|(status, message)| json!({"model": "first", "contains": [format!("bad {status}")], "status": status, "message": message}));
    let app = TestApp::start(json!({"rules": rules})).await;
    app.route("set auto:main sim:first sim:echo").await;
    let caller = app.anyone().await;
    for (status, _) in bad {
        caller.post(CHAT, &with(chat(&format!("bad {status}")), "model", "auto:main")).await;
        assert_eq!(caller.ask("auto:main").await.model(), "sim:first", "{status}");
    }
}

#[tokio::test]
async fn subscription_only_never_reaches_a_metered_model() {
    let app = TestApp::plain().await;
    app.add_provider("plan", |settings| settings.billing = Billing::Subscription).await;
    app.set_prices("plan:extra", "1", "1", None).await;
    app.route("set auto:open sim:metered plan:extra plan:rate-limited sim:other").await;
    app.route("set auto:closed sim:metered plan:overloaded sim:other --subscription-only").await;
    app.route("alias confined sim:metered --subscription-only").await;
    app.route("set cascade:judged plan:a plan:b --judge sim:metered --subscription-only").await;
    let caller = app.anyone().await;
    assert_eq!(caller.ask("auto:closed").await.status, 503);
    assert_eq!(caller.ask("cascade:judged").await.model(), "plan:a");
    caller.ask("confined").await.assert_refused(403, "subscription_only");
    let by_header = caller.request("POST", CHAT).header("x-assay-billing", "subscription-only");
    assert_eq!(Answer::to(by_header.json(&asking("auto:open"))).await.status, 429);
    for routing in [json!({"billing": "subscription-only"}), json!({"allow_paid_overage": false})] {
        caller
            .post(CHAT, &with(asking("sim:metered"), "routing", routing))
            .await
            .assert_refused(403, "is metered");
    }
    assert_eq!(app.models_called(), ["overloaded", "a", "rate-limited"]);
}

#[tokio::test]
async fn any_name_can_be_an_alias_and_edits_need_no_restart() {
    let app = TestApp::plain().await;
    app.set_prices("sim:listed", "1", "1", None).await;
    let caller = app.anyone().await;
    caller.ask("auto:main").await.assert_refused(404, "auto:main");
    assert_eq!(app.workspace.run("route set auto:main sim:one").await.id(), "auto:main");
    assert_eq!(caller.ask("auto:main").await.model(), "sim:one");
    for alias in [
        "gpt-4o auto:main",
        "sim:taken auto:main",
        "claude-* sim:any",
        "claude-haiku-* sim:small",
        "llama3:8b sim:local",
        "模型 sim:模型",
    ] {
        app.route(&format!("alias {alias}")).await;
    }
    for (asked, model) in [
        ("gpt-4o", "sim:one"),
        ("sim:taken", "sim:one"),
        ("claude-opus-5", "sim:any"),
        ("claude-haiku-4-5", "sim:small"),
        ("llama3:8b", "sim:local"),
        ("模型", "sim:%E6%A8%A1%E5%9E%8B"),
        ("listed", "sim:listed"),
    ] {
        assert_eq!(caller.ask(asked).await.model(), model);
    }
    app.workspace.run("route set auto:main sim:two").await.id();
    until(async || caller.ask("gpt-4o").await.model() == "sim:two").await;
}

#[tokio::test]
async fn a_route_that_could_not_work_is_refused() {
    let app = TestApp::plain().await;
    app.route("set auto:main sim:a").await;
    app.route("alias auto:old auto:main").await;
    for (words, part) in [
        ("set auto:x absent:m", "the provider absent"),
        ("set auto:x sim:a sim:a", "twice"),
        ("set auto:x auto:main", "is a route"),
        ("set auto:x gpt-4o", "PROVIDER:MODEL"),
        ("set auto: sim:a", "auto:NAME"),
        ("set main sim:a sim:b", "auto:NAME"),
        ("set auto:x sim:a --checks json", "cascade:NAME"),
        ("set cascade:x sim:a", "2 to 4 tiers"),
        ("set cascade:x sim:a sim:b --checks judge", "needs a model"),
        ("set free:x sim:a", "not priced at zero"),
        ("alias x auto:absent", "does not exist"),
        ("alias x auto:old", "is an alias itself"),
        ("remove auto:main --yes", "change the alias first"),
    ] {
        let ran = app.workspace.run(&format!("route {words}")).await;
        assert_eq!(ran.code, 2, "{words}");
        assert_has(&ran.stderr, part);
    }
    let stale = json!({"name": "auto:main", "revision": 5, "plan": {"auto": ["sim:b"]}});
    assert_has(&app.refusal(parse::<SaveRoute>(stale)).await, "has changed");
}

/// The provider `local`, which is free and lists these models.
async fn with_free_models(rules: Value, models: &[&str]) -> TestApp {
    let app = TestApp::start(
        json!({"rules": rules, "models": Vec::from_iter(models.iter().map(|id| json!({"id": id})))}),
    )
    .await;
    app.add_provider("local", |settings| settings.billing = Billing::Free).await;
    app.add_provider("a-plan", |settings| settings.billing = Billing::Subscription).await;
    for name in ["sim", "local", "a-plan"] {
        app.ok(DiscoverModels { name: name.into() }).await;
    }
    app
}

#[tokio::test]
async fn free_pools_hold_only_suitable_models_that_cost_nothing() {
    let app = with_free_models(json!([]), &["a-embed", "b-priced", "c-text", "d-vision"]).await;
    app.route("set free:own local:b-priced").await;
    app.set_prices("local:b-priced", "1", "1", None).await;
    let caller = app.anyone().await;
    assert_eq!(caller.ask("free:text").await.model(), "local:c-text");
    assert_eq!(caller.ask("free:vision").await.model(), "local:d-vision");
    caller.ask("free:own").await.assert_refused(403, "is not free");
    let empty = TestApp::plain().await;
    empty.anyone().await.ask("free:json").await.assert_refused(404, "assay route set free:json");
}

#[tokio::test]
async fn free_json_goes_on_until_an_answer_is_json() {
    let rules = json!([
        {"model": "a", "status": 400},
        {"model": "b", "text": "Certainly!"},
        {"model": "c", "text": "```json\n{\"n\": \"one\"}\n```"},
    ]);
    let app = with_free_models(rules, &["a", "b", "c"]).await;
    let caller = app.anyone().await;
    for (&client, stream) in Protocol::ALL.iter().zip([true, false, true]) {
        let answer = caller.ask_in(client, "free:json", stream).await;
        assert_eq!((answer.model(), answer.reply().text().as_str()), ("local:c", r#"{"n": "one"}"#));
    }
    let schema = json!({"type": "json_schema", "json_schema": {"name": "n", "schema": {"properties": {"n": {"type": "number"}}}}});
    let failed = caller.post(CHAT, &with(asking("free:text"), "response_format", schema)).await;
    failed.assert_refused(502, "breaks the schema");
    assert_eq!(failed.header("x-should-retry"), "false");
}

#[tokio::test]
async fn a_free_pool_stops_at_eight_attempts_and_spares_a_provider_that_limits_them_all() {
    let models = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
    for (status, attempts) in [(404, "8"), (429, "2")] {
        let app = with_free_models(json!([{"status": status}]), &models).await;
        let answer = app.anyone().await.ask("free:text").await;
        assert_eq!((answer.status, answer.header("x-assay-attempts")), (status, attempts));
    }
}
