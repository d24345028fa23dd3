//! Faults that other gateways have had, each for its whole kind.

use assay_core::{
    calls::{Payer, Trail},
    db::Sql,
    protocol,
};

use super::support::*;

const STREAM: &str = "text/event-stream";

#[tokio::test]
async fn characters_split_between_writes_arrive_whole() {
    let app = TestApp::plain().await;
    let bytes = [frame(delta("你好𝄞", None)), frame(delta("é", Some("stop"))), frame("[DONE]")].concat();
    let _provider =
        app.add_verbatim("split", STREAM, bytes.iter().map(|&byte| vec![byte].into()).collect()).await;
    let caller = app.anyone().await;
    for &client in Protocol::ALL {
        assert_eq!(caller.ask_in(client, "split:m", true).await.reply().text(), "你好𝄞é");
    }
}

#[tokio::test]
async fn a_stream_that_dies_never_looks_finished() {
    let app = TestApp::plain().await;
    app.add_every_protocol().await;
    let _after_one = app.add_verbatim("after-one", STREAM, vec![frame(delta("Hi", None))]).await;
    let _only_done =
        app.add_verbatim("only-done", STREAM, vec![frame(delta("Hi", None)), frame("[DONE]")]).await;
    let _before_any = app.add_verbatim("before-any", STREAM, Vec::new()).await;
    let faults = Protocol::ALL.iter().flat_map(|provider| {
        ["cut_stream", "error_in_stream", "malformed"].map(|fault| format!("{provider}:{fault}"))
    });
    let models: Vec<_> =
        faults.chain(["after-one:m", "only-done:m", "before-any:m"].map(String::from)).collect();
    let caller = app.anyone().await;
    for (client, model) in
        Protocol::ALL.iter().flat_map(|&client| models.iter().map(move |model| (client, model)))
    {
        let text = caller.ask_in(client, model, true).await.text;
        assert!(
            protocol::read_recorded(client, &text).is_err() && text.contains("\"error\""),
            "{client} {model}: {text}"
        );
        assert!(
            !["[DONE]", "message_stop", "response.completed"].iter().any(|end| text.contains(end)),
            "{text}"
        );
    }
    let figures = app.ok(GetTraffic::default()).await.total;
    assert_eq!(
        (figures.requests, figures.errors, app.count("calls WHERE state = 'failed'").await),
        (36, 36, 36)
    );
}

#[tokio::test]
async fn parallel_calls_from_messages_get_indexes_of_their_own() {
    let calls = json!([{"name": "first", "arguments": {"a": 1}}, {"name": "second", "arguments": {"b": 2}}]);
    let app = TestApp::start(json!({"rules": [{"text": "Calling", "tool_calls": calls}]})).await;
    app.add_every_protocol().await;
    let mut arguments = [String::new(), String::new()];
    for event in events(&app.anyone().await.ask_in(Protocol::Chat, "messages:m", true).await) {
        for call in event["choices"][0]["delta"]["tool_calls"].as_array().into_iter().flatten() {
            arguments[call["index"].as_u64().unwrap() as usize] +=
                call["function"]["arguments"].as_str().unwrap();
        }
    }
    assert_eq!(arguments, [r#"{"a":1}"#, r#"{"b":2}"#]);
}

#[tokio::test]
async fn every_delta_for_responses_names_an_item_and_a_part_that_were_announced() {
    let app = TestApp::plain().await;
    app.add_every_protocol().await;
    for provider in ["chat", "messages"] {
        let (mut items, mut parts, mut deltas) = (Vec::new(), Vec::new(), 0);
        for event in events(
            &app.anyone().await.ask_in(Protocol::Responses, &format!("{provider}:reasoning"), true).await,
        ) {
            match event["type"].as_str().unwrap() {
                "response.output_item.added" => items.push(event["item"]["id"].clone()),
                "response.content_part.added" | "response.reasoning_summary_part.added" => {
                    parts.push(event["item_id"].clone())
                }
                kind if kind.ends_with(".delta") => {
                    assert!(
                        items.contains(&event["item_id"]) && parts.contains(&event["item_id"]),
                        "{event}"
                    );
                    deltas += 1;
                }
                _ => {}
            }
        }
        assert!(items.len() == 2 && deltas >= 2);
    }
}

#[tokio::test]
async fn cache_writes_are_priced_once_on_every_protocol() {
    let usage = json!({"input_tokens": 12_307, "cache_write_tokens": 12_304, "output_tokens": 550});
    let app = TestApp::start(json!({"rules": [{"usage": usage}]})).await;
    app.add_every_protocol().await;
    let caller = app.anyone().await;
    for provider in Protocol::ALL {
        let prices = json!({"input": 3, "output": 15, "cache_write": 3.75});
        app.ok(parse::<SetModel>(json!({"id": format!("{provider}:m"), "revision": 0, "prices": prices})))
            .await;
        for stream in [false, true] {
            caller.ask_in(Protocol::Chat, &format!("{provider}:m"), stream).await.reply();
            assert_eq!(app.latest().await.cost_usd, Some(dollars("0.054399")));
        }
    }
}

#[tokio::test]
async fn usage_beside_an_empty_delta_is_what_a_stream_costs() {
    let app = TestApp::plain().await;
    let usage = json!({"choices": [{"index": 0, "delta": {}}], "usage": {"prompt_tokens": 1_000, "completion_tokens": 7}});
    let _provider = app
        .add_verbatim("late", STREAM, vec![frame(delta("Hi", Some("stop"))), frame(usage), frame("[DONE]")])
        .await;
    app.set_prices("late:m", "1", "1", None).await;
    let caller = app.anyone().await;
    for stream in [false, true] {
        caller.ask_in(Protocol::Chat, "late:m", stream).await.reply();
        assert_eq!(app.latest().await.cost_usd, Some(dollars("0.001007")));
    }
}

#[tokio::test]
async fn cancelled_streams_are_charged_as_estimates_and_free_their_reservations() {
    let app = TestApp::start(
        json!({"rules": [{"model": "long", "text": "word ".repeat(5_000), "chunk_delay_ms": 50}]}),
    )
    .await;
    for model in ["sim:long", "sim:echo"] {
        app.set_prices(model, "0", "100", Some(10_000)).await;
    }
    // Each call reserves a dollar, and costs ten cents for each second begun.
    let caller = app.caller(json!({"daily_budget_usd": 2.9})).await;
    for cancelled in 1..=4 {
        drop(caller.read_until(asking("sim:long"), "word").await);
        until(async || {
            app.count("calls WHERE state = 'cancelled' AND cost_basis = 'estimated' AND cost > 0").await
                == cancelled
        })
        .await;
    }
    caller.ask("sim:echo").await.reply();
    assert_eq!(Some(app.spent_today().await), app.usage().await.cost_usd);
}

#[tokio::test]
async fn each_model_is_tried_exactly_once() {
    let app = TestApp::start(json!({"rules": [{"status": 503}]})).await;
    app.route("set auto:three sim:a sim:b sim:c").await;
    let caller = app.anyone().await;
    let answer = caller.ask("auto:three").await;
    assert_eq!((answer.status, answer.header("x-assay-attempts")), (503, "3"));
    assert_eq!(caller.ask("sim:d").await.status, 503);
    assert_eq!(app.models_called(), ["a", "b", "c", "d"]);
}

#[tokio::test]
async fn nothing_starts_again_once_output_was_delivered() {
    let rules = json!([
        {"model": "stalls", "text": "word ".repeat(50), "chunk_delay_ms": 1_500},
        {"model": "limited", "text": "Partly said here", "fault": "error_in_stream", "status": 429},
    ]);
    let app = TestApp::start(json!({"rules": rules})).await;
    app.add_provider("impatient", |settings| settings.timeout_seconds = Some(1)).await;
    let caller = app.anyone().await;
    for first in ["impatient:stalls", "sim:limited", "sim:cut_stream"] {
        app.route(&format!("set auto:main {first} sim:echo")).await;
        assert_has(&caller.ask_in(Protocol::Chat, "auto:main", true).await.text, "\"error\"");
    }
    assert_eq!(app.models_called(), ["stalls", "limited", "cut_stream"]);
}

#[tokio::test]
async fn a_stalled_store_fills_a_bounded_queue_then_turns_callers_away_and_loses_no_row() {
    let app = TestApp::plain().await;
    let caller = app.anyone().await;
    caller.ask("sim:echo").await.reply();
    let key = app.ok(ListKeys {}).await[1].id;
    let mut stall = app.context.db.begin().await.unwrap();
    if app.workspace.database_url.is_some() {
        Sql::new("LOCK TABLE calls", Vec::new()).execute(&mut stall).await.unwrap();
    }
    // Stands in for the tens of thousands of requests that would fill it.
    let payer = Payer { key, daily: None, monthly: None };
    let begin = || Trail::begin(&app.context.calls, payer, Protocol::Chat, Purpose::Gateway).ok();
    let mut others: Vec<_> = std::iter::from_fn(begin).collect();
    others[..40].iter_mut().for_each(Trail::leave_unrecorded);
    let mut answered = 1;
    let refusal = loop {
        match caller.ask("sim:echo").await {
            answer if answer.status == 200 => answered += 1,
            refusal => break refusal,
        }
    };
    assert!(answered > 10);
    refusal.assert_refused(503, "ledger_unavailable");
    assert_eq!((refusal.header("x-should-retry"), app.simulator.request_count()), ("true", answered));

    stall.commit().await.unwrap();
    others.iter_mut().for_each(Trail::leave_unrecorded);
    assert_eq!(app.usage().await.calls, answered);
    caller.ask("sim:echo").await.reply();
}

fn events(answer: &Answer) -> Vec<Value> {
    answer.text.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok()).collect()
}
