//! Progress, cancellation, resume and crashes.

use assay_core::{db::Sql, jobs};
use assay_model::{Money, operations::prelude::*};
use serde_json::json;

use crate::support::*;

/// Answers three calls, hangs on the next two, and answers the rest.
async fn stalling_app() -> TestApp {
    let usage = json!({"input_tokens": 5, "output_tokens": 1});
    let app = TestApp::start(
        json!({"rules": [{"times": 3, "usage": usage}, {"times": 2, "fault": "hang"}, {"usage": usage}]}),
    )
    .await;
    app.set_prices("sim:echo", "0", "10000", Some(10)).await;
    app
}

async fn until_stalled(app: &TestApp) {
    until(async || app.simulator.request_count() == 5 && app.count("run_outputs").await == 3).await;
}

/// The two hung calls are never sent again, and keep the ten cents that each reserved.
async fn assert_resumes(app: &TestApp, stopped: &Batch) {
    assert_eq!((stopped.counts.unscored, stopped.counts.interrupted, stopped.counts.pending), (3, 2, 5));
    assert_eq!((stopped.job.done, stopped.job.spent_usd.exact().as_str()), (5, "0.23"));
    let resume = ResumeJob { id: stopped.job.id, max_cost_usd: None };
    app.ok(resume.clone()).await;
    let batch = app.finished(stopped.job.id).await;
    assert_eq!(
        (batch.job.state, batch.counts.unscored, batch.counts.interrupted),
        (JobState::Completed, 8, 2)
    );
    assert_eq!((app.simulator.request_count(), app.usage().await.cost_usd), (10, Money::from_dollars(0.28)));
    assert_eq!(app.ok(GetExperiment { id: batch.experiment }).await.summaries.len(), 1);
    assert_has(&app.refusal(resume).await, "nothing left");
}

#[tokio::test]
async fn cancel_drops_calls_in_flight_and_resume_never_repeats_them() {
    let app = stalling_app().await;
    let experiment = app.import(chat("Hi")).await;
    let id = app
        .ok(StartReplay(Replay { repeats: Some(10), concurrency: Some(2), ..Replay::of(experiment) }))
        .await
        .job
        .id;
    until_stalled(&app).await;
    assert_has(&app.refusal(ResumeJob { id, max_cost_usd: None }).await, "already running");
    assert_has(&app.refusal(DeleteExperiment { id: experiment }).await, "cancel it first");
    assert_has(&app.refusal(DeleteBatch { id }).await, "cancel it first");

    app.ok(CancelJob { id }).await;
    let batch = app.finished(id).await;
    assert_eq!(batch.job.state, JobState::Cancelled);
    assert_resumes(&app, &batch).await;
}

#[tokio::test]
async fn after_a_kill_the_job_reads_interrupted_and_nothing_is_billed_twice() {
    let app = stalling_app().await;
    let experiment = app.import(chat("Hi")).await;
    let mut process =
        app.workspace.command(&format!("run {experiment} --repeats 10 --concurrency 2")).spawn().unwrap();
    until_stalled(&app).await;
    process.kill().unwrap();
    process.wait().unwrap();
    // Spares the test the wait for the lease to run out.
    Sql::new("UPDATE jobs SET lease_expires_at = 0", Vec::new()).execute(&app.context.db).await.unwrap();

    let id = app.ok(ListBatches { experiment, before: None }).await.batches[0].job.id;
    let batch = app.finished(id).await;
    assert_eq!(batch.job.state, JobState::Interrupted);
    assert_eq!(app.count("calls WHERE state = 'interrupted'").await, 2);
    assert_resumes(&app, &batch).await;
}

#[tokio::test]
async fn ctrl_c_or_another_process_cancels_a_foreground_run() {
    for by_signal in [true, false] {
        let app = stalling_app().await;
        let experiment = app.import(chat("Hi")).await;
        let process =
            app.workspace.command(&format!("run {experiment} --repeats 10 --concurrency 2")).spawn().unwrap();
        until_stalled(&app).await;
        let id = app.ok(ListBatches { experiment, before: None }).await.batches[0].job.id;
        if by_signal {
            std::process::Command::new("sh")
                .args(["-c", &format!("kill -INT {}", process.id())])
                .status()
                .unwrap();
        } else {
            app.ok(CancelJob { id }).await;
        }
        let ran =
            Ran::from(tokio::task::spawn_blocking(|| process.wait_with_output().unwrap()).await.unwrap());
        assert_eq!((ran.code, &ran.json["state"]), (130, &json!("cancelled")), "{}", ran.stderr);
        assert_resumes(&app, &app.finished(id).await).await;
    }
}

#[tokio::test]
async fn a_job_that_is_delivered_twice_runs_once() {
    let app = TestApp::plain().await;
    let id = app
        .ok(StartReplay(Replay { repeats: Some(5), ..Replay::of(app.import(chat("Hi")).await) }))
        .await
        .job
        .id;
    app.context.jobs.submit(id).await.unwrap();
    jobs::run(&app.context, id).await.unwrap();
    assert_eq!((app.finished(id).await.counts.unscored, app.simulator.request_count()), (5, 5));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_takes_jobs_however_long_it_has_been_idle() {
    let app = TestApp::plain().await;
    let experiment = app.import(chat("Hi")).await;
    for idle_ms in [2_500, 0, 0, 10, 100, 1_000, 1_500] {
        tokio::time::sleep(std::time::Duration::from_millis(idle_ms)).await;
        assert_eq!(app.replay(Replay::of(experiment)).await.job.state, JobState::Completed);
    }
}

#[tokio::test]
async fn a_shutdown_saves_the_calls_in_flight_and_leaves_the_rest_to_resume() {
    let app = TestApp::start(json!({"rules": [{"delay_ms": 500}]})).await;
    let replay =
        Replay { repeats: Some(100), concurrency: Some(2), ..Replay::of(app.import(chat("Hi")).await) };
    let id = app.ok(StartReplay(replay)).await.job.id;
    until(async || app.simulator.request_count() >= 2).await;
    app.context.jobs.shut_down().await;
    let batch = app.ok(GetBatch { id }).await;
    assert_eq!((batch.job.state, batch.counts.interrupted), (JobState::Interrupted, 0));
    assert_eq!(u64::from(batch.counts.unscored), app.simulator.request_count());
}

#[tokio::test]
async fn refused_runs_stop_the_batch_early_and_resume_sends_them_again() {
    for (repeats, refusals, pending) in [(50, 10, 40), (3, 2, 0)] {
        let app = TestApp::start(json!({"rules": [{"times": refusals, "status": 401}]})).await;
        let replay = Replay {
            repeats: Some(repeats),
            concurrency: Some(1),
            ..Replay::of(app.import(chat("Hi")).await)
        };
        let batch = app.replay(replay).await;
        assert_eq!(
            (batch.job.state, batch.counts.error, batch.counts.pending),
            (JobState::Failed, refusals, pending)
        );
        assert_has(&batch.job.message.unwrap(), "refused at no cost");

        app.ok(ResumeJob { id: batch.job.id, max_cost_usd: None }).await;
        let batch = app.finished(batch.job.id).await;
        assert_eq!((batch.job.state, batch.counts.unscored), (JobState::Completed, repeats));
        assert_eq!(app.runs(&batch).await[0].http_status, Some(200));
    }
}

const APPROVAL: &str = r#"{"reason": "polite", "pass": true}"#;

async fn judged_twice(app: &TestApp) -> Replay {
    let experiment = app.import(chat("Hi")).await;
    let rubric = json!({"type": "llm-rubric", "value": "Is polite", "provider": "sim:judge"});
    app.add_scenario(experiment, json!([]), json!([rubric, {"type": "equals", "value": "Hi"}, rubric])).await;
    Replay::of(experiment)
}

#[tokio::test]
async fn resume_asks_the_judges_that_the_cap_left_out_without_a_new_reply() {
    let usage = json!({"input_tokens": 5, "output_tokens": 100});
    let app = TestApp::start(json!({"rules": [{"model": "judge", "text": APPROVAL, "usage": usage}]})).await;
    app.set_prices("sim:echo", "0", "0", None).await;
    app.set_prices("sim:judge", "0", "10000", Some(100)).await;
    let batch =
        app.replay(Replay { max_cost_usd: Some(Money::dollars(1)), ..judged_twice(&app).await }).await;
    assert_eq!((batch.job.state, batch.counts.check_error, batch.job.done), (JobState::CapReached, 1, 0));

    app.ok(ResumeJob { id: batch.job.id, max_cost_usd: Some(Money::dollars(2)) }).await;
    let batch = app.finished(batch.job.id).await;
    assert_eq!(
        (batch.job.state, batch.counts.passed, app.simulator.request_count()),
        (JobState::Completed, 1, 3)
    );
}

#[tokio::test]
async fn resume_never_repeats_a_judges_call_that_was_under_way() {
    let rules =
        json!([{"model": "judge", "times": 1, "fault": "hang"}, {"model": "judge", "text": APPROVAL}]);
    let app = TestApp::start(json!({"rules": rules})).await;
    let id = app.ok(StartReplay(judged_twice(&app).await)).await.job.id;
    until(async || app.simulator.request_count() == 2).await;
    app.ok(CancelJob { id }).await;
    app.finished(id).await;

    app.ok(ResumeJob { id, max_cost_usd: None }).await;
    let run = app.runs(&app.finished(id).await).await.remove(0);
    assert_eq!(
        json!(run.checks.iter().map(|check| check.outcome).collect::<Vec<_>>()),
        json!(["error", "passed", "passed"])
    );
    assert_eq!((run.reply.unwrap().text().as_str(), app.simulator.request_count()), ("Hi", 3));
}

#[tokio::test]
async fn progress_streams_until_the_job_ends() {
    let app = TestApp::start(json!({"rules": [{"times": 2}, {"fault": "hang"}]})).await;
    let replay =
        Replay { repeats: Some(3), concurrency: Some(1), ..Replay::of(app.import(chat("Hi")).await) };
    let id = app.ok(StartReplay(replay)).await.job.id;
    let mut events =
        app.request("GET", &format!("/events/jobs/{id}")).bearer_auth(&app.admin_key).send().await.unwrap();
    let mut text = String::new();
    while !text.contains(r#""state":"running","done":2"#) {
        text += str::from_utf8(&events.chunk().await.unwrap().unwrap()).unwrap();
    }
    app.ok(CancelJob { id }).await;
    assert_has(events.text().await.unwrap().trim_end().lines().last().unwrap(), r#""state":"cancelled""#);
}
