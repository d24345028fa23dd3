//! Importing, changing, comparing and deleting.

use assay_model::{
    diff::{Block, Diff},
    operations::prelude::*,
};
use serde_json::json;

use crate::support::*;

/// The removed lines, and the added ones.
pub fn changed_lines(diff: &Diff) -> (Vec<String>, Vec<String>) {
    let hunks =
        diff.blocks.iter().filter_map(|block| if let Block::Hunk(hunk) = block { Some(hunk) } else { None });
    let rows = hunks.flat_map(|hunk| &hunk.rows).filter(|row| row.changed);
    (
        rows.clone().flat_map(|row| &row.left).map(|line| line.text()).collect(),
        rows.flat_map(|row| &row.right).map(|line| line.text()).collect(),
    )
}

#[tokio::test]
async fn key_order_unknown_fields_and_exact_numbers_reach_the_provider() {
    let app = TestApp::plain().await;
    let text = r#"{"zeta":1.10,"model":"echo","seed":12345678901234567890123,"messages":[{"content":"a\u0000b","role":"user"}],"alpha":{"b":1e-7,"a":null}}"#;
    let id = app.ok(import(text)).await.id;
    let source = app.ok(GetSource { id }).await;
    assert_eq!((source.original.as_str(), source.request.to_string().as_str()), (text, text));

    let run = app.runs(&app.replay(Replay::of(id)).await).await.remove(0);
    assert_eq!(app.simulator.requests()[0].body, text);
    assert_eq!(run.request_hash, assay_core::support::sha256(text));
    assert_eq!(run.reply.unwrap().text(), "a\0b");
}

#[tokio::test]
async fn bad_input_names_its_cause_and_leaves_nothing_behind() {
    let app = TestApp::plain().await;
    assert_has(&app.refusal(import("{\n  \"model\": ,\n}")).await, "line 2 column 12");
    let good = import(&chat("Hi").to_string());
    assert_has(
        &app.refusal(ImportExperiment { response: Some("{oops".into()), ..good.clone() }).await,
        "line 1",
    );
    let options = parse(json!({"format": "log", "mapping": {"request_pointer": "/payload/request"}}));
    assert_has(&app.refusal(ImportExperiment { options, ..good }).await, "/payload");
    assert_has(&app.refusal(import(&"[".repeat(200))).await, "128");
    assert_eq!((app.count("experiments").await, app.count("sources").await), (0, 0));
}

#[tokio::test]
async fn a_patch_that_fails_does_nothing_or_carries_a_credential_is_refused() {
    let app = TestApp::plain().await;
    let id = app.import(chat("Hi")).await;
    let key = fake_key();
    for (operation, part) in [
        (json!({"op": "replace", "path": "/messages/7/content", "value": "x"}), "/messages/7/content"),
        (
            json!({"op": "replace-text", "path": "/messages/0/content", "find": "absent", "replace": "x"}),
            "replace-text",
        ),
        (json!({"op": "test", "path": "/model", "value": "echo"}), "changes nothing"),
        (json!({"op": "replace", "path": "/model", "value": "other"}), "each replay names its model"),
        (
            json!({"op": "replace", "path": "/messages/0/content", "value": format!("Use {key}")}),
            "credential",
        ),
    ] {
        let message = app.refusal(candidate(id, json!([operation]))).await;
        assert_has(&message, part);
        assert!(!message.contains(&key));
    }
    let edits = vec![FieldEdit { key: "/messages/0/content".into(), text: format!("Use {key}") }];
    assert_has(&app.refusal(CreateCandidate { edits, ..candidate(id, json!([])) }).await, "credential");
    assert_eq!(app.count("candidates").await, 0);
}

#[tokio::test]
async fn edited_text_becomes_an_anchored_patch_from_the_fixed_source() {
    let app = TestApp::plain().await;
    let mut request = chat("Hi");
    let prompt = "You answer customers of a shop.\nBe brief and polite at all times.\nNever promise a refund to anyone.";
    request["messages"][0]["content"] = prompt.into();
    let experiment = app.import(request).await;
    let first = app.add_candidate(experiment, be_kind()).await;
    assert_eq!(first.rationale_html, "<p><strong>Why</strong></p>\n");

    let field = app.ok(GetEditableFields { experiment, patch: first.patch.clone() }).await.remove(0);
    let edits = vec![FieldEdit { key: field.key, text: field.text.replace("refund", "discount") }];
    let second = app.ok(CreateCandidate { edits, ..candidate(experiment, json!(first.patch)) }).await;
    assert!(second.patch.iter().all(|operation| operation["op"] == "replace-text"), "{:?}", second.patch);

    let comparison =
        app.ok(parse::<GetDiff>(json!({"experiment": experiment, "candidate": second.id}))).await;
    assert_eq!(
        changed_lines(&comparison.diff).1,
        ["Be kind and polite at all times.", "Never promise a discount to anyone."]
    );
}

#[tokio::test]
async fn each_artifact_shows_its_own_change() {
    let app =
        TestApp::start(json!({"rules": [{"contains": ["Be kind"], "text": "Gladly"}, {"text": "No"}]})).await;
    let capture = json!({"request": chat("Hi"), "note": "kept apart"});
    let experiment = app.import(capture).await;
    let candidate = app.add_candidate(experiment, be_kind()).await.id;
    let patch = json!([{"op": "replace", "path": "/messages/1/content", "value": "Help"}]);
    let scenario =
        app.add_scenario(experiment, patch, json!([{"type": "icontains", "value": "glad"}])).await.id;
    let diff = async |artifact: &str| {
        app.ok(parse::<GetDiff>(json!({"experiment": experiment, "candidate": candidate, "scenario": scenario, "artifact": artifact}))).await
    };
    assert!(diff("response").await.right.missing.is_some());
    app.replay(Replay::of(experiment)).await;

    for (artifact, added) in
        [("prompt", "Be kind."), ("input", "Help"), ("request", "Be kind.|Help"), ("response", "Gladly")]
    {
        assert_eq!(changed_lines(&diff(artifact).await.diff).1.join("|"), added);
    }
    let (removed, added) = changed_lines(&diff("checks").await.diff);
    assert!(removed[0].starts_with("Failed") && added[0].starts_with("Passed"));
    let source = diff("source").await;
    assert_eq!(
        (source.left.label.as_str(), source.diff.added, source.diff.removed),
        ("Imported document, at /request", 0, 0)
    );
}

#[tokio::test]
async fn the_source_diff_shows_what_a_logs_overrides_changed() {
    let app = TestApp::plain().await;
    let experiment = app.import(json!({"params": chat("Hi"), "model": "override"})).await;
    let source = app.ok(parse::<GetDiff>(json!({"experiment": experiment, "artifact": "source"}))).await;
    assert_eq!(
        changed_lines(&source.diff),
        (vec![r#""model": "echo""#.to_owned()], vec![r#""model": "override""#.to_owned()])
    );
}

#[tokio::test]
async fn a_missing_reply_says_why_and_a_mistyped_judge_is_refused_on_saving() {
    let app = TestApp::start(json!({"rules": [{"status": 400, "message": "too long"}]})).await;
    let experiment = app.import(chat("Hi")).await;
    app.replay(Replay::of(experiment)).await;
    let response = app.ok(parse::<GetDiff>(json!({"experiment": experiment, "artifact": "response"}))).await;
    assert_eq!(response.right.missing.unwrap(), "No reply: too long");

    let checks = json!([{"type": "llm-rubric", "value": "Is polite", "provider": "nobody:x"}]);
    let scenario =
        parse::<CreateScenario>(json!({"experiment": experiment, "label": "Judged", "checks": checks}));
    assert_has(&app.refusal(scenario).await, "check 1 (llm-rubric): the judge's provider nobody");
}

#[tokio::test]
async fn the_historical_response_stands_in_until_the_baseline_has_run() {
    let app = TestApp::plain().await;
    let response = json!({"choices": [{"message": {"role": "assistant", "content": "Earlier"}, "finish_reason": "stop"}]});
    let experiment = app
        .ok(ImportExperiment { response: Some(response.to_string()), ..import(&chat("Hi").to_string()) })
        .await
        .id;
    let comparison =
        app.ok(parse::<GetDiff>(json!({"experiment": experiment, "artifact": "response"}))).await;
    assert_eq!(comparison.left.label, "Historical response");
    assert_eq!(changed_lines(&comparison.diff).0, ["Earlier"]);
}

#[tokio::test]
async fn the_list_pages_and_searches_literally_in_any_case() {
    let app = TestApp::plain().await;
    let special = app.import(chat("Ärger: 100% sure")).await;
    for number in 0..51 {
        app.import(chat(&format!("Question {number}"))).await;
    }
    let first = app.ok(ListExperiments::default()).await;
    let second = app.ok(ListExperiments { search: None, before: first.next }).await;
    assert_eq!((first.experiments.len(), second.experiments.len(), second.next), (50, 2, None));

    let search = async |text: &str| {
        app.ok(ListExperiments { search: Some(text.into()), before: None }).await.experiments
    };
    for text in ["ärger", "%", &special.to_string()] {
        assert_eq!(search(text).await.iter().map(|found| found.id).collect::<Vec<_>>(), [special], "{text}");
    }
    let rename = RenameExperiment { id: special, revision: 1, title: "Calm".into() };
    app.ok(rename.clone()).await;
    assert_has(&app.refusal(rename).await, "has changed");
    assert_eq!((search("calm").await.len(), search("ärger").await.len()), (1, 0));
}

#[tokio::test]
async fn deleting_takes_the_runs_and_their_text_but_not_the_ledger() {
    let app = TestApp::plain().await;
    let id = app.import(chat("Hi")).await;
    let candidate = app.add_candidate(id, be_kind()).await.id;
    let both = app.replay(Replay::of(id)).await.job.id;
    app.replay(Replay { skip_baseline: true, ..Replay::of(id) }).await;
    assert_eq!(app.ok(ListExperiments::default()).await.experiments[0].runs, 3);

    app.ok(DeleteCandidate { id: candidate }).await;
    let batches = app.ok(ListBatches { experiment: id, before: None }).await.batches;
    assert_eq!(
        batches.iter().map(|batch| (batch.job.id, batch.job.done, batch.job.total)).collect::<Vec<_>>(),
        [(both, 1, 1)]
    );
    assert_eq!(app.count("run_requests").await, 1);

    app.ok(DeleteExperiment { id }).await;
    for table in ["sources", "jobs", "batches", "runs", "run_requests", "run_outputs"] {
        assert_eq!(app.count(table).await, 0, "{table}");
    }
    assert_eq!(app.usage().await.calls, 3);
}

#[tokio::test]
async fn the_demo_starts_untested_and_runs_only_on_the_simulator() {
    let app = TestApp::plain().await;
    let demo = app.ok(LoadDemo {}).await;
    assert!(demo.synthetic && demo.summaries.is_empty());
    assert_has(&app.refusal(StartReplay(on(demo.id, "sim:echo"))).await, "only against the simulator");
    assert_has(
        &app.refusal(StartReplay(on(app.import(chat("Hi")).await, "simulator:demo"))).await,
        "only the demo",
    );

    assert!(app.replay(Replay::of(demo.id)).await.simulated);
    let summaries = app.ok(GetExperiment { id: demo.id }).await.summaries;
    let passed = |id: Option<_>| {
        summaries.iter().filter(|one| one.candidate.id() == id).map(|one| one.counts.passed).sum::<u32>()
    };
    assert_eq!([None, Some(demo.candidates[0].id), Some(demo.candidates[1].id)].map(passed), [1, 2, 3]);
    assert_eq!((app.simulator.request_count(), app.usage().await.calls), (0, 0));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn every_page_arrives_whole_on_an_idle_or_a_busy_server() {
    let app = TestApp::plain().await;
    let experiment = app.import(chat("An echoed question")).await;
    app.add_candidate(experiment, be_kind()).await;
    app.replay(Replay::of(experiment)).await;
    let render_many = async || {
        for _ in 0..100 {
            // The limit only turns a page that never arrives into a failure.
            let request = app
                .request("GET", &format!("/experiments/{experiment}"))
                .timeout(std::time::Duration::from_secs(120));
            let page = request.bearer_auth(&app.admin_key).send().await.unwrap().text().await.unwrap();
            assert_has(&page, "aria-label=\"Response diff\"");
        }
    };
    render_many().await;
    futures::future::join_all((0..3).map(|_| render_many())).await;
}
