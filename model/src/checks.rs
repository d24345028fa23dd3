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
        // `Some(Value::Null)` is a JSON `null` that was asked for.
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

/// The check in words: `Does not contain "refund"`, after its name if it has one.
impl fmt::Display for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(metric) = self.metric.as_deref().filter(|metric| !metric.trim().is_empty()) {
            write!(formatter, "{metric}: ")?;
        }
        let (positive, negative) = self.check_type.kind.verbs();
        let verb = if self.check_type.negated { negative } else { positive };
        write!(formatter, "{verb} {}", self.subject())
    }
}

impl CheckKind {
    fn verbs(self) -> (&'static str, &'static str) {
        match self {
            Self::Equals => ("Equals", "Does not equal"),
            Self::Contains | Self::IContains => ("Contains", "Does not contain"),
            Self::ContainsAll | Self::IContainsAll => ("Contains all of", "Does not contain all of"),
            Self::ContainsAny | Self::IContainsAny => ("Contains any of", "Contains none of"),
            Self::StartsWith => ("Starts with", "Does not start with"),
            Self::Regex => ("Matches", "Does not match"),
            Self::IsJson => ("Is", "Is not"),
            Self::JsonPointer => ("Has", "Does not have"),
            Self::ToolCalled => ("Calls", "Does not call"),
            Self::FinishReason => ("Finishes with", "Does not finish with"),
            Self::Latency => ("Takes at most", "Takes more than"),
            Self::Cost => ("Costs at most", "Costs more than"),
            Self::LlmRubric => ("Meets the rubric", "Does not meet the rubric"),
        }
    }
}

impl Check {
    /// What follows the verb.
    fn subject(&self) -> String {
        let in_words = |value: &Value| value.as_str().map_or_else(|| excerpt(&value.to_string()), quoted);
        let value = self.value.as_ref().map(in_words);
        let list = match &self.value {
            Some(Value::Array(items)) => excerpt(&items.iter().map(in_words).collect::<Vec<_>>().join(", ")),
            _ => value.clone().unwrap_or_default(),
        };
        let given = self.value.as_ref().filter(|value| !value.is_null() && *value != "");
        let bare = given.map(|value| value.as_str().map_or_else(|| in_words(value), excerpt));
        let threshold = self.threshold.as_ref().map_or("?", Number::as_str);
        match self.check_type.kind {
            CheckKind::Equals | CheckKind::LlmRubric => value.unwrap_or_default(),
            CheckKind::Contains | CheckKind::ContainsAll | CheckKind::ContainsAny | CheckKind::StartsWith => {
                list
            }
            CheckKind::IContains | CheckKind::IContainsAll | CheckKind::IContainsAny => {
                format!("{list} (ignoring case)")
            }
            CheckKind::Regex => format!("/{}/", bare.unwrap_or_default()),
            CheckKind::IsJson => given.map_or("JSON", |_| "JSON that matches the schema").to_owned(),
            CheckKind::JsonPointer => {
                let place =
                    self.pointer.as_deref().filter(|pointer| !pointer.is_empty()).unwrap_or("the root");
                format!("{} at {place}", value.as_deref().unwrap_or("a value"))
            }
            CheckKind::ToolCalled => {
                let arguments =
                    self.arguments.as_ref().map(|arguments| format!(" with {}", in_words(arguments)));
                format!("{}{}", bare.as_deref().unwrap_or("a tool"), arguments.unwrap_or_default())
            }
            CheckKind::FinishReason => bare.unwrap_or_default(),
            CheckKind::Latency => format!("{threshold} ms"),
            CheckKind::Cost => format!("${threshold}"),
        }
    }
}

/// The start of a text, on one line, for a description or a reason.
pub fn excerpt(text: &str) -> String {
    const MAX_CHARACTERS: usize = 160;
    let end = text.char_indices().nth(MAX_CHARACTERS).map_or(text.len(), |(at, _)| at);
    let start = text[..end].replace('\n', "\\n").replace('\r', "\\r");
    if end < text.len() { start + "…" } else { start }
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", excerpt(text))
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
