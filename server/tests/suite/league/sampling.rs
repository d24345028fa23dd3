//! Which requests become samples, and for how long.

use assay_core::db::Sql;

use super::support::*;

#[tokio::test]
async fn every_endpoint_is_sampled_as_chat_and_a_sample_opens_as_an_experiment() {
    let app = league(json!([])).await;
    app.route("set cascade:c sim:weak sim:strong").await;
    let caller = app.consenting().await;
    for &protocol in Protocol::ALL {
        for (route, stream) in [("auto:intelligence", true), ("cascade:c", false)] {
            app.draw(1, async || drop(caller.ask_in(protocol, route, stream).await.reply())).await;
        }
    }
    for path in ["/optimize/v1/chat/completions", "/intelligence/v1/chat/completions"] {
        app.draw(1, async || drop(caller.post(path, &asking("auto:intelligence")).await.reply())).await;
    }
    let samples = app.samples().await;
    assert_eq!(samples.len(), 8);
    assert!(!serde_json::to_string(&samples).unwrap().contains("Several words"));
    for Sample { id, .. } in samples {
        let text = app.ok(GetSampleText { id }).await;
        assert_has(&serde_json::to_string(&text.messages).unwrap(), QUESTION);
        assert_eq!(text.answer.text(), "Weak answer");
        let experiment = app.ok(OpenRequest { id, confirmed: true }).await;
        assert!(experiment.admin_only && experiment.has_historical_response);
    }
}

#[tokio::test]
async fn only_a_consenting_keys_routed_requests_are_eligible() {
    let app = league(json!([])).await;
    app.set_prices("sim:gratis", "0", "0", None).await;
    app.route("set free:text sim:gratis").await;
    app.route("set auto:embed sim:echo").await;
    let caller = app.consenting().await;
    for model in ["sim:weak", "free:text"] {
        caller.ask(model).await.reply();
    }
    assert_eq!(
        caller.post("/v1/embeddings", &json!({"model": "auto:embed", "input": "Hi"})).await.status,
        200
    );
    caller.post(CHAT, &with(asking("auto:intelligence"), "provider", json!({"zdr": true}))).await.reply();
    for controls in [json!({}), json!({"shadow_eval_rate": 0})] {
        app.caller(controls).await.ask("auto:intelligence").await.reply();
    }
    assert_eq!(app.evaluation().await.counters, SamplingCounters::default());
}

#[tokio::test]
async fn what_cannot_be_kept_is_counted_and_its_request_still_answered() {
    let app = league(json!([
        {"contains": ["leak"], "text": fake_key()},
        {"contains": ["ramble"], "text": "word ".repeat(7_000)},
        {"contains": ["die"], "fault": "cut_stream"},
    ]))
    .await;
    let unended = vec![frame(delta("Hi", Some("stop")))];
    let _provider = app.add_verbatim("unended", "text/event-stream", unended).await;
    app.route("set auto:unended unended:m").await;
    let caller = app.consenting().await;
    let saying = |text: &str| with(chat(text), "model", "auto:intelligence");
    let image = json!([{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]}]);
    for body in [
        saying(&fake_key()),
        saying("leak"),
        saying(&"long ".repeat(14_000)),
        saying("ramble"),
        with(saying(""), "messages", image),
        with(saying("die"), "stream", true),
        with(asking("auto:unended"), "stream", true),
    ] {
        app.draw(1, async || assert_eq!(caller.post(CHAT, &body).await.status, 200)).await;
    }
    app.sample(5).await;
    let counters = app.evaluation().await.counters;
    assert_eq!(
        (counters.sampled, counters.skipped_secret, counters.skipped_oversize, counters.skipped_error),
        (5, 2, 3, 2)
    );
    app.enable(&["sim:strong"], json!({})).await;
    app.evaluate().await;
    assert_eq!(app.board().await.standings[0].left_out, 0.5);
}

#[tokio::test]
async fn text_ends_with_its_period_its_keys_consent_or_a_purge_and_results_hold_none() {
    let app = league(json!([])).await;
    app.sample(4).await;
    app.enable(&["sim:strong"], json!({})).await;
    app.evaluate().await;
    let export = app
        .request("GET", "/download/league")
        .bearer_auth(&app.admin_key)
        .send()
        .await
        .unwrap()
        .text()
        .await
        .unwrap();
    assert!(
        export.contains("sim:strong")
            && !["Several", " answer", "fuller"].iter().any(|text| export.contains(text)),
        "{export}"
    );

    let newest = app.samples().await[0].id;
    app.enable(&["sim:strong"], json!({"limits": {"max_samples": 3, "max_results": 2}})).await;
    assert_eq!(
        (app.samples().await.len(), app.samples().await[0].id, app.count("shadow_matches").await),
        (3, newest, 2)
    );
    let expire = format!("UPDATE shadow_samples SET expires_at = 1 WHERE id = '{newest}'");
    Sql::new(expire.leak(), Vec::new()).execute(&app.context.db).await.unwrap();
    assert_has(&app.refusal(GetSampleText { id: newest }).await, "does not exist");
    assert_has(&app.refusal(OpenRequest { id: newest, confirmed: true }).await, "does not exist");

    let key = app.ok(ListKeys {}).await.remove(1);
    app.ok(UpdateKey { id: key.id, revision: 1, name: key.name, role: key.role, controls: parse(json!({})) })
        .await;
    assert_eq!(
        (
            app.count("shadow_samples").await,
            app.count("shadow_claims").await,
            app.count("shadow_matches").await
        ),
        (0, 0, 2)
    );

    app.sample(1).await;
    assert_has(&app.refusal(PurgeEvaluation { confirmed: false }).await, "confirm");
    app.ok(PurgeEvaluation { confirmed: true }).await;
    let holds_text = |file| {
        std::fs::read(file).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains("Several words"))
    };
    assert!(!files_under(&app.workspace.path()).into_iter().any(holds_text));
    let after = app.evaluation().await;
    assert_eq!(
        (after.samples, app.count("shadow_matches").await, after.replays_today, after.counters.sampled),
        (0, 0, 4, 5)
    );
}
