//! Checks on a model's reply, in promptfoo's spelling where it has one.

use std::{fmt, str::FromStr};

use serde_json::{Number, Value};

use crate::{Error, providers::ModelRef};

keywords! {
    /// Each variant says which fields of [`Check`] it reads.
    pub enum CheckKind as "check type" {
        /// `value`: the text, or JSON to compare with the parsed reply.
        Equals = "equals", "Equals";
        /// `value`: a text, here and in the next one.
        Contains = "contains", "Contains";
        IContains = "icontains", "Contains, in any case";
        /// `value`: a list of texts, here and in the next three.
        ContainsAll = "contains-all", "Contains all of";
        ContainsAny = "contains-any", "Contains any of";
        IContainsAll = "icontains-all", "Contains all of, in any case";
        IContainsAny = "icontains-any", "Contains any of, in any case";
        /// `value`: a text.
        StartsWith = "starts-with", "Starts with";
        /// `value`: the pattern.
        Regex = "regex", "Matches a regular expression";
        /// `value`, optionally: a JSON Schema.
        IsJson = "is-json", "Is JSON";
        /// `pointer`, and optionally the `value` that must be there.
        JsonPointer = "json-pointer", "Has a value at a JSON Pointer";
        /// Optionally `value`, the tool's name, and `arguments` that its call must include.
        ToolCalled = "tool-called", "Calls a tool";
        /// `value`: a finish reason.
        FinishReason = "finish-reason", "Finishes with";
        /// `threshold`: milliseconds.
        Latency = "latency", "Takes at most";
        /// `threshold`: dollars.
        Cost = "cost", "Costs at most";
        /// `value`: the rubric. `provider`: the judge, else the replay's judge, else the replayed model.
        LlmRubric = "llm-rubric", "Meets a rubric, judged by a model";
    }
}

/// A kind of check, or its negation: `contains`, `not-contains`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CheckType {
    pub kind: CheckKind,
    pub negated: bool,
}

keywords! {
    pub enum CheckOutcome as "check outcome" {
        Passed = "passed", "Passed";
        Failed = "failed", "Failed";
        /// It could not be decided. `not-` never turns this into a pass.
        Error = "error", "Error";
    }
}

records! {
    #[serde(deny_unknown_fields)]
    pub struct Check {
        #[serde(rename = "type")]
        pub check_type: CheckType,
        /// `Some(Value::Null)` is a JSON `null` that was asked for.
        #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
        pub value: Option<Value>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub threshold: Option<Number>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub pointer: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub arguments: Option<Value>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub provider: Option<ModelRef>,
        /// A name for the check.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub metric: Option<String>,
    }

    pub struct CheckResult {
        /// The check in words: `Contains "refund"`.
        pub description: String,
        pub outcome: CheckOutcome,
        pub reason: String,
        /// Set when a model made the judgment, which pages then say.
        pub judge: Option<Judgment>,
    }

    pub struct Judgment {
        pub model: ModelRef,
        /// The judge's reply, kept even when it holds no verdict.
        pub raw: String,
    }
}

fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    serde::Deserialize::deserialize(deserializer).map(Some)
}

impl Check {
    pub fn new(kind: CheckKind, negated: bool) -> Self {
        let check_type = CheckType { kind, negated };
        Self {
            check_type,
            value: None,
            threshold: None,
            pointer: None,
            arguments: None,
            provider: None,
            metric: None,
        }
    }
}

impl fmt::Display for CheckType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", if self.negated { "not-" } else { "" }, self.kind)
    }
}

impl FromStr for CheckType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim().to_ascii_lowercase();
        let positive = text.strip_prefix("not-");
        Ok(Self { kind: positive.unwrap_or(&text).parse()?, negated: positive.is_some() })
    }
}

as_string!(CheckType);
