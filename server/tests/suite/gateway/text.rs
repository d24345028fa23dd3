//! The scanner, kept text, and the experiments that are made of it.

use assay_core::db::Sql;
use assay_model::{Operation, operations::Backend};

use super::support::*;

fn leaking() -> Value {
    with(chat(&format!("My key is {}, and my cat is Tofu.", fake_key())), "model", "sim:echo")
}

#[tokio::test]
async fn each_scan_mode_does_what_it_says() {
    let app = TestApp::plain().await;
    for (mode, is_noted, is_sent) in [("off", false, true), ("observe", true, true), ("redact", true, false)]
    {
        let answer = app.caller(json!({"secret_scan": mode})).await.post(CHAT, &leaking()).await;
        assert_eq!(answer.reply().text().contains(&fake_key()), is_sent, "{mode}");
        assert_eq!(answer.header("x-assay-secrets") == "high=1, heuristic=0", is_noted, "{mode}");
        assert_eq!(
            app.latest().await.findings.map(|found| found.paths),
            is_noted.then(|| vec!["/messages/1/content".into()])
        );
    }
    let blocked = app.caller(json!({"secret_scan": "block"})).await;
    // Past the size at which the report stops counting.
    let buried = with(chat(&format!("{} {}", "word ".repeat(1 << 20), fake_key())), "model", "sim:echo");
    let embedded = json!({"model": "sim:echo", "input": [fake_key()]});
    for (path, body) in [
        (CHAT, leaking()),
        (CHAT, buried),
        ("/v1/embeddings", embedded),
        ("/v1/messages/count_tokens", leaking()),
    ] {
        let answer = blocked.post(path, &body).await;
        answer.assert_refused(422, "blocks requests");
        assert!(!answer.text.contains(&fake_key()));
    }
    assert_eq!(app.simulator.request_count(), 3);
    blocked.ask("sim:echo").await.reply();
}

#[tokio::test]
async fn no_text_is_stored_unless_a_key_opts_in() {
    let app =
        TestApp::start(json!({"rules": [{"model": "quotes", "status": 400, "message": "Cannot read Tofu"}]}))
            .await;
    let caller = app.caller(json!({"secret_scan": "observe"})).await;
    for body in [
        leaking(),
        with(leaking(), "model", "sim:quotes"),
        with(leaking(), "routing", "Tofu"),
        json!("Tofu"),
        asking(&fake_key()),
    ] {
        caller.post(CHAT, &body).await;
    }
    let listed = serde_json::to_string(&app.ok(ListRequests::default()).await).unwrap();
    assert!(!listed.contains("Tofu") && !listed.contains(&fake_key()), "{listed}");
    assert_eq!((app.count("requests").await, app.count("request_texts").await), (5, 0));
    assert_has(&app.refusal(OpenRequest { id: app.latest().await.id, confirmed: true }).await, "kept text");
}

#[tokio::test]
async fn kept_text_has_no_secrets_and_ends_with_its_period_or_its_key() {
    let app = TestApp::plain().await;
    let own = "plain-provider-key-1234";
    let settings = ProviderSettings::at(&app.simulator.base_url());
    app.ok(CreateProvider { name: "keyed".into(), settings, api_key: Some(secret(own)) }).await;
    let caller = app.caller(json!({"keep_text_days": 30})).await;
    let body = with(with(leaking(), "stream", true), "user", own);
    assert_has(&caller.post(CHAT, &body).await.reply().text(), &fake_key());
    let id = app.latest().await.id;
    assert_eq!(
        app.ok(GetRequestText { id }).await.reply.unwrap().text(),
        "My key is [REDACTED], and my cat is Tofu."
    );
    assert_eq!(
        app.count("request_texts WHERE request LIKE '%a1B2%' OR request LIKE '%plain-provider%'").await,
        0
    );

    let two_days_old = "UPDATE request_texts SET created_at = created_at - 172800000";
    Sql::new(two_days_old, Vec::new()).execute(&app.context.db).await.unwrap();
    let key = app.ok(ListKeys {}).await.remove(1);
    let controls = KeyControls { keep_text_days: Some(1), ..key.controls };
    app.ok(UpdateKey { id: key.id, revision: 1, name: key.name, role: key.role, controls }).await;
    assert_has(&app.refusal(GetRequestText { id }).await, "does not exist");
    let _cleans_as_it_starts = Served::start(&app.workspace);
    until(async || app.count("request_texts").await == 0).await;

    caller.ask("sim:overloaded").await;
    assert_has(&app.ok(GetRequestText { id: app.latest().await.id }).await.error.unwrap(), "529");
    app.ok(DeleteKey { id: key.id }).await;
    assert_eq!((app.count("request_texts").await, app.count("requests").await), (0, 2));
}

#[tokio::test]
async fn a_kept_request_opens_as_an_experiment_that_replays_and_that_members_cannot_reach() {
    let app = TestApp::plain().await;
    let caller = app.caller(json!({"keep_text_days": 1})).await;
    caller.ask_in(Protocol::Messages, "sim:echo", true).await.reply();
    let id = app.latest().await.id;
    assert_has(&app.refusal(OpenRequest { id, confirmed: false }).await, "confirm");
    let made = app.ok(OpenRequest { id, confirmed: true }).await;
    assert!(made.admin_only && made.has_historical_response && made.protocol == Protocol::Messages);
    let experiment = made.id;
    let candidate =
        app.add_candidate(experiment, json!([{"op": "add", "path": "/system", "value": "Be kind."}])).await;
    let batch = app.replay(Replay::of(experiment)).await;
    let run = app.runs(&batch).await.remove(0);
    assert_eq!(
        (run.reply.unwrap().text().as_str(), app.models_called().pop().unwrap().as_str()),
        (QUESTION, "echo")
    );

    let open = app.import(chat("Public")).await;
    let cookie = app.sign_in_as("member", Role::Member).await;
    let status = async |request: reqwest::RequestBuilder| {
        request.header("cookie", &cookie).send().await.unwrap().status()
    };
    for request in [
        app.post(&GetExperiment { id: experiment }),
        app.post(&GetSource { id: experiment }),
        app.post(&StartReplay(Replay::of(experiment))),
        app.post(&GetBatch { id: batch.job.id }),
        app.post(&GetJob { id: batch.job.id }),
        app.post(&GetRun { id: run.listing.id }),
        app.post(&DeleteCandidate { id: candidate.id }),
        app.post(&GetDiff {
            runs: Some(ShownRuns { left: Some(run.listing.id), right: None }),
            ..diff_of(open, &candidate, Artifact::Response)
        }),
        app.request("GET", &format!("/download/bundles/{experiment}")),
        app.request("GET", &RunMedia::Request.path(run.listing.id)),
        app.request("GET", &format!("/experiments/{experiment}")),
    ] {
        assert_eq!(status(request).await, 403);
    }
    let listed = app.request("POST", ListExperiments::PATH).header("cookie", &cookie).json(&json!({}));
    assert_eq!(Answer::to(listed).await.json()["experiments"].as_array().unwrap().len(), 1);
    assert_eq!(status(app.post(&GetExperiment { id: open })).await, 200);

    let text = app.context.export_bundle(ExportBundle { experiment }).await.unwrap().text;
    assert!(app.ok(ImportBundle { text }).await.admin_only);
}

#[tokio::test]
async fn no_spelling_hides_a_secret_and_scanning_changes_nothing_else() {
    let app = TestApp::plain().await;
    let (redacting, key) = (app.caller(json!({"secret_scan": "redact"})).await, fake_key());
    let body = |members: &str| format!(r#"{{"model":"echo", "messages":[{{"role":"user",{members}}}]}}"#);
    for members in [
        format!(r#""content":"\u001b[1;32m{key}""#),
        format!(r#""content":"{key}","content":"Hi""#),
        format!(r#""name":"cut \ud83d","content":"{key}""#),
    ] {
        Answer::to(redacting.request("POST", CHAT).body(body(&members).replace("echo", "sim:echo"))).await;
        let sent = app.simulator.requests().pop().unwrap().body;
        assert_eq!(sent, body(&members.replace(&key, "[REDACTED]")));
    }
    let caller = app.anyone().await;
    caller.ask(&format!("sim:{key}")).await.assert_refused(404, "holds a secret");
    caller.post("/v1/responses", &json!({"model": "sim:echo", "input": "Hi", &key: 1})).await.reply();
    assert!(!serde_json::to_string(&app.ok(ListRequests::default()).await).unwrap().contains(&key));
}

#[tokio::test]
async fn opting_out_puts_kept_text_out_of_reach() {
    let app = TestApp::plain().await;
    app.caller(json!({"keep_text_days": 30})).await.ask("sim:echo").await.reply();
    let (id, key) = (app.latest().await.id, app.ok(ListKeys {}).await.remove(1));
    app.ok(UpdateKey { id: key.id, revision: 1, name: key.name, role: key.role, controls: parse(json!({})) })
        .await;
    assert_has(&app.refusal(GetRequestText { id }).await, "does not exist");
}
