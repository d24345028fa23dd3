//! Configuring log sources, and importing through them.

use assay_model::{ErrorKind, MAX_BODY_BYTES, operations::prelude::*};
use axum::{
    Json,
    http::StatusCode,
    response::{Html, Redirect},
};
use serde_json::{Value, json};

use crate::{log_service::*, support::*};

fn source(settings: Value) -> SaveLogSource {
    parse(json!({"name": "logs", "settings": settings}))
}

fn by_reference(reference: &str) -> ImportExperiment {
    parse(json!({"reference": reference, "options": {"source": "logs"}}))
}

async fn app_with_source(service: &LogService) -> TestApp {
    let app = TestApp::plain().await;
    app.ok(source(json!({"base_url": format!("{}/api/", service.url), "path": "/records/{ref}"}))).await;
    app
}

#[tokio::test]
async fn a_member_imports_a_record_by_its_id_or_its_url() {
    let service = LogService::start(|_| answer(Json(chat("Hi")))).await;
    let app = app_with_source(&service).await;
    let cookie = app.sign_in_as("member", Role::Member).await;
    for reference in ["a/b ?#天", &format!("{}/other?id=1", service.url)] {
        let response = app.post(&by_reference(reference)).header("cookie", &cookie).send().await.unwrap();
        let experiment: Experiment = response.json().await.unwrap();
        let target = service.asked().pop().unwrap().target;
        assert_has(&experiment.notes[0], &format!("{}{target} through the log source logs", service.url));
        assert_eq!(app.ok(GetSource { id: experiment.id }).await.request, chat("Hi"));
    }
    let asked = service.asked();
    assert_eq!([&asked[0].target, &asked[1].target], ["/api/records/a%2Fb%20%3F%23%E5%A4%A9", "/other?id=1"]);
    assert_eq!((asked[0].header("authorization"), asked[0].header("cookie")), ("", ""));
}

#[tokio::test]
async fn a_sources_mapping_reads_a_file_and_gives_way_to_the_callers() {
    let app = TestApp::plain().await;
    let fields = json!({"model": "/meta/model", "user": "/meta/user"});
    app.ok(source(json!({"mapping": {"request_pointer": "/payload/sent", "fields": fields}}))).await;
    let text = json!({"payload": {"sent": chat("Hi")}, "meta": {"model": "a", "other": "b", "user": "u"}});
    let options = json!({"source": "LOGS", "mapping": {"fields": {"model": "/meta/other"}}});
    let id =
        app.ok(parse::<ImportExperiment>(json!({"text": text.to_string(), "options": options}))).await.id;
    assert_eq!(app.ok(GetSource { id }).await.request, with(with(chat("Hi"), "model", "b"), "user", "u"));
    assert_has(&app.refusal(by_reference("1")).await, "it has no base URL");
}

#[tokio::test]
async fn a_fetch_that_goes_wrong_names_its_cause_and_stores_nothing() {
    let elsewhere = LogService::start(|_| answer(Json(chat("Hi")))).await;
    let moved_to = elsewhere.url.clone();
    let service = LogService::start(move |asked| match asked.target.trim_start_matches("/api/records/") {
        "moved" => answer(Redirect::temporary(&moved_to)),
        "page" => answer(Html("<!doctype html><p>Sign in")),
        "huge" => answer(vec![b' '; MAX_BODY_BYTES + 1]),
        "binary" => answer(vec![0xc3_u8, 0x28]),
        "locked" => answer(StatusCode::UNAUTHORIZED),
        _ => answer(StatusCode::NOT_FOUND),
    })
    .await;
    let app = app_with_source(&service).await;
    for (reference, part) in [
        ("..", "lead out of it"),
        ("../admin", "lead out of it"),
        (" ", "is empty"),
        (&elsewhere.url, "the only origin"),
        (&service.url.replace("http", "ftp"), "http or https"),
        (&service.url.replace("//", "//me:hidden@"), "a user or a password"),
        (&format!("{}/1?api_key=hidden", service.url), "named like a credential"),
    ] {
        let message = app.refusal(by_reference(reference)).await;
        assert!(message.contains(part) && !message.contains("hidden"), "{message}");
    }
    assert_has(&app.refusal(ImportExperiment { text: "{}".into(), ..by_reference("1") }).await, "not both");
    assert_has(&app.refusal(parse::<ImportExperiment>(json!({"reference": "1"}))).await, "name one");
    assert!(service.asked().is_empty());

    for (reference, part) in [
        ("moved", "redirects are not followed"),
        ("page", "is a web page, not JSON"),
        ("huge", "limit of 32 MiB"),
        ("binary", "not UTF-8"),
        ("locked", "401 Unauthorized; check the token"),
        ("gone", "404 Not Found; check the ID"),
    ] {
        assert_has(&app.refusal(by_reference(reference)).await, part);
    }
    assert_eq!((elsewhere.asked().len(), app.count("experiments").await), (0, 0));
}

#[tokio::test]
async fn a_token_that_the_service_quotes_is_neither_stored_nor_shown() {
    let service = LogService::start(|asked| {
        let quoted = chat(asked.header("authorization").trim_start_matches("Bearer "));
        let status = if asked.target == "/good" { StatusCode::OK } else { StatusCode::FORBIDDEN };
        answer((status, quoted.to_string().replace('/', "\\/")))
    })
    .await;
    // A test cannot set a variable in its own process, so one that is always there stands in for a token.
    let (app, token) = (TestApp::plain().await, std::env::var("PATH").unwrap());
    app.ok(source(json!({"base_url": service.url, "path": "{ref}", "credentials": {"token_env": "PATH"}})))
        .await;
    let experiment = app.ok(by_reference("good")).await;
    assert_eq!(service.asked()[0].header("authorization"), format!("Bearer {token}"));
    assert_has(&experiment.notes[1], "credential, which was removed");
    assert_eq!(app.ok(GetSource { id: experiment.id }).await.original, chat("[REDACTED]").to_string());
    assert!(app.refusal(by_reference("bad")).await.ends_with("check the token, or the user and password"));

    app.add_provider("later", |settings| settings.api_key_env = Some("PATH".into())).await;
    assert_has(&app.refusal(by_reference("good")).await, "the key of the provider later");
    assert_eq!(service.asked().len(), 2);
}

#[tokio::test]
async fn bad_settings_are_refused_beside_their_field() {
    let app = TestApp::plain().await;
    app.add_provider("keyed", |settings| settings.api_key_env = Some("MODEL_KEY".into())).await;
    let at_base = |field: &str, value: Value| with(json!({"base_url": "https://logs.example"}), field, value);
    for (settings, field, part) in [
        (json!({}), "base_url", "a base URL, a mapping or both"),
        (json!({"path": "/{ref}"}), "base_url", "needs a base URL"),
        (json!({"base_url": "logs.example"}), "base_url", "must look like"),
        (json!({"base_url": "https://logs.example?token=1"}), "base_url", "cannot hold"),
        (at_base("path", json!("/records")), "path", "needs {ref}"),
        (at_base("path", json!("/{id}")), "path", "use one of: {ref}"),
        (at_base("mapping", json!({"request_pointer": "a"})), "request_pointer", "not a JSON Pointer"),
        (at_base("mapping", json!({"fields": {"model": "a"}})), "fields", "not a JSON Pointer"),
        (at_base("credentials", json!({"token_env": fake_key()})), "token_env", "and not the key"),
        (at_base("credentials", json!({"token_env": "MODEL_KEY"})), "token_env", "the provider keyed"),
        (at_base("credentials", json!({"token_env": "ASSAY_DATABASE_URL"})), "token_env", "own secret"),
        (at_base("credentials", json!({"token_env": "A", "user_env": "B"})), "token_env", "not both"),
        (at_base("credentials", json!({"user_env": "A"})), "password_env", "needs a password"),
    ] {
        let error = app.call(source(settings)).await.unwrap_err();
        assert_has(&error.message, part);
        assert_eq!(error.field.unwrap(), field, "{part}");
    }
    assert_eq!(app.count("log_sources").await, 0);
}

#[tokio::test]
async fn a_write_needs_a_free_name_or_the_latest_revision() {
    let app = TestApp::plain().await;
    let new = source(json!({"base_url": "https://logs.example"}));
    let change = SaveLogSource { revision: Some(app.ok(new.clone()).await.revision), ..new.clone() };
    assert_has(&app.refusal(new).await, "already a log source named logs");
    assert_eq!(app.ok(change.clone()).await.revision, 2);
    assert_eq!(app.call(change).await.unwrap_err().kind, ErrorKind::Conflict);
    assert_has(&app.refusal(DeleteLogSource { name: "other".into() }).await, "the sources are: logs");
}

#[tokio::test]
async fn the_command_line_changes_only_what_its_flags_name() {
    let workspace = Workspace::new().await;
    let flags = "--base-url https://logs.example --path /r/{ref} --field model=/m --field user=/u";
    let added = workspace.run(&format!("source add logs {flags} --token-env UNSET_LOGS_TOKEN")).await;
    assert_eq!(added.id(), "logs");
    assert_has(&added.stderr, "UNSET_LOGS_TOKEN is not set");
    workspace.run("source set logs --path= --field user= --user-env U --password-env P").await.id();
    let expected = json!({
        "base_url": "https://logs.example",
        "mapping": {"fields": {"model": "/m"}},
        "credentials": {"user_env": "U", "password_env": "P"},
    });
    let listed: Vec<LogSource> = parse(workspace.run("source list").await.json);
    assert_eq!(listed[0].settings, parse(expected));
    assert_eq!(workspace.run("source delete logs").await.code, 2);
    assert_eq!(workspace.run("source delete logs --yes").await.code, 0);
    assert_eq!(workspace.run("source list").await.json, json!([]));
}
