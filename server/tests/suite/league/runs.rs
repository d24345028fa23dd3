//! Runs of shadow evaluation: their limits, and each way that a match can end.

use super::support::*;

#[tokio::test]
async fn enabling_names_every_recipient_and_proposes_a_budget() {
    let app = league(json!([])).await;
    app.add_provider("far", |_| {}).await;
    app.route("set auto:judges far:gemini-flash far:judge").await;
    assert_has(&app.refusal(RunEvaluation {}).await, "enable it first");
    let mut settings: ShadowSettings = parse(
        json!({"enabled": true, "candidates": {"chat": ["sim:strong"]}, "judge": "auto:judges", "recipients": ["sim"], "daily_budget_usd": 1}),
    );
    assert_has(
        &app.refusal(SaveEvaluation { revision: 0, settings: settings.clone() }).await,
        "far, sim; confirm each",
    );
    settings.recipients.push("far".into());
    assert_has(
        &app.refusal(SaveEvaluation { revision: 0, settings: settings.clone() }).await,
        "has no price",
    );

    for model in ["sim:strong", "far:judge"] {
        app.set_prices(model, "1", "0", None).await;
    }
    let plan = app.ok(PlanEvaluation { settings: settings.clone() }).await;
    assert_eq!(
        (plan.recipients[0].judges.clone(), plan.replay_cost_usd),
        (vec!["judge".to_owned()], Some(dollars("0.008192")))
    );
    assert_eq!(plan.proposed_daily_budget_usd, Some(dollars("0.89")));
    app.ok(SaveEvaluation { revision: 0, settings: settings.clone() }).await;
    assert_has(&app.refusal(SaveEvaluation { revision: 0, settings }).await, "changed");

    // A route that is edited later does not widen the confirmation.
    app.add_provider("other", |_| {}).await;
    app.route("set auto:judges other:judge").await;
    app.sample(1).await;
    assert_has(&app.evaluate().await.message, "not confirmed");
    assert_eq!(app.count("shadow_matches").await, 0);
}

#[tokio::test]
async fn a_run_keeps_to_its_count_the_days_cap_and_its_budget() {
    let app = league(json!([])).await;
    app.sample(6).await;
    for model in ["sim:strong", "sim:judge"] {
        app.set_prices(model, "0", "100", None).await;
    }
    app.enable(&["sim:strong"], json!({"daily_budget_usd": 0.01})).await;
    assert_has(&app.evaluate().await.message, "Two verdicts could cost $0.20");
    app.set_prices("sim:judge", "0", "1", None).await;
    let refused = app.evaluate().await;
    assert_has(&refused.message, "sim:strong was not called");
    assert_eq!(
        (refused.replays, app.evaluation().await.replays_today, app.count("shadow_claims").await),
        (0, 0, 0)
    );

    app.enable(&["sim:strong"], json!({"daily_budget_usd": 1, "limits": {"replays_per_day": 4}})).await;
    let (first, second) = (app.evaluate().await, app.evaluate().await);
    assert_eq!((first.replays, second.replays), (3, 1));
    assert_has(&second.message, "used up");
    assert_eq!(app.evaluation().await.spent_today_usd, first.spent_usd + second.spent_usd);
    assert_eq!(
        app.count("calls JOIN key_names ON key_id = key_names.id WHERE name = 'internal:shadow-evaluation'")
            .await,
        12
    );
    let replayed = app.sent().into_iter().find(|body| body["model"] == "strong").unwrap();
    assert_eq!(replayed["max_completion_tokens"], 1_024);
}

#[tokio::test]
async fn each_ending_is_counted_and_only_verdicts_are_rated() {
    let app = league(json!([
        {"model": "cut", "text": "Half", "finish": "length"},
        {"model": "down", "status": 500},
        {"model": "leaks", "text": fake_key()},
        {"model": "odd", "text": "Odd"},
        {"model": "judge", "contains": [r#""text":"Odd""#], "text": "I like both."},
        {"model": "plain", "text": "Plain"},
        {"model": "judge", "contains": [r#""text":"Plain""#], "text": verdict("A")},
    ]))
    .await;
    app.sample(1).await;
    let candidates =
        ["sim:strong", "sim:weak", "sim:judge", "sim:cut", "sim:down", "sim:leaks", "sim:odd", "sim:plain"];
    app.enable(&candidates, json!({})).await;
    assert_eq!((app.evaluate().await.replays, app.evaluate().await.replays), (6, 0));
    let outcomes: Vec<_> =
        app.samples().await[0].matches.iter().map(|played| played.outcome.as_str()).collect();
    assert_eq!(
        outcomes,
        [
            "win",
            "same_model",
            "own_match",
            "candidate_truncated",
            "candidate_failed",
            "secret",
            "judge_failed",
            "tie"
        ]
    );
    assert_eq!(app.models_called().iter().filter(|model| *model == "judge").count(), 5);
    assert_eq!(app.count("shadow_claims WHERE response LIKE '%a1B2%'").await, 0);

    let board = app.board().await;
    let of = |name: &str| board.standings.iter().find(|standing| standing.model.model == name).unwrap();
    assert!(board.simulated && of("cut").rating.is_none());
    assert_eq!((of("cut").truncated, of("down").failed, of("down").replays), (1, 1, 1));
    assert_eq!(
        (of("strong").rating.as_ref().unwrap().elo, of("weak").rating.as_ref().unwrap().comparisons()),
        (1_516.0, 2)
    );
    let judge = app.ok(GetLeague {}).await.judges.remove(0);
    assert_eq!(
        (judge.consistency.unwrap().estimate.value, judge.prefers_first.unwrap().estimate.value),
        (0.5, 0.75)
    );
}

#[tokio::test]
async fn one_run_holds_the_lease_and_a_stop_cancels_its_call_for_good() {
    let app = league(json!([])).await;
    app.sample(1).await;
    app.enable(&["sim:hang"], json!({})).await;
    app.ok(RunEvaluation {}).await;
    until(async || app.simulator.in_flight() == 1).await;
    assert_has(&app.workspace.run("league run").await.stderr, "a run is under way");
    app.ok(StopEvaluation {}).await;
    assert_has(&app.run_ended().await.message, "stopped");
    until(async || app.simulator.in_flight() == 0).await;
    assert_eq!(app.samples().await[0].matches[0].outcome, MatchOutcome::Interrupted);
    assert_has(&app.workspace.run("league run").await.json.to_string(), "No sample is waiting");
}

#[tokio::test]
async fn a_provider_that_moves_gets_no_text_until_it_is_confirmed_again() {
    let app = league(json!([])).await;
    let provider = app.add_provider("far", |_| {}).await;
    app.sample(1).await;
    app.enable(&["far:strong"], json!({"recipients": ["far", "sim"]})).await;
    app.ok(parse::<DeleteProvider>(json!({"name": provider.name}))).await;
    let _moved = app.add_verbatim("far", "text/plain", Vec::new()).await;
    let run = app.evaluate().await;
    assert_has(&run.message, "not at the address that was confirmed");
    assert_eq!(run.replays, 0);
}
