use super::support::*;

fn result(run: &PipelineRun) -> &StepResult {
    run.steps.last().unwrap().result.as_ref().unwrap()
}

#[tokio::test]
async fn a_compatible_judgment_is_never_bought_again() {
    let app = TestApp::priced(json!({})).await;
    let table = twins(150);
    let pipeline = app.pipeline(&table, json!([cluster_task()])).await;
    let estimate = app.ok(EstimateRun { spec: pipeline.spec.clone(), options: RunOptions::default() }).await;
    let sample = app.run_with(&pipeline, json!({"sample": {"size": 200, "seed": 1}})).await;
    let full = app.run_with(&pipeline, json!({})).await;
    assert_eq!(
        (sample.input_rows, full.steps[0].spending.reused, result(&full).clusters),
        (Some(200), sample.steps[0].spending.calls, Some((150, 300)))
    );
    let ([low, _, high], spent) = (estimate.cost_usd.unwrap(), sample.job.spent_usd + full.job.spent_usd);
    assert!(low < spent && spent < high, "{spent} for {estimate:?}");

    // Another pipeline on another copy, upside down, after the run that paid is gone.
    app.ok(DeletePipelineRun { id: sample.job.id }).await;
    let flipped = format!(
        "name\n{}",
        Vec::from_iter(table.lines().skip(1).collect::<Vec<_>>().into_iter().rev()).join("\n")
    );
    let again = app.run_tasks(&flipped, json!([cluster_task()])).await;
    assert_eq!((again.steps[0].spending.calls, result(&again).clusters), (0, Some((150, 300))));
    let reworded = app.run_tasks(&table, json!([with(cluster_task(), "prompt", "The same firm.")])).await;
    assert_eq!(reworded.steps[0].spending.reused, 0);
}

#[tokio::test]
async fn a_run_stops_at_its_cap_with_its_rest_unchecked_and_resumes_to_the_same_result() {
    let (app, other) = (TestApp::priced(json!({})).await, TestApp::priced(json!({})).await);
    let tasks = json!([with(cluster_task(), "parameters", json!({"max_output_tokens": 200}))]);
    let stopped =
        app.run_with(&app.pipeline(&twins(150), tasks.clone()).await, json!({"max_cost_usd": 0.006})).await;
    let StepResult { unchecked_rows, clusters, .. } = result(&stopped);
    assert_eq!((stopped.job.state, states(&stopped)), (JobState::CapReached, vec![StepState::Stopped]));
    assert!(
        *unchecked_rows > 0
            && unchecked_rows + clusters.unwrap().1 >= 300
            && stopped.job.spent_usd <= stopped.job.cap_usd
    );

    app.ok(ResumeJob { id: stopped.job.id, max_cost_usd: Some("1".parse().unwrap()) }).await;
    let (resumed, straight) = (app.ended(stopped.job.id).await, other.run_tasks(&twins(150), tasks).await);
    assert_eq!(
        (result(&resumed), &resumed.steps[0].spending),
        (result(&straight), &straight.steps[0].spending)
    );
    assert_eq!(app.simulator.request_count(), other.simulator.request_count());
}

#[tokio::test]
async fn invalid_and_lost_answers_leave_rows_unchecked_and_a_new_run_asks_only_about_those() {
    let table = twins(90);
    let name = table.lines().nth(1).unwrap();
    let repeated = json!({"groups": [{"ids": ["1", "1"], "confidence": 1, "reason": ""}]}).to_string();
    for (rule, state, calls) in [
        (json!({"text": repeated, "times": 2}), JudgmentState::Invalid, 2),
        (json!({"fault": "disconnect", "times": 1}), JudgmentState::Failed, 1),
    ] {
        let app = TestApp::priced(json!({"rules": [with(rule, "contains", json!([name]))]})).await;
        let pipeline = app.pipeline(&table, json!([cluster_task()])).await;
        let run = app.run_with(&pipeline, json!({})).await;
        assert_eq!(
            (run.job.state, states(&run), run.steps[0].spending.incomplete_calls),
            (JobState::Completed, vec![StepState::Incomplete], calls)
        );
        let why = app.why(&run, "1", "91").await;
        assert_eq!((why.reason, why.judgments[0].state), (PairReason::Incomplete, state));
        assert!(
            result(&run).unchecked_rows < 40
                && app.result(&run, "").await.contains(&format!("{name},1,unchecked"))
        );

        let next = app.run_with(&pipeline, json!({})).await;
        assert_eq!((states(&next), result(&next).clusters), (vec![StepState::Completed], Some((90, 180))));
        assert!(next.steps[0].spending.calls <= 2);
    }
}

#[tokio::test]
async fn a_provider_without_schemas_is_asked_plainly_and_refusals_are_kept_for_resume() {
    let rules = json!([
        {"status": 401, "times": 2},
        {"status": 400, "message": "This response_format type is unavailable now", "times": 1},
    ]);
    let app = TestApp::priced(json!({"rules": rules})).await;
    let run = app.run_tasks(SHOPS, json!([cluster_task()])).await;
    assert_eq!(
        (run.job.state, run.steps[0].spending.calls, result(&run).unchecked_rows),
        (JobState::Failed, 0, 9)
    );
    app.ok(ResumeJob { id: run.job.id, max_cost_usd: None }).await;
    assert_eq!(result(&app.ended(run.job.id).await).clusters, Some((3, 7)));
    assert_eq!(
        Vec::from_iter(app.hands().iter().map(|hand| hand["response_format"].is_object())),
        [true, true, true, false]
    );
}

#[tokio::test]
async fn a_model_that_never_keeps_the_contract_is_soon_given_up() {
    let app = TestApp::priced(json!({"rules": [{"text": "They all look alike to me."}]})).await;
    let run = app.run_tasks(&twins(600), json!([cluster_task()])).await;
    assert_has(
        run.job.message.as_deref().unwrap(),
        "20 calls in a row gave no valid answer; of the last, the answer is not JSON",
    );
    assert!(app.simulator.request_count() < 60 && result(&run).unchecked_rows == 1_200);
}

#[tokio::test]
async fn cancel_ends_the_calls_in_flight_and_no_rows_read_as_depleted() {
    let app = TestApp::priced(json!({"rules": [{"fault": "hang"}]})).await;
    let pipeline = app.pipeline(&twins(100), json!([cluster_task()])).await;
    let id = app
        .ok(RunPipeline { id: pipeline.id, version: None, options: parse(json!({"concurrency": 3})) })
        .await
        .job
        .id;
    until(async || app.simulator.in_flight() == 3).await;
    assert_has(&app.refusal(DeletePipeline { id: pipeline.id }).await, "running");
    app.ok(CancelJob { id }).await;
    let run = app.ended(id).await;
    assert_eq!(
        (run.job.state, result(&run).unchecked_rows, app.simulator.request_count()),
        (JobState::Cancelled, 200, 3)
    );

    let tasks = json!([
        python("filter", "def keep(row: Row) -> bool:\n    return False"),
        with(cluster_task(), "after", json!(["own"]))
    ]);
    let run =
        app.run_with(&app.pipeline(SHOPS, tasks).await, json!({"sample": {"size": 4, "seed": 1}})).await;
    assert_eq!(
        (run.job.state, run.input_rows, states(&run)),
        (JobState::Completed, Some(4), vec![StepState::Depleted; 2])
    );
}

#[tokio::test]
async fn two_runs_at_once_buy_each_judgment_once() {
    let app = TestApp::priced(json!({"rules": [{"delay_ms": 50}]})).await;
    let pipeline = app.pipeline(&twins(150), json!([cluster_task()])).await;
    let (one, other) = tokio::join!(app.run_with(&pipeline, json!({})), app.run_with(&pipeline, json!({})));
    assert_eq!(
        (one.steps[0].spending.calls.min(other.steps[0].spending.calls), result(&one)),
        (0, result(&other))
    );
}
