//! Configuring observers, and what they add to replays.

use assay_core::db::Sql;
use assay_model::{
    ErrorKind, JobId,
    conversation::Protocol,
    operations::prelude::{EvidenceStatus::*, *},
};
use axum::{Json, http::StatusCode, response::Redirect};
use serde_json::{Value, json};

use crate::{log_service::*, support::*};

async fn observe(app: &TestApp, provider: &str, observers: Value) -> assay_model::Result<ProviderObservers> {
    let all = app.ok(ListObservers {}).await;
    let revision = all.iter().find(|one| one.provider == provider).unwrap().revision;
    app.call(SetObservers { provider: provider.into(), revision, observers: parse(observers) }).await
}

/// An observer that looks for the run's ID under `/NAME` at `base_url`.
fn looking_up(name: &str, base_url: &str) -> Value {
    json!({
        "name": name,
        "headers": {"X-Trace-Id": "{run_id}"},
        "record_id_header": "X-Request-Id",
        "lookup": {
            "source_base_url": base_url,
            "source_path": format!("/{name}?trace={{run_id}}"),
            "records_pointer": "/records",
            "match_pointer": "/trace_id",
            "match_value": "{run_id}",
            "record_id_pointer": "/id",
            "attempts": 3,
            "interval_seconds": 0.01,
        },
        "url_template": "https://logs.example/records/{record_id}",
    })
}

fn reply() -> Value {
    let choice = json!({"message": {"role": "assistant", "content": "Hello"}, "finish_reason": "stop"});
    json!({"id": "reply-1", "choices": [choice], "capture": {"entry_id": 7, "view_url": "https://proxy.example/7"}})
}

async fn app_behind(gateway: &LogService) -> TestApp {
    let app = TestApp::plain().await;
    app.add_provider("gateway", |settings| settings.base_url = gateway.url.clone()).await;
    app
}

#[tokio::test]
async fn a_run_keeps_what_it_sent_and_each_observers_record() {
    let headers = [("x-request-id", "log/1"), ("x-other", "unread")];
    let gateway = LogService::start(move |_| answer((headers, Json(reply())))).await;
    let app = app_behind(&gateway).await;
    let observers = json!([
        {
            "name": "Gateway",
            "headers": {"X-Trace-Id": "{run_id}", "X-Meta": "{{\"of\":\"{experiment_id}/{batch_id}\"}}"},
            "record_id_header": "X-Request-Id",
            "url_template": "https://logs.example/records/{record_id}",
            "batch_url_template": "https://logs.example/?batch={batch_id}",
        },
        {"name": "Proxy", "record_id_pointer": "/capture/entry_id", "url_pointer": "/capture/view_url"},
        {"name": "Search", "url_template": "https://logs.example/{response_id}/{start_time}/{end_time}"},
    ]);
    let saved = observe(&app, "gateway", observers).await.unwrap().observers;
    let run = app.run_once(chat("Hi"), "gateway:m").await;
    let (id, batch) = (run.listing.id, run.listing.batch);
    let sent = gateway.asked().remove(0);
    assert_eq!(sent.header("x-trace-id"), id.to_string());
    assert_eq!(sent.header("x-meta"), format!(r#"{{"of":"{}/{batch}"}}"#, run.experiment));

    let start = run.started_at.unwrap().0;
    let (start, end) = (start / 1000, (start + i64::from(run.listing.latency_ms.unwrap())) / 1000 + 1);
    let expected = json!([
        {
            "platform": "Gateway",
            "status": "available",
            "record_id": "log/1",
            "url": "https://logs.example/records/log%2F1",
            "batch_url": format!("https://logs.example/?batch={batch}"),
        },
        {"platform": "Proxy", "status": "available", "record_id": "7", "url": "https://proxy.example/7"},
        {"platform": "Search", "status": "linked", "url": format!("https://logs.example/reply-1/{start}/{end}")},
    ]);
    assert_eq!(json!(run.listing.external_evidence), expected);
    let logs = app.ok(GetBatch { id: batch }).await.logs;
    assert_eq!((logs.len(), logs[1].runs[0].url.as_str()), (3, "https://proxy.example/7"));

    app.ok(DeleteProvider { name: "gateway".into() }).await;
    assert_eq!(app.count("provider_observers").await, 0);
    let tracking = app.ok(GetRun { id }).await.tracking.unwrap();
    assert_eq!((tracking.run_id, tracking.observers), (id, Some(saved)));
    assert_eq!(tracking.request_headers["x-trace-id"], id.to_string());
    assert_eq!(json!(tracking.response_headers), json!({"x-request-id": "log/1"}));
}

#[tokio::test]
async fn without_observers_a_run_still_keeps_its_response_and_request_ids() {
    let gateway = LogService::start(|_| answer(([("request-id", "r1")], Json(reply())))).await;
    let run = app_behind(&gateway).await.run_once(chat("Hi"), "gateway:m").await;
    let tracking = run.tracking.unwrap();
    assert_eq!(
        (tracking.response_id.unwrap(), &*tracking.response_headers["request-id"]),
        ("reply-1".into(), "r1")
    );
    assert!(run.listing.external_evidence.is_empty() && tracking.request_headers.is_empty());
}

#[tokio::test]
async fn a_stream_is_read_and_a_judges_call_is_not_taken_for_the_run() {
    let app = TestApp::plain().await;
    app.add_provider("streaming", |settings| settings.protocol = Protocol::Responses).await;
    let observer = json!({"name": "Logs", "headers": {"X-Run": "{run_id}"}, "record_id_pointer": "/id"});
    observe(&app, "streaming", json!([observer])).await.unwrap();
    let experiment = app.import(with(chat("Hi"), "stream", true)).await;
    app.add_scenario(experiment, json!([]), json!([{"type": "llm-rubric", "value": "It greets"}])).await;
    let run = app.runs(&app.replay(on(experiment, "streaming:echo")).await).await.remove(0);
    assert_eq!(run.listing.external_evidence[0].record_id, Some(run.reply.unwrap().id.unwrap()));
    let marked = app.simulator.requests().into_iter().map(|request| request.headers.contains_key("x-run"));
    assert_eq!(Vec::from_iter(marked), [true, false]);
}

#[tokio::test]
async fn a_service_that_keeps_timing_out_is_not_asked_about_the_rest() {
    let (app, service) = (TestApp::plain().await, LogService::start(|_| None).await);
    observe(&app, "sim", json!([looking_up("silent", &service.url)])).await.unwrap();
    let batch = app.replay(Replay { repeats: Some(60), ..Replay::of(app.import(chat("Hi")).await) }).await;
    assert_eq!((batch.job.state, batch.counts.unscored), (JobState::Completed, 60));
    let runs = app.ok(ListRuns { batch: batch.job.id, from: None }).await.runs;
    let errors = runs.iter().map(|run| run.external_evidence[0].error.as_ref().unwrap());
    assert!(errors.filter(|error| error.contains("was not asked")).count() >= 60 - 48);
}

#[tokio::test]
async fn an_error_response_is_linked_too_but_never_with_the_providers_key() {
    let key = "a-key-of-no-known-shape";
    let gateway = LogService::start(move |_| {
        let headers = [("x-request-id", key.to_owned()), ("x-link", format!("https://logs.example/{key}"))];
        answer((StatusCode::BAD_REQUEST, headers, Json(json!({"error": {"message": "No"}, "log": "9"}))))
    })
    .await;
    let app = TestApp::plain().await;
    let settings = ProviderSettings::at(&gateway.url);
    app.ok(CreateProvider { name: "gateway".into(), settings, api_key: Some(secret(key)) }).await;
    let echoing = json!({"name": "Echo", "record_id_header": "x-request-id", "url_header": "x-link"});
    observe(&app, "gateway", json!([{"name": "Body", "record_id_pointer": "/log"}, echoing])).await.unwrap();
    let run = app.run_once(chat("Hi"), "gateway:m").await;
    let statuses = Vec::from_iter(run.listing.external_evidence.iter().map(|evidence| evidence.status));
    assert_eq!((run.listing.state, statuses), (RunState::Error, vec![Available, Unavailable]));
    assert!(!json!(run).to_string().contains(key));
}

#[tokio::test]
async fn a_lookup_decides_and_only_an_empty_answer_is_tried_again() {
    let service = LogService::start(|asked| {
        let (name, run) = asked.target[1..].split_once("?trace=").unwrap();
        let (own, near) =
            (json!({"trace_id": run, "id": "own"}), json!({"trace_id": format!("{run}0"), "id": "near"}));
        match (name, asked.earlier) {
            ("late", 2) => answer(Json(json!({"records": [near, own]}))),
            ("twice", _) => answer(Json(json!({"records": [own, own]}))),
            ("broken", _) => answer(StatusCode::BAD_GATEWAY),
            ("moved", _) => answer(Redirect::temporary("/late")),
            ("silent", _) => None,
            _ => answer(Json(json!({"records": [near]}))),
        }
    })
    .await;
    let cases = [
        ("late", 3, None),
        ("never", 3, Some("after 3 attempts")),
        ("twice", 1, Some("2 records match")),
        ("broken", 1, Some("502")),
        ("moved", 1, Some("redirects are not followed")),
        ("silent", 1, Some("within 5 s")),
    ];
    let gateway = LogService::start(|_| answer(([("x-request-id", "transport")], Json(reply())))).await;
    let app = app_behind(&gateway).await;
    observe(&app, "gateway", json!(cases.map(|(name, ..)| looking_up(name, &service.url)))).await.unwrap();
    let experiment = app.import(chat("Hi")).await;
    app.add_scenario(experiment, json!([]), json!([{"type": "equals", "value": "Hello"}])).await;

    let ran = app.workspace.run(&format!("run {experiment} --provider gateway")).await;
    assert_eq!((ran.code, &ran.json["runs"][0]["state"]), (0, &json!("passed")), "{}", ran.stderr);
    assert_eq!(gateway.asked()[0].headers.get_all("x-trace-id").iter().count(), 1);
    let evidence: Vec<ExternalEvidence> = parse(ran.json["runs"][0]["external_evidence"].clone());
    assert_eq!(evidence.len(), cases.len());
    for ((name, requests, fault), evidence) in cases.into_iter().zip(evidence) {
        let asked = service.asked().into_iter().filter(|asked| asked.target[1..].starts_with(name));
        assert_eq!(asked.count(), requests, "{name}");
        let found = (evidence.status, evidence.record_id.as_deref(), evidence.url.as_deref());
        match fault {
            None => assert_eq!(found, (Available, Some("own"), Some("https://logs.example/records/own"))),
            Some(_) => assert_eq!(found, (Unavailable, None, None), "{name}"),
        }
        assert_has(&evidence.error.unwrap_or_default(), fault.unwrap_or_default());
    }
}

#[tokio::test]
async fn a_silent_log_service_holds_no_slot_and_loses_no_result_to_a_cancel_or_a_kill() {
    for is_killed in [false, true] {
        let (app, service) = (TestApp::plain().await, LogService::start(|_| None).await);
        app.add_provider("narrow", |settings| settings.max_concurrency = Some(1)).await;
        observe(&app, "narrow", json!([looking_up("silent", &service.url)])).await.unwrap();
        let experiment = app.import(chat("Hi")).await;
        let line = format!("run {experiment} --provider narrow --repeats 6 --concurrency 1");
        let mut process = app.workspace.command(&line).spawn().unwrap();
        until(async || service.asked().len() == 6).await;
        let id: JobId = app.ok(ListBatches { experiment, before: None }).await.batches[0].job.id;
        if is_killed {
            process.kill().unwrap();
            Sql::new("UPDATE jobs SET lease_expires_at = 0", Vec::new())
                .execute(&app.context.db)
                .await
                .unwrap();
        } else {
            app.ok(CancelJob { id }).await;
        }
        let batch = app.finished(id).await;
        process.wait().unwrap();
        assert_eq!((batch.counts.unscored, app.simulator.request_count()), (6, 6));
        // The last run's lookup began only after every call had been made.
        let last = app.runs(&batch).await.pop().unwrap().listing.external_evidence.remove(0);
        assert_eq!(last.status, Unavailable);
    }
}

#[tokio::test]
async fn a_lookup_has_its_own_credentials_and_never_a_providers_key() {
    let service = LogService::start(|asked| {
        let run = asked.target.split_once('=').unwrap().1;
        answer(Json(json!({"records": [{"trace_id": run, "id": asked.header("authorization")}]})))
    })
    .await;
    let app = TestApp::plain().await;
    app.add_provider("keyed", |settings| settings.api_key_env = Some("MODEL_KEY".into())).await;
    let observer = |name: &str, variables: &[(&str, &str)]| {
        let mut observer = looking_up(name, &service.url);
        variables.iter().for_each(|(field, variable)| observer["lookup"][field] = json!(variable));
        observer
    };
    let observers = [
        observer("token", &[("token_env", "TOKEN")]),
        observer("basic", &[("source_user_env", "NAME"), ("source_password_env", "WORD")]),
        observer("copy", &[("token_env", "COPY")]),
        observer("unset", &[("token_env", "UNSET_TOKEN")]),
    ];
    let set = run(app.workspace.command("observer set KEYED -"), &json!(observers).to_string()).await;
    assert_eq!(set.code, 0, "{}", set.stderr);
    assert_eq!(app.workspace.run("observer list").await.json[0]["observers"], set.json["observers"]);

    let mut command =
        app.workspace.command(&format!("run {} --provider keyed", app.import(chat("Hi")).await));
    command.envs([("TOKEN", "of/the/logs"), ("NAME", "me"), ("WORD", "pw")]);
    command.env("MODEL_KEY", fake_key()).env("COPY", fake_key());
    let ran = run(command, "").await;
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    let mut sent =
        Vec::from_iter(service.asked().iter().map(|asked| asked.header("authorization").to_owned()));
    sent.sort();
    assert_eq!(sent, ["Basic bWU6cHc=", "Bearer of/the/logs"]);
    let evidence: Vec<ExternalEvidence> = parse(ran.json["runs"][0]["external_evidence"].clone());
    let parts =
        ["it holds a key", "it holds a key", "the key of the provider keyed", "UNSET_TOKEN is not set"];
    for (index, part) in parts.into_iter().enumerate() {
        assert_has(evidence[index].error.as_ref().unwrap(), part);
        assert_eq!(evidence[index].record_id, None);
    }
}

#[tokio::test]
async fn resume_uses_the_present_observers_and_each_run_keeps_its_own() {
    let gateway = LogService::start(|asked| match asked.earlier {
        1 => answer(StatusCode::UNAUTHORIZED),
        _ => answer(Json(reply())),
    })
    .await;
    let app = app_behind(&gateway).await;
    let sending = |value: &str| json!([{"name": "Logs", "headers": {"X-Mark": value}}]);
    observe(&app, "gateway", sending("old")).await.unwrap();
    let replay = on(app.import(chat("Hi")).await, "gateway:m");
    let id = app.replay(Replay { repeats: Some(2), concurrency: Some(1), ..replay }).await.job.id;
    observe(&app, "gateway", sending("new")).await.unwrap();
    app.ok(ResumeJob { id, max_cost_usd: None }).await;
    let runs = app.runs(&app.finished(id).await).await;
    let kept = Vec::from_iter(runs.into_iter().map(|run| json!(run.tracking.unwrap().observers)));
    assert_eq!(kept, [sending("old"), sending("new")]);
    assert_eq!(gateway.asked()[2].header("x-mark"), "new");
}

#[tokio::test]
async fn a_faulty_observer_is_refused_beside_its_field() {
    let app = TestApp::plain().await;
    let good = looking_up("first", "https://logs.example");
    for (field, value, part) in [
        ("name", json!("FIRST"), "has this name"),
        ("headers", json!({"x-trace-id": "{batch_id}"}), "already set to something else"),
        ("headers", json!({"Authorization": "x"}), "authentication header"),
        ("headers", json!({"X-API-Key": "x"}), "authentication header"),
        ("headers", json!({"Content-Length": "1"}), "transport header"),
        ("headers", json!({"Host": "x"}), "transport header"),
        ("headers", json!({"X Y": "x"}), "not a header's name"),
        ("headers", json!({"X": "a\r\nB: c"}), "one line"),
        ("headers", json!({"X": fake_key()}), "holds a credential"),
        ("headers", json!({"X": "{record_id}"}), "not a placeholder here"),
        ("record_id_header", json!("Set-Cookie"), "authentication header"),
        ("url_pointer", json!("url"), "not a JSON Pointer"),
        ("url_template", json!("javascript:{run_id}"), "http or https"),
        ("url_template", json!("https://{run_id}.example/"), "cannot choose the host"),
        ("url_template", json!("https://logs.example/{request_id}"), "nothing gives a value"),
        ("batch_url_template", json!("https://logs.example/?token=1"), "named like a credential"),
        ("lookup.source_base_url", json!("https://me:pw@logs.example"), "cannot hold a user"),
        ("lookup.source_path", json!("https://other.example/"), "no host"),
        ("lookup.match_value", json!("{run_id"), "{{ or }}"),
        ("lookup.source_password_env", json!("WORD"), "needs a user"),
        ("lookup.attempts", json!(0), "from 1 to 5"),
        ("lookup.attempts", json!(6), "from 1 to 5"),
        ("lookup.interval_seconds", json!(5.5), "from 0 to 5"),
    ] {
        let mut bad = with(good.clone(), "name", "second");
        *field.split('.').fold(&mut bad, |parent, key| &mut parent[key]) = value;
        let error = observe(&app, "sim", json!([good, bad])).await.unwrap_err();
        assert_has(&error.message, part);
        assert_eq!(error.field.unwrap(), format!("observers.1.{}", field.replace("password", "user")));
    }
    let first = SetObservers { provider: "sim".into(), revision: 0, observers: vec![parse(good)] };
    app.ok(first.clone()).await;
    assert_eq!(app.call(first).await.unwrap_err().kind, ErrorKind::Conflict);
}
