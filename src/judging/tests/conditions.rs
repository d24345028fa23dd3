use assay_model::{Money, usage::CostBasis};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

/// Also asserts that `not-` gives the opposite outcome for the same reason.
fn decide(check: &Value, reply: &Reply, cost: Option<Cost>) -> CheckResult {
    let [plain, inverse] = [check.clone(), negated(check)].map(|check| {
        match compiled(&check).evaluate(&Observed { reply, latency_ms: 500, cost }) {
            Step::Decided(result) => result,
            Step::AskJudge(_) => panic!("{check} needs no judge"),
        }
    });
    assert_eq!((inverse.outcome, &inverse.reason), (opposite(plain.outcome), &plain.reason));
    plain
}

fn assert_separates(check: &Value, passing: &Reply, failing: &Reply) {
    assert_eq!(decide(check, passing, None).outcome, Passed, "{check} on {passing:?}");
    assert_eq!(decide(check, failing, None).outcome, Failed, "{check} on {failing:?}");
}

#[test]
fn text_checks_pass_one_reply_and_fail_another() {
    for (kind, value, passing, failing) in [
        ("equals", json!("Paris"), "Paris", "Paris\n"),
        ("equals", json!(42), "42.0", "42 apples"),
        (
            "equals",
            json!({"a": 1, "b": [100]}),
            r#"{"b": [1e2], "a": 1.0}"#,
            r#"{"a": 1, "b": [100], "c": 0}"#,
        ),
        ("equals", json!(9_007_199_254_740_993_u64), "9007199254740993", "9007199254740992"),
        ("contains", json!("a, b"), "a, b, c", "A, b"),
        ("contains", json!(0), "10", "one"),
        ("icontains", json!("ÉCOLE"), "une école", "une ecole"),
        ("icontains", json!("ΟΔΟΣ"), "οδοσήμανση", "οδο"),
        ("contains-all", json!(["退款", 30]), "30 天内退款", "退款"),
        ("contains-any", json!(r#" red, "a, ""b""", "#), r#"a, "b""#, "a b"),
        ("icontains-all", json!("RED,blue"), "Blue and red", "red"),
        ("icontains-any", json!(["RED", "blue"]), "red", "green"),
        ("starts-with", json!("Yes"), "Yes.", " Yes."),
        ("regex", json!(r"^(?!Sorry).*\d{4}"), "In 1999", "Sorry, 1999"),
        ("is-json", Value::Null, " [1] ", "```json\n[1]\n```"),
        ("is-json", json!({"required": ["a"]}), r#"{"a": 1}"#, "{}"),
        ("is-json", json!(r#"{"format": "date"}"#), r#""2024-02-29""#, r#""tomorrow""#),
        ("is-json", json!({"enum": [{"b": 1, "a": 2}]}), r#"{"a": 2, "b": 1}"#, r#"{"a": 1, "b": 2}"#),
        ("is-json", json!({"type": "array", "items": {"$ref": "#"}}), "[[], [[]]]", "[[1]]"),
    ] {
        assert_separates(&json!({"type": kind, "value": value}), &reply(passing), &reply(failing));
    }
}

#[test]
fn a_pointer_tells_null_from_missing() {
    let anything = json!({"type": "json-pointer", "pointer": "/a~1b/0"});
    assert_separates(&anything, &reply(r#"{"a/b": [null]}"#), &reply(r#"{"a/b": []}"#));
    let null = json!({"type": "json-pointer", "pointer": "/a", "value": null});
    assert_separates(&null, &reply(r#"{"a": null}"#), &reply(r#"{"a": 0}"#));
}

#[test]
fn a_tool_call_matches_by_name_and_by_a_subset_of_its_arguments() {
    let call = calling("book", r#"{"seats": 2.0, "to": {"city": "Oslo", "gate": 1}}"#);
    assert_separates(&json!({"type": "tool-called"}), &call, &reply("book"));
    assert_separates(&json!({"type": "tool-called", "value": "book"}), &call, &calling("cancel", "{}"));
    let check =
        json!({"type": "tool-called", "value": "book", "arguments": {"seats": 2, "to": {"city": "Oslo"}}});
    assert_separates(&check, &call, &calling("book", r#"{"seats": 2}"#));
    assert_separates(&check, &call, &calling("book", r#"{"seats": 2, "to"#));
}

#[test]
fn finish_reasons_take_every_protocols_spelling() {
    let finish = |name| json!({"type": "finish-reason", "value": name});
    assert_separates(&finish("END_TURN"), &reply(""), &calling("a", ""));
    assert_separates(&finish("tool_use"), &calling("a", ""), &reply(""));
    assert_separates(&finish("max_tokens"), &Reply { finish: FinishReason::Length, ..reply("") }, &reply(""));
}

#[test]
fn limits_include_their_threshold_and_an_unknown_cost_is_an_error() {
    let cost = |nanos, basis| Some(Cost { usd: Money(nanos), basis });
    for (kind, threshold, cost, expected) in [
        ("latency", 500.0, None, Passed),
        ("latency", 499.5, None, Failed),
        ("cost", 0.001, cost(1_000_000, CostBasis::Usage), Passed),
        ("cost", 0.001, cost(1_000_001, CostBasis::Reported), Failed),
        ("cost", 0.001, cost(1_000_001, CostBasis::Reserved), Error),
        ("cost", 1000.0, None, Error),
    ] {
        let check = json!({"type": kind, "threshold": threshold});
        assert_eq!(decide(&check, &reply(""), cost).outcome, expected, "{check}");
    }
}

#[test]
fn what_cannot_be_computed_is_an_error() {
    let schema = json!({"type": "is-json", "value": {"type": "integer"}});
    assert_eq!(decide(&schema, &reply("1e999"), None).outcome, Error);
    let costly = json!({"type": "regex", "value": r"^(a|b|ab)*\1c"});
    assert_eq!(decide(&costly, &reply(&"ab".repeat(40)), None).outcome, Error);
}

#[test]
fn a_result_says_what_was_asked_and_what_was_seen() {
    for (check, description, reason) in [
        (
            json!({"type": "contains", "value": "refund"}),
            r#"Contains "refund""#,
            r#"The reply lacks "refund""#,
        ),
        (
            json!({"type": "icontains-any", "value": ["A", 7], "metric": "Tone"}),
            r#"Tone: Contains any of "A", 7 (ignoring case)"#,
            r#"The reply contains "A""#,
        ),
        (
            json!({"type": "is-json", "value": {"properties": {"a": {"type": "string"}}}}),
            "Is JSON that matches the schema",
            r#"The reply breaks the schema: at /a, 1 is not of type "string""#,
        ),
        (json!({"type": "json-pointer", "pointer": "/a", "value": 2}), "Has 2 at /a", "The value there is 1"),
        (json!({"type": "tool-called", "value": "book"}), "Calls book", "The reply calls no tool"),
        (json!({"type": "latency", "threshold": 20}), "Takes at most 20 ms", "The call took 500 ms"),
    ] {
        let result = decide(&check, &reply(r#"{"a": 1}"#), None);
        assert_eq!((result.description.as_str(), result.reason.as_str()), (description, reason));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_number_equals_its_other_spellings_and_not_its_neighbour(number: i64, shift in 0_u32..15) {
        let check = json!({"type": "equals", "value": number});
        let spelt = |number: i128| reply(&format!("{}.0e-{shift}", number * 10_i128.pow(shift)));
        assert_separates(&check, &spelt(number.into()), &spelt(i128::from(number) + 1));
    }
}
