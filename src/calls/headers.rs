//! Which headers users may add to a call, or keep from its response.

use assay_model::{Error, Result, checks::excerpt};
use reqwest::header::{HeaderName, HeaderValue};

use crate::secrets;

/// They choose an account, though they are not named like credentials.
const ACCOUNT_HEADERS: [&str; 3] = ["openai-organization", "openai-project", "x-bf-vk"];
const TRANSPORT_HEADERS: [&str; 14] = [
    "accept",
    "accept-encoding",
    "anthropic-version",
    "connection",
    "expect",
    "forwarded",
    "host",
    "http2-settings",
    "keep-alive",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "user-agent",
];
const TRANSPORT_PREFIXES: [&str; 3] = ["content-", "proxy-", "x-forwarded-"];

/// For a header whose value will be stored and shown.
pub fn check_kept_header(name: &str) -> Result<()> {
    let folded = HeaderName::try_from(name).map_err(|_| {
        let name = excerpt(&secrets::redact_text(name));
        Error::invalid(format!("`{name}` is not a header's name; write it like X-Trace-Id"))
    })?;
    let is_credential = secrets::is_credential_parameter(name) && folded != "idempotency-key";
    if is_credential || ACCOUNT_HEADERS.contains(&folded.as_str()) {
        return Err(Error::invalid(format!("{name} is an authentication header; choose another")));
    }
    Ok(())
}

/// For a header that goes out with a call, and is stored too.
pub fn check_added_header(name: &str, value: &str) -> Result<()> {
    check_kept_header(name)?;
    let folded = name.to_ascii_lowercase();
    let fault = if TRANSPORT_HEADERS.contains(&folded.as_str())
        || TRANSPORT_PREFIXES.iter().any(|prefix| folded.starts_with(prefix))
    {
        "is a transport header; choose another"
    } else if value.trim().is_empty() || !value.is_ascii() || HeaderValue::try_from(value).is_err() {
        "needs a value that is one line of ASCII text"
    } else if secrets::first_kind(value).is_some() || value.to_ascii_lowercase().starts_with("bearer ") {
        "holds a credential, and its value is stored with every run; remove it"
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("{name} {fault}")))
}
