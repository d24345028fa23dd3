//! Cascades and their checks.

use super::support::*;

#[tokio::test]
async fn each_check_sends_a_bad_answer_on_and_lets_a_good_one_stand() {
    let call = |name: &str, arguments: Value| json!({"tool_calls": [{"name": name, "arguments": arguments}]});
    let schema = json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
    let tools = json!({"tools": [{"type": "function", "function": {"name": "weather", "parameters": schema}}], "tool_choice": "required"});
    let format = json!({"response_format": {"type": "json_schema", "json_schema": {"name": "place", "schema": schema}}});
    let cases = [
        (json!({}), json!({"text": "Fine."}), None),
        (json!({}), json!({"text": "Cut", "finish": "length"}), Some("complete")),
        (json!({}), json!({"text": " "}), Some("complete")),
        (json!({}), json!({"text": "I'm sorry, but I can't help with that."}), Some("no_refusal")),
        (format.clone(), json!({"text": "{\"city\": \"Oslo\"}"}), None),
        (format.clone(), json!({"text": "{\"city\": 5}"}), Some("json")),
        (format, json!({"text": "Oslo"}), Some("json")),
        (tools.clone(), call("weather", json!({"city": "Oslo"})), None),
        (tools.clone(), call("weather", json!({})), Some("tools")),
        (tools.clone(), call("weather", json!("{\"city")), Some("tools")),
        (tools.clone(), call("other", json!({})), Some("tools")),
        (tools, json!({"text": "Sunny"}), Some("tools")),
    ];
    let rules = cases.iter().enumerate().map(|(number, (_, rule, _))| {
        with(with(rule.clone(), "model", "cheap"), "contains", json!([format!("case {number}.")]))
    });
    let app = TestApp::start(json!({"rules": Vec::from_iter(rules)})).await;
    app.route("set cascade:main sim:cheap sim:dear").await;
    let caller = app.anyone().await;
    for (number, (settings, _, failed)) in cases.into_iter().enumerate() {
        for stream in [false, true] {
            let mut body =
                with(with(chat(&format!("case {number}.")), "model", "cascade:main"), "stream", stream);
            body.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
            let answer = caller.post(CHAT, &body).await;
            assert_eq!(
                answer.model(),
                if failed.is_some() { "sim:dear" } else { "sim:cheap" },
                "case {number}"
            );
            assert_has(
                answer.header("x-assay-passed-over"),
                &failed.map(|check| format!("`{check}`")).unwrap_or_default(),
            );
            assert_eq!(answer.text.contains("cheap"), failed.is_none());
        }
    }
}

#[tokio::test]
async fn agreement_and_a_judge_are_paid_for_by_the_request() {
    let rules = json!([
        {"model": "cheap", "contains": ["wavers"], "times": 1, "text": "41"},
        {"model": "cheap", "text": "42"},
        {"model": "judge", "contains": ["poor"], "text": "{\"score\": 4}"},
        {"model": "judge", "contains": ["broken"], "status": 500},
        {"model": "judge", "text": "{\"score\": 9}"},
    ]);
    let app = TestApp::start(json!({"rules": rules})).await;
    for model in ["sim:cheap", "sim:dear", "sim:judge"] {
        app.set_prices(model, "1", "1", None).await;
    }
    app.route(
        "set cascade:main sim:cheap sim:dear --checks agreement --judge sim:judge --max-output-tokens 50",
    )
    .await;
    let caller = app.anyone().await;
    use Purpose::{Agreement, Gateway, Judge};
    for (question, model, purposes) in [
        ("wavers", "sim:dear", &[Gateway, Agreement, Gateway][..]),
        ("poor", "sim:dear", &[Gateway, Agreement, Judge, Gateway]),
        ("broken", "sim:cheap", &[Gateway, Agreement, Judge]),
        ("good", "sim:cheap", &[Gateway, Agreement, Judge]),
    ] {
        let answer = caller.post(CHAT, &with(chat(question), "model", "cascade:main")).await;
        let request = app.latest().await;
        assert_eq!(answer.model(), model, "{question}");
        assert_eq!(
            Vec::from_iter(request.attempts.iter().map(|attempt| attempt.call.as_ref().unwrap().purpose)),
            purposes
        );
        assert_eq!(answer.header("x-assay-cost-usd"), request.cost_usd.unwrap().exact());
    }
    assert_eq!(
        Vec::from_iter(app.sent()[..3].iter().map(|body| body["max_tokens"].as_u64())),
        [Some(50), Some(50), None]
    );
    assert_eq!(Some(app.spent_today().await), app.usage().await.cost_usd);
}

#[tokio::test]
async fn a_cascade_never_repeats_what_may_have_been_billed() {
    let app = TestApp::start(json!({"rules": [{"model": "empty", "text": ""}]})).await;
    app.route("set cascade:lost sim:disconnect sim:echo").await;
    app.route("set cascade:billed sim:empty sim:rate-limited").await;
    app.route("set cascade:last sim:overloaded sim:empty").await;
    let caller = app.anyone().await;
    assert_eq!(caller.ask("cascade:lost").await.header("x-assay-attempts"), "1");
    let billed = caller.ask("cascade:billed").await;
    assert_eq!((billed.status, billed.header("x-should-retry")), (429, "false"));
    assert_eq!(caller.ask("cascade:last").await.model(), "sim:empty");
}
