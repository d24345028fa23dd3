//! Other tools' files, from the upload and the command line to the store and the diffs.

use assay_core::db::Sql;
use assay_model::operations::prelude::*;
use serde_json::{Value, json};

use crate::{experiments::changed_lines, support::*};

/// Only its place says that this is a credential.
const SECRET: &str = "opensesame0451plain";

fn completion() -> Value {
    json!({"choices": [{"message": {"role": "assistant", "content": "It shipped."}, "finish_reason": "stop"}]})
}

fn batch_line(id: &str) -> Value {
    json!({"custom_id": id, "method": "POST", "url": "/v1/chat/completions", "body": chat(&format!("Ask {id}"))})
}

/// One call in each format, with a credential wherever that format can hold one.
fn samples() -> Vec<(ImportFormat, String)> {
    let request = with(chat("Hi"), "api_key", SECRET);
    let (messages, said) = (&request["messages"], &completion()["choices"][0]["message"]);
    let url = format!("https://me:{SECRET}@a.invalid/v1/chat/completions?code={SECRET}&{SECRET}#{SECRET}");
    let headers = json!({"Authorization": format!("Bearer {SECRET}"), "x-bf-vk": SECRET, "Cookie": SECRET});
    let pairs = json!([{"name": "x-session", "value": SECRET}, {"name": "Set-Cookie", "value": SECRET}]);
    let har = json!({"log": {"entries": [
        {"startedDateTime": "", "request": {"url": "https://a.invalid/login", "postData": {"text": SECRET}}},
        {
            "startedDateTime": "", "_initiator": {"url": url},
            "request": {"method": "POST", "url": url, "headers": pairs, "cookies": pairs, "queryString": pairs, "postData": {"text": request.to_string()}},
            "response": {"status": 200, "headers": pairs, "redirectURL": url, "content": {"text": with(completion(), "access_token", SECRET).to_string()}},
        },
    ]}});
    let output = json!({"custom_id": "a", "response": {"headers": headers, "body": completion()}});
    let logged = with(request.clone(), "extra_headers", headers.clone());
    let langfuse = json!({"type": "GENERATION", "input": logged.to_string(), "output": said, "metadata": json!({"headers": headers}).to_string()});
    let cell = |value: &Value| format!("\"{}\"", value.to_string().replace('"', "\"\""));
    let litellm = json!({"api_key": SECRET, "standard_logging_object": {
        "call_type": "acompletion", "startTime": 1, "model": "echo", "messages": messages, "response": completion(),
        "api_base": format!("https://a.invalid/?key={SECRET}"), "model_parameters": {"extra_headers": headers},
        "metadata": {"user_api_key_hash": SECRET, "requester_custom_headers": headers},
    }});
    let bifrost = json!({"logs": [{
        "model": "echo", "input_history": messages, "output_message": said, "raw_request": request.to_string(),
        "virtual_key": {"value": SECRET}, "selected_key": {"value": {"value": SECRET}},
    }]});
    let attributes = [
        ("gen_ai.request.model", "echo".to_owned()),
        ("gen_ai.input.messages", messages.to_string()),
        ("gen_ai.output.messages", json!([said]).to_string()),
        ("gen_ai.headers", format!("{{'x-team-token': '{SECRET}'}}")),
        ("llm.invocation_parameters", json!({"api_key": SECRET}).to_string()),
        ("http.request.header.x-team-token", SECRET.to_owned()),
        ("url.full", format!("https://a.invalid/?key={SECRET}")),
    ];
    let attributes = attributes.map(|(key, text)| json!({"key": key, "value": {"stringValue": text}}));
    let spans =
        json!({"resourceSpans": [{"scopeSpans": [{"spans": [{"spanId": "1", "attributes": attributes}]}]}]});
    let curl = format!(
        "KEY={SECRET} curl -u me:{SECRET} -sb s={SECRET} -x http://me:{SECRET}@proxy.invalid '{url}' \\\n\
         --oauth2-bearer {SECRET} -H 'x-session: {SECRET}' -d '{request}' # {SECRET}"
    );
    vec![
        (ImportFormat::Curl, curl),
        (ImportFormat::Har, har.to_string()),
        (ImportFormat::Batch, format!("{}\n{output}", with(batch_line("a"), "body", request.clone()))),
        (ImportFormat::Langfuse, langfuse.to_string()),
        (
            ImportFormat::Langfuse,
            format!(
                "Type;Input;Output;Metadata\nGENERATION;{};It shipped.;{}",
                cell(&logged),
                cell(&json!({"cookie": SECRET}))
            ),
        ),
        (ImportFormat::LiteLlm, litellm.to_string()),
        (ImportFormat::Bifrost, bifrost.to_string()),
        (ImportFormat::OpenTelemetry, spans.to_string()),
    ]
}

#[tokio::test]
async fn every_format_replays_shows_its_response_and_stores_no_credential() {
    let app = TestApp::plain().await;
    for (format, text) in samples() {
        let listed = app.ok(ListImportEntries::from(import(&text))).await;
        assert_eq!((listed.total, listed.entries[0].title.as_str()), (1, "Hi"), "{listed:?}");
        let options = ImportOptions { format: Some(format), ..ImportOptions::default() };
        let chosen = app.ok(ImportExperiment { options, ..import(&text) }).await;
        let experiment = app.ok(import(&text)).await;
        assert_eq!((experiment.format, &experiment.notes), (format, &chosen.notes));
        let id = experiment.id;
        let diff = async |artifact| {
            changed_lines(
                &app.ok(parse::<GetDiff>(json!({"experiment": id, "artifact": artifact}))).await.diff,
            )
        };
        if format != ImportFormat::Curl {
            assert_eq!(diff("response").await.0, ["It shipped."], "{format}");
        }
        // The request differs from its source only by the credentials that it lost.
        let (removed, added) = diff("source").await;
        assert!(added.is_empty() && removed.len() < 8, "{format}: {removed:?} {added:?}");

        let source = app.ok(GetSource { id }).await;
        assert_eq!(source.request, chat("Hi"), "{format}");
        let everything = json!([listed, experiment, source]).to_string();
        assert!(!everything.contains(SECRET), "{everything}");
        assert_eq!(app.runs(&app.replay(Replay::of(id)).await).await[0].reply.as_ref().unwrap().text(), "Hi");
    }
    if app.workspace.database_url.is_some() {
        let rows =
            "SELECT COUNT(*) AS n FROM experiments e, sources s WHERE e::text || s::text LIKE '%opensesame%'";
        let found: u32 = Sql::new(rows, Vec::new()).one(&app.context.db, |row| row.get("n")).await.unwrap();
        return assert_eq!(found, 0);
    }
    // Closing a database file here would release this process's locks on it, so another process reads them.
    let mut grep = std::process::Command::new("grep");
    let search =
        grep.args(["-r", "-a", "-h", "-o", "-e", SECRET, "-e", "Be brief"]).arg(app.workspace.path());
    let found = String::from_utf8(search.output().unwrap().stdout).unwrap();
    assert!(found.contains("Be brief") && !found.contains(SECRET));
}

#[tokio::test]
async fn the_source_diff_of_a_rebuilt_request_shows_what_was_repaired() {
    let app = TestApp::plain().await;
    let row = json!({"type": "GENERATION", "latency": 2, "model": "echo", "modelParameters": {"topP": "0.5"}, "input": chat("Hi")["messages"].to_string()});
    let experiment = app.import(row).await;
    let source = app.ok(parse::<GetDiff>(json!({"experiment": experiment, "artifact": "source"}))).await;
    assert_eq!(
        changed_lines(&source.diff),
        (vec![r#""topP": "0.5""#.to_owned()], vec![r#""top_p": 0.5"#.to_owned()])
    );
}

#[tokio::test]
async fn the_command_line_lists_a_file_and_imports_the_chosen_entry() {
    let workspace = Workspace::new().await;
    workspace.write("in.jsonl", ["a", "b", "c"].map(|id| batch_line(id).to_string()).join("\r\n"));
    workspace.write("out.jsonl", json!({"custom_id": "b", "response": {"body": completion()}}).to_string());
    for (line, cause) in [
        ("import in.jsonl", "holds 3 requests"),
        ("import in.jsonl --entry z", "no entry `z`"),
        ("import in.jsonl --format har", "not in the format HAR"),
        ("import out.jsonl", "import the batch's input file"),
        ("import https://a.invalid/1", "--source"),
        ("import record-1 --ref", "--source"),
    ] {
        let ran = workspace.run(line).await;
        assert_eq!(ran.code, 2, "{line}");
        assert_has(&ran.stderr, cause);
    }
    let listed = workspace.run("import in.jsonl --response out.jsonl --list --offset 1 --limit 1").await;
    assert_eq!(
        (&listed.json["entries"][0]["id"], &listed.json["entries"][0]["has_response"]),
        (&json!("b"), &json!(true))
    );
    assert_has(&listed.stderr, "1 more");
    let stored =
        assay_model::Operation::dispatch(ListExperiments::default(), &workspace.open().await.unwrap()).await;
    assert_eq!(stored.unwrap().experiments, []);

    let imported = workspace.run("import in.jsonl --response out.jsonl --entry b").await.json;
    assert_eq!((&imported["title"], &imported["has_historical_response"]), (&json!("Ask b"), &json!(true)));
}

#[tokio::test]
async fn an_upload_is_listed_with_a_search_and_stores_nothing() {
    let app = TestApp::plain().await;
    let file = json!([batch_line("first"), batch_line("second")]);
    let body = format!("--x\r\nContent-Disposition: form-data; name=\"file\"\r\n\r\n{file}\r\n--x--\r\n");
    let upload = async |path: &str| {
        let request = app.request("POST", path).bearer_auth(&app.admin_key).body(body.clone());
        let response =
            request.header("content-type", "multipart/form-data; boundary=x").send().await.unwrap();
        response.json::<Value>().await.unwrap()
    };
    let found = upload("/upload/entries?search=SECOND").await;
    assert_eq!([&found["total"], &found["matching"], &found["entries"][0]["number"]], [2, 1, 2]);
    assert_eq!(upload("/upload/entries?limit=many").await["kind"], "invalid");
    assert_eq!(upload("/upload/experiment").await["field"], "entry");
    assert_eq!((app.count("experiments").await, app.count("sources").await), (0, 0));
}

#[tokio::test]
async fn an_argument_is_fetched_from_a_source_unless_it_names_a_file() {
    let record = |question: &str| json!({"sent": chat(question)}).to_string();
    let logs = axum::Router::new().fallback(async move |uri: axum::http::Uri| record(uri.path()));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base_url = format!("http://{}", listener.local_addr().unwrap());
    let serve = tokio::runtime::Handle::current().spawn(axum::serve(listener, logs).into_future());
    let _logs = tokio_util::task::AbortOnDropHandle::new(serve);
    let app = TestApp::plain().await;
    let mapping = json!({"request_pointer": "/sent"});
    let fetching = json!({"base_url": base_url, "path": "/records/{ref}", "mapping": mapping});
    for (name, settings) in [("logs", fetching), ("files", json!({"mapping": mapping}))] {
        app.ok(parse::<SaveLogSource>(json!({"name": name, "settings": settings}))).await;
    }
    app.workspace.write("local", record("From the file"));
    for (arguments, title) in [
        ("r7 --source logs", "/records/r7"),
        (&format!("{base_url}/other/8 --source logs"), "/other/8"),
        ("local --source logs", "From the file"),
        ("local --source logs --ref", "/records/local"),
    ] {
        let ran = app.workspace.run(&format!("import {arguments}")).await;
        assert_eq!(ran.json["title"], title, "{}", ran.stderr);
    }
    let listed = app.workspace.run("import r7 --source logs --list").await;
    assert_eq!(listed.json["entries"][0]["title"], "/records/r7");
    assert_has(&app.workspace.run("import r7 --source files").await.stderr, "cannot read r7");
    assert_has(&app.workspace.run("import r7 --source absent").await.stderr, "absent");
}
