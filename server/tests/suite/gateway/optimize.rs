//! `/optimize`.

use super::support::*;

const PATH: &str = "/optimize/v1/chat/completions";

/// Ten turns of about 500 tokens each.
fn long_chat(optimization: Value) -> Value {
    let turn = |number| {
        let answer =
            format!("Answer {number}\n\nIMAGE PROMPT:\n{}\n\nEnd {number}", "wide shot ".repeat(100));
        [
            json!({"role": "user", "content": format!("Question {number} {}", "why ".repeat(250))}),
            json!({"role": "assistant", "content": answer}),
        ]
    };
    let mut messages = vec![json!({"role": "system", "content": "Be brief."})];
    messages.extend((0..10).flat_map(turn).chain([json!({"role": "user", "content": "Last"})]));
    json!({"model": "sim:echo", "messages": messages, "optimization": optimization})
}

#[tokio::test]
async fn old_context_shrinks_the_same_way_every_time_and_only_as_far_as_it_must() {
    let app = TestApp::plain().await;
    let caller = app.anyone().await;
    let send = async |options: Value| {
        let answer = caller.post(PATH, &long_chat(options)).await;
        (answer.header("x-assay-optimization").to_owned(), app.sent().pop().unwrap())
    };
    let (report, whole) = send(Value::Null).await;
    assert_has(&report, "unchanged");
    assert_eq!((&whole["messages"], whole.get("optimization")), (&long_chat(Value::Null)["messages"], None));

    let (_, lighter) = send(json!({"target_input_tokens": 4_500})).await;
    assert_eq!(lighter["messages"][2]["content"], "Answer 0\n\n[an image prompt was removed]\n\nEnd 0");
    assert_eq!(lighter["messages"].as_array().unwrap()[12..], whole["messages"].as_array().unwrap()[12..]);

    let options =
        json!({"target_input_tokens": 1_500, "keep_recent_turns": 2, "preserve_message_indices": [1]});
    let (report, small) = send(options.clone()).await;
    assert!(small.to_string().len() <= 6_000, "{report}");
    assert_eq!(small["messages"].as_array().unwrap()[..2], whole["messages"].as_array().unwrap()[..2]);
    assert_eq!(send(options).await.1, small);
    assert_eq!(app.usage().await.calls, 4);
}

#[tokio::test]
async fn a_summary_is_a_call_of_its_own_and_a_failed_one_loses_no_request() {
    let rules = json!([{"model": "broken", "status": 500}, {"contains": ["Summarise this"], "text": "They asked why."}]);
    let app = TestApp::start(json!({"rules": rules})).await;
    app.set_prices("sim:echo", "1", "1", None).await;
    let caller = app.anyone().await;
    let options = json!({"mode": "summarize", "trigger_input_tokens": 3_000, "keep_recent_turns": 2});
    let answer = caller.post(PATH, &long_chat(options.clone())).await;
    assert_has(answer.header("x-assay-optimization"), "summarized 18 messages");
    let messages = app.sent()[1]["messages"].clone();
    assert_eq!((messages.as_array().unwrap().len(), &messages[1]["role"]), (6, &json!("user")));
    assert_has(&messages[1].to_string(), "They asked why.");
    assert_eq!(app.latest().await.attempts.len(), 2);
    assert_eq!(app.count("calls WHERE purpose = 'summary' AND cost > 0 AND key_id IS NOT NULL").await, 1);

    let answer = caller.post(PATH, &long_chat(with(options, "summary_model", "sim:broken"))).await;
    assert_eq!(answer.reply().text(), "Last");
    assert_has(answer.header("x-assay-optimization"), "no summary (sim: failed");
}

#[tokio::test]
async fn options_that_would_leak_or_cannot_work_are_refused() {
    let app = TestApp::plain().await;
    app.add_provider("other", |_| {}).await;
    let caller = app.caller(json!({"allowed_models": ["sim:echo", "other:*"]})).await;
    for (options, status, part) in [
        (json!({"mode": "summarize", "summary_model": "other:m"}), 400, "allow_cross_provider_summary"),
        (json!({"mode": "summarize", "summary_model": "sim:dear"}), 403, "may not call"),
        (json!({"preserve_message_indices": [99]}), 400, "22 messages"),
        (json!({"trigger_input_tokens": 5, "target_input_tokens": 6}), 400, "must not pass"),
        (json!({"target": 6}), 400, "unknown field"),
    ] {
        caller.post(PATH, &long_chat(options)).await.assert_refused(status, part);
    }
    assert_eq!(app.simulator.request_count(), 0);
}
