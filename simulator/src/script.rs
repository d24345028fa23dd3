//! What a simulator is told to do, and what each model name does when it is told nothing.

use assay_model::conversation::FinishReason;
use axum::http::{HeaderValue, StatusCode};
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::Value;

use crate::oracle::TruthFiles;

/// The names that pick a behaviour. Any other name behaves as `echo`.
pub const MODEL_NAMES: &[&str] = &[
    "echo",
    "slow",
    "tools",
    "reasoning",
    "json",
    "oracle",
    "rate-limited",
    "overloaded",
    "hang",
    "disconnect",
    "cut_stream",
    "error_in_stream",
    "error_with_200",
    "malformed",
    "oversized",
];

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Script {
    /// Required of callers when set.
    pub api_key: Option<String>,
    /// The first that matches answers.
    pub rules: Vec<Rule>,
    /// What `/v1/models` lists, in place of the built-in names.
    pub models: Vec<ListedModel>,
    /// What the model `oracle` knows.
    pub oracle: Option<TruthFiles>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub model: Option<String>,
    /// Texts that must all be in the request's messages or system prompt.
    pub contains: Vec<String>,
    /// How many requests the rule answers before it is passed over.
    pub times: Option<u64>,

    /// Without this or `tool_calls`, the answer is the last user message.
    pub text: Option<String>,
    pub reasoning: Option<String>,
    pub tool_calls: Vec<ScriptedCall>,
    pub finish: Option<FinishReason>,
    pub usage: Option<ScriptedUsage>,
    pub omit_usage: bool,

    pub delay_ms: u64,
    pub chunk_delay_ms: u64,

    #[serde(deserialize_with = "error_status")]
    pub status: Option<StatusCode>,
    /// Seconds.
    pub retry_after: Option<u64>,
    pub message: Option<String>,
    #[serde(deserialize_with = "location")]
    pub redirect: Option<HeaderValue>,
    pub fault: Option<Fault>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScriptedCall {
    pub name: String,
    /// An object, or a string to send as it is.
    #[serde(default)]
    pub arguments: Value,
}

/// `input_tokens` includes both cached kinds. A count that is left out is measured.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScriptedUsage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Hang,
    /// Before the headers.
    Disconnect,
    CutStream,
    ErrorInStream,
    #[serde(rename = "error_with_200")]
    ErrorWith200,
    Malformed,
    Oversized,
}

/// The optional fields are listed as given, in OpenRouter's spelling.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListedModel {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pricing: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_provider: Option<Value>,
}

impl Rule {
    /// The timing and faults that a model's name asks for.
    pub(crate) fn for_model(model: &str) -> Self {
        let refusal = |status| Self {
            status: StatusCode::from_u16(status).ok(),
            retry_after: Some(1),
            ..Self::default()
        };
        match model {
            "slow" => Self { delay_ms: 1000, chunk_delay_ms: 50, ..Self::default() },
            "rate-limited" => refusal(429),
            "overloaded" => refusal(529),
            _ => Self {
                fault: Fault::deserialize(Value::from(model.replace('-', "_"))).ok(),
                ..Self::default()
            },
        }
    }

    pub(crate) fn matches(&self, model: &str, texts: &[String]) -> bool {
        self.model.as_deref().is_none_or(|wanted| wanted == model)
            && self.contains.iter().all(|wanted| texts.iter().any(|text| text.contains(wanted)))
    }
}

fn error_status<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<StatusCode>, D::Error> {
    let check = |number| {
        let status = StatusCode::from_u16(number).ok().filter(|_| (400..600).contains(&number));
        status.ok_or_else(|| Error::custom(format_args!("`status` is {number}; use one from 400 to 599")))
    };
    Option::deserialize(deserializer)?.map(check).transpose()
}

fn location<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<HeaderValue>, D::Error> {
    let check = |url: String| url.parse().map_err(|_| Error::custom("`redirect` must be a URL on one line"));
    Option::deserialize(deserializer)?.map(check).transpose()
}
