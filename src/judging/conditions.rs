//! The conditions that code decides.

use assay_model::{
    Money,
    checks::{excerpt, quoted},
    conversation::{FinishReason, Reply, ToolCall},
    usage::{Cost, CostBasis},
};
use serde_json::Value;

use super::{Finding, Observed, schema::Schema};
use crate::json;

#[derive(Debug)]
pub enum Condition {
    EqualsText(String),
    EqualsJson(Value),
    Contains { needles: Vec<String>, quantity: Quantity, case: Case },
    StartsWith(String),
    Matches(fancy_regex::Regex),
    IsJson(Option<Schema>),
    HasPointer { pointer: String, value: Option<Value> },
    CallsTool { name: Option<String>, arguments: Option<Value> },
    Finishes(FinishReason),
    TakesAtMost { milliseconds: f64 },
    CostsAtMost(Money),
}

#[derive(Debug, Clone, Copy)]
pub enum Quantity {
    All,
    Any,
}

#[derive(Debug, Clone, Copy)]
pub enum Case {
    Exact,
    Any,
}

impl Condition {
    pub(super) fn test(&self, observed: &Observed) -> Finding {
        let Observed { reply, latency_ms, cost } = *observed;
        let text = reply.text();
        match self {
            Self::EqualsText(expected) => Finding::new(text == *expected, reply_in_words("is", &text)),
            Self::EqualsJson(expected) => with_json(&text, |actual| {
                Finding::new(json::equal(&actual, expected), format!("The reply is {}", brief(&actual)))
            }),
            Self::Contains { needles, quantity, case } => contains(&text, needles, *quantity, *case),
            Self::StartsWith(start) => Finding::new(text.starts_with(start), reply_in_words("starts", &text)),
            Self::Matches(regex) => match regex.find(&text) {
                Ok(Some(found)) => {
                    Finding::new(true, format!("The pattern matches {}", quoted(found.as_str())))
                }
                Ok(None) => Finding::new(false, "The pattern matches nothing in the reply"),
                Err(error) => {
                    Finding::Undecided(format!("The pattern is too costly for this reply: {error}"))
                }
            },
            Self::IsJson(None) => with_json(&text, |_| Finding::new(true, "The reply is JSON")),
            Self::IsJson(Some(schema)) => with_json(&text, |actual| schema.test(actual)),
            Self::HasPointer { pointer, value } => with_json(&text, |actual| match actual.pointer(pointer) {
                Some(found) => Finding::new(
                    value.as_ref().is_none_or(|expected| json::equal(found, expected)),
                    format!("The value there is {}", brief(found)),
                ),
                None => Finding::new(false, format!("The reply has nothing at {pointer}")),
            }),
            Self::CallsTool { name, arguments } => calls_tool(reply, name.as_deref(), arguments.as_ref()),
            Self::Finishes(expected) => {
                Finding::new(reply.finish == *expected, format!("The finish reason is {}", reply.finish))
            }
            Self::TakesAtMost { milliseconds } => {
                Finding::new(f64::from(latency_ms) <= *milliseconds, format!("The call took {latency_ms} ms"))
            }
            Self::CostsAtMost(limit) => costs_at_most(cost, *limit),
        }
    }
}

fn reply_in_words(verb: &str, text: &str) -> String {
    if text.is_empty() {
        "The reply has no text".to_owned()
    } else {
        format!("The reply {verb} {}", quoted(text))
    }
}

fn brief(value: &Value) -> String {
    excerpt(&value.to_string())
}

fn with_json(text: &str, test: impl FnOnce(Value) -> Finding) -> Finding {
    match json::parse(text, "The reply") {
        Ok(value) => test(value),
        Err(_) if text.trim_start().starts_with("```") => {
            Finding::new(false, "The reply is not valid JSON: it starts with a Markdown code fence")
        }
        Err(error) => Finding::new(false, error.message),
    }
}

fn contains(text: &str, needles: &[String], quantity: Quantity, case: Case) -> Finding {
    let fold = |text: &str| match case {
        Case::Exact => text.to_owned(),
        // A capital sigma has two small forms, chosen by its place in the word.
        Case::Any => text.to_lowercase().replace('ς', "σ"),
    };
    let text = fold(text);
    let (found, missing): (Vec<_>, Vec<_>) = needles.iter().partition(|needle| text.contains(&fold(needle)));
    let holds = match quantity {
        Quantity::All => missing.is_empty(),
        Quantity::Any => !found.is_empty(),
    };
    let (verb, named) = if holds { ("contains", found) } else { ("lacks", missing) };
    let named: Vec<String> = named.into_iter().map(|needle| quoted(needle)).collect();
    Finding::new(holds, format!("The reply {verb} {}", named.join(", ")))
}

fn calls_tool(reply: &Reply, name: Option<&str>, arguments: Option<&Value>) -> Finding {
    const MAX_CALLS_NAMED: usize = 5;
    let in_words = |call: &ToolCall| format!("{}({})", call.name, excerpt(&call.arguments));
    let matching = reply.tool_calls().find(|call| {
        name.is_none_or(|name| call.name == name)
            && arguments.is_none_or(|expected| has_arguments(call, expected))
    });
    let named: Vec<String> = match matching {
        Some(call) => vec![in_words(call)],
        None => reply.tool_calls().take(MAX_CALLS_NAMED).map(in_words).collect(),
    };
    let calls = if named.is_empty() { "no tool".to_owned() } else { named.join(", ") };
    Finding::new(matching.is_some(), format!("The reply calls {calls}"))
}

fn has_arguments(call: &ToolCall, expected: &Value) -> bool {
    // Some providers write nothing for a call without arguments.
    let written = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
    serde_json::from_str(written).is_ok_and(|actual| json::includes(&actual, expected))
}

fn costs_at_most(cost: Option<Cost>, limit: Money) -> Finding {
    let Some(Cost { usd, basis }) = cost else {
        return Finding::Undecided(
            "The call's cost is unknown; set the model's prices and replay".to_owned(),
        );
    };
    let amount = usd.exact();
    match basis {
        CostBasis::Reported | CostBasis::Usage => {
            Finding::new(usd <= limit, format!("The call cost ${amount}"))
        }
        CostBasis::Estimated => Finding::new(usd <= limit, format!("The call cost an estimated ${amount}")),
        CostBasis::Reserved if usd <= limit => Finding::new(true, format!("The call cost at most ${amount}")),
        CostBasis::Reserved => {
            Finding::Undecided(format!("The call's cost is unknown, and at most ${amount}"))
        }
    }
}
