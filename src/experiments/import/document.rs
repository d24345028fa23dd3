//! Parses the imported text, and finds the one record in it.

use std::borrow::Cow;

use assay_model::{Error, Result, experiments::Mapping};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{admit, described, response::is_stream, scrub};
use crate::json;

/// The text without its credentials, and that text parsed.
pub fn read(text: &str, mapping: &Mapping, notes: &mut Vec<String>) -> Result<(String, Value)> {
    let text = admit(text, NAME)?;
    let root = json::parse(text, NAME).map_err(|error| other_kind_of_file(text).unwrap_or(error))?;
    match scrub::scrub(text, mapping, NAME, notes) {
        Cow::Borrowed(text) => Ok((text.to_owned(), root)),
        Cow::Owned(scrubbed) => {
            drop(root);
            json::parse(&scrubbed, NAME).map(|root| (scrubbed, root))
        }
    }
}

/// The document itself, or the only item of an array.
pub fn record(root: &Value) -> Result<&Value> {
    let record = match root.as_array().map(Vec::as_slice) {
        Some([first, ..]) if first.get("role").is_some() => {
            return Err(Error::invalid(
                r#"the import is a list of messages, not a request; wrap it as {"model": "…", "messages": […]}"#,
            ));
        }
        Some([only]) => only,
        Some(items @ [_, _, ..]) => {
            return Err(Error::invalid(format!(
                "the import is an array of {} items, and an experiment holds one request; \
                 import one item, or pick it with a request pointer such as /0",
                items.len()
            )));
        }
        _ => root,
    };
    if !record.is_object() {
        return Err(Error::invalid(format!(
            "the import is {}, but a request, a capture or a log record is a JSON object",
            described(record)
        )));
    }
    Ok(record)
}

const NAME: &str = "the import";

fn other_kind_of_file(text: &str) -> Option<Error> {
    if is_stream(text) {
        return Some(Error::invalid(
            "the import is a streamed response, not a request; import the request, and attach this as its response",
        ));
    }
    let values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let count = values.take_while(Result::is_ok).count();
    (count > 1 && text.trim_start().starts_with('{') && text.contains('\n')).then(|| {
        Error::invalid(format!(
            "the import holds {count} JSON records (JSON Lines), and an experiment holds one request; \
             import one line at a time"
        ))
    })
}
