//! Providers' errors: reading their many shapes, judging whether they were billed, and writing them.

use std::{fmt, time::Duration};

use assay_model::conversation::Protocol;
use bytes::Bytes;
use serde_json::{Value, json};

use super::{content::excerpt, fields::holds_something, lenient::Lenient};

/// The codes of errors that Assay saw itself.
pub const NO_CONNECTION: &str = "no_connection";
pub const TIMEOUT: &str = "timeout";

const MAX_MESSAGE_CHARS: usize = 2000;
const MAX_PAGE_CHARS: usize = 200;

#[derive(Debug, Clone, PartialEq)]
pub struct ProviderError {
    pub kind: Fault,
    pub message: String,
    /// The HTTP status, or a numeric code inside a 200.
    pub status: Option<u16>,
    pub code: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// An explicit, transient refusal.
    RateLimited,
    /// An explicit, transient refusal.
    Overloaded,
    /// A bad request, key, quota or balance: not billed, and not transient.
    Rejected,
    /// Anything that may have been billed: a server error, a timeout, an error after output.
    Failed,
    Malformed,
    /// A stream that died.
    Truncated,
}

/// An error body in the shape that `protocol`'s clients expect.
pub fn write_error(protocol: Protocol, error: &ProviderError) -> Bytes {
    error.body(protocol).to_string().into()
}

impl ProviderError {
    pub fn new(kind: Fault, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), status: None, code: None }
    }

    /// The error that an HTTP status means when nothing else is known.
    pub fn from_status(status: u16, message: impl fmt::Display) -> Self {
        Self { status: Some(status), ..Self::new(classify(Some(status), &[]), message) }
    }

    #[must_use]
    pub fn coded(self, code: &str) -> Self {
        Self { code: Some(code.to_owned()), ..self }
    }

    /// What happened, without the message, which may quote the request.
    pub fn summary(&self) -> String {
        let what = match (self.kind, self.code.as_deref()) {
            (_, Some(NO_CONNECTION)) => return "no connection".to_owned(),
            (_, Some(TIMEOUT)) => return "timed out".to_owned(),
            (Fault::RateLimited, _) => "rate limited",
            (Fault::Overloaded, _) => "overloaded",
            (Fault::Rejected, _) => "rejected",
            (Fault::Failed, _) => "failed",
            (Fault::Malformed, _) => "sent an unreadable answer",
            (Fault::Truncated, _) => "broke off its answer",
        };
        let is_name = |code: &String| {
            code.len() <= 40 && code.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte))
        };
        let codes = [self.status.map(|status| status.to_string()), self.code.clone().filter(is_name)];
        match codes.into_iter().flatten().collect::<Vec<_>>().join(" ") {
            codes if codes.is_empty() => what.to_owned(),
            codes => format!("{what} ({codes})"),
        }
    }

    /// The wait that the message asks for, as in Gemini's "Please retry in 12.5s."
    pub fn retry_after(&self) -> Option<Duration> {
        let (_, rest) = ["retry in ", "try again in "].iter().find_map(|cue| self.message.split_once(cue))?;
        let (number, unit) = rest.split_at(rest.find(|next: char| !next.is_ascii_digit() && next != '.')?);
        let (_, seconds) =
            [("ms", 0.001), ("s", 1.0)].into_iter().find(|(name, _)| unit.trim().starts_with(name))?;
        Duration::try_from_secs_f64(number.parse::<f64>().ok()? * seconds).ok()
    }

    /// Reads the body of a reply whose status is not a success.
    pub(super) fn from_body(status: u16, body: &str) -> Self {
        match serde_json::from_str::<Value>(body) {
            Ok(value @ (Value::Object(_) | Value::Array(_))) => Self::read(Some(status), &value),
            _ if body.is_empty() => {
                Self::from_status(status, format_args!("HTTP {status} with an empty body"))
            }
            _ => Self::from_status(status, format_args!("HTTP {status}: {}", page_excerpt(body))),
        }
    }

    /// Reads an error, or a body that holds one. `status` is `None` under HTTP 200.
    pub(super) fn read(status: Option<u16>, body: &Value) -> Self {
        let body = body.get(0).unwrap_or(body);
        let error = body.get("error").filter(|error| !error.is_null()).unwrap_or(body);
        let numeric_code = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let status = status.or(numeric_code.filter(|code| (400..600).contains(code)));
        let names = [&error["details"]["error_code"], &error["code"], &error["type"], &error["status"]];
        let names: Vec<&str> = names.into_iter().filter_map(Value::as_str).collect();

        let message = [&error["message"], error, &error["detail"]].into_iter().find_map(Value::as_str);
        let mut message = message.map_or_else(|| error.to_string(), str::to_owned);
        // OpenRouter's own message is only "Provider returned error".
        if let Some(cause) = error["metadata"]["raw"].as_str() {
            message = format!("{message}: {cause}");
        }
        let status = status_of_access(status, &names, &message).or(status);
        Self {
            kind: classify(status, &names),
            message: excerpt(&message, MAX_MESSAGE_CHARS),
            status,
            code: names.first().map(|name| excerpt(name, MAX_PAGE_CHARS)),
        }
    }

    /// Fails if the `error` field of a reply or a frame holds one.
    pub(super) fn check(field: Lenient) -> Result<(), Self> {
        let error = field.value();
        if holds_something(&error) && error != false && error != "" {
            Err(Self::read(None, &error))
        } else {
            Ok(())
        }
    }

    pub(super) fn malformed(cause: impl fmt::Display, body: &str) -> Self {
        let cause = excerpt(&cause.to_string(), MAX_PAGE_CHARS);
        let shown = if body.is_empty() { "it is empty".to_owned() } else { page_excerpt(body) };
        Self::new(Fault::Malformed, format_args!("the provider's reply cannot be read ({cause}): {shown}"))
    }

    /// Once a model has written anything, no error is a refusal any more.
    pub(super) fn after_output(self) -> Self {
        match self.kind {
            Fault::RateLimited | Fault::Overloaded | Fault::Rejected => Self { kind: Fault::Failed, ..self },
            Fault::Failed | Fault::Malformed | Fault::Truncated => self,
        }
    }

    pub(super) fn body(&self, protocol: Protocol) -> Value {
        let (kind, message) = (self.type_name(), &self.message);
        match protocol {
            Protocol::Messages => json!({ "type": "error", "error": { "type": kind, "message": message } }),
            Protocol::Chat | Protocol::Responses => {
                json!({ "error": { "message": message, "type": kind, "param": null, "code": self.code } })
            }
        }
    }

    fn type_name(&self) -> &'static str {
        match (self.kind, self.status) {
            (Fault::RateLimited, _) => "rate_limit_error",
            (Fault::Overloaded, _) => "overloaded_error",
            (Fault::Rejected, Some(401)) => "authentication_error",
            (Fault::Rejected, Some(402 | 429)) => "billing_error",
            (Fault::Rejected, Some(403)) => "permission_error",
            (Fault::Rejected, Some(404)) => "not_found_error",
            (Fault::Rejected, Some(413)) => "request_too_large",
            (Fault::Rejected, _) => "invalid_request_error",
            (Fault::Failed, Some(408 | 504)) => "timeout_error",
            (Fault::Failed | Fault::Malformed | Fault::Truncated, _) => "api_error",
        }
    }
}

impl fmt::Display for ProviderError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for ProviderError {}

impl From<serde_json::Error> for ProviderError {
    fn from(cause: serde_json::Error) -> Self {
        let cause = excerpt(&cause.to_string(), MAX_PAGE_CHARS);
        Self::new(Fault::Malformed, format_args!("the provider's reply cannot be read: {cause}"))
    }
}

/// The status for a fault of the account or the model's name, where the provider gave none or only 400.
fn status_of_access(status: Option<u16>, names: &[&str], message: &str) -> Option<u16> {
    let named = |known: &[&str]| names.iter().any(|name| known.contains(name));
    // Only how a message starts counts, since the rest may quote the request.
    let starts = |known: &[&str]| known.iter().any(|words| message.starts_with(words));
    match status {
        Some(status) if status != 400 => None,
        _ if named(OUT_OF_CREDIT) || starts(&["Your credit balance is too low"]) => Some(402),
        _ if named(&["authentication_error", "invalid_api_key"]) => Some(401),
        _ if starts(&["API key not valid", "API key expired"]) => Some(401),
        _ if named(&["permission_error"]) => Some(403),
        _ if named(&["not_found_error", "model_not_found"]) => Some(404),
        _ => None,
    }
}

/// `names` are the error's codes and types. A few of them outrank the status; the rest stand in for it.
fn classify(status: Option<u16>, names: &[&str]) -> Fault {
    let named = |known: &[&str]| names.iter().any(|name| known.contains(name));
    match status {
        _ if named(OUT_OF_CREDIT) || named(&["exceed_context_size_error"]) => Fault::Rejected,
        Some(429) => Fault::RateLimited,
        Some(503 | 529) => Fault::Overloaded,
        Some(408 | 499) => Fault::Failed,
        Some(300..500) => Fault::Rejected,
        _ if named(&["overloaded_error", "server_is_overloaded"]) => Fault::Overloaded,
        None if named(&["rate_limit_error", "rate_limit_exceeded"]) => Fault::RateLimited,
        None if named(REJECTIONS) => Fault::Rejected,
        _ => Fault::Failed,
    }
}

const OUT_OF_CREDIT: &[&str] = &["insufficient_quota", "enforced_spend_limit_reached", "billing_error"];
const REJECTIONS: &[&str] =
    &["context_length_exceeded", "invalid_prompt", "invalid_request_error", "request_too_large"];

/// The start of a body on one line, without its tags if it is a web page.
fn page_excerpt(body: &str) -> String {
    let pieces: Vec<&str> = match body.starts_with('<') {
        true => body.split('<').filter_map(|tagged| Some(tagged.split_once('>')?.1)).take(500).collect(),
        false => vec![body],
    };
    let words: Vec<&str> = pieces.into_iter().flat_map(str::split_whitespace).take(MAX_PAGE_CHARS).collect();
    excerpt(&words.join(" "), MAX_PAGE_CHARS)
}
