//! Checks are written here as users write them, in JSON.

mod conditions;
mod refusals;
mod rubrics;

use assay_model::{
    checks::CheckOutcome::{Error, Failed, Passed},
    conversation::{FinishReason, Part, ToolCall},
};
use serde_json::{Value, json};

use super::*;

fn reply(text: &str) -> Reply {
    let parts = vec![Part::Text(text.to_owned())];
    Reply { id: None, model: None, parts, finish: FinishReason::Stop, usage: None, reported_cost_usd: None }
}

fn calling(name: &str, arguments: &str) -> Reply {
    let call = ToolCall { id: "1".into(), name: name.into(), arguments: arguments.into(), signature: None };
    Reply { parts: vec![Part::ToolCall(call)], finish: FinishReason::ToolCalls, ..reply("") }
}

fn compiled(check: &Value) -> CompiledCheck {
    compile(&parse_checks(&check.to_string(), "checks.json").unwrap()).unwrap().remove(0)
}

fn negated(check: &Value) -> Value {
    let mut check = check.clone();
    check["type"] = json!(format!("not-{}", check["type"].as_str().unwrap()));
    check
}

fn opposite(outcome: CheckOutcome) -> CheckOutcome {
    match outcome {
        Passed => Failed,
        Failed => Passed,
        Error => Error,
    }
}

#[test]
fn a_failure_outranks_an_error_and_no_checks_is_unscored() {
    let result =
        |outcome| CheckResult { description: String::new(), outcome, reason: String::new(), judge: None };
    assert_eq!(run_state(&[]), RunState::Unscored);
    assert_eq!(run_state(&[Passed, Passed].map(result)), RunState::Passed);
    assert_eq!(run_state(&[Passed, Error].map(result)), RunState::CheckError);
    assert_eq!(run_state(&[Error, Failed].map(result)), RunState::Failed);
}

#[test]
fn a_compiled_check_is_shared_between_threads() {
    let check = compiled(&json!({"type": "llm-rubric", "value": "Is polite"}));
    assert!(std::thread::scope(|scope| scope.spawn(|| check.rubric().is_some()).join().unwrap()));
}
