//! Keys' budgets.

use assay_core::db::Sql;
use futures::future::join_all;

use super::support::*;

/// Every answer is as long as it is allowed to be, and 1,000 tokens cost ten cents.
async fn long_answers(delay_ms: u64) -> TestApp {
    let app = TestApp::start(
        json!({"rules": [{"model": "long", "text": "word".repeat(5_000), "delay_ms": delay_ms}]}),
    )
    .await;
    app.set_prices("sim:long", "0", "100", Some(1_000)).await;
    app
}

async fn count_answered(callers: &[Caller], body: &Value) -> usize {
    let answers = join_all((0..200).map(|number| callers[number % callers.len()].post(CHAT, body))).await;
    answers
        .iter()
        .filter(|answer| answer.status != 200)
        .for_each(|answer| answer.assert_refused(429, "budget_exceeded"));
    answers.iter().filter(|answer| answer.status == 200).count()
}

#[tokio::test]
async fn two_hundred_requests_at_once_never_overspend_a_budget_that_fits_ten() {
    let app = long_answers(200).await;
    let bodies = [
        with(asking("sim:long"), "max_tokens", 1_000),
        asking("sim:long"),
        with(asking("sim:long"), "stream", true),
    ];
    for (round, (body, period)) in (1..).zip(bodies.iter().zip(["daily", "monthly", "daily"])) {
        let caller = app.caller(json!({format!("{period}_budget_usd"): 1})).await;
        assert_eq!(count_answered(&[caller], body).await, 10);
        assert_eq!(app.usage().await.cost_usd, Some(Money::dollars(round)));
    }
    assert_eq!((app.simulator.request_count(), app.spent_today().await), (30, Money::dollars(3)));
}

#[tokio::test]
async fn a_budget_holds_across_processes() {
    let app = long_answers(200).await;
    let caller = app.caller(json!({"daily_budget_usd": 1})).await;
    let other = Served::start(&app.workspace);
    assert_eq!(count_answered(&[other.caller(&caller), caller], &asking("sim:long")).await, 10);
}

#[tokio::test]
async fn after_a_crash_a_call_reads_interrupted_and_keeps_its_reservation() {
    let app = long_answers(0).await;
    app.set_prices("sim:hang", "0", "100", Some(1_000)).await;
    let key = app.caller(json!({"daily_budget_usd": 0.25})).await;
    let first = Served::start(&app.workspace);
    let caller = first.caller(&key);
    caller.ask("sim:long").await.reply();
    tokio::select! {
        _ = caller.ask("sim:hang") => panic!("it answered"),
        () = until(async || app.simulator.request_count() == 2) => drop(first),
    }
    // As if the crash were a minute ago.
    let older = "UPDATE calls SET created_at = created_at - 60000 WHERE state = 'reserved'";
    Sql::new(older, Vec::new()).execute(&app.context.db).await.unwrap();

    let second = Served::start(&app.workspace);
    until(async || app.count("calls WHERE state = 'interrupted'").await == 1).await;
    let refused = second.caller(&key).ask("sim:long").await;
    refused.assert_refused(429, "$0.20 of this key's daily budget of $0.25 is spent");
    assert_eq!(refused.header("x-should-retry"), "false");
    assert_eq!(app.ok(GetTraffic::default()).await.total.cost_usd, dollars("0.2"));
}

#[tokio::test]
async fn stopping_the_server_settles_the_streams_that_it_cuts() {
    let app =
        TestApp::start(json!({"rules": [{"text": "word ".repeat(5_000), "chunk_delay_ms": 100}]})).await;
    let mut served = Served::start(&app.workspace);
    let response = served.caller(&app.anyone().await).read_until(asking("sim:long"), "word").await;
    std::process::Command::new("kill").arg(served.child.id().to_string()).status().unwrap();
    assert!(response.bytes().await.is_err());
    until(async || served.child.try_wait().unwrap().is_some()).await;
    assert_eq!((app.count("calls WHERE state = 'cancelled'").await, app.count("requests").await), (1, 1));
}

#[tokio::test]
async fn a_refusal_says_whether_waiting_would_help() {
    let app = long_answers(0).await;
    app.set_prices("sim:hang", "0", "100", Some(1_000)).await;
    let caller = app.caller(json!({"daily_budget_usd": 0.15})).await;
    let meanwhile = async {
        until(async || app.simulator.in_flight() == 1).await;
        caller.ask("sim:long").await
    };
    let held = tokio::select! {
        _ = caller.ask("sim:hang") => panic!("it answered"),
        held = meanwhile => held,
    };
    held.assert_refused(429, "calls in flight have reserved $0.10");
    assert_eq!((held.header("x-should-retry"), held.header("retry-after")), ("true", "1"));
}

#[tokio::test]
async fn nothing_gets_round_a_budget() {
    let app = long_answers(0).await;
    let caller = app.caller(json!({"daily_budget_usd": 0.15})).await;
    caller.ask("sim:unpriced").await.assert_refused(403, "assay model set sim:unpriced");
    caller.post(CHAT, &with(asking("sim:long"), "n", 2)).await.assert_refused(429, "up to $0.20");
    caller
        .post(CHAT, &with(asking("sim:long"), "models", json!(["dear"])))
        .await
        .assert_refused(400, "`models`");
    app.caller(json!({"monthly_budget_usd": 0}))
        .await
        .ask("simulator:echo")
        .await
        .assert_refused(429, "frozen");
    assert_eq!(app.simulator.request_count(), 0);

    for limit in [json!(-1), json!(0), Value::Null] {
        let caller = app.caller(json!({"daily_budget_usd": 0.15})).await;
        caller.post(CHAT, &with(asking("sim:long"), "max_tokens", limit)).await.reply();
        assert_eq!(app.latest().await.cost_usd, Some(dollars("0.1")));
    }
}

#[tokio::test]
async fn a_budget_counts_what_was_spent_before_it_was_set_but_only_in_its_period() {
    let app = long_answers(0).await;
    let caller = app.anyone().await;
    caller.ask("sim:long").await.reply();
    let set = async |controls| {
        let ApiKey { id, revision, name, role, .. } = app.ok(ListKeys {}).await.remove(1);
        app.ok(UpdateKey { id, revision, name, role, controls: parse(controls) }).await;
    };
    set(json!({"daily_budget_usd": 0.15, "monthly_budget_usd": 0.15})).await;
    caller.ask("sim:long").await.assert_refused(429, "monthly");
    let last_month = "UPDATE key_spending SET day = day - 2678400000 WHERE day > 0";
    Sql::new(last_month, Vec::new()).execute(&app.context.db).await.unwrap();
    caller.ask("sim:long").await.reply();
}

#[tokio::test]
async fn leaving_a_stream_early_hides_no_reasoning_from_a_budget() {
    let app = TestApp::plain().await;
    let usage = json!({"choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 4_000}});
    let mut pieces = vec![frame(delta("42", Some("stop")))];
    pieces.extend(std::iter::repeat_n(": waiting\n\n".into(), 50).chain([frame(usage), frame("[DONE]")]));
    let _provider = app.add_verbatim("late", "text/event-stream", pieces).await;
    let endless = std::iter::repeat_n(frame(delta("word", None)), 20_000).collect();
    let _other = app.add_verbatim("endless", "text/event-stream", endless).await;
    let caller = app.caller(json!({"daily_budget_usd": 1})).await;
    for (model, limit, spent) in [("late:m", 5_000, "0.4"), ("endless:m", 1_000, "0.5")] {
        app.set_prices(model, "0", "100", Some(limit)).await;
        drop(caller.read_until(asking(model), "content").await);
        until(async || app.count("calls WHERE state = 'reserved'").await == 0).await;
        assert_eq!(app.spent_today().await, dollars(spent));
    }
}

#[tokio::test]
async fn input_whose_size_is_not_in_the_request_reserves_a_whole_context_window() {
    let app = TestApp::plain().await;
    app.add_every_protocol().await;
    app.set_prices("responses:echo", "1", "0", None).await;
    let caller = app.caller(json!({"daily_budget_usd": 1})).await;
    let file = json!([{"role": "user", "content": [{"type": "input_file", "file_id": "f"}]}]);
    let reference = json!([{"type": "item_reference", "id": "i"}]);
    for (field, value) in [("input", file), ("input", reference), ("prompt", json!({"id": "p"}))] {
        let body = with(json!({"model": "responses:echo", "input": "Hi"}), field, value);
        caller.post("/v1/responses", &body).await.assert_refused(429, "up to $1.05");
    }
}

#[tokio::test]
async fn a_charge_that_a_failed_stream_reports_counts_and_an_unknown_one_shows() {
    let app = TestApp::plain().await;
    let failure = json!({"error": {"message": "Broke."}, "usage": {"cost": 0.7}});
    let _provider =
        app.add_verbatim("p", "text/event-stream", vec![frame(delta("So", None)), frame(failure)]).await;
    let caller = app.anyone().await;
    caller.ask_in(Protocol::Chat, "p:m", true).await;
    caller.ask("sim:unpriced").await.reply();
    let key = app.ok(ListKeys {}).await.remove(1);
    assert_eq!((key.spent_today_usd, key.unpriced_today, key.is_simulated), (dollars("0.7"), 1, true));
}
