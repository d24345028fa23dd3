//! What a replay sends, keeps and concludes.

use assay_model::{Keyword, checks::CheckOutcome, conversation::Protocol, operations::prelude::*};
use serde_json::{Value, json};

use crate::{experiments::changed_lines, support::*};

#[tokio::test]
async fn candidates_scenarios_and_repeats_run_concurrently_with_the_baseline() {
    let app = TestApp::start(json!({"rules": [{"delay_ms": 200}]})).await;
    let experiment = app.import(chat("Hi")).await;
    let candidate = app.add_candidate(experiment, be_kind()).await.id;
    for word in ["yes", "no"] {
        let patch = json!([{"op": "replace", "path": "/messages/1/content", "value": word}]);
        app.add_scenario(experiment, patch, json!([{"type": "equals", "value": "yes"}])).await;
    }
    let replay = Replay {
        candidates: Some(vec![CandidateRef::Id(candidate)]),
        repeats: Some(3),
        concurrency: Some(4),
        ..Replay::of(experiment)
    };
    assert_eq!(app.ok(PlanReplay(replay.clone())).await.runs, 12);
    assert_eq!(app.simulator.request_count(), 0);

    let batch = app.replay(replay).await;
    assert_eq!((batch.job.state, batch.counts.passed, batch.counts.failed), (JobState::Completed, 6, 6));
    assert_eq!((batch.candidates, batch.scenarios, batch.repeats), (2, 2, 3));
    assert_eq!((app.simulator.request_count(), app.simulator.peak_in_flight()), (12, 4));
    assert!(batch.simulated);
}

#[tokio::test]
async fn every_protocol_replays_on_every_other_streamed_or_not() {
    let usage = json!({"input_tokens": 100, "output_tokens": 20, "cache_read_tokens": 40});
    let calls = json!([{"name": "look", "arguments": "{\"for\":\"天气\"}"}]);
    let app = TestApp::start(json!({"rules": [{"contains": ["Be brief."], "text": "你好, world", "tool_calls": calls, "usage": usage}]})).await;
    let requests = [
        chat("Hi"),
        json!({"model": "m", "instructions": "Be brief.", "input": "Hi"}),
        json!({"model": "m", "max_tokens": 99, "system": "Be brief.", "messages": [{"role": "user", "content": "Hi"}]}),
    ];
    for &protocol in Protocol::ALL {
        app.add_provider(protocol.as_str(), |settings| settings.protocol = protocol).await;
        let model = format!("{protocol}:m");
        app.set_prices(&model, "10", "100", Some(100)).await;
        for (request, stream) in requests.iter().flat_map(|request| [(request, false), (request, true)]) {
            let run = app.run_once(with(request.clone(), "stream", stream), &model).await;
            let case = format!("{request} on {protocol}, stream {stream}: {:?}", run.listing.error);
            let reply = run.reply.expect(&case);
            assert_eq!(reply.text(), "你好, world", "{case}");
            assert_eq!(
                reply.tool_calls().map(|call| call.arguments.as_str()).collect::<Vec<_>>(),
                ["{\"for\":\"天气\"}"],
                "{case}"
            );
            assert_eq!(run.usage.unwrap().cache_read_tokens, 40, "{case}");
            assert_eq!(run.listing.cost.unwrap().usd.exact(), "0.003", "{case}");
            assert_eq!(run.first_token_ms.is_some(), stream, "{case}");
            assert_eq!(run.request.to_string(), app.simulator.requests().pop().unwrap().body, "{case}");
        }
    }
    // The tool calls were only recorded.
    assert_eq!(app.simulator.request_count(), 18);
}

#[tokio::test]
async fn what_translation_cannot_carry_is_listed_before_and_after() {
    let app = TestApp::plain().await;
    app.add_provider("other", |settings| settings.protocol = Protocol::Messages).await;
    let replay = on(app.import(with(chat("Hi"), "logit_bias", json!({"50256": -100}))).await, "other:echo");
    assert_has(&app.ok(PlanReplay(replay.clone())).await.notes.join("\n"), "logit_bias");
    assert_has(&app.runs(&app.replay(replay).await).await[0].translation_notes.join("\n"), "logit_bias");
}

#[tokio::test]
async fn a_fault_is_an_execution_error_sent_once_and_never_a_failed_check() {
    let app = TestApp::start(json!({"rules": [{"model": "broken", "status": 500}]})).await;
    app.add_provider("hasty", |settings| settings.timeout_seconds = Some(1)).await;
    for (model, stream, part) in [
        ("sim:broken", false, ""),
        ("sim:disconnect", false, "lost the connection"),
        ("sim:malformed", false, ""),
        ("sim:cut_stream", true, ""),
        ("sim:error_in_stream", true, ""),
        ("sim:oversized", false, "limit of 32 MiB"),
        ("hasty:hang", false, "sent nothing for 1 s"),
    ] {
        let experiment = app.import(with(chat("A question of several words"), "stream", stream)).await;
        app.add_scenario(experiment, json!([]), json!([{"type": "not-contains", "value": "absent"}])).await;
        let before = app.simulator.request_count();
        let run = app.runs(&app.replay(on(experiment, model)).await).await.remove(0);
        assert_eq!((run.listing.state, run.checks.len(), run.reply), (RunState::Error, 0, None), "{model}");
        assert_has(&run.listing.error.unwrap(), part);
        assert_eq!(app.simulator.request_count() - before, 1, "{model}");
    }
}

#[tokio::test]
async fn only_a_refusal_is_tried_again_and_at_most_twice() {
    let app = TestApp::start(json!({"rules": [
        {"model": "busy", "times": 2, "status": 429, "retry_after": 0},
        {"model": "down", "status": 529, "retry_after": 0},
        {"model": "later", "status": 429, "retry_after": 3600},
        {"model": "wrong", "status": 400},
    ]}))
    .await;
    for (model, state, attempts) in [
        ("busy", RunState::Unscored, 3),
        ("down", RunState::Error, 3),
        ("later", RunState::Error, 1),
        ("wrong", RunState::Error, 1),
    ] {
        let before = app.simulator.request_count();
        assert_eq!(app.run_once(chat("Hi"), &format!("sim:{model}")).await.listing.state, state, "{model}");
        assert_eq!(app.simulator.request_count() - before, attempts, "{model}");
    }
    assert_eq!(app.usage().await.calls, 1);
}

#[tokio::test]
async fn a_judge_without_a_clear_verdict_is_an_error_even_when_negated() {
    let app = TestApp::start(json!({"rules": [
        {"model": "approves", "text": "{\"reason\": \"polite\", \"pass\": true}"},
        {"model": "rambles", "text": "Although it is arguably fine, who can say?"},
        {"model": "fails", "status": 500},
    ]}))
    .await;
    for (check, judge, outcome, state) in [
        ("llm-rubric", "approves", CheckOutcome::Passed, RunState::Passed),
        ("not-llm-rubric", "approves", CheckOutcome::Failed, RunState::Failed),
        ("llm-rubric", "rambles", CheckOutcome::Error, RunState::CheckError),
        ("not-llm-rubric", "rambles", CheckOutcome::Error, RunState::CheckError),
        ("not-llm-rubric", "fails", CheckOutcome::Error, RunState::CheckError),
    ] {
        let experiment = app.import(chat("Hi")).await;
        app.add_scenario(experiment, json!([]), json!([{"type": check, "value": "Is polite"}])).await;
        let replay = Replay { judge: format!("sim:{judge}").parse().ok(), ..Replay::of(experiment) };
        assert_eq!(app.ok(PlanReplay(replay.clone())).await.judge_calls, 1);
        let run = app.runs(&app.replay(replay).await).await.remove(0);
        assert_eq!((run.checks[0].outcome, run.listing.state), (outcome, state), "{check} by {judge}");
        assert_eq!(run.checks[0].judge.as_ref().unwrap().model.model, judge);
    }
    assert_eq!(app.usage().await.calls, 10);
}

#[tokio::test]
async fn a_judge_is_asked_within_its_providers_output_limit() {
    let app = TestApp::plain().await;
    app.add_provider("strict", |settings| settings.preset = Some("openai".into())).await;
    app.set_prices("strict:judge", "1", "1", Some(300)).await;
    let experiment = app.import(chat("Hi")).await;
    app.add_scenario(
        experiment,
        json!([]),
        json!([{"type": "llm-rubric", "value": "Is polite", "provider": "strict:judge"}]),
    )
    .await;
    app.replay(on(experiment, "sim:echo")).await;
    let sent: Value = serde_json::from_slice(&app.simulator.requests()[1].body).unwrap();
    assert_eq!((&sent["max_completion_tokens"], &sent["max_tokens"]), (&json!(300), &Value::Null));
}

#[tokio::test]
async fn summaries_count_every_run_and_the_diff_shows_the_latest_reply() {
    let rules =
        json!([{"times": 1, "text": "bad"}, {"times": 1, "text": "good"}, {"model": "echo", "status": 500}]);
    let app = TestApp::start(json!({"rules": rules})).await;
    let experiment = app.import(chat("Hi")).await;
    app.add_scenario(experiment, json!([]), json!([{"type": "equals", "value": "good"}])).await;
    for _ in 0..3 {
        app.replay(Replay::of(experiment)).await;
    }
    let comparison =
        app.ok(parse::<GetDiff>(json!({"experiment": experiment, "artifact": "response"}))).await;
    assert_eq!(changed_lines(&comparison.diff).1, ["good"]);

    app.replay(on(experiment, "sim:other")).await;
    let summaries = app.ok(GetExperiment { id: experiment }).await.summaries;
    let counts: Vec<_> =
        summaries.iter().map(|one| (one.counts.passed, one.counts.failed, one.counts.error)).collect();
    assert_eq!(counts, [(1, 1, 1), (0, 1, 0)]);
}

#[tokio::test]
async fn a_replay_that_cannot_be_built_is_refused_before_any_call() {
    let app = TestApp::plain().await;
    let experiment = app.import(chat("Hi")).await;
    let foreign = app.add_candidate(app.import(chat("Hi")).await, be_kind()).await.id;
    let plain = || Replay::of(experiment);
    for (replay, part) in [
        (Replay { candidates: Some(vec![CandidateRef::Id(foreign)]), ..plain() }, "has no candidate"),
        (Replay { skip_baseline: true, ..plain() }, "at least one candidate"),
        (Replay { repeats: Some(0), ..plain() }, "repeats must be from 1"),
        (Replay { concurrency: Some(257), ..plain() }, "from 1 to 256"),
        (on(experiment, "absent:echo"), "the providers are: sim"),
    ] {
        assert_has(&app.refusal(StartReplay(replay)).await, part);
    }
    app.add_candidate(experiment, be_kind()).await;
    assert_has(
        &app.refusal(StartReplay(Replay { repeats: Some(50_001), ..plain() })).await,
        "limit of 100000 runs",
    );
    app.add_scenario(
        experiment,
        json!([{"op": "replace", "path": "/messages/0/content", "value": "Other"}]),
        json!([]),
    )
    .await;
    assert_has(&app.refusal(StartReplay(plain())).await, "the candidate \"Change\" in the scenario \"Case\"");
    assert_eq!((app.simulator.request_count(), app.count("jobs").await), (0, 0));
}
