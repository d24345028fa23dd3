//! Prices, estimates, caps and the ledger.

use assay_model::{Money, operations::prelude::*};
use serde_json::json;

use crate::support::*;

/// Only output has a price, and each token costs a cent.
async fn priced_app(rule: serde_json::Value) -> TestApp {
    let app = TestApp::start(json!({"rules": [rule]})).await;
    app.set_prices("sim:echo", "0", "10000", Some(10)).await;
    app
}

#[tokio::test]
async fn a_cap_holds_under_any_concurrency_and_resume_runs_the_rest() {
    let app = priced_app(json!({"delay_ms": 50, "usage": {"input_tokens": 5, "output_tokens": 10}})).await;
    let replay = Replay {
        repeats: Some(40),
        concurrency: Some(40),
        max_cost_usd: "1".parse().ok(),
        ..Replay::of(app.import(chat("Hi")).await)
    };
    let batch = app.replay(replay).await;
    assert_eq!((batch.job.state, batch.job.spent_usd), (JobState::CapReached, Money::dollars(1)));
    assert_eq!((batch.counts.unscored, batch.counts.pending, app.simulator.request_count()), (10, 30, 10));

    let id = batch.job.id;
    app.ok(ResumeJob { id, max_cost_usd: None }).await;
    assert_eq!(app.finished(id).await.counts.pending, 30);
    app.ok(ResumeJob { id, max_cost_usd: Some(Money::dollars(4)) }).await;
    let job = app.finished(id).await.job;
    assert_eq!(
        (job.state, job.spent_usd, app.simulator.request_count()),
        (JobState::Completed, Money::dollars(4), 40)
    );
    assert_eq!(app.usage().await.cost_usd, Some(Money::dollars(4)));
}

#[tokio::test]
async fn a_batch_waits_for_calls_in_flight_before_declaring_its_cap_reached() {
    // Only two reservations fit at once, but each call costs a tenth of its reservation.
    let app = priced_app(json!({"delay_ms": 20, "usage": {"input_tokens": 5, "output_tokens": 1}})).await;
    let replay = Replay {
        repeats: Some(12),
        max_cost_usd: "0.25".parse().ok(),
        ..Replay::of(app.import(chat("Hi")).await)
    };
    let job = app.replay(replay).await.job;
    assert_eq!((job.state, job.spent_usd.exact().as_str()), (JobState::Completed, "0.12"));
    assert!(app.simulator.peak_in_flight() <= 2);
}

#[tokio::test]
async fn the_cap_is_five_dollars_unless_set() {
    let app = priced_app(json!({"usage": {"input_tokens": 5, "output_tokens": 10}})).await;
    let experiment = app.import(chat("Hi")).await;
    let job = app.replay(Replay { repeats: Some(60), ..Replay::of(experiment) }).await.job;
    assert_eq!((job.state, job.done, job.spent_usd), (JobState::CapReached, 50, Money::dollars(5)));
    let too_low = Replay { max_cost_usd: "0.05".parse().ok(), ..Replay::of(experiment) };
    assert_has(&app.refusal(StartReplay(too_low)).await, "could cost up to $0.10");
}

#[tokio::test]
async fn an_unknown_price_is_never_zero_and_is_refused_under_a_cap_or_beyond_100_calls() {
    let app = TestApp::plain().await;
    let experiment = app.import(chat("Hi")).await;
    let repeated = |repeats| Replay { repeats: Some(repeats), ..Replay::of(experiment) };
    for replay in [repeated(101), Replay { max_cost_usd: "1".parse().ok(), ..repeated(1) }] {
        assert_has(&app.refusal(StartReplay(replay)).await, "assay model set sim:echo");
    }
    assert_eq!(app.ok(PlanReplay(repeated(100))).await.estimate, None);

    let batch = app.replay(repeated(100)).await;
    assert_eq!((batch.job.state, batch.job.unpriced_calls), (JobState::Completed, 100));
    assert_eq!(app.ok(GetExperiment { id: experiment }).await.summaries[0].mean_cost_usd, None);
    let usage = app.usage().await;
    assert_eq!((usage.calls, usage.cost_usd, usage.unpriced_calls), (100, None, 100));
}

#[tokio::test]
async fn the_estimate_brackets_the_cost_and_narrows_with_evidence() {
    let app = TestApp::plain().await;
    app.set_prices("sim:echo", "3", "15", Some(4_000)).await;
    let replay = Replay {
        repeats: Some(5),
        ..Replay::of(app.import(chat(&"A sentence of some length. ".repeat(20))).await)
    };
    let before = app.ok(PlanReplay(replay.clone())).await.estimate.unwrap();
    let spent = app.replay(replay.clone()).await.job.spent_usd;
    let after = app.ok(PlanReplay(replay)).await.estimate.unwrap();
    assert!(
        before.low_usd < after.low_usd
            && after.low_usd < spent
            && spent < after.high_usd
            && after.high_usd < before.high_usd
    );
    assert_has(&after.basis, "earlier answers");
}

#[tokio::test]
async fn a_cost_says_what_it_rests_on() {
    let app = TestApp::start(json!({"rules": [{"model": "silent", "omit_usage": true, "text": "12345678"}, {"model": "wrong", "status": 400}]})).await;
    for (model, usd, basis) in [
        ("silent", "0.02", CostBasis::Estimated),
        ("disconnect", "0.1", CostBasis::Reserved),
        ("wrong", "0", CostBasis::Usage),
    ] {
        let model = format!("sim:{model}");
        app.set_prices(&model, "0", "10000", Some(10)).await;
        let run = app.run_once(chat("Hi"), &model).await;
        assert_eq!(
            (run.listing.cost, run.usage),
            (Some(Cost { usd: usd.parse().unwrap(), basis }), None),
            "{model}"
        );
    }
}

#[tokio::test]
async fn under_a_cap_a_stream_that_is_cut_keeps_its_reservation() {
    let app = priced_app(json!({"fault": "cut_stream"})).await;
    let experiment = app.import(with(chat("A few words"), "stream", true)).await;
    let job = app
        .replay(Replay { repeats: Some(5), max_cost_usd: "0.25".parse().ok(), ..Replay::of(experiment) })
        .await
        .job;
    assert_eq!(
        (job.state, job.spent_usd.exact().as_str(), app.simulator.request_count()),
        (JobState::CapReached, "0.2", 2)
    );
}

#[tokio::test]
async fn an_absurd_token_count_is_unknown_and_cannot_overflow_the_ledger() {
    let app = priced_app(json!({"usage": {"input_tokens": i64::MAX, "output_tokens": 1}})).await;
    let batch = app.replay(Replay { repeats: Some(3), ..Replay::of(app.import(chat("Hi")).await) }).await;
    assert_eq!((batch.job.state, app.runs(&batch).await[0].usage), (JobState::Completed, None));
    assert_eq!(app.usage().await.estimated_calls, 3);
}
