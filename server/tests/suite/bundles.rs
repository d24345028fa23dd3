//! Exporting an experiment, and importing it into another workspace.

use std::collections::HashMap;

use assay_core::db::Sql;
use assay_model::{ExperimentId, operations::prelude::*};
use proptest::{
    collection::vec,
    sample::select,
    strategy::{Strategy, ValueTree},
    test_runner::TestRunner,
};
use serde_json::{Value, json};

use crate::support::*;

/// A bundle of the first format version, with a record in every list.
const VERSION_1: &str = include_str!("../fixtures/bundle-1.json");

/// Does step `kind` to an experiment, with `text` wherever users' text goes.
async fn step(app: &TestApp, experiment: ExperimentId, kind: u8, text: &str) {
    let now = app.ok(GetExperiment { id: experiment }).await;
    let reviews = app.ok(GetDiscussion { experiment }).await;
    let note = format!("Note {text}");
    match (kind, now.candidates.last(), reviews.reviews.last()) {
        (1, ..) => {
            let patch = json!([{"op": "replace", "path": "/messages/1/content", "value": note}]);
            app.add_scenario(experiment, patch, json!([{"type": "contains", "value": "Note"}])).await;
        }
        (2, ..) => drop(app.replay(on(experiment, "sim:echo")).await),
        (3, ..) => drop(app.replay(on(experiment, "sim:overloaded")).await),
        (4, Some(candidate), _) => {
            let response = app.ok(diff_of(experiment, candidate, Artifact::Response)).await;
            let prompt = app.ok(diff_of(experiment, candidate, Artifact::Prompt)).await;
            app.ok(draft(
                experiment,
                if response.right.run.is_some() { &response } else { &prompt },
                1,
                &note,
            ))
            .await;
            let thread = reviews.threads.first().map(|thread| thread.id);
            let _ = app.call(CreateDraft { experiment, anchor: None, thread, text: note }).await;
            app.ok(finish(experiment, ReviewKind::RequestChanges, text)).await;
        }
        (5, _, Some(review)) => {
            app.ok(CreateReply {
                experiment,
                review: review.id,
                comment_index: Some(0),
                text: note,
                by_agent: true,
            })
            .await;
            app.ok(ResolveThread { id: reviews.threads[0].id, resolved: true }).await;
        }
        (6, _, Some(review)) => {
            app.ok(DispatchReview { experiment, review: review.id, max_cost_usd: None }).await;
            until(async || !app.ok(GetActivity { experiment }).await.is_busy).await;
        }
        (7, Some(candidate), _) => app.ok(DeleteCandidate { id: candidate.id }).await,
        _ => {
            let patch = json!([{"op": "replace", "path": "/messages/0/content", "value": note}]);
            let groups = parse(json!([{"requirement": "Tone", "edits": [0], "rationale": text}]));
            app.ok(CreateCandidate { groups, rationale: note, ..candidate(experiment, patch) }).await;
        }
    }
}

async fn with_agent() -> TestApp {
    let app = TestApp::start(json!({"rules": [{"model": "overloaded", "status": 400}]})).await;
    app.set_prices("sim:echo", "0.123456", "7", Some(500)).await;
    assert_eq!(app.workspace.run("agent configure --backend command -- echo agent-argument").await.code, 0);
    let observers = json!([{"name": "Logs", "headers": {"X-Trace": "{run_id}"}, "record_id_header": "x-request-id",
        "url_template": "https://logs.example.invalid/{record_id}"}]);
    app.ok(parse::<SetObservers>(json!({"provider": "sim", "revision": 0, "observers": observers}))).await;
    app
}

/// All that the operations show of an experiment, with its own IDs numbered in order of appearance.
async fn everything(app: &TestApp, experiment: ExperimentId) -> String {
    let heading = Experiment { provenance: Vec::new(), ..app.ok(GetExperiment { id: experiment }).await };
    let discussion = app.ok(GetDiscussion { experiment }).await;
    let mut seen = vec![json!(heading), json!(app.ok(GetSource { id: experiment }).await), json!(discussion)];
    let mut verbatim = Vec::new();
    for batch in app.ok(ListBatches { experiment, before: None }).await.batches {
        for mut run in app.runs(&batch).await {
            // These hold the IDs that the run had when it was sent.
            verbatim.push(json!([run.tracking.take(), run.listing.external_evidence]));
            seen.push(json!(run));
        }
        seen.push(json!(batch));
    }
    for candidate in &heading.candidates {
        for artifact in [Artifact::Prompt, Artifact::Response, Artifact::Checks] {
            seen.push(json!(app.ok(diff_of(experiment, candidate, artifact)).await));
        }
    }
    for dispatch in discussion.reviews.iter().flat_map(|review| &review.dispatches) {
        seen.push(json!(app.ok(GetDispatchOutput { id: dispatch.job.id, from: 0 }).await));
    }
    let (text, mut numbers) = (json!(seen).to_string(), HashMap::new());
    let pieces = text.split('"').map(|piece| match piece.parse::<ExperimentId>() {
        Ok(id) => {
            let next = numbers.len();
            numbers.entry(id).or_insert(next).to_string()
        }
        Err(_) => piece.to_owned(),
    });
    let numbered =
        pieces.collect::<Vec<_>>().join("\"").replace("\"is_imported\":true", "\"is_imported\":false");
    format!("{numbered}{}", json!(verbatim))
}

async fn export(app: &TestApp, experiment: ExperimentId) -> Export {
    app.ok(ExportBundle { experiment }).await
}

#[tokio::test]
async fn export_then_import_is_lossless() {
    let (here, there) = (with_agent().await, TestApp::plain().await);
    let pieces = ["a", " ", "\n", "\r\n", "\0", "\u{fdd0}", "\"", "\\", "请", "👩‍🔬", "<b>", "```", "=1+1"];
    let text = || vec(select(pieces.to_vec()), 0..6).prop_map(|pieces| pieces.concat());
    let histories = (text(), vec((0..8_u8, text()), 0..12));
    let mut runner = TestRunner::deterministic();
    for _ in 0..16 {
        let (question, steps) = histories.new_tree(&mut runner).unwrap().current();
        let odd = format!(
            r#"{{"z": 1.10, "a": 12345678901234567890123, "deep": {}{}}}"#,
            "[".repeat(100),
            "]".repeat(100)
        );
        let request =
            with(chat(&format!("Hi {question}")), "metadata", serde_json::from_str::<Value>(&odd).unwrap());
        let response = json!({"choices": [{"message": {"role": "assistant", "content": question}}]});
        let imported =
            ImportExperiment { response: Some(response.to_string()), ..import(&request.to_string()) };
        let original = here.ok(imported).await.id;
        for (kind, text) in &steps {
            step(&here, original, *kind, text).await;
        }
        let expected = everything(&here, original).await;

        let copy = there.ok(ImportBundle { text: export(&here, original).await.text }).await.id;
        assert_eq!(everything(&there, copy).await, expected, "{steps:?}");
        let back = here.ok(ImportBundle { text: export(&there, copy).await.text }).await;
        assert_eq!(everything(&here, back.id).await, expected, "{steps:?}");
        assert_eq!(Vec::from_iter(back.provenance.iter().map(|trip| trip.experiment)), [original, copy]);
    }
    assert_eq!(there.count("calls").await, 0);
}

#[tokio::test]
async fn a_bundle_carries_every_column_but_those_that_belong_to_one_workspace() {
    const LOCAL: &str = "experiment_id search_text has_response discussion_revision lease_holder lease_expires_at \
        is_imported owner process_id process_started_at";
    const SELDOM_SET: &str = "next_rubric first_token_ms message allowance_id admin_only";
    let app = with_agent().await;
    let experiment =
        app.ok(ImportExperiment { response: Some("{}".into()), ..import(&chat("Hi").to_string()) }).await.id;
    for kind in 0..7 {
        step(&app, experiment, kind, "text").await;
    }
    let text = export(&app, experiment).await.text;
    let columns = match app.workspace.database_url {
        None => "SELECT name FROM pragma_table_info($1)",
        Some(_) => {
            "SELECT CAST(column_name AS TEXT) AS name FROM information_schema.columns
             WHERE table_schema = 'public' AND table_name = $1"
        }
    };
    for (list, records) in serde_json::from_str::<Value>(&text).unwrap().as_object().unwrap().iter().skip(5) {
        let table = if records.is_array() { list.clone() } else { format!("{list}s") };
        let query = Sql::new(columns, vec![assay_core::db::ToSql::to_sql(&table)]);
        let names = query.all(&app.context.db, |row| row.get::<String>("name")).await.unwrap();
        assert!(!names.is_empty(), "{table}");
        for name in
            names.iter().filter(|name| !LOCAL.split(' ').chain(SELDOM_SET.split(' ')).any(|one| one == *name))
        {
            assert!(records.to_string().contains(&format!("\"{name}\":")), "{table}.{name}");
        }
    }
    assert!(!text.contains(&app.simulator.base_url()) && !text.contains("/echo"));
}

#[tokio::test]
async fn a_first_version_bundle_imports_however_it_was_saved_and_brings_nothing_to_run() {
    let app = TestApp::plain().await;
    let mut stopped: Value = serde_json::from_str(VERSION_1).unwrap();
    stopped["jobs"][0]["done"] = 0.into();
    app.workspace.write("bundle.json", format!("\u{feff}{stopped:#}").replace('\n', "\r\n"));
    let experiment = app.workspace.run("import-bundle bundle.json").await.id().parse().unwrap();

    let discussion = app.ok(GetDiscussion { experiment }).await;
    let candidate = &app.ok(GetExperiment { id: experiment }).await.candidates[0];
    let shown = app.ok(diff_of(experiment, candidate, Artifact::Response)).await;
    assert!(discussion.threads[0].snapshot.is_on(&shown));
    assert!(!VERSION_1.contains(&candidate.id.to_string()));
    let id = app.ok(ListBatches { experiment, before: None }).await.batches[1].job.id;
    assert_has(&app.refusal(ResumeJob { id, max_cost_usd: None }).await, "came in a bundle");
    assert_eq!((app.ok(GetAgent {}).await.name, app.count("provider_observers").await), (None, 0));
}

#[tokio::test]
async fn a_bad_bundle_names_its_fault_and_stores_nothing() {
    let app = TestApp::plain().await;
    let good: Value = serde_json::from_str(VERSION_1).unwrap();
    let unknown = json!("01900000-0000-7000-8000-000000000000");
    for (pointer, value, cause) in [
        ("/version", json!(2), "upgrade Assay"),
        ("/format", json!("other"), "not an Assay bundle"),
        ("/source/request", json!([]), "neither `messages` nor `input`"),
        ("/source/request", json!({}), "neither `messages` nor `input`"),
        ("/run_outputs/0/checks", json!([]), "its check results say otherwise"),
        ("/candidates/0/patch/0/path", json!("/nowhere"), "candidates[0]: operation 1"),
        ("/candidates/0/patch/0/value", json!(fake_key()), "carries a credential"),
        ("/candidates/0/edit_groups/0/edits", json!([4]), "there is no edit 4"),
        ("/scenarios/0/checks/0/type", json!("guess"), "scenarios[0]"),
        ("/jobs/0/state", json!("running"), "jobs[0]: it is still running"),
        ("/jobs/0/total", json!(9), "its job says 9"),
        ("/run_requests/0/body", json!("{}"), "does not match its hash"),
        ("/runs/1/id", good["runs"][0]["id"].clone(), "runs[1]: it repeats an earlier one"),
        ("/runs/1/candidate_id", unknown.clone(), "runs[1]: its candidate"),
        ("/runs/0/cost", json!(-1), "not valid"),
        ("/runs/0/external_evidence/0/url", json!("javascript:alert(1)"), "external log"),
        ("/run_outputs/0/reply", json!(null), "has no reply"),
        ("/run_outputs/0/checks", json!(7), "runs[0]: checks"),
        ("/comments/0/thread_id", unknown.clone(), "threads[0]: it has no comment"),
        ("/replies/0/comment_index", json!(5), "its comment is not in the bundle"),
        ("/dispatch_output/0/dispatch_id", unknown, "dispatch_output[0]: its dispatch"),
    ] {
        let mut bad = good.clone();
        *bad.pointer_mut(pointer).unwrap() = value;
        assert_has(&app.refusal(ImportBundle { text: bad.to_string() }).await, cause);
    }
    let with_provider = with(good.clone(), "providers", json!([])).to_string();
    assert_has(&app.refusal(ImportBundle { text: with_provider }).await, "unknown field `providers`");
    assert_has(&app.refusal(ImportBundle { text: VERSION_1[..900].into() }).await, "cut short");
    assert_has(&app.refusal(ImportBundle { text: chat("Hi").to_string() }).await, "`assay import`");
    assert_eq!(app.count("experiments").await + app.count("jobs").await, 0);
}

#[tokio::test]
async fn export_warns_of_a_secret_without_repeating_it() {
    let app = TestApp::start(json!({"rules": [{"text": format!("Use:\n{}", fake_key())}]})).await;
    let experiment = app.import(chat("Hi")).await;
    let export = async || app.workspace.run(&format!("export {experiment} --out bundle.json")).await;
    assert_eq!(export().await.json["warnings"], json!([]));
    app.replay(on(experiment, "sim:echo")).await;
    let ran = export().await;
    assert_has(&ran.stderr, "warning: There may be a secret in runs' responses");
    assert!(ran.code == 0 && !ran.stderr.contains(&fake_key()));

    let guessed = app.import(chat("db_password = \"q7Rz2Lp9Xv4Tn8Kw\"")).await;
    assert_has(&app.ok(CheckExport { experiment: guessed }).await.warnings[0], "possible secret");
}
