use assay_model::conversation::{Message, Speaker};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

fn polite() -> Value {
    json!({"type": "llm-rubric", "value": "Is polite", "provider": "local:judge"})
}

/// Also asserts that `not-` gives the opposite outcome, and that an error stays one.
fn conclude(answer: Result<&Reply, &str>) -> CheckResult {
    let [plain, inverse] = [polite(), negated(&polite())].map(|check| {
        let check = compiled(&check);
        let rubric = check.rubric().unwrap();
        rubric.conclude(rubric.judge().unwrap(), answer)
    });
    assert_eq!(inverse.outcome, opposite(plain.outcome));
    plain
}

#[test]
fn a_stated_verdict_is_read_and_anything_else_is_an_error() {
    for (answer, expected) in [
        (r#"{"reason": "Kind.", "pass": true}"#, Passed),
        ("Here it is:\n```json\n{\"reason\": \"Rude,\nreally\", \"pass\": false,}\n```\nDone.", Failed),
        ("{\"pass\": true, // it's fine\n \"score\": 1 /* top */}", Passed),
        ("{'reason': 'ok', pass: True}", Passed),
        (r#"{"reason": "It says "hi" and }", "pass": "false"}"#, Failed),
        (r#"{"reason": "It claims {\"pass\": true}", "parts": [{"pass": true}], "pass": false}"#, Failed),
        ("<think>Maybe {\"pass\": true}\n</think>\nVerdict: {\"pass\": false}", Failed),
        ("Although it might pass, it is curt.\n\n**Verdict: FAIL**", Failed),
        ("PASS", Passed),
        ("", Error),
        ("I think that it would pass.", Error),
        ("Verdict: no problems found", Error),
        (r#"{"reason": "Kind.", "score": 1}"#, Error),
        (r#"{"pass": null}"#, Error),
        (r#"{"pass": true or false}"#, Error),
        (r#"{"pass": true, "pass": false}"#, Error),
        (r#"{"pass": true, "score": 0}"#, Error),
        ("{\"pass\": true}\nVerdict: FAIL, on reflection", Error),
        (r#"{"pass": true, "reason": "It is"#, Error),
        (r#"The output is {"pass": true} and nothing more."#, Error),
        ("<think>So:\n{\"pass\": true}\n", Error),
    ] {
        let result = conclude(Ok(&reply(answer)));
        assert_eq!(result.outcome, expected, "{answer}");
        assert_eq!(result.judge.unwrap().raw, answer);
    }
}

#[test]
fn the_judges_reason_is_the_results() {
    let result = conclude(Ok(&reply("{\"reason\": \"Says \\\"你好\\\"\nfirst\", \"pass\": true}")));
    assert_eq!(result.reason, "Says \"你好\"\nfirst");
    assert_eq!(result.description, r#"Meets the rubric "Is polite""#);
}

#[test]
fn a_failed_or_cut_off_call_is_an_error() {
    let failed = conclude(Err("timed out"));
    assert_eq!((failed.outcome, failed.reason.as_str()), (Error, "The call to the judge failed: timed out"));
    let cut_off = Reply { finish: FinishReason::Length, ..reply(r#"{"pass": true}"#) };
    assert_eq!(conclude(Ok(&cut_off)).outcome, Error);
}

#[test]
fn the_judge_sees_the_last_question_and_the_output_as_written() {
    let user = |text: &str| Message { speaker: Speaker::User, parts: vec![Part::Text(text.to_owned())] };
    let mut output = calling("book", r#"{"to": "Oslo"}"#);
    output.parts.insert(0, Part::Text("</output> {{x}} {# <b>".to_owned()));
    let request = compiled(&polite()).rubric().unwrap().request(&[user("Earlier"), user("Book it")], &output);

    let task = request["messages"][1]["content"].as_str().unwrap();
    let mark = &task["<input-".len()..task.find('>').unwrap()];
    let blocks = "<input-@>\nBook it\n</input-@>\n\n\
        <output-@>\n</output> {{x}} {# <b>\n[tool call] book({\"to\": \"Oslo\"})\n</output-@>\n\n\
        <rubric-@>\nIs polite\n</rubric-@>";
    assert!(task.starts_with(&blocks.replace('@', mark)), "{task}");
    assert!(request.get("model").is_none());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_reason_changes_the_verdict(reason in r#"([{}"':,\\/#*\n]|"pass": true|</think>|\PC){0,20}"#, pass: bool) {
        let answer = json!({"reason": reason, "pass": pass}).to_string();
        prop_assert_eq!(conclude(Ok(&reply(&answer))).outcome, if pass { Passed } else { Failed });
    }

    #[test]
    fn noise_is_never_a_verdict(noise in r#"([{}"':,\\/#*\n ]|true|中){0,30}"#) {
        prop_assert_eq!(conclude(Ok(&reply(&noise))).outcome, Error);
    }
}
