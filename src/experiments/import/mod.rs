//! Turns a request, a capture or a log record into the request that an experiment replays.

mod document;
mod mapping;
mod protocol;
mod request;
mod response;
mod scrub;
mod shapes;
#[cfg(test)]
mod tests;
mod title;

use assay_model::{
    Error, MAX_IMPORT_BYTES, Result,
    conversation::Protocol,
    experiments::{ImportFormat, ImportOptions},
};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq)]
pub struct Imported {
    pub title: String,
    pub format: ImportFormat,
    pub protocol: Protocol,
    /// The imported text, unchanged but for credentials and a byte-order mark.
    pub original: String,
    pub request: Value,
    /// The historical response: JSON, or the text of a stream.
    pub response: Option<String>,
    /// What the import changed, rebuilt or noticed.
    pub notes: Vec<String>,
}

/// An error points at the form field `text`, `response` or `mapping`.
pub fn read(text: &str, response: Option<&str>, options: &ImportOptions) -> Result<Imported> {
    import(text, response, options)
        .map_err(|error| if error.field.is_some() { error } else { error.at("text") })
}

fn import(text: &str, supplied_response: Option<&str>, options: &ImportOptions) -> Result<Imported> {
    let mut notes = Vec::new();
    // Everything below is read from the scrubbed text, so no credential can reach it.
    let (original, root) = document::read(text, &options.mapping, &mut notes)?;
    let exchange = shapes::extract(&root, options, &mut notes)?;
    let request = request::validate(exchange.request, &mut notes)?;
    let response = response::choose(supplied_response, exchange.response, &mut notes)
        .map_err(|error| error.at("response"))?;
    let protocol = match options.protocol {
        Some(protocol) => protocol::confirm(protocol, &request)?,
        None => protocol::recognise(&request, exchange.url, response.as_deref(), &mut notes),
    };
    let given_title = options.title.as_deref().map(str::trim).filter(|title| !title.is_empty());
    let title = given_title.map_or_else(|| title::suggest(&request), str::to_owned);
    Ok(Imported { title, format: exchange.format, protocol, original, request, response, notes })
}

/// Applies the size limit, and drops the byte-order mark that pasted text may start with.
fn admit<'a>(text: &'a str, name: &str) -> Result<&'a str> {
    if text.len() > MAX_IMPORT_BYTES {
        return Err(Error::too_large(name, MAX_IMPORT_BYTES));
    }
    Ok(text.trim_start_matches('\u{feff}'))
}

/// How many keys or places a message names.
const MAX_LISTED: usize = 12;

/// `a, b, c and 4 more`.
fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let first: Vec<String> =
        items.by_ref().take(MAX_LISTED).map(|item| assay_model::checks::excerpt(item.as_ref())).collect();
    match items.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// What a value is, for someone who expected something else there.
fn described(value: &Value) -> String {
    match value {
        Value::Object(members) if members.is_empty() => "an empty object".to_owned(),
        Value::Object(members) => format!("an object with the keys {}", listed(members.keys())),
        Value::Array(items) if items.len() == 1 => "an array of 1 item".to_owned(),
        Value::Array(items) => format!("an array of {} items", items.len()),
        Value::String(_) => "a string".to_owned(),
        Value::Number(_) => "a number".to_owned(),
        Value::Bool(_) | Value::Null => value.to_string(),
    }
}
