use assay_model::{
    conversation::{Protocol, Reply},
    shadow::ShadowLimits,
};

use super::*;

fn reply(message: Value) -> Reply {
    crate::protocol::read_recorded(Protocol::Chat, &json!({"choices": [{"message": message}]}).to_string())
        .unwrap()
}

fn shown(request: &Value, answer_bytes: usize) -> Option<Value> {
    let long = reply(json!({"role": "assistant", "content": "a".repeat(answer_bytes)}));
    let calls = reply(
        json!({"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "used", "arguments": "{}"}}]}),
    );
    let view = View::new(request, [&long, &calls], &ShadowLimits::default())?;
    assert!(view.payload(false).len() <= 64 << 10 && view.payload(true).len() == view.payload(false).len());
    serde_json::from_str(&view.payload(false)).ok()
}

fn turns(count: usize, bytes: usize) -> Value {
    let turn =
        |number: usize| json!({"role": "user", "content": format!("{number:02}{}", "x".repeat(bytes - 2))});
    let system = json!({"role": "system", "content": "é".repeat(9_000)});
    json!({"messages": Value::from_iter([system].into_iter().chain((0..count).map(turn)))})
}

fn numbers(view: &Value) -> Vec<&str> {
    view["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|message| &message["content"].as_str().unwrap()[..2])
        .collect()
}

#[test]
fn the_view_keeps_the_newest_messages_in_order_and_the_answers_whole() {
    let short = shown(&turns(12, 10), 10).unwrap();
    assert_eq!(numbers(&short), ["04", "05", "06", "07", "08", "09", "10", "11"]);
    assert_eq!(short["system"].as_str().unwrap().len(), 8 << 10);
    assert_eq!(numbers(&shown(&turns(12, 7_000), 10).unwrap()), ["09", "10", "11"]);

    let crowded = shown(&turns(12, 7_000), 40_000).unwrap();
    assert_eq!(
        (numbers(&crowded), crowded["answer_a"]["text"].as_str().unwrap().len()),
        (vec!["10", "11"], 40_000)
    );
    assert!(shown(&turns(12, 7_000), 55_000).is_none());
    assert!(
        shown(&turns(1, 50_000), 10).unwrap()["messages"][0]["content"].as_str().unwrap().len() <= 24 << 10
    );
}

#[test]
fn only_a_tool_that_was_called_keeps_its_schema() {
    let tool = |name| json!({"type": "function", "function": {"name": name, "description": "Does", "parameters": {"type": "object"}}});
    let mut request = turns(1, 10);
    (request["tools"], request["response_format"]) =
        (json!([tool("idle"), tool("used")]), json!({"type": "json_object"}));
    let view = shown(&request, 1).unwrap();
    assert_eq!(view["tools"], json!([{"name": "idle", "description": "Does"}, tool("used")["function"]]));
    assert_eq!(view["response_format"], request["response_format"]);
}

#[test]
fn a_verdict_is_forgiven_its_form_and_never_guessed_at() {
    let wordy = json!({"winner": "B", "confidence": "0.7", "more": 1, "reasons": [5, "é".repeat(200), "b", "c", "d"]});
    let reasons = vec!["é".repeat(160), "b".into(), "c".into()];
    assert_eq!(read(&format!("```json\n{wordy}\n```")), Ok(Verdict { pick: Pick::Second, reasons }));
    assert_eq!(read(r#"{"winner": "tie", "confidence": 0}"#).unwrap().pick, Pick::Tie);
    for text in [
        "Although A is longer, B wins",
        r#"{"confidence": 1}"#,
        r#"{"winner": "both", "confidence": 1}"#,
        r#"{"winner": "A"}"#,
        r#"{"winner": "A", "confidence": 90}"#,
        r#"{"winner": "A", "confidence": "NaN"}"#,
        r#"{"winner": "A", "confidence": true}"#,
        "```\n```json\n{\"winner\": \"A\", \"confidence\": 1}\n```\n```",
        &json!({"winner": "A", "confidence": 1, "more": "x".repeat(4_096)}).to_string(),
    ] {
        assert!(read(text).is_err(), "{text}");
    }
}

#[test]
fn only_verdicts_that_agree_in_both_orders_decide() {
    use Pick::{First, Second, Tie};
    assert_eq!((outcome(First, Second), outcome(Second, First)), (MatchOutcome::Win, MatchOutcome::Loss));
    for (leading, trailing) in [(First, First), (Second, Second), (First, Tie), (Tie, First), (Tie, Tie)] {
        assert_eq!(outcome(leading, trailing), MatchOutcome::Tie);
    }
}
