//! The historical response, which is kept as text.

use assay_model::{Error, Result};
use serde_json::Value;

use super::{
    admit,
    scrub::{Layout, scrub},
};
use crate::json;

/// A response that was supplied on its own wins over one inside the import.
pub fn choose(
    supplied: Option<&str>,
    embedded: Option<&Value>,
    notes: &mut Vec<String>,
) -> Result<Option<String>> {
    let embedded = embedded.filter(|response| !response.is_null());
    match supplied.map(|text| admit(text, NAME)).transpose()? {
        Some(text) if !text.trim().is_empty() => {
            if embedded.is_some() {
                notes.push("The attached response takes the place of the one in the import.".to_owned());
            }
            read_supplied(text, notes)
        }
        blank => {
            notes.extend(blank.map(|_| "The attached response is empty, and was left out.".to_owned()));
            embedded.map_or(Ok(None), |response| read_embedded(response, notes))
        }
    }
}

/// Whether the text is a server-sent event stream.
pub fn is_stream(text: &str) -> bool {
    let start = text.trim_start();
    ["data:", "event:", "id:", "retry:", ":"].iter().any(|field| start.starts_with(field))
        && start.lines().any(|line| line.starts_with("data:"))
}

const NAME: &str = "the response";

fn read_supplied(text: &str, notes: &mut Vec<String>) -> Result<Option<String>> {
    let is_envelope = !is_stream(text) && {
        let value: Value = json::parse(text, NAME).map_err(|error| {
            Error::invalid(format!("{error}; attach the provider's JSON, or the text of its event stream"))
        })?;
        value.get("body").is_some() || value.is_string()
    };
    let scrubbed = scrub(text, &Layout::default(), NAME, notes);
    if is_envelope {
        read_embedded(&json::parse(&scrubbed, NAME)?, notes)
    } else {
        Ok(Some(scrubbed.into_owned()))
    }
}

fn read_embedded(response: &Value, notes: &mut Vec<String>) -> Result<Option<String>> {
    let body = response.get("body").inspect(|_| {
        let status = ["status", "status_code", "statusCode"].iter().find_map(|key| response[key].as_u64());
        let status = status.map(|status| format!(" with status {status}")).unwrap_or_default();
        notes.push(format!("The response is the `body` of an HTTP envelope{status}."));
    });
    match body.unwrap_or(response) {
        Value::Null => Ok(None),
        Value::String(text) if text.trim().is_empty() => Ok(None),
        Value::String(text) => {
            if json::parse::<Value>(text, NAME).is_ok() {
                notes.push("A JSON string was decoded to get the response.".to_owned());
            } else if !is_stream(text) {
                notes.push(
                    "The response is neither JSON nor an event stream, and is kept as text.".to_owned(),
                );
            }
            Ok(Some(text.clone()))
        }
        other => json::to_text(other).map(Some),
    }
}
